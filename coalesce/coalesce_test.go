package coalesce_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

func allocate(t *testing.T, f *ir.Func, options coalesce.Options) *coalesce.Allocation {
	t.Helper()
	a, err := coalesce.Allocate(t.Context(), f, options)
	require.NoError(t, err)
	return a
}

// registers lists each register as its members' names.
func registers(t *testing.T, text string, options coalesce.Options) (list []string) {
	t.Helper()
	f := testenv.Parse(t, text).Funcs[0]
	for _, r := range allocate(t, f, options).Registers {
		names := f.Names[r.Name] + ":"
		for _, v := range r.Members {
			names += " " + f.Describe(v)
		}
		list = append(list, names)
	}
	return list
}

func TestCasesCostTheirOptimum(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		for scope := range coalesce.ScopeAll + 1 {
			for _, names := range []coalesce.NamePolicy{coalesce.NamesPrefer, coalesce.NamesIgnore} {
				cost := int64(0)
				for _, f := range c.Module.Funcs {
					stats := allocate(t, f, coalesce.Options{Scope: scope, Names: names}).Stats
					require.True(t, stats.Proven(), c.Name)
					cost += stats.Cost
				}
				require.LessOrEqual(t, cost, c.Cost, c.Name)
				require.True(t, scope != coalesce.ScopeAll || cost == c.Cost, c.Name)
			}
		}
	}
}

// original returns what v is an exact copy of in scope all, or else v.
func original(f *ir.Func, v ir.Value) ir.Value {
	for in := f.Def(v); in != nil && in.Op == ir.OpCopy; in = f.Def(v) {
		from := &f.Values[f.Args(in)[0]]
		if from.IsLiteral() || from.Flags&ir.Pinned != 0 || coalesce.KeyOf(from) != coalesce.KeyOf(&f.Values[v]) {
			break
		}
		v = f.Args(in)[0]
	}
	return v
}

// bruteForce tries every set of affinities to honour.
func bruteForce(c *coalesce.Context, f *ir.Func, names coalesce.NamePolicy) int64 {
	best := int64(math.MaxInt64)
	var values []ir.Value
	for _, a := range c.Affinities {
		values = append(values, a.Src, a.Dst)
	}
	slices.Sort(values)
	values = slices.Compact(values)
	clash := func(a, b ir.Value) bool {
		x, y := &f.Values[a], &f.Values[b]
		named := names == coalesce.NamesSeparate && x.Hint != y.Hint && x.Hint != 0 && y.Hint != 0
		return named || coalesce.KeyOf(x) != coalesce.KeyOf(y) || original(f, a) != original(f, b) && c.Live.Interfere(a, b)
	}
	var try func(rest []coalesce.Affinity, part []ir.Value, cost int64)
	try = func(rest []coalesce.Affinity, part []ir.Value, cost int64) {
		if len(rest) == 0 || cost >= best {
			best = min(best, cost)
			return
		}
		from, to, joined, allowed := part[rest[0].Src], part[rest[0].Dst], slices.Clone(part), true
		for _, a := range values {
			if part[a] == from && from != to {
				joined[a] = to
				allowed = allowed && !slices.ContainsFunc(values, func(b ir.Value) bool { return part[b] == to && clash(a, b) })
			}
		}
		if allowed {
			try(rest[1:], joined, cost)
		}
		if from != to {
			try(rest[1:], part, cost+rest[0].Cost)
		}
	}
	part := make([]ir.Value, len(f.Values))
	for v := range part {
		part[v] = ir.Value(v)
	}
	try(c.Affinities, part, 0)
	return best
}

func TestExactEffortEqualsBruteForce(t *testing.T) {
	var c coalesce.Context
	compared, traded := 0, 0
	for seed := range uint64(4000) {
		f := gen.Random(seed, gen.Config{Blocks: 8, Params: 4, Instrs: 2, Observed: 5, IntsOnly: seed%2 == 0, NoCalls: true, Qualified: seed%5 == 0, Copies: seed%7 < 3}).Funcs[0]
		options := coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamePolicy(seed % 3), Effort: coalesce.EffortExact}
		exact, err := c.Allocate(t.Context(), f, options)
		require.NoError(t, err)
		if n := len(c.Affinities); n < 4 || n > 24 {
			continue
		}
		compared++
		optimum := bruteForce(&c, f, options.Names)
		require.Equal(t, optimum, exact.Stats.LowerBound, "seed %d", seed)
		if !exact.Stats.Proven() {
			traded++ // for a move that would have broken a cycle
		}
		options.Effort = coalesce.EffortFast
		require.LessOrEqual(t, allocate(t, f, options).Stats.LowerBound, optimum, "seed %d", seed)
	}
	require.Greater(t, compared, 1000)
	require.Less(t, traded, compared/100)
}

func TestFastEffortIsNearTheOptimumOnSwaps(t *testing.T) {
	for seed := range uint64(20) {
		f := gen.Shader(seed, 600*(1+int(seed%4))).Funcs[0]
		for _, scope := range []coalesce.Scope{coalesce.ScopePhi, coalesce.ScopeAll} {
			fast, exact := allocate(t, f, coalesce.Options{Scope: scope}), allocate(t, f, coalesce.Options{Scope: scope, Effort: coalesce.EffortExact})
			require.True(t, exact.Stats.Proven())
			require.LessOrEqual(t, float64(fast.Stats.Cost), 1.10*float64(exact.Stats.Cost), "seed %d", seed)
		}
	}
}

func TestRegistersDoNotGrowWithLength(t *testing.T) {
	options := coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore}
	short, long := allocate(t, gen.Shader(1, 4_000).Funcs[0], options), allocate(t, gen.Shader(1, 40_000).Funcs[0], options)
	require.Less(t, long.Stats.Registers, 2*short.Stats.Registers)
}

