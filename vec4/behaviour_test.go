package vec4_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/vec4"
)

func TestRegistersAndMoves(t *testing.T) {
	for _, c := range []struct {
		name, source     string
		args             []string
		registers, moves int
		shows            string
	}{
		{"unread lanes", `(%a: vec4<f32>, %b: vec4<f32>) -> f32 {
		entry:
			%s: vec4<f32> = fmul %a, %b
			%dead: vec4<f32> = fadd %s, %a
			%z: f32 = extract %s, 2
			ret %z`, []string{"{1,2,3,4}", "5"}, 1, 0, "out.x = fmul r0.x, r0.y"},
		{"dead loop", `(%n: i32) -> i32 {
		entry:
			jump loop(0, 1.0)
		loop(%i: i32, %v: vec4<f32>):
			%v.1: vec4<f32> = fmul %v, %v
			%i.1: i32 = add %i, 1
			%c: bool = slt %i.1, %n
			br %c, loop(%i.1, %v.1), done
		done:
			ret %i.1`, []string{"3"}, 1, 1, "peak lanes: 3"},
		{"construct of live scalars", `(%a: f32, %b: f32) -> f32 {
		entry:
			%c: f32 = fmul %a, %b
			%v: vec4<f32> = construct %c, %a, %b, %a
			%w: vec4<f32> = fmul %v, %v
			%x: f32 = extract %w, 1
			%s: f32 = fadd %x, %c
			%t: f32 = fadd %s, %b
			ret %t`, []string{"2", "3"}, 1, 0, ""},
		{"update of one lane", `(%v: vec4<f32>) -> vec4<f32> {
		entry:
			%y: f32 = extract %v, 1
			%s: f32 = fmul %y, %y
			%v.1: vec4<f32> = update %v, 1, %s
			%r: vec4<f32> = shuffle %v.1, %v.1, 3, 2, 1, 0
			%w: vec4<f32> = fadd %v.1, %r
			ret %w`, []string{"{1,2,3,4}"}, 1, 0, "out.xyzw = fadd r0.xyzw, r0.wzyx"},
		{"pairs", `(%n: i32, %d: f64) -> f64 {
		entry:
			%e: f64 = sitofp %n
			%s: f64 = fsub %d, %e
			ret %s`, []string{"2", "0.1"}, 1, 0, "out.xy = fsub r0.xy, r0.zw"},
		{"indexed matrix", `(%m: mat3x4<f32>, %i: i32) -> vec4<f32> {
		entry:
			%c: vec4<f32> = extract %m, %i
			ret %c`, []string{"{1,2,3}", "7"}, 4, 0, "extract r0..r2, r3.x"},
		{"vector swap", `(%a: vec4<i32>, %b: vec4<i32>, %n: i32) -> vec4<i32> {
		entry:
			jump loop(%a, %b, %n)
		loop(%p: vec4<i32>, %q: vec4<i32>, %i: i32):
			%i.1: i32 = sub %i, 1
			switch %i.1, loop(%q, %p, %i.1), 0: done
		done:
			ret %q`, []string{"{1,2,3,4}", "{5,6,7,8}", "4"}, 3, 3, "swap r0.xyzw, r1.xyzw"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := allocate(t, testenv.Parse(t, "func @f"+c.source+"\n}"), vec4.Options{})
			fn := p.Funcs[0]
			assert.Equal(t, c.registers, fn.Stats.Registers, "%s", fn)
			assert.Equal(t, c.moves, fn.Stats.Moves, "%s", fn)
			assert.Contains(t, fn.String(), c.shows)
			agree(t, p, c.args...)
		})
	}
}

func TestShaderWithMemoryAndHost(t *testing.T) {
	m := testenv.Parse(t, `
type Block = struct { f32, vec2<f32> }
global @uv: vec2<f32> input location 0, 0
global @color: vec4<f32> output location 0, 0
global @u: Block uniform binding 0, 0
func @main() {
entry:
  %at: ptr<vec2<f32>> = access @u, 1
  %scale: vec2<f32> = load %at
  %uv: vec2<f32> = load @uv
  %p: vec2<f32> = fmul %uv, %scale
  %noise: f32 = opaque "noise" %p
  %color: vec4<f32> = construct %p, %noise, 1.0
  store @color, %color
  ret
}`)
	p := allocate(t, m, vec4.Options{})
	assert.Equal(t, `func @main() {  ; registers: 1, peak lanes: 4, moves: 2
entry:
  r0.xy = load @u[1]  ; %scale
  r0.zw = load @uv  ; %uv
  r0.xy = fmul r0.zw, r0.xy  ; %p
  out.z = opaque "noise" r0.xy  ; %noise
  out.xy = move r0.xy
  out.w = move 1.0
  store @color, out.xyzw
  ret
}
`, string(p.Text()))

	_, err := p.Run(t.Context(), m.Funcs[0])
	require.ErrorContains(t, err, `test.ir:12:3: in @main: cannot run "noise"`)

	s := vec4.NewSimulator(p, interp.Options{Host: func(_ string, result ir.Type, args []interp.Value) (interp.Value, error) {
		return interp.Float(result, args[0].Float(0)+args[0].Float(1)), nil
	}})
	require.NoError(t, s.Memory.Write(0, interp.Float(ir.Vec(ir.F32, 2), 2, 3)))
	require.NoError(t, s.Memory.Write(2, interp.Value{Type: m.Globals[2].Type, Bits: interp.Float(ir.F32, 0, 10, 100).Bits}))
	_, err = s.Run(t.Context(), m.Funcs[0])
	require.NoError(t, err)
	color, err := s.Memory.Read(1)
	require.NoError(t, err)
	assert.Equal(t, "{20.0, 300.0, 320.0, 1.0}", color.Format(m.Types))
}

