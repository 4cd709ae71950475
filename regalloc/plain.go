package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// placePlain places an instruction whose operands are in registers or need only be loaded, one after the other.
// It leaves it to the solver, with nothing to undo, if a part would have to move or there is no room.
func (w *walker) placePlain(in *instr) bool {
	if w.hasPlan && w.regs.held.has(w.planner.of(in.result)) && w.isInTheWay(in.result) {
		return false
	}
	for i := in.reads.Start; i < in.reads.End; i++ {
		read := &w.reads[i]
		r := w.regs.at[read.part]
		if !w.limits.usable.has(r) {
			r = w.load(read.part, w.layout.files[w.parts[read.part].file].unit)
			if r == nowhere {
				return false
			}
		}
		w.trace.locate(read.loc, r)
		w.trace.reads(r)
	}
	w.releaseDying(in.reads)
	if p := in.result; p != noPart {
		w.trace.locate(in.resultAt, w.writeAnywhere(p))
	}
	return true
}

func (w *walker) releaseDying(reads Span) {
	for i := reads.Start; i < reads.End; i++ {
		p := w.reads[i].part
		if info := &w.parts[p]; !info.isSurelyLive(w.after) && (info.isLocal() || !w.survives(p)) {
			w.regs.release(p)
		}
	}
}

// spellOut returns the operands of an instruction, even of a plain one.
func (w *walker) spellOut(in *instr) []operand {
	if in.kind != plain {
		return slice(w.operands, in.operands)
	}
	w.spelt = w.spelt[:0]
	add := func(p part) *operand {
		o := scratch.Push(&w.spelt)
		o.shape, o.size = w.layout.files[w.parts[p].file].unit, 1
		return o
	}
	for _, r := range slice(w.reads, in.reads) {
		o := add(r.part)
		o.read, o.readAt = r.part, r.loc
	}
	if in.result != noPart {
		o := add(in.result)
		o.write, o.writeAt = in.result, in.resultAt
	}
	return w.spelt
}

// isInTheWay reports whether the register that is planned for a result holds a part that would have to be moved.
func (w *walker) isInTheWay(result part) bool {
	r := w.planner.of(result)
	return w.regs.held.has(r) && w.liveAt(w.regs.holder[r], w.after) && w.planner.isFirm(result)
}

// load brings a part that the instruction at hand reads into a register, and returns that.
// It returns nowhere if the part has a register already, or the other operands take all.
func (w *walker) load(p part, shape ClassID) place {
	if w.regs.at[p] != nowhere {
		return nowhere
	}
	info, r := &w.parts[p], nowhere
	if info.group == noPart && w.layout.shapes[shape].plain && !w.limits.files[info.file].planned {
		r = w.chooser.firstFree(info)
	}
	if r == nowhere {
		clear(w.read)
		for _, other := range slice(w.reads, w.instrs[w.instr].reads) {
			w.read.add(w.regs.at[other.part])
		}
		if w.limits.starts[shape].within(w.read) {
			return nowhere
		}
		r = w.acquire(p, w.limits.starts[shape], w.read)
	}
	if info.kind != Undefined {
		w.trace.load(r, w.home(p), p)
	}
	w.chooser.assign(p, r)
	w.spiller.noteReload(p)
	return r
}

// writeAnywhere gives a result of one part a register, once the operands that die have left theirs.
func (w *walker) writeAnywhere(p part) place {
	info := &w.parts[p]
	r := w.chooser.obvious(p, info)
	if r == nowhere {
		r = w.acquireForResult(p)
	}
	w.write(p, info, r)
	return r
}

func (w *walker) acquireForResult(p part) place {
	info := &w.parts[p]
	if w.goesDirect(p, w.layout.files[info.file].unit) && !w.regs.held.has(info.wish) {
		return info.wish
	}
	if planned := w.planner.of(p); w.regs.held.has(planned) && w.parts[w.regs.holder[planned]].defined < 0 {
		w.spiller.evict(w.regs.holder[planned])
	}
	return w.acquire(p, w.limits.ofFile(info.file), w.regs.none)
}
