package vec4_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/vec4"
)

func TestRandomProgramsInSmallFiles(t *testing.T) {
	spilling := 0
	for seed := range *seeds / 2 {
		config := gen.Config{Bulky: seed%4 == 0, Exotic: seed%2 == 0, Undef: seed%4 == 1, Params: int(seed%3) * 8}
		m := gen.Random(seed, config)
		if seed%10 == 9 {
			m = gen.Shader(seed, 400)
		}
		file := 6 + int(seed%7)
		p := allocate(t, m, vec4.Options{Registers: file})
		f := m.Func("f")
		require.LessOrEqual(t, p.Registers(f), file)
		agree(t, p, []string{fmt.Sprint(seed % 7), "-3", "77"}[:len(f.ParamTypes)]...)
		if p.Funcs[f.Index].Stats.Spills > 0 {
			spilling++
		}
	}
	require.Greater(t, spilling, int(*seeds/8))
}

func TestCasesInSmallFiles(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		for _, file := range []int{4, 16, 64} {
			p := allocate(t, c.Module, vec4.Options{Registers: file})
			for _, run := range c.Runs {
				f := c.Module.Func(run.Func)
				args, err := interp.ParseArgs(f, run.Args)
				require.NoError(t, err)
				got, err := p.Run(t.Context(), f, args...)
				require.NoError(t, err)
				assert.Equal(t, run.Result, got.Format(c.Module.Types), "%s in %d registers", c.Name, file)
			}
		}
	}
}

func TestALargeArrayGoesFirst(t *testing.T) {
	p := allocate(t, testenv.Parse(t, `
func @f(%t: [20]i32, %far: vec4<i32>, %i: i32) -> vec4<i32> {
entry:
  %x: i32 = extract %t, %i
  %xs: vec4<i32> = construct %x, %x, %x, %x
  %r: vec4<i32> = add %far, %xs
  ret %r
}`), vec4.Options{Registers: 6})
	assert.Contains(t, string(p.Text()), "%t in s0..s4, %far in r0.xyzw")
	assert.Equal(t, vec4.Stats{Values: 6, Registers: 2, PeakLanes: 5, Reloads: 1, Scratch: 5}, p.Funcs[0].Stats)
}

func TestWhatALoopDoesNotReadIsSpilledAroundIt(t *testing.T) {
	p := allocate(t, testenv.Parse(t, `
func @f(%x: vec4<i32>, %n: i32) -> vec4<i32> {
entry:
  %before: vec4<i32> = mul %x, %x
  %after: vec4<i32> = add %before, %x
  %start: vec4<i32> = neg %before
  jump loop(%start, 0)
loop(%sum: vec4<i32>, %i: i32):
  %sum.1: vec4<i32> = add %sum, %x
  %i.1: i32 = add %i, 1
  %more: bool = slt %i.1, %n
  br %more, loop(%sum.1, %i.1), done
done:
  %a: vec4<i32> = mul %sum.1, %after
  %b: vec4<i32> = sub %a, %after
  ret %b
}`), vec4.Options{Registers: 3})
	listing := string(p.Text())
	assert.NotRegexp(t, `spill|reload`, regexp.MustCompile(`(?s)\nloop:.*done:`).FindString(listing), listing)
	assert.Equal(t, 1, strings.Count(regexp.MustCompile(`(?s)done:.*`).FindString(listing), "reload"), "one load serves both reads\n%s", listing)
	agree(t, p, "{1, 2, 3, 4}", "5")
}

// Most of these values live in scratch, where a cycle has no swap and a move needs a register.
func TestPermutationsInScratch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 100 {
		var first, params, next []string
		sum := "  %s0: i32 = copy 0\n"
		for i, from := range random.Perm(14) {
			first, params = append(first, fmt.Sprint(i)), append(params, fmt.Sprintf("%%x%d: i32", i))
			next = append(next, fmt.Sprintf("%%x%d", from))
			sum += fmt.Sprintf("  %%m%d: i32 = mul %%s%[1]d, 31\n  %%s%d: i32 = add %%m%[1]d, %%x%[1]d\n", i, i+1)
		}
		agree(t, allocate(t, testenv.Parse(t, fmt.Sprintf(`func @f(%%n: i32) -> i32 {
entry:
  jump loop(%%n, %s)
loop(%%i: i32, %s):
  %%i.1: i32 = sub %%i, 1
  switch %%i, loop(%%i.1, %s), 0: done
done:
%s  ret %%s14
}`, strings.Join(first, ", "), strings.Join(params, ", "), strings.Join(next, ", "), sum)), vec4.Options{Registers: 1 + round%3}), "5")
	}
}

const deepCall = `
func @g(%a: vec4<i32>, %b: vec4<i32>, %c: vec4<i32>) -> vec4<i32> {
entry:
  %ab: vec4<i32> = mul %a, %b
  %r: vec4<i32> = add %ab, %c
  ret %r
}
func @f(%x: vec4<i32>, %t: [4]i32, %i: i32) -> vec4<i32> {
entry:
  %y: vec4<i32> = call @g(%x, %x, %x)
  %k: i32 = extract %t, %i
  %x.1: vec4<i32> = update %x, 0, %k
  %r: vec4<i32> = sub %y, %x.1
  ret %r
}`

func TestACalleeThatFillsTheFileOverlaysItsCaller(t *testing.T) {
	m := testenv.Parse(t, deepCall)
	for _, pins := range [][]vec4.Lane{nil, {vec4.At(1, 0), vec4.NoLane, vec4.At(0, 2)}} {
		p := allocate(t, m, vec4.Options{Registers: 3, Params: map[string][]vec4.Lane{"f": pins}})
		assert.Contains(t, string(p.Text()), "call.overlay @g")
		assert.Equal(t, 3, p.Registers(m.Func("f")))
		assert.Equal(t, pins != nil, strings.Contains(string(p.Text()), "%x in r1.xyzw"))
		agree(t, p, "{1, 2, 3, 4}", "{5, 6, 7, 8}", "2")
	}
	_, err := vec4.AllocateModule(t.Context(), m, vec4.Options{Registers: 3, Params: map[string][]vec4.Lane{"f": {vec4.NoLane, 0}}})
	assert.EqualError(t, err, "test.ir:10:3: in @f: the call needs the registers to which input %t is pinned")
}

func TestAnInstructionThatDoesNotFitIsRefused(t *testing.T) {
	_, err := vec4.Allocate(t.Context(), testenv.Parse(t, deepCall).Func("g"), vec4.Options{Registers: 1})
	assert.ErrorContains(t, err, "test.ir:4:3: in @g: the function needs 2 registers and the file has 1")
}

func TestStatsDescribeTheListing(t *testing.T) {
	p := allocate(t, testenv.Parse(t, `
func @f(%a: vec2<i32>, %b: vec2<i32>, %n: i32) -> vec2<i32> {
entry:
  %unread: vec2<i32> = update %a, 0, %n
  jump loop(%a, %b, %n)
loop(%x: vec2<i32>, %y: vec2<i32>, %i: i32):
  %i.1: i32 = sub %i, 1
  switch %i, loop(%y, %x, %i.1), 0: done
done:
  %r: vec2<i32> = sub %x, %y
  ret %r
}`), vec4.Options{})
	assert.Equal(t, 2, strings.Count(string(p.Text()), "= move"), "%s", p.Text())
	assert.Equal(t, vec4.Stats{Values: 9, Registers: 2, PeakLanes: 6, Moves: 2, Copies: 2, MoveCost: 5 * 8}, p.Funcs[0].Stats)
}