const threeInputs = `
func @f(%uv: vec2<f32>, %k: i64, %t: [6]f32) -> f32 {
entry:
  %t.1: [6]f32 = update %t, 5, 9.0
  %x: f32 = extract %t.1, %k
  %y: f32 = extract %uv, 1
  %s: f32 = fsub %x, %y
  ret %s
}`

func TestPinnedInputs(t *testing.T) {
	m := testenv.Parse(t, threeInputs)
	pin := func(lanes ...vec4.Lane) vec4.Options {
		return vec4.Options{Registers: 8, Params: map[string][]vec4.Lane{"f": lanes}}
	}
	p := allocate(t, m, pin(vec4.At(0, 1), vec4.NoLane, vec4.At(5, 0)))
	assert.Contains(t, string(p.Text()), "%uv in r0._z, %k in r0.xy, %t in r5..r6")
	assert.Equal(t, 7, p.Funcs[0].Stats.Registers)
	agree(t, p, "{1, 2}", "3", "{1, 2, 4, 8, 16, 32}")

	for message, options := range map[string]vec4.Options{
		"input %uv cannot start at r0.w":                 pin(3),
		"input %k cannot start at r1.y":                  pin(0, 5),
		"input %t cannot start at r1.z":                  pin(0, 2, 6),
		"input %t is pinned outside the file of 8":       pin(0, 2, vec4.At(7, 0)),
		"inputs %t and %uv are both pinned to r1.y":      pin(5, 8, 0),
		"4 parameters are pinned, but the function has":  pin(0, 2, 4, 12),
		"a register file has 1 to 262144 registers, not": {Registers: -1},
	} {
		_, err := vec4.Allocate(t.Context(), m.Funcs[0], options)
		assert.ErrorContains(t, err, message)
	}
}

func TestPinnedGlobals(t *testing.T) {
	m := testenv.Parse(t, `
global @uv: vec2<f32> input location 0, 0
global @weights: [2]vec2<f32> input location 1, 0
global @unread: f32 input location 3, 0
entry main Fragment @main
func @main(%i: i32) -> f32 {
entry:
  %at: ptr<f32> = access @uv, 1
  %y: f32 = load %at
  %row: ptr<vec2<f32>> = access @weights, %i
  %cell: ptr<f32> = access %row, 0
  %w: f32 = load %cell
  %uv: vec2<f32> = load @uv
  %x: f32 = extract %uv, 0
  %a: f32 = fmul %y, %w
  %b: f32 = fadd %a, %x
  ret %b
}`)
	p := allocate(t, m, vec4.Options{Inputs: map[string]vec4.Lane{"uv": vec4.At(0, 0), "weights": vec4.At(1, 0), "unread": vec4.At(2, 1)}})
	require.NoError(t, p.Funcs[0].Source.Verify())
	assert.Equal(t, `func @main(%i: i32) -> f32 {  ; registers: 3, peak lanes: 7, moves: 0
entry:  ; %i in r0.z
  r0.xy = load @uv
  r1 = load @weights
  r0.z = extract r1, r0.z, 0  ; %w
  r0.y = fmul r0.y, r0.z  ; %a
  out.x = fadd r0.y, r0.x  ; %b
  ret out.x
}
`, string(p.Text()))
	s := vec4.NewSimulator(p, interp.Options{})
	require.NoError(t, s.Memory.Write(0, interp.Float(ir.Vec(ir.F32, 2), 2, 3)))
	require.NoError(t, s.Memory.Write(1, interp.Value{Type: m.Globals[1].Type, Bits: interp.Float(ir.F32, 10, 20, 30, 40).Bits}))
	got, err := s.Run(t.Context(), m.Funcs[0], interp.Int(ir.I32, 1))
	require.NoError(t, err)
	assert.Equal(t, "92.0", got.Format(m.Types))

	_, err = vec4.AllocateModule(t.Context(), m, vec4.Options{Inputs: map[string]vec4.Lane{"vu": 0}})
	assert.ErrorContains(t, err, "there is no input @vu to pin")
}

