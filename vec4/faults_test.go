package vec4

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

const faultless = `
func @f(%v: vec3<f32>, %n: i32, %w: i64) -> vec4<f32> {
entry:
  %twice: vec3<f32> = fadd %v, %v
  %x: f32 = extract %twice, 0
  %y: f32 = extract %v, 1
  jump loop(%x, %y, 0)
loop(%a: f32, %b: f32, %i: i32):
  %i.1: i32 = add %i, 1
  %more: bool = slt %i.1, %n
  br %more, loop(%b, %a, %i.1), done
done:
  %pair: vec2<f32> = construct %a, 3.0
  %both: vec2<f32> = construct %b, %b
  %d: vec2<f32> = fsub %pair, %both
  %wide: f32 = sitofp %w
  %count: f32 = sitofp %i.1
  %t: vec4<f32> = construct %d, %wide, %count
  ret %t
}`

// first returns the first instruction with the given operation.
func (fn *Func) first(op ir.Op) *Instr {
	for i := range fn.instrs {
		if fn.Source.Instrs[fn.instrs[i].Source].Op == op {
			return &fn.instrs[i]
		}
	}
	return nil
}

// argLanes returns the lanes of an operand, for changing them in that operand alone.
func (fn *Func) argLanes(op ir.Op, i int) []Lane {
	arg, start := &fn.Args(fn.first(op))[i], len(fn.lanes)
	fn.lanes = append(fn.lanes, fn.Lanes(*arg)...)
	arg.lanes = spanFrom(start, fn.lanes)
	return fn.Lanes(*arg)
}

func TestPlantedFaults(t *testing.T) {
	const backEdge = 1
	faults := map[string]func(fn *Func){
		"mask too wide": func(fn *Func) {
			y := fn.Lanes(fn.Home(fn.Source.Params(ir.Entry)[0]))[1]
			fn.Lanes(fn.first(ir.OpFAdd).Dst)[2] = y
		},
		"mask too narrow": func(fn *Func) { fn.Lanes(fn.first(ir.OpFSub).Dst)[1] = NoLane },
		"swizzle crossed": func(fn *Func) {
			lanes := fn.argLanes(ir.OpFSub, 0)
			lanes[0], lanes[1] = lanes[1], lanes[0]
		},
		"lane freed early": func(fn *Func) {
			upper := fn.argLanes(ir.OpSIToFP, 0)[1]
			fn.Lanes(fn.first(ir.OpSLt).Dst)[0] = upper
		},
		"halves crossed": func(fn *Func) {
			lanes := fn.argLanes(ir.OpSIToFP, 0)
			lanes[0], lanes[1] = lanes[1], lanes[0]
		},
		"gather left out": func(fn *Func) { fn.first(ir.OpFSub).moves = ir.Span{} },
		"edge not moved":  func(fn *Func) { fn.edges[backEdge] = ir.Span{} },
		"move too wide": func(fn *Func) {
			m := &fn.EdgeMoves(backEdge)[0]
			for i := range m.From {
				if m.From[i] == NoLane {
					m.From[i] = max(m.From[0], m.From[1], m.From[2], m.From[3])
				}
			}
		},
		"wrong constant": func(fn *Func) {
			m := &fn.MovesBefore(fn.first(ir.OpFSub))[0]
			for i := range m.From {
				if m.From[i] != NoLane {
					m.From[i] = constantLane(fn.Args(fn.first(ir.OpAdd))[1].Value, 0)
				}
			}
		},
		"live code dropped": func(fn *Func) { fn.code[ir.Entry].Start++ },
		"count too low":     func(fn *Func) { fn.Stats.Registers-- },
	}
	m := testenv.Parse(t, faultless)
	f := m.Func("f")
	args, err := interp.ParseArgs(f, []string{"{2.5, 7, 20}", "4", "0x500000009"})
	require.NoError(t, err)
	want, err := interp.Run(t.Context(), f, args...)
	require.NoError(t, err)
	for name, plant := range faults {
		t.Run(name, func(t *testing.T) {
			p, err := AllocateModule(t.Context(), m, Options{})
			require.NoError(t, err)
			fn := p.Funcs[0]
			require.NoError(t, fn.Check())
			plant(fn)
			var fault *check.Error
			require.ErrorAs(t, fn.Check(), &fault)
			got, err := p.Run(t.Context(), f, args...)
			assert.True(t, err != nil || !got.Equal(m.Types, want), "the simulator does not see the fault")
		})
	}
}

