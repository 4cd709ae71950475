package phielim_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// oneLine writes a function's body with " | " for each line break.
func oneLine(f *ir.Func) string {
	lines := strings.Split(strings.TrimSuffix(f.String(), "\n}\n"), "\n")[1:]
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, " | ")
}

func TestPlacement(t *testing.T) {
	for name, c := range map[string]struct {
		scope      coalesce.Scope
		body, want string
		totals     phielim.Stats
	}{
		"a move that the other edge cannot see precedes the branch": {
			body:   "br %c, then, join(%a) | then: | jump join(%b) | join(%r: i32): | ret %r",
			want:   "var $r: i32 | $r = %a | br %c, then, join | then: | $r = %b | jump join | join: | ret $r",
			totals: phielim.Stats{Moves: 2},
		},
		"the only edge into a block moves inside it, where the register is declared": {
			body:   "br %c, then(%a), else | then(%r: i32): | ret %r | else: | ret 0",
			want:   "br %c, then, else | then: | var $r: i32 | $r = %a | ret $r | else: | ret 0",
			totals: phielim.Stats{Moves: 1},
		},
		"a move on a loop's exit stays out of the loop": {
			body:   "br %c, loop, join(1) | loop: | br %c, loop, join(2) | join(%r: i32): | ret %r",
			want:   "var $r: i32 | $r = 1 | br %c, loop, join | loop: | br %c, loop, loop.join | loop.join: | $r = 2 | jump join | join: | ret $r",
			totals: phielim.Stats{Moves: 2, Splits: 1, Cold: 1},
		},
		"a move that all edges share is made once": {
			body:   "br %c, l, r | l: | jump join(%a, 1) | r: | jump join(%a, 2) | join(%x: i32, %y: i32): | %0: i32 = add %x, %y | ret %0",
			want:   "var $y: i32 | br %c, l, r | l: | $y = 1 | jump join | r: | $y = 2 | jump join | join: | var $x: i32 | $x = %a | %0: i32 = add $x, $y | ret %0",
			totals: phielim.Stats{Moves: 3, Shared: 1},
		},
		"a move stays if its destination holds the value on some paths only": {
			body:   "jump loop(7) | loop(%x: i32): | br %c, loop(7), odd | odd: | br %c, loop(8), done | done: | ret %x",
			want:   "var $x: i32 | $x = 7 | jump loop | loop: | br %c, loop.loop, odd | loop.loop: | $x = 7 | jump loop | odd: | br %c, odd.loop, done | odd.loop: | $x = 8 | jump loop | done: | ret $x",
			totals: phielim.Stats{Moves: 3, Splits: 2},
		},
		"a value that was copied and copied back is not moved again": {
			body:   "jump first(%a) | first(%x: i32): | opaque \"use\" %x | br %c, then, join(%a) | then: | jump join(%b) | join(%x.1: i32): | ret %x.1",
			want:   "var $x: i32 | $x = %a | jump first | first: | opaque \"use\" $x | br %c, then, join | then: | $x = %b | jump join | join: | ret $x",
			totals: phielim.Stats{Moves: 2, Dropped: 1},
		},
		"a move is dropped on one arm although the other overwrites its destination": {
			body:   "jump first(zero) | first(%v: [2]i32): | br %c, then, else | then: | %v.1: [2]i32 = update %v, 0, 1 | jump join(%v.1) | else: | jump join(zero) | join(%v.2: [2]i32): | opaque \"use\" %v.2 | ret 0",
			want:   "var $v: [2]i32 | $v = zero | jump first | first: | br %c, then, else | then: | $v[0] = 1 | jump join | else: | jump join | join: | opaque \"use\" $v | ret 0",
			totals: phielim.Stats{Moves: 1, Dropped: 1},
		},
		"cases with the same arguments share a block": {
			body:   "switch %a, join(0), 1: join(5), 2: join(5) | join(%r: i32): | ret %r",
			want:   "var $r: i32 | switch %a, entry.join, 1: entry.join.1, 2: entry.join.1 | entry.join: | $r = 0 | jump join | entry.join.1: | $r = 5 | jump join | join: | ret $r",
			totals: phielim.Stats{Moves: 2, Splits: 2, Shared: 1},
		},
		"nothing is moved for undef, and parameters that feed only each other vanish": {
			body:   "jump loop(undef, 1, 2) | loop(%v: vec2<i32>, %p: i32, %q: i32): | %v.1: vec2<i32> = update %v, 0, %a | br %c, loop(%v.1, %q, %p), done | done: | ret 0",
			want:   "var $v: vec2<i32> | jump loop | loop: | $v[0] = %a | br %c, loop, done | done: | ret 0",
			totals: phielim.Stats{},
		},
		"scope composite leaves scalar phis": {
			scope:  coalesce.ScopeComposite,
			body:   "jump next(%a, zero) | next(%s: i32, %v: [2]i32): | %0: i32 = extract %v, %s | ret %0",
			want:   "var $v: [2]i32 | $v = zero | jump next(%a) | next(%s: i32): | %0: i32 = extract $v, %s | ret %0",
			totals: phielim.Stats{Moves: 1},
		},
		"a copy out of a cycle breaks it for nothing": {
			body:   "jump loop(1, 2, 3) | loop(%x: i32, %y: i32, %z: i32): | opaque \"use\" %x, %y, %z | jump loop(%y, %x, %x)",
			want:   "var $x: i32 | var $y: i32 | var $z: i32 | $x = 1 | $y = 2 | $z = 3 | jump loop | loop: | opaque \"use\" $x, $y, $z | $z = $x | $x = $y | $y = $z | jump loop",
			totals: phielim.Stats{MoveCost: 24, Moves: 6},
		},
		"a relaxed copy cannot break a cycle": {
			body:   "jump loop(1, 2, 3) | loop(%x: i32, %y: i32, %z: i32 relaxed): | opaque \"use\" %x, %y, %z | jump loop(%y, %x, %x)",
			want:   "var $x: i32 | var $y: i32 | var $z: i32 relaxed | $x = 1 | $y = 2 | $z = 3 | jump loop | loop: | var $tmp: i32 | opaque \"use\" $x, $y, $z | $z = $x | $tmp = $y | $y = $x | $x = $tmp | jump loop",
			totals: phielim.Stats{MoveCost: 32, Moves: 7, CycleMoves: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := "func @f(%c: bool, %a: i32, %b: i32) -> i32 {\nentry:\n" + strings.ReplaceAll(c.body, " | ", "\n") + "\n}"
			plan, out := eliminate(t, new(phielim.Context), testenv.Parse(t, text).Funcs[0], coalesce.Options{Scope: c.scope})
			require.Equal(t, "entry: | "+c.want, oneLine(out))
			require.Equal(t, c.totals, plan.Totals)
		})
	}
}

