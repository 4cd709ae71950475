package check

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

// role is what a machine lets a register do.
type role uint8

const (
	passing role = iota
	allocatable
	scratchpad
	reserved
)

// rules checks all that needs no dataflow.
type rules struct {
	*allocation
	at       site
	roles    []role    // by cell
	unsaved  []bool    // by cell: the caller's, and not among the saved
	lastDef  []int32   // by cell: 1 + the last instruction with a result in it
	clobbers []bool    // by clobber: it has been looked at
	slotUse  []slotUse // by slot
	tiedTo   []bool    // by operand of the function: a result is tied to it
}

func (a *allocation) checkRules() {
	total := a.cells.spare + 1
	a.written = make([]bool, total)
	r := &rules{
		allocation: a, roles: make([]role, total), unsaved: make([]bool, total), lastDef: make([]int32, total),
		clobbers: make([]bool, len(a.m.Clobbers)), slotUse: make([]slotUse, len(a.Slots)), tiedTo: make([]bool, len(a.Locs)),
	}
	r.readMachine()
	r.checkFrame()
	r.checkOrder()
	for b := range regalloc.Block(len(a.f.Blocks)) {
		if a.reached[b] && a.err == nil {
			r.checkBlock(b)
		}
	}
	for i := range a.views {
		r.checkPlaces(&a.views[i])
	}
}

func (r *rules) failf(format string, args ...any) { r.fail(r.at, format, args...) }

func (r *rules) readMachine() {
	each := func(regs []regalloc.Loc, visit func(cell Loc)) {
		for _, reg := range regs {
			for i := range Loc(r.cells.perReg) {
				visit(r.cells.at(reg) + i)
			}
		}
	}
	for id := range regalloc.FileID(len(r.m.Files)) {
		file := &r.m.Files[id]
		each(id.Regs(file.Order...), func(cell Loc) { r.roles[cell] = allocatable })
		each(id.Regs(file.Scratch...), func(cell Loc) { r.roles[cell] = scratchpad })
		each(id.Regs(file.Reserved...), func(cell Loc) { r.roles[cell] = reserved })
		each(id.Regs(file.CalleeSaved...), func(cell Loc) { r.unsaved[cell] = true })
	}
	for _, reg := range r.Saved {
		if !r.exists(reg) || !reg.IsReg() || reg.IsUpper() {
			r.failf("%s cannot be saved", r.m.LocName(reg))
			return
		}
	}
	each(r.Saved, func(cell Loc) { r.unsaved[cell] = false })
}

func (r *rules) checkFrame() {
	end := 0
	for _, slot := range slices.SortedFunc(slices.Values(r.Slots), func(a, b regalloc.Slot) int { return cmp.Compare(a.Offset, b.Offset) }) {
		switch {
		case slot.Bytes < 0 || slot.Offset < end || slot.Offset+slot.Bytes > r.SlotBytes:
			r.failf("the slot at %d overlaps another, or lies outside the area for slots", slot.Offset)
		case slot.Bytes > 0 && slot.Offset%min(16, slot.Bytes&-slot.Bytes) != 0:
			r.failf("the slot of %d bytes at %d is not aligned", slot.Bytes, slot.Offset)
		}
		end = slot.Offset + slot.Bytes
	}
}

func (r *rules) checkOrder() {
	listed := make([]bool, len(r.reached))
	for _, b := range r.Order {
		if b < 0 || int(b) >= len(listed) || listed[b] {
			r.failf("block %d has no place in the order", b)
			return
		}
		listed[b] = true
	}
	if !slices.Equal(listed, r.reached) || r.Order[0] != 0 {
		r.failf("the order is not that of the reachable blocks, from the first")
	}
}

func (r *rules) checkBlock(b regalloc.Block) {
	def := &r.f.Blocks[b]
	r.at = site{atBlock, int32(b)}
	for _, arrival := range r.arrivals(b) {
		if !r.exists(arrival.Loc) {
			r.failf("%s cannot arrive in %s", r.f.DescribeValue(arrival.Value), r.m.LocName(arrival.Loc))
		}
	}
	runs := func(v *view) bool { return v.reached[b] }
	for i := def.Instrs.Start; i < def.Instrs.End; i++ {
		r.at = site{beforeInstr, i}
		r.checkEdits(r.Before(int(i)), runs)
		if !r.f.Instrs[i].IsCopy {
			r.at = site{atInstr, i}
			r.checkInstr(i, b)
		}
	}
	for e := def.Edges.Start; e < def.Edges.End; e++ {
		r.at = site{onEdge, e}
		r.checkEdits(r.OnEdge(int(e)), func(v *view) bool { return v.reached[b] && v.takes(&r.f.Edges[e]) })
	}
}

