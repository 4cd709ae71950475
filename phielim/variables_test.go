package phielim_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

func TestVariablesRunAsTheyWouldInMemory(t *testing.T) {
	policies := everyPolicy()
	for seed := range uint64(1000) {
		source := gen.Variables(seed)
		want, err := interp.RunText(t.Context(), source.Memory.Funcs[0], "7", "-2", "5")
		require.NoError(t, err)
		reread := testenv.Parse(t, string(source.Variables.Text()))
		require.Equal(t, source.Variables.Text(), reread.Text())
		require.Equal(t, want, runsAlike(t, reread, policies[seed%uint64(len(policies))], "7", "-2", "5"), "seed %d", seed)
	}
}

func TestMovesCostNoMoreThanTheSourcesAssignments(t *testing.T) {
	var c phielim.Context
	for seed := range *modules {
		source := gen.Variables(seed)
		for names := range coalesce.NamesIgnore + 1 {
			options := coalesce.Options{Scope: coalesce.Scope(seed % 2), Names: names, Split: seed%4 < 2}
			plan, out := eliminate(t, &c, source.Variables.Funcs[0], options)
			require.LessOrEqual(t, plan.Totals.MoveCost, source.Cost, "seed %d, %+v\n%s\n%s", seed, options, plan.Func, out)
			require.False(t, slices.ContainsFunc(out.Edges, func(e ir.Edge) bool { return e.Args.Len() > 0 }), "a variable became a phi")
		}
	}
}

// Text does not say that the builder made its variables, so there they get the whole analysis.
func TestVariablesFromTheBuilderNeedNoAnalysis(t *testing.T) {
	var c phielim.Context
	policies := everyPolicy()
	for seed := range uint64(1000) {
		m := gen.Variables(seed).Variables
		trusted, analysed := m.Funcs[0], *m.Funcs[0]
		require.True(t, trusted.Conventional)
		analysed.Conventional = false
		plan, got := eliminate(t, &c, trusted, policies[seed%uint64(len(policies))])
		whole, want := eliminate(t, &c, &analysed, policies[seed%uint64(len(policies))])
		require.Equal(t, want.String(), got.String(), "seed %d", seed)
		require.Equal(t, whole.Stats, plan.Stats, "seed %d", seed)
	}
}

func TestNamedVariablesStay(t *testing.T) {
	var c phielim.Context
	for seed := range uint64(1000) {
		f := gen.Variables(seed).Variables.Funcs[0]
		plan, _ := eliminate(t, &c, f, coalesce.Options{Scope: coalesce.Scope(seed % 3), Names: coalesce.NamePolicy(seed / 3 % 2), Split: true})
		homes := map[int32]coalesce.Reg{}
		for v, def := range f.Values {
			if def.Variable == 0 || def.Hint == 0 || def.Kind == ir.Reserved || !c.Coalescer.Live.Read(ir.Value(v)) {
				continue
			}
			r := plan.RegOf[v]
			require.NotEqual(t, coalesce.NoReg, r, "seed %d", seed)
			require.Equal(t, [2]int32{def.Variable, int32(def.Hint)}, [2]int32{plan.Registers[r].Variable, int32(plan.Registers[r].Name)}, "seed %d", seed)
			if home, ok := homes[def.Variable]; ok {
				require.Equal(t, home, r, "seed %d", seed)
			}
			homes[def.Variable] = r
		}
	}
}

// Text can mark any values as one variable's, also those that are live together.
func TestArbitraryVariablesPassTheChecker(t *testing.T) {
	var c phielim.Context
	for seed := range uint64(1000) {
		f, random := gen.Random(seed, gen.Config{NoCalls: true, Copies: true, Qualified: seed%2 == 0, Undef: seed%3 == 0}).Funcs[0], rand.New(rand.NewPCG(seed, 1))
		for v := range f.Values {
			if def := &f.Values[v]; !def.IsLiteral() && v > 0 && random.IntN(3) > 0 {
				def.Variable = 1 + int32(def.Hint)
			}
		}
		for _, options := range everyPolicy() {
			plan, _ := eliminate(t, &c, f, options)
			require.LessOrEqual(t, plan.Stats.LowerBound, plan.Stats.Cost, "seed %d", seed)
		}
	}
}

