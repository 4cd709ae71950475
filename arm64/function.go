package arm64

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/emit"
	"github.com/coalesce/coalesce/ir"
)

// Function is a compiled function.
type Function struct {
	Name  string
	Stats Stats

	lowered   *ir.Func
	registers Registers
	code      *asm.Func
	origins   []emit.Origin
}

// Stats counts what is in the code, however often it runs.
type Stats struct {
	Values       int   `json:"values"`    // that its instructions and blocks define
	Registers    int   `json:"registers"` // of the machine, that hold any
	MoveCost     int64 `json:"move_cost"` // of Moves, by their words and the weights of their places
	Instructions int   `json:"instructions"`
	Moves        int   `json:"moves"`        // from register to register, and of whole aggregates
	Spills       int   `json:"spills"`       // from a register to its slot
	Reloads      int   `json:"reloads"`      // and back
	Constants    int   `json:"constants"`    // places where a literal is made in a register or a slot
	AddedBlocks  int   `json:"added_blocks"` // to hold the moves of an edge
	FrameBytes   int   `json:"frame_bytes"`
}

func statsOf(out *emit.Output) Stats {
	return Stats{
		Values: out.Values, Registers: out.Registers, MoveCost: out.MoveCost, Instructions: out.Instructions,
		Moves: out.Moves, Spills: out.Spills, Reloads: out.Reloads, Constants: out.Remakes, AddedBlocks: out.AddedBlocks, FrameBytes: out.Frame,
	}
}

func (s *Stats) add(t Stats) {
	s.Values += t.Values
	s.Registers += t.Registers
	s.MoveCost += t.MoveCost
	s.Instructions += t.Instructions
	s.Moves += t.Moves
	s.Spills += t.Spills
	s.Reloads += t.Reloads
	s.Constants += t.Constants
	s.AddedBlocks += t.AddedBlocks
	s.FrameBytes += t.FrameBytes
}

// Location is a machine register, or a slot of the frame.
type Location struct {
	Register Registers // one register, or none for a slot
	Offset   int       // of a slot, from sp after the prologue
}

// String returns a register's name, or a slot as "[sp+16]".
func (l Location) String() string {
	if l.Register != 0 {
		return l.Register.String()
	}
	return fmt.Sprintf("[sp+%d]", l.Offset)
}

// Placement says that a value has arrived in a location. It stays there until
// another arrives, a call spoils the register, or the value is dead.
type Placement struct {
	Line     int    // the index in Lines of the line after which it is there; -1 on entry
	Value    string // its name in the source; "" if it has none
	Virtual  int    // its virtual register, which the values of a phi class share
	Location Location
}

// Placement returns every arrival of a value in a location, in the order of the code.
func (f *Function) Placement() []Placement {
	var all []Placement
	line := -1
	f.visit(func(in asm.Inst, _ emit.Origin) {
		if in.Op != asm.Unwind {
			line++
		}
	}, func(p Placement) {
		p.Line = line
		all = append(all, p)
	})
	return all
}

// Line is an instruction or a label.
type Line struct {
	Text string // a branch names its label, and a call its function, by number
	Pos  ir.Pos // of the source instruction that it comes from
	// IsEdit marks a move, a spill, a reload or a constant that allocation added near that instruction.
	IsEdit bool
}

// Lines returns the function's code, before any branch is lengthened to reach.
func (f *Function) Lines() []Line {
	var lines []Line
	f.visit(func(in asm.Inst, o emit.Origin) {
		if in.Op != asm.Unwind {
			lines = append(lines, Line{in.String(), o.Pos, o.IsEdit && in.Op != asm.Label})
		}
	}, func(Placement) {})
	return lines
}

// visit goes through the lines of the code and the placements between them.
func (f *Function) visit(line func(asm.Inst, emit.Origin), placed func(Placement)) {
	spelling, start := f.lowered.Spelling(), int32(0)
	for _, o := range f.origins {
		for _, in := range f.code.Code[start:o.End] {
			if in.Op != asm.Nothing {
				line(in, o)
			}
		}
		start = o.End
		if o.Virtual < 0 {
			continue
		}
		p := Placement{Virtual: int(o.Virtual), Location: Location{Offset: int(^o.Place)}}
		if o.Place >= 0 {
			p.Location = Location{Register: 1 << o.Place}
		}
		if def := &f.lowered.Values[o.Source]; def.Name != 0 || def.Hint != 0 {
			p.Value = spelling.Value(o.Source)
		}
		placed(p)
	}
}

// annotated returns the code with the placement as comments. A value with no name goes by its virtual register.
func (f *Function) annotated() asm.Func {
	out := *f.code
	out.Code = make([]asm.Inst, 0, len(out.Code)+f.Stats.Values)
	f.visit(func(in asm.Inst, _ emit.Origin) { out.Code = append(out.Code, in) }, func(p Placement) {
		out.Code = append(out.Code, asm.Inst{Op: asm.Remark, Imm: int64(len(out.Notes))})
		out.Notes = append(out.Notes, cmp.Or(p.Value, "$"+strconv.Itoa(p.Virtual))+" in "+p.Location.String())
	})
	return out
}