func TestReusedContextAllocatesOnlyTheResult(t *testing.T) {
	var c phielim.Context
	for _, f := range []*ir.Func{gen.Shader(1, 600).Funcs[0], gen.Shader(2, 6000).Funcs[0]} {
		allocations := testing.AllocsPerRun(3, func() {
			_, _ = c.Eliminate(context.Background(), f, coalesce.Options{Scope: coalesce.ScopeAll})
		})
		require.LessOrEqual(t, allocations, 11.0, "the plan and the allocation, and their slices")
	}
}

// swapLoop describes a loop that swaps n pairs.
func swapLoop(b *ir.Builder, n int, scratch []ir.Value) error {
	b.Reset(ir.Void, ir.Bool, ir.I32)
	loop, done := b.NewBlock(""), b.NewBlock("")
	first, swapped := scratch[:2*n], scratch[2*n:4*n]
	for i := range first {
		first[i], swapped[i^1] = b.Arg(1), b.AddParam(loop, ir.I32)
		b.SetHint(swapped[i^1], "x")
	}
	b.Jump(loop, first...)
	b.SetBlock(loop)
	b.Opaque("use", ir.Void, swapped...)
	b.Branch(b.Arg(0), ir.To(loop, swapped...), ir.To(done))
	b.SetBlock(done)
	b.Ret(ir.None)
	return b.FinishUnverified()
}

func TestReuseAllocatesNothing(t *testing.T) {
	b, c := ir.NewBuilder(ir.NewModule().Declare("f", ir.Void)), phielim.Context{Reuse: true}
	scratch := make([]ir.Value, 40)
	var plan *phielim.Plan
	var err error
	allocations := testing.AllocsPerRun(5, func() {
		for n := 10; n > 0 && err == nil; n-- {
			if err = swapLoop(b, n, scratch); err == nil {
				plan, err = c.Eliminate(context.Background(), b.Func(), coalesce.Options{})
			}
		}
	})
	require.NoError(t, err)
	require.Zero(t, allocations)
	_, want := eliminate(t, new(phielim.Context), b.Func(), coalesce.Options{})
	require.Equal(t, want.String(), plan.Rewrite().String())
	require.Contains(t, want.String(), `opaque "use" $x.1, $x`)
}