func TestRegistersKeepTheirPromises(t *testing.T) {
	var c coalesce.Context
	for seed := range uint64(900) {
		f := gen.Random(seed, gen.Config{Qualified: true, NoCalls: true}).Funcs[0]
		options := coalesce.Options{Scope: coalesce.Scope(seed % 3), Names: coalesce.NamePolicy(seed / 3 % 3)}
		a, err := c.Allocate(t.Context(), f, options)
		require.NoError(t, err)
		for r, register := range a.Registers {
			for i, v := range register.Members {
				def := &f.Values[v]
				ok := a.RegOf[v] == coalesce.Reg(r) && def.Flags&ir.Pinned == 0 &&
					def.Type == register.Type && def.Class == register.Class && def.Flags&^ir.Addressed == register.Flags &&
					(options.Names != coalesce.NamesSeparate || def.Hint == 0 || def.Hint == register.Name) &&
					!slices.ContainsFunc(register.Members[:i], func(other ir.Value) bool { return c.Live.Interfere(v, other) })
				require.True(t, ok, "seed %d, value %d", seed, v)
			}
		}
	}
}

const namesExample = `
func @f(%x: i32) -> i32 {
entry:
  %y: i32 = add %x, 1
  %0: i32 = add %y, 1
  %x.1: i32 = add %0, 1
  jump next(%x.1)
next(%z: i32):
  ret %z
}`

func TestNamePolicies(t *testing.T) {
	for names, want := range map[coalesce.NamePolicy][]string{
		coalesce.NamesPrefer:   {"x: %x", "y: %y", ": %0", "z: %x.1 %z"},
		coalesce.NamesSeparate: {"x: %x %x.1", "y: %y", ": %0", "z: %z"},
		coalesce.NamesIgnore:   {": %x %y %0 %x.1 %z"},
	} {
		require.Equal(t, want, registers(t, namesExample, coalesce.Options{Scope: coalesce.ScopeAll, Names: names}), names)
	}
	groups := registers(t, namesExample, coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore, KeepGroups: true})
	require.Equal(t, []string{"x: %x", "y: %y", ": %0", ": %x.1 %z"}, groups)
}

func TestScopes(t *testing.T) {
	const text = `
func @f(%v: vec2<f32>, %s: f32) -> vec2<f32> {
entry:
  %u: f32 = undef
  jump next(%s, %u)
next(%t: f32, %dead: f32):
  %x: f32 addressed = fneg %t
  %w: vec2<f32> = update %v, 0, %t
  ret %w
}`
	for scope, want := range map[coalesce.Scope][]string{
		coalesce.ScopePhi:       {"t: %t", "x: %x", "w: %w"},
		coalesce.ScopeComposite: {"w: %w"},
		coalesce.ScopeAll:       {"v: %v %w", "t: %s %t", "x: %x"},
	} {
		require.Equal(t, want, registers(t, text, coalesce.Options{Scope: scope}), scope)
	}
}

func TestFrequenciesDecideWhichCopyStays(t *testing.T) {
	const text = `
func @f(%c: bool, %a: i32, %b: i32) -> i32 {
entry freq 100:
  br %c, left, right
left freq FIRST:
  jump join(%a)
right freq SECOND:
  jump join(%b)
join(%r: i32) freq 100:
  ret %r
}`
	for _, c := range [][3]string{{"93", "7", "r: %a %r"}, {"7", "93", "r: %b %r"}} {
		source := strings.NewReplacer("FIRST", c[0], "SECOND", c[1]).Replace(text)
		options := coalesce.Options{Scope: coalesce.ScopeAll}
		require.Contains(t, registers(t, source, options), c[2])
		require.EqualValues(t, 7, allocate(t, testenv.Parse(t, source).Funcs[0], options).Stats.Cost)
	}
}

func TestRefusals(t *testing.T) {
	m := testenv.Parse(t, "func @declared()\nfunc @done($x: i32) -> i32 {\n ret $x\n}\nfunc @fine() {\n ret\n}")
	_, err := coalesce.Allocate(t.Context(), m.Funcs[0], coalesce.Options{})
	require.EqualError(t, err, "test.ir:1:1: in @declared: the function has no body")
	_, err = coalesce.Allocate(t.Context(), m.Funcs[1], coalesce.Options{})
	require.ErrorContains(t, err, "phi-free already")
	_, err = coalesce.Allocate(t.Context(), m.Funcs[2], coalesce.Options{Scope: 9})
	require.ErrorContains(t, err, "scope 9")
	_, err = coalesce.Allocate(t.Context(), nil, coalesce.Options{})
	require.Error(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = coalesce.Allocate(cancelled, m.Funcs[2], coalesce.Options{})
	require.ErrorIs(t, err, context.Canceled)
}

func ExampleAllocate() {
	m, _ := ir.Parse("count.ir", []byte(`
func @count(%n: i32) -> i32 {
entry:
  jump loop(0)
loop(%i: i32):
  %i.1: i32 = add %i, 1
  %0: bool = slt %i.1, %n
  br %0, loop(%i.1), done
done:
  ret %i.1
}`))
	f := m.Funcs[0]
	a, _ := coalesce.Allocate(context.Background(), f, coalesce.Options{Scope: coalesce.ScopeAll})
	for r, register := range a.Registers {
		fmt.Print("register ", r, " holds")
		for _, v := range register.Members {
			fmt.Print(" ", f.Describe(v))
		}
		fmt.Println()
	}
	fmt.Println("copies:", a.Stats.Copies)
	// Output:
	// register 0 holds %n
	// register 1 holds %i %i.1
	// register 2 holds %0
	// copies: 0
}