func (a *allocation) arrivals(b regalloc.Block) []regalloc.Arrival {
	return a.Arrivals[a.Blocks[b].Arrivals.Start:a.Blocks[b].Arrivals.End]
}

// checkPlaces checks where the edits of edges are said to fit. Whether they
// do before a terminator takes a proof of its own.
func (r *rules) checkPlaces(v *view) {
	entries := make([]int32, len(r.f.Blocks))
	for e := range r.f.Edges {
		if edge := &r.f.Edges[e]; v.reached[edge.From] && v.takes(edge) {
			entries[edge.To]++
		}
	}
	for e := range int32(len(r.f.Edges)) {
		edge := &r.f.Edges[e]
		if !v.reached[edge.From] || !slices.ContainsFunc(r.OnEdge(int(e)), func(edit regalloc.Edit) bool { return r.err == nil && v.sees(r.writesUniform(&edit)) }) {
			continue
		}
		r.at = site{onEdge, e}
		switch from := &r.f.Blocks[edge.From]; r.Edges[e].Place {
		case phielim.NoMoves:
			r.failf("there are edits, but no place for them")
		case phielim.TargetStart:
			if entries[edge.To] > 1 {
				r.failf("the edits are placed in a block that other edges enter too")
			}
		case phielim.SourceEnd:
			last := &r.f.Instrs[from.Instrs.End-1]
			r.hoists = r.hoists || from.Edges.Len() > 1 || last.Operands.Len() > 0 || last.Clobber != regalloc.NoClobber
		}
	}
}

func (r *rules) exists(l regalloc.Loc) bool {
	if l.IsUpper() && r.cells.perReg == 1 {
		return false
	}
	if l.IsSlot() {
		return l.Number() < len(r.Slots)
	}
	return l.IsReg() && l.File() >= 0 && int(l.File()) < len(r.m.Files) && l.Number() < r.m.Files[l.File()].Size
}

// touch checks an access to cells from l on, and reports whether they are there.
func (r *rules) touch(l regalloc.Loc, s shape, uniform, writes bool) bool {
	if !r.exists(l) {
		r.failf("the machine or the frame has no %s", r.m.LocName(l))
		return false
	}
	first := r.cells.at(l)
	end := first + Loc(s.cells)
	if l.IsSlot() && !r.fitsSlot(l, s, uniform) || l.IsReg() && !r.fitsFile(l, end) {
		return false
	}
	for cell := first; cell < end; cell++ {
		if r.roles[cell] == reserved {
			r.failf("%s is reserved", r.cells.name(cell))
		}
		if writes {
			r.written[cell] = true
			r.checkSaved(cell)
		}
	}
	return true
}

func (r *rules) checkSaved(cell Loc) {
	if r.unsaved[cell] {
		r.failf("%s is written, but is not among the saved registers", r.cells.name(cell))
	}
}

// slotUse is what is known of the accesses to a slot.
type slotUse struct {
	view              *view // whose values it holds
	halved, straddled bool  // one names its upper half; one has a cell that is not within a half
}

func (r *rules) fitsSlot(l regalloc.Loc, s shape, uniform bool) bool {
	bytes := s.bytes[0]
	if s.cells > 1 {
		bytes += s.bytes[1]
	}
	size := int32(r.Slots[l.Number()].Bytes)
	if s.cells > r.cells.perReg || bytes > size || l.IsUpper() && (s.cells > 1 || 2*bytes > size) {
		r.failf("%s is too small", r.m.LocName(l))
		return false
	}
	// The second cell of a slot stands for its upper half only if every access divides it there.
	use := &r.slotUse[l.Number()]
	use.halved = use.halved || l.IsUpper()
	use.straddled = use.straddled || 2*s.bytes[0] > size || bytes > s.bytes[0] && 2*s.bytes[0] != size
	if use.halved && use.straddled {
		r.failf("the halves of %s overlap what else it holds", r.m.LocName(regalloc.SlotLoc(l.Number())))
	}
	if use.view != nil && use.view != r.viewOf(uniform) {
		r.failf("%s holds both uniform values and those of lanes", r.m.LocName(l))
	}
	use.view = r.viewOf(uniform)
	return true
}

func (r *rules) fitsFile(l regalloc.Loc, end Loc) bool {
	file := &r.m.Files[l.File()]
	highest := int(end-1-r.cells.first[l.File()]) / int(r.cells.perReg)
	if highest >= file.Size {
		r.failf("the tuple at %s runs past the end of its file", r.m.LocName(l))
		return false
	}
	if used := r.Files[l.File()].Registers; highest >= used {
		r.failf("%s is used, but the file is said to need %d registers", r.cells.name(end-1), used)
	}
	return true
}
