package phielim_test

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

var modules = flag.Uint64("modules", 1500, "how many random modules TestRandomFunctionsPassTheChecker makes")

func everyPolicy() (all []coalesce.Options) {
	for scope := range coalesce.ScopeAll + 1 {
		for names := range coalesce.NamesIgnore + 1 {
			all = append(all, coalesce.Options{Scope: scope, Names: names, Split: (int(scope)+int(names))%2 == 0})
		}
	}
	return append(all, coalesce.Options{Scope: coalesce.ScopeAll, KeepGroups: true})
}

// eliminate returns the plan and the phi-free form, which has passed the checker.
func eliminate(tb testing.TB, c *phielim.Context, f *ir.Func, options coalesce.Options) (*phielim.Plan, *ir.Func) {
	plan, err := c.Eliminate(tb.Context(), f, options)
	if err != nil {
		tb.Fatalf("%v with %+v\n%s", err, options, f)
	}
	out := plan.Rewrite()
	if err := check.Func(f, out); err != nil {
		tb.Fatalf("%v with %+v\n%s\n%s", err, options, f, out)
	}
	return plan, out
}

func TestRandomFunctionsPassTheChecker(t *testing.T) {
	var c phielim.Context
	functions, policies := 0, everyPolicy()
	for seed := range *modules {
		config := gen.Config{Undef: seed%2 == 0, Qualified: seed%3 == 0, IntsOnly: seed%5 == 0, NoNames: seed%7 == 0, Copies: seed%4 == 1, Observed: 1 + int(seed%11)}
		for _, f := range gen.Random(seed, config).Funcs {
			functions++
			for _, options := range policies {
				plan, _ := eliminate(t, &c, f, options)
				require.LessOrEqual(t, plan.Stats.LowerBound, plan.Stats.Cost)
			}
		}
	}
	t.Logf("%d functions, each under %d sets of options", functions, len(policies))
}

func TestLargeShapesPassTheChecker(t *testing.T) {
	var c phielim.Context
	for _, options := range everyPolicy() {
		eliminate(t, &c, gen.Shader(1, 3000).Funcs[0], options)
		for _, shape := range gen.Shapes {
			eliminate(t, &c, shape.Build(1500).Funcs[0], options)
		}
	}
}

func TestEverySmallGraphPassesTheChecker(t *testing.T) {
	var c phielim.Context
	seed, policies := uint64(0), everyPolicy()
	for n := 1; n <= 4; n++ {
		for g := range gen.Graphs(n) {
			seed++
			f := g.Fill(seed, gen.Config{Params: 3, Instrs: 2, Observed: 3, Undef: seed%4 == 0})
			eliminate(t, &c, f, policies[seed%uint64(len(policies))])
		}
	}
}

// runsAlike interprets @f before and after, the latter as read back from its text.
func runsAlike(t *testing.T, m *ir.Module, options coalesce.Options, args ...string) string {
	var c phielim.Context
	var funcs []*ir.Func
	for _, f := range m.Funcs {
		_, out := eliminate(t, &c, f, options)
		funcs = append(funcs, out)
	}
	want, err := interp.RunText(t.Context(), m.Func("f"), args...)
	require.NoError(t, err)
	text := string(m.With(funcs...).Text())
	got, err := interp.RunText(t.Context(), testenv.Parse(t, text).Func("f"), args...)
	require.NoError(t, err)
	require.Equal(t, want, got, "%+v\n%s", options, text)
	return got
}

func TestCasesGiveTheirResults(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		for _, run := range c.Runs {
			for _, options := range everyPolicy() {
				require.Equal(t, run.Result, runsAlike(t, c.Module, options, run.Args...), c.Name)
			}
		}
	}
}

func TestRandomFunctionsRunAlike(t *testing.T) {
	policies := everyPolicy()
	for seed := range uint64(1000) {
		m := gen.Random(seed, gen.Config{Qualified: seed%3 == 0, Copies: seed%4 == 1})
		runsAlike(t, m, policies[seed%uint64(len(policies))], strconv.Itoa(int(seed%7)), "-2", "5")
	}
}

func FuzzPipeline(f *testing.F) {
	f.Add([]byte{3, 0, 1, 0, 2, 1, 2, 2, 1, 2, 3}, uint64(1), uint8(0), int32(4))
	f.Add([]byte{5, 0, 1, 1, 2, 1, 3, 2, 1, 3, 4, 3, 5, 4, 5, 4, 0}, uint64(2), uint8(255), int32(-1))
	f.Fuzz(func(t *testing.T, graph []byte, seed uint64, shape uint8, arg int32) {
		config := gen.Config{NoNames: shape&1 != 0, Qualified: shape&2 != 0, IntsOnly: shape&4 != 0, Copies: seed%2 == 0, Observed: 1 + int(shape>>4)}
		m := gen.Random(seed, config)
		config.Undef = true
		arbitrary := gen.GraphOf(graph).Fill(seed, config)
		for _, options := range everyPolicy() {
			options.Effort = coalesce.Effort(shape >> 3 & 1)
			runsAlike(t, m, options, strconv.Itoa(int(arg)), "3", "-7")
			options.Effort = coalesce.EffortFast
			eliminate(t, new(phielim.Context), arbitrary, options)
		}
	})
}
