package phielim_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

var modules = flag.Uint64("modules", 1500, "how many random modules TestRandomFunctionsPassTheChecker makes")

func everyPolicy() (all []coalesce.Options) {
	for scope := range coalesce.ScopeAll + 1 {
		for names := range coalesce.NamesIgnore + 1 {
			all = append(all, coalesce.Options{Scope: scope, Names: names})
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
		config := gen.Config{Undef: seed%2 == 0, Qualified: seed%3 == 0, IntsOnly: seed%5 == 0, NoNames: seed%7 == 0, Observed: 1 + int(seed%11)}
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
