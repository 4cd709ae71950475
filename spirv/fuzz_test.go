package spirv_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
)

func fuzzSeeds(tb testing.TB) [][]byte {
	modules := compiled(tb)
	return [][]byte{
		modules["fibonacci.spv"],
		assemble(tb, function("", "", relaxedLoop)),
		assemble(tb, generate(1, 1)),
		roundTrip(tb, assemble(tb, generate(2, 1)), coalesce.ScopeComposite),
		modules["features.spv"],
		modules["features-debug.spv"],
	}
}

func FuzzRoundTrip(f *testing.F) {
	for i, data := range fuzzSeeds(f) {
		f.Add(data, uint8(i))
	}
	f.Fuzz(tryRoundTrip)
}

// Byte-wise fuzzing seldom swaps one id or opcode for another, which is what gets past the framing.
func TestMutatedWords(t *testing.T) {
	random := rand.New(rand.NewPCG(*seeds, 0))
	for _, seed := range fuzzSeeds(t) {
		word := func(data []byte) []byte { return data[4*(5+random.IntN(len(seed)/4-5)):][:2] }
		for range 500 * *seeds {
			data := slices.Clone(seed)
			for range 1 + random.IntN(3) {
				copy(word(data), word(seed))
			}
			tryRoundTrip(t, data, uint8(random.Uint32()))
		}
	}
}

// tryRoundTrip checks that any bytes are either refused with an *ir.Error, or
// give IR that can be planned and proved, and output that can be read again.
func tryRoundTrip(t *testing.T, data []byte, choice uint8) {
	m, err := spirv.Read("fuzz.spv", data, spirv.Options{KeepVariables: choice&8 != 0})
	if err != nil {
		require.ErrorAs(t, err, new(*ir.Error))
		return
	}
	require.NoError(t, m.IR.Verify())
	plans, err := phielim.EliminateModule(t.Context(), m.IR, coalesce.Options{Scope: scopes[int(choice)%len(scopes)]})
	require.NoError(t, err)
	for _, plan := range plans {
		if plan != nil {
			require.NoError(t, check.Func(plan.Func, plan.Rewrite()))
		}
	}
	out, err := m.Write(plans)
	if err != nil {
		require.ErrorAs(t, err, new(*ir.Error))
		return
	}
	// The input may be invalid in ways that only the proof minds.
	if err := spirv.Check(data, out); err != nil {
		require.ErrorAs(t, err, new(*check.Error))
	}
	_, err = spirv.Text(out)
	require.NoError(t, err)
	_, err = spirv.Read("again.spv", out, spirv.Options{KeepVariables: true})
	require.NoError(t, err)
}
