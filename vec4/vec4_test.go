package vec4_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/vec4"
)

var seeds = flag.Uint64("seeds", 600, "how many random programs of each kind to try")

var roomy = vec4.Options{Registers: vec4.MaxRegisters}

// allocate returns a program that has passed the checker.
func allocate(tb testing.TB, m *ir.Module, options vec4.Options) *vec4.Program {
	tb.Helper()
	p, err := vec4.AllocateModule(tb.Context(), m, options)
	require.NoError(tb, err)
	for _, fn := range p.Funcs {
		if fn == nil {
			continue
		}
		if err := fn.Check(); err != nil {
			require.NoError(tb, err, "%s\n%s", fn.Source, fn)
		}
		moves := 0
		for _, b := range fn.Order {
			moves += fn.MovesIn(b)
		}
		for e := range fn.Source.Edges {
			moves += fn.MovesOn(e)
		}
		require.Equal(tb, moves, fn.Stats.Moves)
		require.GreaterOrEqual(tb, 4*fn.Stats.Registers, fn.Stats.PeakLanes)
	}
	return p
}

// agree requires @f to give the interpreter's result.
func agree(tb testing.TB, p *vec4.Program, texts ...string) {
	tb.Helper()
	f := p.Module.Func("f")
	args, err := interp.ParseArgs(f, texts)
	require.NoError(tb, err)
	want, err := interp.Run(tb.Context(), f, args...)
	require.NoError(tb, err)
	got, err := p.Run(tb.Context(), f, args...)
	if err != nil || !got.Equal(p.Module.Types, want) {
		require.NoError(tb, err, "%s\n%s", p.Module.Text(), p.Text())
		require.Equal(tb, want, got, "%s\n%s", p.Module.Text(), p.Text())
	}
}

func TestCases(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			for names := range coalesce.NamesIgnore + 1 {
				p := allocate(t, c.Module, vec4.Options{Registers: 10_100, Names: names})
				for _, run := range c.Runs {
					f := c.Module.Func(run.Func)
					args, err := interp.ParseArgs(f, run.Args)
					require.NoError(t, err)
					got, err := p.Run(t.Context(), f, args...)
					require.NoError(t, err)
					assert.Equal(t, run.Result, got.Format(c.Module.Types))
					assert.LessOrEqual(t, p.Funcs[f.Index].Stats.Registers, (p.Funcs[f.Index].Stats.PeakLanes+3)/4+1)
				}
			}
		})
	}
}

func tryRandom(tb testing.TB, seed uint64, config gen.Config) {
	tb.Helper()
	options := roomy
	options.Names = coalesce.NamePolicy(seed % 3)
	p := allocate(tb, gen.Random(seed, config), options)
	require.NotEmpty(tb, p.Text())
	agree(tb, p, fmt.Sprint(seed%7), "-3", fmt.Sprint(int32(seed*2654435761)))
}

func TestRandomPrograms(t *testing.T) {
	for seed := range *seeds {
		tryRandom(t, seed, gen.Config{Qualified: seed%4 == 1, Undef: seed%4 == 2, NoNames: seed%5 == 0, Params: int(seed%3) * 8})
		tryRandom(t, seed, gen.Config{Bulky: seed%4 == 0, Exotic: true, Observed: 4})
	}
}

func TestGeneratedShaders(t *testing.T) {
	for seed := range *seeds / 20 {
		agree(t, allocate(t, gen.Shader(seed, 100+int(seed%30)*30), roomy), "3", "5")
	}
}

func TestShapes(t *testing.T) {
	for _, shape := range gen.Shapes {
		t.Run(shape.Name, func(t *testing.T) {
			p := allocate(t, shape.Build(3000), roomy)
			agree(t, p, "2")
			stats := p.Funcs[len(p.Funcs)-1].Stats
			assert.LessOrEqual(t, stats.Registers, stats.PeakLanes/4+2)
		})
	}
}
