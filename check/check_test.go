package check_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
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

const source = `
func @f(%n: i32) -> i32 {
entry:
  %t: [2]i32 = zero
  jump loop(1, 2, %t)
loop(%a: i32, %b: i32, %t.1: [2]i32):
  %t.2: [2]i32 = update %t.1, 0, %a
  %0: i32 = extract %t.1, 0
  %1: bool = slt %0, %n
  br %1, latch, done
latch:
  jump loop(%b, %a, %t.2)
done:
  ret %b
}`

const right = `
func @f(%n: i32) -> i32 {
entry:
  var $a: i32
  var $b: i32
  var $old: [2]i32
  $old = zero
  $a = 1
  $b = 2
  jump loop
loop:
  var $new: [2]i32
  $new = $old
  $new[0] = $a
  %0: i32 = extract $old, 0
  %1: bool = slt %0, %n
  br %1, latch, done
latch:
  var $tmp: i32
  $tmp = $a
  $a = $b
  $b = $tmp
  $old = $new
  jump loop
done:
  ret $b
}`

func TestBrokenAllocationsAreCaught(t *testing.T) {
	f := testenv.Parse(t, source).Funcs[0]
	require.NoError(t, check.Func(f, testenv.Parse(t, right).Funcs[0]))
	for name, c := range map[string]struct{ old, new, cause string }{
		"swap without a temporary":  {"$b = $tmp", "$b = $a", "$a is read for %a, but on one path it gets 2"},
		"moves out of order":        {"$tmp = $a\n  $a = $b", "$a = $b\n  $tmp = $a", "is read for"},
		"lost move":                 {"  $old = $new\n", "", "on one path %t.2 is computed and does not get there"},
		"update in place too early": {"$new = $old\n  $new[0] = $a", "$old[0] = $a\n  $new = $old", "$old is read for %t.1, but on one path it gets %t.2 at 7:3"},
		"base not copied":           {"  $new = $old\n", "", "$new is read for %t.1"},
		"wrong constant":            {"$b = 2", "$b = 3", "it gets 3"},
		"never written":             {"  $a = 1\n", "", "$a is never written"},
		"wrong register returned":   {"ret $b", "ret $a", "$a is read for %b"},
		"wrong literal":             {"$old, 0", "$old, 1", "this extract is missing or changed"},
		"wrong operation":           {"slt", "sle", "this slt is missing or changed"},
		"extra instruction":         {"  ret $b", "  barrier\n  ret $b", "this ret is missing or changed"},
		"edges crossed":             {"latch, done", "done, latch", "missing or changed"},
		"edge to the wrong block":   {"$old = $new\n  jump loop", "$old = $new\n  jump done", "an edge to block loop leads to done instead"},
	} {
		require.Contains(t, right, c.old, name)
		err := check.Func(f, testenv.Parse(t, strings.Replace(right, c.old, c.new, 1)).Funcs[0])
		var fault *check.Error
		require.ErrorAs(t, err, &fault, name)
		require.ErrorContains(t, err, c.cause, name)
	}
}

func TestDeclarationInsideTheLoopIsCaught(t *testing.T) {
	f := testenv.Parse(t, "func @f() {\nentry:\n jump l(undef)\nl(%x: i32):\n %y: i32 = opaque %x\n jump l(%y)\n}").Funcs[0]
	const outside, inside = "entry:\n var $x: i32\n jump l\nl:\n", "entry:\n jump l\nl:\n var $x: i32\n"
	require.NoError(t, check.Func(f, testenv.Parse(t, "func @f() {\n"+outside+" $x = opaque $x\n jump l\n}").Funcs[0]))
	require.ErrorContains(t, check.Func(f, testenv.Parse(t, "func @f() {\n"+inside+" $x = opaque $x\n jump l\n}").Funcs[0]), "$x is read for %x")
}

// Whatever damage makes the interpreter disagree, the checker must have seen.
func TestDamageThatChangesAResultIsCaught(t *testing.T) {
	changed := 0
	for seed := range uint64(1500) {
		f := gen.Random(seed, gen.Config{IntsOnly: true, NoCalls: true}).Funcs[0]
		plan, err := phielim.Eliminate(t.Context(), f, coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore})
		require.NoError(t, err)
		out, r := plan.Rewrite(), rand.New(rand.NewPCG(seed, 0))
		victim := &out.Operands[r.IntN(len(out.Operands))]
		if seed%2 == 0 {
			victim = &out.Instrs[r.IntN(len(out.Instrs))].Result
		}
		if *victim == ir.None || len(plan.Registers) == 0 {
			continue
		}
		*victim = plan.RegisterValue(coalesce.Reg(r.IntN(len(plan.Registers))))
		if err := check.Func(f, out); err != nil {
			changed++
			continue
		}
		for _, args := range [][]string{{"1", "2", "3"}, {"9", "-4", "0"}} {
			want, err := interp.RunText(t.Context(), f, args...)
			require.NoError(t, err)
			got, err := interp.RunText(t.Context(), out, args...)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s\n%s", f, out)
		}
	}
	require.Greater(t, changed, 700)
}

func TestTraceSeesStaleCopiesAndClobbers(t *testing.T) {
	const register, slot, x = 0, 1, 0
	f := testenv.Parse(t, source).Funcs[0]
	loop := func(body ...func(*check.Trace)) error {
		var trace check.Trace
		trace.Block(0)
		trace.Edge(1)
		trace.Block(1)
		for _, step := range body {
			step(&trace)
		}
		trace.Edge(1)
		return trace.Verify(f)
	}
	define := func(trace *check.Trace) { trace.Define(register, x) }
	spill := func(trace *check.Trace) { trace.Move(slot, register) }
	call := func(trace *check.Trace) { trace.Clobber(register) }
	reload := func(trace *check.Trace) { trace.Move(register, slot) }
	use := func(trace *check.Trace) { trace.Use(register, x) }
	require.NoError(t, loop(define, spill, call, reload, use))
	require.ErrorContains(t, loop(define, spill, call, use), "is overwritten")
	require.ErrorContains(t, loop(spill, define, reload, use), "does not get there")
}

func ExampleFunc() {
	source, _ := ir.Parse("source.ir", []byte(`
func @f(%x: i32) -> i32 {
  %y: i32 = add %x, 1
  ret %x
}`))
	wrong, _ := ir.Parse("wrong.ir", []byte(`
func @f($r: i32) -> i32 {
  $r = add $r, 1
  ret $r
}`))
	fmt.Println(check.Func(source.Funcs[0], wrong.Funcs[0]))
	// Output: source.ir:4:3: in @f: check failed: $r is read for %x, but on one path it gets %y at 3:3
}

func TestMisuseIsExplained(t *testing.T) {
	m := testenv.Parse(t, "func @f() { ret }\nfunc @declared()")
	f, declared := m.Funcs[0], m.Funcs[1]
	require.ErrorContains(t, check.Func(nil, f), "did not come from Module.Declare")
	require.ErrorContains(t, check.Func(f, nil), "the result is not valid")
	require.ErrorContains(t, check.Func(declared, f), "only declared")
	require.ErrorContains(t, check.Func(f, declared), "the result has no body")
	for _, misuse := range []func(*check.Trace){
		func(trace *check.Trace) { trace.Block(-1) },
		func(trace *check.Trace) { trace.Edge(-1) },
		func(trace *check.Trace) { trace.Define(0, check.Undef) },
	} {
		var trace check.Trace
		misuse(&trace)
		require.ErrorContains(t, trace.Verify(f), "negative number")
	}
}
