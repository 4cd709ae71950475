package verify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/isel"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/arm64/internal/place"
	"github.com/coalesce/coalesce/arm64/internal/verify"
	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// source swaps on a back edge, and keeps integers, a vector and two arrays across a call.
const source = `
func @host(%x: i32) -> i32

func @f(%a: i32, %b: i32, %v: vec4<f32>, %t: [40]i32) -> i32 {
entry:
  %u: [40]i32 = update %t, %a, %b
  %n0: i32 = xor %a, %b
  %r: i32 = call @host(%n0)
  %w: vec4<f32> = fadd %v, %v
  jump loop(%a, %b, %r)
loop(%x: i32, %y: i32, %n: i32):
  %n.1: i32 = mul %n, 1000003
  %more: bool = slt %n.1, %x
  br %more, loop(%y, %x, %n.1), done
done:
  %e: i32 = extract %t, %y
  %f: i32 = extract %u, %e
  %s: f32 = extract %w, 3
  %i: i32 = fptosi %s
  %sum: i32 = add %f, %i
  ret %sum
}`

const (
	x9        = asm.X0 + 9
	v8        = asm.V0 + 8
	registers = mach.Set(0x7f<<x9 | 0xf<<v8)
)

func placed(t *testing.T) (*mach.Placed, *ir.Func) {
	f := testenv.Parse(t, source).Func("f")
	selected, err := new(isel.Selector).Select(f, isel.Options{})
	require.NoError(t, err)
	p, err := new(place.Placer).Place(t.Context(), selected, place.Options{Registers: registers, Heuristics: tuning.Enabled(t.Context())})
	require.NoError(t, err)
	require.NoError(t, verify.Placed(p, registers, f))
	return p, f
}

// TestEveryStepMatters plants each kind of fault at every step that it applies to.
func TestEveryStepMatters(t *testing.T) {
	other := func(r mach.Loc) mach.Loc { return (registers.Of(mach.Class(r/32)) &^ mach.Only(r)).First() }
	faults := map[string]func(p *mach.Placed, s *mach.Step) (planted bool){
		"a transfer is lost": func(_ *mach.Placed, s *mach.Step) bool {
			planted := s.Kind != mach.Execute
			s.Kind, s.Src[0] = mach.Move, s.Dst
			return planted
		},
		"an instruction is lost": func(_ *mach.Placed, s *mach.Step) bool {
			planted := s.Kind == mach.Execute && s.Value != ir.None
			s.Kind, s.Src[0] = mach.Move, s.Dst
			return planted
		},
		"the wrong register is written": func(_ *mach.Placed, s *mach.Step) bool {
			planted := mach.IsRegister(s.Dst)
			s.Dst = other(s.Dst)
			return planted
		},
		"an operand is in the wrong register": func(p *mach.Placed, s *mach.Step) bool {
			planted := s.Kind == mach.Execute && p.Instr(&p.Instrs[s.Index]).Fixed == 0 && registers.Has(s.Src[0])
			s.Src[0] = other(s.Src[0])
			return planted
		},
		"the wrong literal is made": func(_ *mach.Placed, s *mach.Step) bool {
			s.Index++
			return s.Kind == mach.Remake
		},
	}
	for name, plant := range faults {
		p, f := placed(t)
		count := 0
		for steps := range p.Runs {
			for i, step := range steps {
				if plant(p, &steps[i]) {
					count++
					var caught *check.Error
					assert.ErrorAs(t, verify.Placed(p, registers, f), &caught, "%s: %+v", name, step)
				}
				steps[i] = step
			}
		}
		assert.Positive(t, count, name)
	}
}

func TestFaultsOfTheWhole(t *testing.T) {
	rename := func(p *mach.Placed, from, to mach.Loc) {
		for i := range p.Steps {
			s := &p.Steps[i]
			for _, l := range []*mach.Loc{&s.Dst, &s.Src[0], &s.Src[1], &s.Src[2]} {
				if *l == from {
					*l = to
				}
			}
		}
	}
	slotsOf := func(p *mach.Placed, bytes int) (slots []mach.Loc) {
		for i, slot := range p.Slots {
			if slot.Bytes == bytes {
				slots = append(slots, mach.FirstSlot+mach.Loc(i))
			}
		}
		return slots
	}
	faults := []struct {
		message string
		plant   func(p *mach.Placed)
	}{
		{"on one path", func(p *mach.Placed) { rename(p, slotsOf(p, 8)[0], slotsOf(p, 8)[1]) }},
		{"is read for %", func(p *mach.Placed) { rename(p, slotsOf(p, 160)[0], slotsOf(p, 160)[1]) }},
		{"x3 is overwritten", func(p *mach.Placed) { rename(p, slotsOf(p, 8)[0], asm.X0+3) }},
		{"x18 may not hold", func(p *mach.Placed) { rename(p, x9, asm.X0+18) }},
		{"the upper half of v11 is overwritten", func(p *mach.Placed) { rename(p, slotsOf(p, 16)[0], v8+3) }},
		{"overlaps", func(p *mach.Placed) { p.Slots[0].Offset += 4 }},
		{"may not hold", func(p *mach.Placed) { p.Slots[slotsOf(p, 16)[0]-mach.FirstSlot].Bytes = 8 }},
		{"on one path", func(p *mach.Placed) {
			cycle := p.Of(p.OnEdge[1])
			cycle[0], cycle[1] = cycle[1], cycle[0]
		}},
	}
	for _, fault := range faults {
		p, f := placed(t)
		fault.plant(p)
		assert.ErrorContains(t, verify.Placed(p, registers, f), fault.message)
	}
}
