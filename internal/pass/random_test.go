package pass_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/inline"
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

var seeds = flag.Uint64("seeds", 400, "how many random programs of each kind to lower")

// backEnd is what the passes are asked to lower for.
type backEnd struct {
	pass.Target
	policy inline.Policy
	roots  []int32
}

func (b backEnd) lower(tb testing.TB, m *ir.Module) (*ir.Module, error) {
	return shared.Run(tb.Context(), m, inline.Pass(b.policy, b.roots), relayout.Pass, simplify.Pass(b.Target))
}

// targets range from one that has everything to one with only 32- and 64-bit scalars.
var targets = map[string]backEnd{
	"default": {},
	"gpu":     {Target: pass.Target{Keep: func(op ir.Op) bool { return !op.Is(ir.Matrix | ir.Packs) }}, policy: inline.All},
	"scalar": {policy: inline.None, Target: pass.Target{
		Native: func(_ ir.Op, result, operand ir.Type) bool { return isPlain(result) && isPlain(operand) },
		Whole:  func(ir.Type) bool { return false },
	}},
	"lanes": {Target: pass.Target{Native: func(_ ir.Op, result, operand ir.Type) bool { return result.IsScalar() && operand.IsScalar() }}},
}

func isPlain(t ir.Type) bool { return t == ir.Bool || t.IsScalar() && t.Bits() >= 32 }

// shared makes every test a test of reuse too.
var shared pass.Runner

// lowered also checks that the result is valid and holds only what the passes promise.
func lowered(tb testing.TB, m *ir.Module, options backEnd) *ir.Module {
	tb.Helper()
	out, err := options.lower(tb, m)
	require.NoError(tb, err)
	if err := out.Verify(); err != nil {
		tb.Fatalf("%v\n%.5000s\n%.5000s", err, m.Text(), out.Text())
	}
	for _, f := range out.Funcs {
		for i := range f.Instrs {
			in := &f.Instrs[i]
			if in.Op.Is(ir.Derived) && (options.Keep == nil || !options.Keep(in.Op)) {
				tb.Fatalf("%s remains in @%s", in.Op, f.Name)
			}
			if (in.Op == ir.OpLoad || in.Op == ir.OpStore) && m.Types.Info(f.Info(f.Args(in)[0]).Elem).MemoryOnly {
				tb.Fatalf("a laid-out %s remains in @%s", in.Op, f.Name)
			}
		}
	}
	return out
}

// arguments returns a few sets of them for a function of up to three i32s.
func arguments(f *ir.Func) (sets [][]interp.Value) {
	for _, inputs := range [][3]int64{{0, 1, 2}, {5, -3, 77}, {1 << 30, 9, -1}, {2, -3, 2}} {
		args := make([]interp.Value, len(f.ParamTypes))
		for i := range args {
			args[i] = interp.Int(ir.I32, inputs[i])
		}
		sets = append(sets, args)
	}
	return sets
}

func requireSameResults(t *testing.T, m *ir.Module, name string) {
	t.Helper()
	f := m.Func("f")
	for target, options := range targets {
		out := lowered(t, m, options)
		before, after := interp.New(m, interp.Options{}), interp.New(out, interp.Options{})
		for _, args := range arguments(f) {
			before.Reset()
			after.Reset()
			want, err := before.Call(t.Context(), f, args...)
			require.NoError(t, err)
			got, err := after.Call(t.Context(), out.Func("f"), args...)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s for target %s", name, target)
		}
	}
}

// specialised puts a caller before @f that passes constants but for one
// argument, so that inlining it makes many branches constant.
func specialised(t *testing.T, m *ir.Module, variable int) *ir.Module {
	inner := m.Func("f")
	inner.Name = "inner"
	b := ir.NewBuilder(m.Declare("f", ir.I32, inner.ParamTypes...))
	args := []ir.Value{b.Int(ir.I32, 3), b.Int(ir.I32, -1), b.Int(ir.I32, 0)}
	if variable < len(args) {
		args[variable] = b.Arg(variable)
	}
	b.Ret(b.Call(inner, args...))
	require.NoError(t, b.Finish())
	return m
}

func TestRandomPrograms(t *testing.T) {
	for seed := range *seeds {
		config := gen.Config{Qualified: seed%4 == 0}
		if seed%2 == 1 { // short blocks, so that branches fold and turn into selects
			config = gen.Config{Blocks: 16, Params: 1 + int(seed/2%2), Instrs: 1, Observed: 3, IntsOnly: seed%3 == 0}
		}
		requireSameResults(t, gen.Random(seed, config), fmt.Sprint("random ", seed))
		requireSameResults(t, specialised(t, gen.Random(seed, config), int(seed%4)), fmt.Sprint("specialised ", seed))
		requireSameResults(t, gen.Random(seed, gen.Config{Bulky: seed%4 == 0, Exotic: true, Observed: 4}), fmt.Sprint("exotic ", seed))
		if seed%4 == 0 {
			requireSameResults(t, gen.Shader(seed, 200), fmt.Sprint("shader ", seed))
		}
	}
}

func TestShapes(t *testing.T) {
	for _, shape := range gen.Shapes {
		requireSameResults(t, shape.Build(100), shape.Name)
	}
	for _, shape := range gen.CallShapes {
		requireSameResults(t, shape.Build(20), shape.Name)
		requireSameResults(t, shape.Build(2000), shape.Name+", past the bound")
	}
}

func TestCases(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		for target, options := range targets {
			out := lowered(t, c.Module, options)
			for _, run := range c.Runs {
				got, err := interp.RunText(t.Context(), out.Func(run.Func), run.Args...)
				require.NoError(t, err)
				require.Equal(t, run.Result, got, "%s for target %s", c.Name, target)
			}
		}
	}
}

func BenchmarkShapes(b *testing.B) {
	build := map[string]func(int) *ir.Module{"shader": func(n int) *ir.Module { return gen.Shader(1, n) }}
	for _, shape := range gen.Shapes {
		build[shape.Name] = shape.Build
	}
	for _, name := range slices.Sorted(maps.Keys(build)) {
		for _, size := range []int{1_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) { measure(b, build[name](size)) })
		}
	}
}

func measure(b *testing.B, modules ...*ir.Module) {
	values := 0
	for b.Loop() {
		for _, m := range modules {
			if _, err := (backEnd{roots: []int32{root(m)}}).lower(b, m); err != nil {
				b.Fatal(err)
			}
			for _, f := range m.Funcs {
				values += len(f.Instrs)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(values), "ns/instr")
}

func root(m *ir.Module) int32 {
	if len(m.Entries) > 0 {
		return m.Entries[0].Func
	}
	return m.Func("f").Index
}