func TestPinnedGlobalThatIsStoredTo(t *testing.T) {
	m := testenv.Parse(t, `
global @x: i32 input location 0, 0
entry main Fragment @f
func @f() -> i32 {
entry:
  store @x, 7
  %x: i32 = load @x
  ret %x
}`)
	got, err := allocate(t, m, vec4.Options{Inputs: map[string]vec4.Lane{"x": 0}}).Run(t.Context(), m.Funcs[0])
	require.NoError(t, err)
	assert.Equal(t, interp.Int(ir.I32, 7), got)
}

func TestHandlesCannotBeReplaced(t *testing.T) {
	_, err := vec4.AllocateModule(t.Context(), testenv.Parse(t, `
global @images: [2]opaque<image, 8> handle binding 0, 0
func @f(%i: i32) {
entry:
  %0: ptr<opaque<image, 8>> = access @images, %i
  store %0, zero
  ret
}`), vec4.Options{})
	assert.EqualError(t, err, "test.ir:6:3: in @f: store: a handle is a constant in vec4, and cannot be replaced")

	_, err = vec4.AllocateModule(t.Context(), testenv.Parse(t, `
global @image: opaque<image, 8> handle binding 0, 0
func @f(%anywhere: ptr<opaque<image, 8>>) {
  store %anywhere, zero
  ret
}`), vec4.Options{})
	assert.ErrorContains(t, err, "cannot be replaced")
}