func TestMovesGoWhereTheyAreCheapest(t *testing.T) {
	for name, c := range map[string]struct {
		body, want string
		cost       int64
	}{
		"a copy that is only read costs nothing": {
			body: `%t: [4]i32 = opaque "make" | %s: [4]i32 = copy %t | opaque "use" %s, %t | ret 0`,
			want: `$t = opaque "make" | opaque "use" $t, $t | ret 0`,
		},
		"a copy in a loop joins the phi": {
			body: "jump loop(0) | loop(%i: i32): | %j: i32 = add %i, 1 | %k: i32 = copy %j | br %c, loop(%k), done | done: | ret %j",
			want: "$i = 0 | jump loop | loop: | $i = add $i, 1 | br $c, loop, done | done: | ret $i",
		},
		"a copy whose operand changes is counted": {
			body: `%t: [4]i32 = opaque "make" | %s: [4]i32 = copy %t | %t.1: [4]i32 = update %t, 0, 1 | opaque "use" %s, %t.1 | ret 0`,
			want: `$t = opaque "make" | $s = $t | $t[0] = 1 | opaque "use" $s, $t | ret 0`,
			cost: 4,
		},
		"reusing a register does not close a cycle": {
			body: "jump loop(1, 1) | loop(%0: i32, %1: i32): | %2: i32 = add %0, %1 | opaque \"use\" %2 | jump loop(%2, %0)",
			want: "$0 = 1 | $1 = 1 | jump loop | loop: | $2 = add $0, $1 | opaque \"use\" $2 | $1 = $0 | $0 = $2 | jump loop",
			cost: 16,
		},
		"a copy after a loop is cheaper than a cycle in it": {
			body: "jump loop(1, 1) | loop(%x: i32, %y: i32): | br %c, body, done(%y) | body: | %s: i32 = add %x, %y | br %c, next, done(%s) | next: | jump loop(%s, %x) | done(%r: i32): | ret %r",
			want: "$x = 1 | $y = 1 | jump loop | loop: | br $c, body, done | body: | $s = add $x, $y | br $c, next, body.done | body.done: | $y = $s | jump done | next: | $y = $x | $x = $s | jump loop | done: | ret $y",
			cost: 17,
		},
		"the old value is saved before the new one is made": {
			body: "jump loop(0, 0) | loop(%x: i32, %old: i32): | opaque \"use\" %old | %x.1: i32 = add %x, 1 | jump loop(%x.1, %x)",
			want: "$x = 0 | $old = 0 | jump loop | loop: | opaque \"use\" $old | $old = $x | $x = add $x, 1 | jump loop",
			cost: 8,
		},
		"one copy before nested branches stands for those on their edges": {
			body: "br %c, in, join(%a) | in: | br %c, deep, join(%a) | deep: | jump join(1) | join(%t: i32): | opaque \"use\" %t, %a | ret 0",
			want: "$t = $a | br $c, in, join | in: | br $c, deep, join | deep: | $t = 1 | jump join | join: | opaque \"use\" $t, $a | ret 0",
			cost: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := "func @f(%c: bool, %a: i32) -> i32 {\nentry:\n" + strings.ReplaceAll(c.body, " | ", "\n") + "\n}"
			plan, out := eliminate(t, new(phielim.Context), testenv.Parse(t, text).Funcs[0], coalesce.Options{Scope: coalesce.ScopeAll, Split: true})
			lines := slices.DeleteFunc(strings.Split(oneLine(out), " | "), func(line string) bool { return strings.HasPrefix(line, "var ") })
			require.Equal(t, c.want, strings.Join(lines[1:], " | "))
			require.Equal(t, c.cost, plan.Totals.MoveCost)
		})
	}
}
