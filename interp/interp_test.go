package interp_test

import (
	"context"
	"io"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

func TestCasesInBothForms(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		forms := []*ir.Module{c.Module}
		for scope := range coalesce.Scope(3) {
			plans, err := phielim.EliminateModule(t.Context(), c.Module, coalesce.Options{Scope: scope})
			require.NoError(t, err)
			forms = append(forms, phielim.RewriteModule(c.Module, plans))
		}
		for i, m := range forms {
			for _, run := range c.Runs {
				got, err := interp.RunText(t.Context(), m.Func(run.Func), run.Args...)
				require.NoError(t, err)
				assert.Equal(t, run.Result, got, "%s, form %d", c.Name, i)
			}
		}
	}
}

func TestARegisterMayBeOperandAndResult(t *testing.T) {
	f := testenv.Parse(t, `func @f($v: vec3<f32>) -> vec3<f32> {
entry:
  $v = shuffle $v, $v, 2, 0, 1
  $v = cross $v, {0, 0, 1}
  ret $v
}`).Funcs[0]
	got, err := interp.RunText(t.Context(), f, "{1, 2, 3}")
	require.NoError(t, err)
	assert.Equal(t, "{1.0, -3.0, 0.0}", got)
}

const recursive = `
func @fib(%n: i32) -> i32 {
entry:
  %slot: ptr<i32> = local
  store %slot, %n
  %0: bool = slt %n, 2
  br %0, small, large
small:
  ret %n
large:
  %1: i32 = sub %n, 1
  %2: i32 = call @fib(%1)
  %3: i32 = load %slot
  %4: i32 = sub %3, 2
  %5: i32 = call @fib(%4)
  %6: i32 = add %2, %5
  ret %6
}
func @spin() {
entry:
  jump loop
loop:
  jump loop
}
func @copies() {
entry:
  jump loop(zero)
loop(%a: [100000]i32):
  %a.1: [100000]i32 = update %a, 0, 1
  jump loop(%a.1)
}
func @deep() {
entry:
  call @deep()
  ret
}
func @heavy() {
entry:
  %a: ptr<[1000000]i32> = local
  call @heavy()
  ret
}
func @huge() {
entry:
  %a: [16000000]i8 = zero
  %b: [16000000]i8 = update %a, 0, 1
  ret
}
func @trap() {
entry:
  unreachable
}
func @outside(i32) -> i32
func @asks() -> i32 {
entry:
  %0: i32 = opaque "twice" 4
  %1: i32 = call @outside(%0)
  ret %1
}`

func TestRecursion(t *testing.T) {
	got, err := interp.RunText(t.Context(), testenv.Parse(t, recursive).Func("fib"), "20")
	require.NoError(t, err)
	assert.Equal(t, "6765", got)
}

func TestRefusals(t *testing.T) {
	module := testenv.Parse(t, recursive)
	for name, want := range map[string]string{
		"spin":    "test.ir:23:3: in @spin: the run is past the step limit of 1000000",
		"copies":  "step limit",
		"deep":    "call-depth limit of 10000",
		"heavy":   "memory limit",
		"huge":    "memory limit",
		"trap":    "unreachable was reached",
		"outside": "only declared",
		"asks":    `cannot run "twice"`,
		"fib":     "takes 1 argument, not 0",
	} {
		m := interp.New(module, interp.Options{MaxSteps: 1_000_000})
		_, err := m.Call(t.Context(), module.Func(name))
		var refusal *ir.Error
		require.ErrorAs(t, err, &refusal, name)
		assert.ErrorContains(t, err, want)
		if want != "memory limit" {
			got, err := m.Call(t.Context(), module.Func("fib"), interp.Int(ir.I32, 10))
			require.NoError(t, err, "after %s", name)
			assert.EqualValues(t, 55, got.Int(0))
		}
	}
	_, err := interp.Run(t.Context(), module.Func("fib"), interp.Float(ir.F32, 1))
	assert.ErrorContains(t, err, "argument 1 is not a value of type i32")
}

func TestCancellation(t *testing.T) {
	module := testenv.Parse(t, recursive)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := interp.New(module, interp.Options{MaxSteps: math.MaxInt64}).Call(ctx, module.Func("spin"))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestHost(t *testing.T) {
	module := testenv.Parse(t, recursive)
	run := func(host interp.Host) (interp.Value, error) {
		return interp.New(module, interp.Options{Host: host}).Call(t.Context(), module.Func("asks"))
	}
	got, err := run(func(name string, result ir.Type, args []interp.Value) (interp.Value, error) {
		return interp.Int(result, 10*args[0].Int(0)+int64(len(name))), nil
	})
	require.NoError(t, err)
	assert.EqualValues(t, 457, got.Int(0))

	_, err = run(func(string, ir.Type, []interp.Value) (interp.Value, error) { return interp.Value{}, io.EOF })
	assert.ErrorIs(t, err, io.EOF)
	_, err = run(func(string, ir.Type, []interp.Value) (interp.Value, error) { return interp.Value{}, nil })
	assert.ErrorContains(t, err, "twice: the host did not return a value of type i32")
}

func TestParseAndFormat(t *testing.T) {
	f := testenv.Parse(t, "func @f(%x: struct { vec2<f32>, [2]bool, i8 }) {\nentry:\nret\n}").Funcs[0]
	for text, want := range map[string]string{
		"{{1,-inf},{true,0},255}": "{{1.0, -inf}, {true, false}, -1}",
		"{ 2.5 , zero , 0x10 }":   "{{2.5, 2.5}, {false, false}, 16}",
		"zero":                    "{{0.0, 0.0}, {false, false}, 0}",
	} {
		args, err := interp.ParseArgs(f, []string{text})
		require.NoError(t, err)
		assert.Equal(t, want, args[0].Format(f.Module.Types))
	}
	for text, want := range map[string]string{
		"":                "is missing",
		"1":               "1 is not a literal of type struct",
		"{1, zero}":       "needs 3 parts",
		"{1, zero, 1, 2}": "needs 3 parts",
		"{1, zero, 256}":  "argument 1: 256 does not fit in i8",
		"zero 1":          `"1" follows`,
	} {
		_, err := interp.ParseArgs(f, []string{text})
		assert.ErrorContains(t, err, want)
	}
}

func BenchmarkCall(b *testing.B) {
	module := gen.Shader(1, 6000)
	m := interp.New(module, interp.Options{})
	for b.Loop() {
		if _, err := m.Call(b.Context(), module.Func("f"), interp.Int(ir.I32, 3), interp.Int(ir.I32, 5)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnUnfinishedFunctionIsExplained(t *testing.T) {
	f := ir.NewModule().Declare("f", ir.Void)
	ir.NewBuilder(f)
	_, err := interp.Run(t.Context(), f)
	require.Error(t, err)
	assert.Equal(t, f.Verify(), err)
}

func TestMissingFunctionIsAnError(t *testing.T) {
	missing := ir.NewModule().Func("f")
	_, err := interp.Run(t.Context(), missing)
	require.EqualError(t, err, "there is no function to run")
	_, err = interp.RunText(t.Context(), missing)
	require.EqualError(t, err, "there is no function to run")
	_, err = interp.New(nil, interp.Options{}).Call(t.Context(), missing)
	require.Error(t, err)
}
