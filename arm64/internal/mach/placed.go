package mach

import "github.com/coalesce/coalesce/ir"

// Placed is a function with every operand in a register or a slot.
type Placed struct {
	*Func
	Order   []ir.Block // the reachable blocks, each loop in one run
	Steps   []Step     // with gaps between the runs
	InBlock []Run      // by block; the last step is the terminator
	OnEdge  []Run      // by edge
	Slots   []Slot
	Starts  []Loc   // by value, for aggregates, and live parameters of blocks other than the entry: where each is at first
	Virtual []int32 // by value: its virtual register, or -1

	SlotBytes     int
	VectorScratch Set
}

// Run is the steps of a block or an edge.
type Run struct {
	ir.Span
	Weight float32 // how often they are taken to run
}

// Slot is the location FirstSlot+i: a piece of the frame's area for slots.
type Slot struct{ Offset, Bytes int }

// Step is an instruction with its locations, or a transfer that placement added.
type Step struct {
	Kind  StepKind
	Index int32    // for Execute, in Func.Instrs; for Remake, the literal value
	Value ir.Value // what Dst then holds
	Dst   Loc
	Src   [MaxOperands]Loc // the operands, unless they are fixed; for Move, the first is the source
}

// StepKind says what a step does.
type StepKind uint8

// The kinds of step.
const (
	Execute StepKind = iota
	Move
	Remake
)

// Of returns the steps of a run.
func (p *Placed) Of(r Run) []Step { return p.Steps[r.Start:r.End] }

// Runs yields the steps of every block and edge.
func (p *Placed) Runs(yield func([]Step) bool) {
	for _, runs := range [...][]Run{p.InBlock, p.OnEdge} {
		for _, run := range runs {
			if !yield(p.Of(run)) {
				return
			}
		}
	}
}

// Sources returns where an Execute step finds its operands.
func (p *Placed) Sources(s *Step) []Loc {
	in := &p.Instrs[s.Index]
	if _, fixed := p.FixedPlaces(in); len(fixed) > 0 && fixed[0] != Nowhere {
		return fixed
	}
	return s.Src[:in.Args.Len()]
}