func TestUnverifiedInvalidSSAIsRefused(t *testing.T) {
	for want, describe := range map[string]func(b *ir.Builder, left, join ir.Block){
		"does not dominate": func(b *ir.Builder, left, join ir.Block) {
			b.Branch(b.Arg(0), ir.To(left), ir.To(join))
			b.SetBlock(left)
			x := b.Opaque("make", ir.I32)
			b.Jump(join)
			b.SetBlock(join)
			b.Ret(x)
		},
		"before its definition": func(b *ir.Builder, left, join ir.Block) {
			x := b.Reserve(ir.I32)
			b.Opaque("use", ir.Void, x)
			b.Emit(ir.OpOpaque, x, b.Symbol("make"))
			b.Jump(left)
			b.SetBlock(left)
			b.Jump(join)
			b.SetBlock(join)
			b.Ret(x)
		},
		"takes 0 arguments, not 1": func(b *ir.Builder, left, join ir.Block) {
			b.Jump(left, b.Arg(0))
			b.SetBlock(left)
			b.Jump(join)
			b.SetBlock(join)
			b.Ret(b.Int(ir.I32, 1))
		},
		"takes 1 argument, not 0": func(b *ir.Builder, left, join ir.Block) {
			x := b.AddParam(join, ir.I32)
			b.Branch(b.Arg(0), ir.To(left), ir.To(join, b.Int(ir.I32, 1)))
			b.SetBlock(left)
			b.Jump(join)
			b.SetBlock(join)
			b.Ret(x)
		},
	} {
		b := ir.NewBuilder(ir.NewModule().Declare("f", ir.I32, ir.Bool))
		describe(b, b.NewBlock("left"), b.NewBlock("join"))
		err := b.FinishUnverified()
		if err == nil {
			_, err = phielim.Eliminate(t.Context(), b.Func(), coalesce.Options{Scope: coalesce.ScopeAll})
		}
		require.ErrorContains(t, err, want)
	}
}

func TestOutputDoesNotDependOnThreadsOrEarlierFunctions(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var reused phielim.Context
	for seed := range uint64(60) {
		m, options := gen.Random(seed, gen.Config{}), coalesce.Options{Scope: coalesce.Scope(seed % 3)}
		var want []*ir.Func
		for _, f := range m.Funcs {
			_, out := eliminate(t, &reused, f, options)
			want = append(want, out)
		}
		for _, threads := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(threads)
			plans, err := phielim.EliminateModule(t.Context(), m, options)
			require.NoError(t, err)
			require.Equal(t, string(m.With(want...).Text()), string(phielim.RewriteModule(m, plans).Text()))
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	m := ir.NewModule()
	declared, unfinished := m.Declare("declared", ir.Void), m.Declare("unfinished", ir.Void)
	ir.NewBuilder(unfinished).Ret(ir.None)
	for _, f := range []*ir.Func{nil, declared, unfinished} {
		_, err := phielim.Eliminate(t.Context(), f, coalesce.Options{})
		require.Error(t, err)
		require.NotContains(t, err.Error(), "internal error")
	}
	for _, m := range []*ir.Module{nil, m} {
		_, err := phielim.EliminateModule(t.Context(), m, coalesce.Options{})
		require.Error(t, err)
	}
	require.Nil(t, new(phielim.Plan).Rewrite())
}

func Example() {
	m, _ := ir.Parse("swap.ir", []byte(`
func @f(%again: bool) -> i32 {
entry:
  jump loop(3, 8)
loop(%a: i32, %b: i32):
  br %again, loop(%b, %a), done
done:
  ret %a
}`))
	plan, err := phielim.Eliminate(context.Background(), m.Funcs[0], coalesce.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Print(plan.Rewrite())
	// Output:
	// func @f(%again: bool) -> i32 {
	// entry:
	//   var $a: i32
	//   var $b: i32
	//   $a = 3
	//   $b = 8
	//   jump loop
	// loop:
	//   var $tmp: i32
	//   br %again, loop.loop, done
	// loop.loop:
	//   $tmp = $b
	//   $b = $a
	//   $a = $tmp
	//   jump loop
	// done:
	//   ret $a
	// }
}