// Whatever change of a lane makes the simulator go wrong, the checker must refuse.
func TestCheckerSeesWhatTheSimulatorSees(t *testing.T) {
	wrong := 0
	for seed := range uint64(150) {
		m := gen.Random(seed, gen.Config{NoCalls: true, Blocks: 5})
		f := m.Func("f")
		args := []interp.Value{interp.Int(ir.I32, 3), interp.Int(ir.I32, 11), interp.Int(ir.I32, -7)}
		p, err := AllocateModule(t.Context(), m, Options{Registers: MaxRegisters})
		require.NoError(t, err)
		s, fn := NewSimulator(p, interp.Options{MaxSteps: 20_000}), p.Funcs[f.Index]
		want, err := s.Run(t.Context(), f, args...)
		require.NoError(t, err)
		for i := int(seed % 5); i < len(fn.lanes); i += 1 + len(fn.lanes)/10 {
			lane := fn.lanes[i]
			if lane < 0 {
				continue
			}
			fn.lanes[i] ^= 1
			if got, err := s.Run(t.Context(), f, args...); err != nil || !got.Equal(m.Types, want) {
				wrong++
				require.Error(t, fn.Check(), "seed %d\n%s", seed, fn)
			}
			fn.lanes[i] = lane
		}
	}
	assert.Greater(t, wrong, 300)
}

func TestSimulatorTrapsUnwrittenLane(t *testing.T) {
	m := testenv.Parse(t, "func @f(%x: i32) -> i32 {\nentry:\n  %y: i32 = add %x, 1\n  %z: i32 = add %y, %x\n  ret %z\n}")
	p, err := AllocateModule(t.Context(), m, Options{})
	require.NoError(t, err)
	p.Funcs[0].code[ir.Entry].Start++
	_, err = p.Run(t.Context(), m.Funcs[0], interp.Int(ir.I32, 1))
	assert.EqualError(t, err, "test.ir:4:3: in @f: r0.y is read but was never written")
}

const swappedBlocks = `
func @f(%i: i32, %x: i32) -> i32 {
entry:
  %t: [8]i32 = update [8]i32 {1, 2, 3, 4, 5, 6, 7, 8}, %i, %x
  %u: [8]i32 = update %t, 7, 50
  jump loop(%t, %u, 0)
loop(%a: [8]i32, %b: [8]i32, %n: i32):
  %a.1: [8]i32 = update %a, %n, %n
  %n.1: i32 = add %n, 1
  %more: bool = slt %n.1, 2
  br %more, loop(%b, %a.1, %n.1), done
done:
  %p: i32 = extract %a.1, %x
  %q: i32 = extract %b, %x
  %r: i32 = mul %p, 100
  %s: i32 = add %r, %q
  ret %s
}`

// A block is one value to the checker, which must still see a fault in any one lane of it.
func TestEveryLaneOfAMovedBlockIsChecked(t *testing.T) {
	fn, err := Allocate(t.Context(), testenv.Parse(t, swappedBlocks).Funcs[0], Options{})
	require.NoError(t, err)
	require.Greater(t, len(fn.moves), 6)
	for i := range fn.moves {
		for k, from := range fn.moves[i].From {
			if from != NoLane {
				fn.moves[i].From[k] = NoLane
				require.Error(t, fn.Check(), "move %d without lane %d", i, k)
				fn.moves[i].From[k] = from
			}
		}
	}
	require.NoError(t, fn.Check())
	block := fn.Lanes(fn.first(ir.OpUpdate).Dst)[0]
	for i := range Lane(8) {
		fn.Lanes(fn.first(ir.OpSLt).Dst)[0] = block + i
		require.Error(t, fn.Check(), "a scalar in lane %d of a live block", i)
	}
}

// Whatever load, store or overlay makes the simulator go wrong, the checker must refuse.
func TestCheckerSeesFaultsInSpills(t *testing.T) {
	wrong := 0
	for seed := range uint64(60) {
		m := gen.Random(seed, gen.Config{Blocks: 5})
		f := m.Func("f")
		args := []interp.Value{interp.Int(ir.I32, 3), interp.Int(ir.I32, 11), interp.Int(ir.I32, -7)}
		p, err := AllocateModule(t.Context(), m, Options{Registers: 4})
		require.NoError(t, err)
		s, fn := NewSimulator(p, interp.Options{MaxSteps: 50_000}), p.Funcs[f.Index]
		want, err := s.Run(t.Context(), f, args...)
		require.NoError(t, err)
		try := func() {
			if got, err := s.Run(t.Context(), f, args...); err != nil || !got.Equal(m.Types, want) {
				wrong++
				require.Error(t, fn.Check(), "seed %d", seed)
			}
		}
		for i := 0; i < len(fn.moves); i += 1 + len(fn.moves)/10 {
			move := fn.moves[i]
			fn.moves[i].From = [4]Lane{NoLane, NoLane, NoLane, NoLane}
			try()
			fn.moves[i] = move
		}
		for placed := range fn.calls() {
			overlays := placed.Overlays
			placed.Overlays = true
			try()
			placed.Overlays = overlays
		}
	}
	assert.Greater(t, wrong, 100)
}

func TestCheckerKeepsArithmeticOutOfScratch(t *testing.T) {
	fn, err := Allocate(t.Context(), testenv.Parse(t, "func @f(%x: i32) -> i32 {\nentry:\n  %y: i32 = neg %x\n  ret %y\n}").Funcs[0], Options{})
	require.NoError(t, err)
	fn.Stats.Scratch = 1
	fn.Lanes(fn.Home(fn.Source.Params(ir.Entry)[0]))[0] = At(Scratch, 0)
	assert.ErrorContains(t, fn.Check(), "this neg cannot have %x in scratch memory")
}
