package wave_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/wave"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// byLaneLiveness allocates f as if the wave took the lanes' edges. It returns that as a result for f, and for f so simplified.
func byLaneLiveness(t *testing.T, f *regalloc.Func) (result, simplified *regalloc.Result) {
	plain := *f
	plain.Blocks, plain.Edges = slices.Clone(f.Blocks), nil
	var origins []int32
	for b := range plain.Blocks {
		def, start := &plain.Blocks[b], int32(len(plain.Edges))
		for e := def.Edges.Start; e < def.Edges.End; e++ {
			if edge := f.Edges[e]; edge.Kind != regalloc.WaveEdge {
				edge.Kind = regalloc.BothEdge
				plain.Edges, origins = append(plain.Edges, edge), append(origins, e)
			}
		}
		def.Divergent, def.Edges = false, regalloc.Span{Start: start, End: int32(len(plain.Edges))}
	}
	simplified, err := regalloc.Allocate(t.Context(), &plain, regalloc.Options{})
	require.NoError(t, err)
	r := *simplified
	r.Func, r.Edges = f, make([]regalloc.EdgeResult, len(f.Edges))
	for e, origin := range origins {
		r.Edges[origin] = simplified.Edges[e]
	}
	return &r, simplified
}

func firstFailure(r *regalloc.Result) error {
	for seed := range uint64(4) {
		if err := wave.Run(r, seed); err != nil {
			return err
		}
	}
	return nil
}

func TestCatchesAUniformValueAllocatedByLaneLiveness(t *testing.T) {
	text, err := os.ReadFile(testenv.Path(t, "testdata", "machines", "blend.ir"))
	require.NoError(t, err)
	funcs, err := mir.Parse("", text)
	require.NoError(t, err)
	wrong, simplified := byLaneLiveness(t, funcs[0].Func)
	require.NoError(t, firstFailure(simplified), "a single lane sees nothing wrong")
	assert.ErrorContains(t, firstFailure(wrong), "does not find %gain")
	assert.ErrorContains(t, check.Allocation(wrong), "is read for %gain, but on one path it gets %bias")

	right, err := regalloc.Allocate(t.Context(), funcs[0].Func, regalloc.Options{})
	require.NoError(t, err)
	assert.NoError(t, firstFailure(right))
}

func TestCatchesLaneLivenessInRandomPrograms(t *testing.T) {
	const programs = 200
	caught := 0
	for seed := range uint64(programs) {
		wrong, _ := byLaneLiveness(t, machgen.Random(seed, machgen.Config{Divergent: true, Tuples: true, Roomy: true}))
		if firstFailure(wrong) != nil {
			caught++
			require.Error(t, check.Allocation(wrong), "seed %d", seed)
		}
	}
	assert.Greater(t, caught, programs/2)
}