func TestInlining(t *testing.T) {
	for seed := range *seeds / 4 {
		m := gen.Random(seed, gen.Config{})
		p := allocate(t, m, vec4.Options{Registers: vec4.MaxRegisters, Inline: true})
		f, args := m.Func("f"), []interp.Value{interp.Int(ir.I32, 1), interp.Int(ir.I32, -9), interp.Int(ir.I32, int64(seed))}
		assert.NotContains(t, p.Funcs[f.Index].String(), "call")
		want, err := interp.Run(t.Context(), f, args...)
		require.NoError(t, err)
		got, err := p.Run(t.Context(), f, args...)
		require.NoError(t, err)
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestFileTooSmall(t *testing.T) {
	_, err := vec4.AllocateModule(t.Context(), testenv.Parse(t, threeInputs), vec4.Options{Registers: 2, NoSpill: true})
	_, typed := errors.AsType[*ir.Error](err)
	assert.True(t, typed)
	assert.EqualError(t, err, "test.ir:4:3: in @f: the function needs 3 registers and the file has 2; "+
		"before `%t.1: [6]f32 = update %t, 5, 9.0` these are live: %t (6 lanes), %k (2 lanes), %uv")

	_, err = vec4.AllocateModule(t.Context(), testenv.Parse(t, strings.ReplaceAll(threeInputs, "[6]", "[4000000]")), vec4.Options{})
	assert.ErrorContains(t, err, "needs at least 1000001 registers and the file has 64")

	for _, c := range testenv.Cases(t) {
		if _, err = vec4.AllocateModule(t.Context(), c.Module, vec4.Options{NoSpill: true}); c.Name == "far-frame" {
			require.ErrorContains(t, err, "before `%big.2: [20000]i32 = update %big.1, 19999, %h` these are live: %big.1 (20000 lanes), %big.2 (20000 lanes), %a,")
		}
	}

	var copies strings.Builder
	for i := range 50 {
		fmt.Fprintf(&copies, "%%t.%d: [100000]i32 = update %%t, %%i, 1\n opaque \"use\" %%t.%[1]d\n", i+1)
	}
	_, err = vec4.AllocateModule(t.Context(), testenv.Parse(t, "func @f(%t: [100000]i32, %i: i32) {\nentry:\n"+copies.String()+"ret\n}"), roomy)
	assert.ErrorContains(t, err, "past the limit of 8388608 lanes")

	for seed := range *seeds / 4 {
		f := gen.Random(seed, gen.Config{}).Func("f")
		fn, err := vec4.Allocate(t.Context(), f, roomy)
		require.NoError(t, err)
		if n := fn.Stats.Registers; n > 1 {
			_, err = vec4.Allocate(t.Context(), f, vec4.Options{Registers: n})
			require.NoError(t, err)
			_, err = vec4.Allocate(t.Context(), f, vec4.Options{Registers: n - 1, NoSpill: true})
			require.ErrorContains(t, err, fmt.Sprintf("needs %d registers and the file has %d", n, n-1))
			require.ErrorContains(t, err, "these are live: %")
		}
	}
}

const calls = `
func @down(%n: i32) -> i32 {
entry:
  %slot: ptr<i32> = local
  store %slot, %n
  switch %n, again, 0: done
again:
  %m: i32 = sub %n, 1
  %r: i32 = call @down(%m)
  %k: i32 = load %slot
  %s: i32 = add %r, %k
  ret %s
done:
  ret 0
}
func @f(%n: i32) -> i32 {
entry:
  %r: i32 = call @down(%n)
  %q: i32 = call @down(%r)
  ret %q
}
func @spin() {
entry:
  jump loop
loop:
  jump loop
}`

func TestCallsShareTheFile(t *testing.T) {
	m := testenv.Parse(t, calls)
	p, err := vec4.AllocateModule(t.Context(), m, vec4.Options{}, m.Func("f"))
	require.NoError(t, err)
	assert.Nil(t, p.Funcs[m.Func("spin").Index])
	assert.Equal(t, 2, p.Registers(m.Func("f")))
	agree(t, p, "5")
	_, err = p.Run(t.Context(), m.Func("f"), interp.Int(ir.I32, 100))
	require.ErrorContains(t, err, "test.ir:9:3: in @down: the calls in progress need more than the file's 64 registers")
	_, err = vec4.AllocateModule(t.Context(), m, vec4.Options{Registers: 1, NoSpill: true})
	assert.ErrorContains(t, err, "in @f: the call of @down needs 2 registers and the file has 1")
}

func TestUnreadResultsTakeNoLanes(t *testing.T) {
	p := allocate(t, testenv.Parse(t, `
func @big() -> [100]i32 {
entry:
  ret zero
}
func @small() -> vec4<i32> {
entry:
  ret 7
}
func @f(%unread: [100]i32, %n: i32) -> i32 {
entry:
  %a: [100]i32 = call @big()
  %b: vec4<i32> = call @small()
  ret %n
}`), vec4.Options{Registers: 1})
	assert.Contains(t, string(p.Text()), "entry:  ; %n in r0.x\n  call @big\n  call @small\n  ret r0.x\n")
	agree(t, p, "zero", "5")
}

func TestSimulatorLimits(t *testing.T) {
	m := testenv.Parse(t, calls)
	s := vec4.NewSimulator(allocate(t, m, roomy), interp.Options{MaxSteps: 5000, MaxDepth: 20})
	_, err := s.Run(t.Context(), m.Func("spin"))
	require.ErrorContains(t, err, "step limit of 5000")
	_, err = s.Run(t.Context(), m.Func("f"), interp.Int(ir.I32, 50))
	require.ErrorContains(t, err, "call-depth limit of 20")
	_, err = s.Run(t.Context(), m.Func("f"), interp.Float(ir.F32, 1))
	require.ErrorContains(t, err, "not of the parameters' types")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = s.Run(ctx, m.Func("spin"))
	require.ErrorIs(t, err, context.Canceled)
}

func TestReusedContextGivesTheSameCode(t *testing.T) {
	var c vec4.Context
	for seed := range *seeds / 4 {
		for _, f := range append(gen.Random(seed, gen.Config{}).Funcs, juggle(t, seed).Funcs...) {
			fresh, err := vec4.Allocate(t.Context(), f, roomy)
			require.NoError(t, err)
			reused, err := c.Allocate(t.Context(), f, roomy)
			require.NoError(t, err)
			require.Equal(t, fresh.String(), reused.String())
		}
	}
}

func BenchmarkAllocate(b *testing.B) {
	f := gen.Shader(1, 6000).Func("f")
	var c vec4.Context
	b.ReportAllocs()
	for b.Loop() {
		_, err := c.Allocate(b.Context(), f, vec4.Options{})
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.N*len(f.Instrs))/b.Elapsed().Seconds(), "instrs/s")
}

func TestAChainOfCallsThatDoesNotFitNamesWhatIsLive(t *testing.T) {
	_, err := vec4.AllocateModule(t.Context(), testenv.Parse(t, `
func @g(%v: vec4<f32>) {
entry:
  opaque "use" %v
  ret
}
func @f(%passed: vec4<f32>, %kept: vec2<f32>) -> vec2<f32> {
entry:
  call @g(%passed)
  ret %kept
}`), vec4.Options{Registers: 2, NoSpill: true})
	assert.EqualError(t, err, "test.ir:9:3: in @f: the call of @g needs 3 registers and the file has 2; "+
		"the caller holds 2 of them, and after it these are live: %kept (2 lanes)")
}
