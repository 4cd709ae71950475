package radv

import (
	"slices"

	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

// assignment writes down what ACO did as a result. A parallel copy stores each source in a slot and then
// loads each target, which needs no order. One from a scalar to a vector register passes through the last of those.
type assignment struct {
	regalloc.Result
	counts   Counts
	pending  []regalloc.Edit // before the next instruction
	loads    []regalloc.Edit // the second half of the current parallel copy
	oddBytes bool
}

func (a *assignment) note(o operand) {
	a.oddBytes = a.oddBytes || o.byteAt%2 != 0
	if o.reg.File() == vector && o.id != 0 {
		a.counts.Registers = max(a.counts.Registers, o.reg.Number()+(o.byteAt+o.bytes+3)/4)
	}
}

func (a *assignment) move(e regalloc.Edit) {
	slot := regalloc.SlotLoc(len(a.Slots))
	a.Slots = append(a.Slots, regalloc.Slot{Offset: 4 * len(a.Slots), Bytes: 4})
	if e.Src.File() != e.Dst.File() {
		crossing := e
		crossing.Dst = vector.Reg(vectors - 1)
		a.pending = append(a.pending, crossing)
		e.Src, e.Value = crossing.Dst, regalloc.None
	}
	store, load := e, e
	store.Kind, store.Dst = regalloc.Spill, slot
	load.Kind, load.Src = regalloc.Reload, slot
	a.pending, a.loads = append(a.pending, store), append(a.loads, load)
}

func (a *assignment) remake(e regalloc.Edit) {
	a.loads = append(a.loads, e)
	a.counts.Constants++
}

func (a *assignment) endCopy() { a.pending, a.loads = append(a.pending, a.loads...), nil }

// withdraw takes back the pending edits from the given one on.
func (a *assignment) withdraw(from int) []regalloc.Edit {
	from = min(from, len(a.pending))
	edits := slices.Clone(a.pending[from:])
	a.pending = a.pending[:from]
	return edits
}

func (a *assignment) store(edits []regalloc.Edit) regalloc.Span {
	start := int32(len(a.Edits))
	a.Edits = append(a.Edits, edits...)
	return regalloc.Span{Start: start, End: int32(len(a.Edits))}
}

func (a *assignment) instr(locs []regalloc.Loc) {
	a.Instrs, a.Locs = append(a.Instrs, a.store(a.withdraw(0))), append(a.Locs, locs...)
}

func (a *assignment) edge(edits []regalloc.Edit) {
	a.Edges = append(a.Edges, regalloc.EdgeResult{Edits: a.store(edits), Place: phielim.OwnBlock})
}

func (a *assignment) result(f *regalloc.Func) *regalloc.Result {
	if a.oddBytes {
		return nil
	}
	r := a.Result
	r.Func, r.SlotBytes = f, 4*len(r.Slots)
	r.Blocks, r.Values = make([]regalloc.BlockResult, len(f.Blocks)), make([]regalloc.ValueResult, len(f.Values))
	for _, file := range f.Machine.Files {
		r.Files = append(r.Files, regalloc.Usage{Registers: file.Size})
	}
	reached := make([]bool, len(f.Blocks))
	reached[0] = true
	for _, edge := range f.Edges { // only a loop's edges lead back
		reached[edge.To] = reached[edge.To] || reached[edge.From]
	}
	for b := range regalloc.Block(len(f.Blocks)) {
		if reached[b] {
			r.Order = append(r.Order, b)
		}
	}
	return &r
}
