package arm64

import (
	"strconv"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/emit"
	"github.com/coalesce/coalesce/arm64/internal/mach"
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
func (l Location) String() string { return string(l.appendTo(nil)) }

func (l Location) appendTo(b []byte) []byte {
	switch set := mach.Set(l.Register); set.Len() {
	case 0:
		return append(strconv.AppendInt(append(b, "[sp+"...), int64(l.Offset), 10), ']')
	case 1:
		return set.First().Append(b)
	}
	return append(b, l.Register.String()...)
}

func locationOf(o *emit.Origin) Location {
	if o.Place < 0 {
		return Location{Offset: int(^o.Place)}
	}
	return Location{Register: 1 << o.Place}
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
	spelling, line := f.lowered.Spelling(), -1
	for o, code := range f.steps {
		for i := range code {
			if isLine(&code[i]) {
				line++
			}
		}
		if o.Virtual >= 0 {
			all = append(all, Placement{line, string(f.appendName(nil, spelling, o)), int(o.Virtual), locationOf(o)})
		}
	}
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
	for o, code := range f.steps {
		for _, in := range code {
			if isLine(&in) {
				lines = append(lines, Line{in.String(), o.Pos, o.IsEdit && in.Op != asm.Label})
			}
		}
	}
	return lines
}

func isLine(in *asm.Inst) bool { return in.Op != asm.Nothing && in.Op != asm.Unwind }

// steps yields each origin with its code.
func (f *Function) steps(yield func(*emit.Origin, []asm.Inst) bool) {
	start := int32(0)
	for i := range f.origins {
		o := &f.origins[i]
		if !yield(o, f.code.Code[start:o.End]) {
			return
		}
		start = o.End
	}
}

// appendName appends that of the value that a step places, if it has one.
func (f *Function) appendName(b []byte, spelling *ir.Spelling, o *emit.Origin) []byte {
	if def := &f.lowered.Values[o.Source]; def.Name == 0 && def.Hint == 0 {
		return b
	}
	return spelling.AppendValue(b, o.Source)
}

// annotated returns the code with the placement as comments. A value with no name goes by its virtual register.
func (f *Function) annotated() asm.Func {
	out, spelling := *f.code, f.lowered.Spelling()
	out.Code, out.Notes = make([]asm.Inst, 0, len(out.Code)+len(f.origins)), make([][]byte, 0, len(f.origins))
	text := make([]byte, 0, 16*len(f.origins))
	for o, code := range f.steps {
		out.Code = append(out.Code, code...)
		if o.Virtual < 0 {
			continue
		}
		start := len(text)
		text = f.appendName(text, spelling, o)
		if len(text) == start {
			text = strconv.AppendInt(append(text, '$'), int64(o.Virtual), 10)
		}
		text = locationOf(o).appendTo(append(text, " in "...))
		out.Code = append(out.Code, asm.Inst{Op: asm.Remark, Imm: int64(len(out.Notes))})
		out.Notes = append(out.Notes, text[start:])
	}
	return out
}
