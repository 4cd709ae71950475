package check

import "github.com/coalesce/coalesce/regalloc"

// fileOf returns the file that an edit writes or whose value it carries, or -1 for class Memory.
func (a *allocation) fileOf(e *regalloc.Edit) regalloc.FileID {
	switch {
	case e.Dst.IsReg():
		return e.Dst.File()
	case e.Src.IsReg():
		return e.Src.File()
	}
	owner := e.Value
	if e.For != regalloc.None {
		owner = e.For
	}
	if class := a.f.Values[owner].Class; class != regalloc.Memory {
		return a.m.Classes[class].File
	}
	return -1
}

func (a *allocation) writesUniform(e *regalloc.Edit) bool {
	file := a.fileOf(e)
	return file >= 0 && a.m.Files[file].Uniform
}

func (a *allocation) shapeOf(e *regalloc.Edit) shape {
	file := a.fileOf(e)
	return a.cells.register(file, e.Half || file < 0, e.Bytes)
}

func crossesFiles(e *regalloc.Edit) bool {
	return e.Kind == regalloc.Move && e.Dst.File() != e.Src.File()
}

// checkEdits checks the edits of a place, which runs says is part of a view.
func (r *rules) checkEdits(edits []regalloc.Edit, runs func(*view) bool) {
	for i := range edits {
		e := &edits[i]
		if !r.exists(e.Dst) || e.Kind != regalloc.Remake && !r.exists(e.Src) || !r.isPossible(e) {
			r.failf("the machine cannot make the edit from %s to %s", r.m.LocName(e.Src), r.m.LocName(e.Dst))
			return
		}
		s, uniform := r.shapeOf(e), r.writesUniform(e)
		r.touch(e.Dst, s, uniform, true)
		if e.Kind != regalloc.Remake {
			r.touch(e.Src, s, uniform, e.Kind == regalloc.Exchange)
		}
		if !runs(r.viewOf(uniform)) {
			r.failf("%s is written on a way that its values do not take", r.m.LocName(e.Dst))
		}
	}
}

func (r *rules) isPossible(e *regalloc.Edit) bool {
	if e.Value < 0 || int(e.Value) >= len(r.f.Values) || e.Bytes < 1 || !e.Half && (e.Dst.IsUpper() || e.Src.IsUpper()) {
		return false
	}
	fillsSlots, exchanges := true, false
	if id := r.fileOf(e); id >= 0 {
		file := &r.m.Files[id]
		if int(e.Bytes) > file.Bytes || e.Half && int(e.Bytes) > file.Bytes/2 {
			return false
		}
		fillsSlots, exchanges = file.SlotToSlot, file.Exchanges
	}
	switch e.Kind {
	case regalloc.Move:
		return e.Dst.IsReg() && e.Src.IsReg() && (!crossesFiles(e) || r.at.kind == beforeInstr && e.Value != regalloc.None &&
			(r.m.Files[e.Src.File()].Uniform || !r.m.Files[e.Dst.File()].Uniform))
	case regalloc.Spill:
		return e.Dst.IsSlot() && e.Src.IsReg()
	case regalloc.Reload:
		return e.Dst.IsReg() && e.Src.IsSlot()
	case regalloc.Remake:
		kind := r.f.Values[e.Value].Kind
		return (kind == regalloc.Remade || kind == regalloc.SlotAddress) && (e.Dst.IsReg() || fillsSlots)
	case regalloc.Exchange:
		return e.Dst.IsReg() && e.Src.IsReg() && e.Dst.File() == e.Src.File() && exchanges
	case regalloc.SlotMove:
		return e.Dst.IsSlot() && e.Src.IsSlot() && e.Value != regalloc.None && fillsSlots
	}
	return false
}
