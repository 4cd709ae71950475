package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// This file places the instructions that need no solver, as nearly all do: their operands are where they can be read, or
// need only be loaded one after the other. It gives up, with nothing to undo, if a part would have to move or there is no room.

func (w *walker) placePlain(in *instr) bool {
	regs, trace, parts := w.regs, w.trace, w.parts
	reads := w.reads[in.operands.Start:in.operands.End]
	if w.isTight && in.result != noPart && !w.hasRoomFor(in.result) {
		return false
	}
	for i := range reads {
		r := regs.at[reads[i].part]
		if !w.usable.has(r) {
			if r != nowhere {
				return false
			}
			p := reads[i].part
			r = w.load(p, w.layout.files[parts[p].file].unit)
			if r == nowhere {
				return false
			}
		}
		trace.locate(reads[i].loc, r)
		trace.reads(r)
	}
	for i := range reads {
		p := reads[i].part
		if info := &parts[p]; w.after >= min(info.death, info.firstGap) && (!info.is(isTracked) && info.defined > 0 || !w.survives(p)) {
			regs.release(p)
		}
	}
	if p := in.result; p != noPart {
		info := &parts[p]
		r := w.chooser.obvious(p, info)
		if r == nowhere {
			r = w.acquireForResult(p, w.layout.files[info.file].unit)
			w.chooser.unsaved.remove(r)
		}
		trace.locate(in.resultAt, r)
		w.write(p, r)
	}
	return true
}

// operandsOfPlain spells out a plain instruction for the solver.
func (w *walker) operandsOfPlain(in *instr) []operand {
	w.spelt = w.spelt[:0]
	add := func(p part) *operand {
		o := scratch.Push(&w.spelt)
		o.shape, o.size = w.layout.files[w.parts[p].file].unit, 1
		return o
	}
	for _, r := range slice(w.reads, in.operands) {
		o := add(r.part)
		o.read, o.readAt = r.part, r.loc
	}
	if in.result != noPart {
		o := add(in.result)
		o.write, o.writeAt = in.result, in.resultAt
	}
	return w.spelt
}

// hasRoomFor reports whether a result can be given a register with no part moved out of the way.
func (w *walker) hasRoomFor(result part) bool {
	limit, r := &w.limits.files[w.parts[result].file], w.planner.of(result)
	return limit.places > 0 && !(limit.fits && w.isInTheWay(r))
}

func (w *walker) isInTheWay(r place) bool {
	return w.regs.held.has(r) && w.liveAt(w.regs.holder[r], w.after)
}

// load brings a part that the instruction at hand reads into a register, and returns that, or nowhere if the others take all.
func (w *walker) load(p part, shape ClassID) place {
	info, r := &w.parts[p], nowhere
	if info.group == noPart && w.layout.shapes[shape].plain && !w.limits.files[info.file].planned {
		r = w.chooser.firstFree(info)
	}
	if r == nowhere {
		w.findRead()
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

// findRead finds the registers that hold what the instruction at hand reads.
func (w *walker) findRead() {
	clear(w.read)
	in := &w.instrs[w.instr]
	if in.kind == plain {
		for _, r := range slice(w.reads, in.operands) {
			w.read.add(w.regs.at[r.part])
		}
		return
	}
	for _, o := range slice(w.operands, in.operands) {
		for k := uint8(0); k < o.size && o.read != noPart; k++ {
			w.read.add(w.regs.at[w.reading(&o, k)])
		}
	}
}

// acquireForResult returns a register for a result of one part, once the operands that die have left theirs.
func (w *walker) acquireForResult(p part, shape ClassID) place {
	if wish := w.parts[p].wish; w.goesDirect(p, shape) && !w.regs.held.has(wish) {
		return wish
	}
	if planned := w.planner.of(p); w.regs.held.has(planned) && w.parts[w.regs.holder[planned]].defined < 0 {
		w.spiller.evict(w.regs.holder[planned])
	}
	return w.acquire(p, w.limits.starts[shape], w.none)
}

// placeOrderly is placePlain for operands of all kinds.
func (w *walker) placeOrderly(operands []operand) bool {
	missing := false
	for i := range operands {
		switch o := &operands[i]; {
		case o.shape == Memory || o.constraint == Optional:
		case o.write != noPart && !w.canWrite(o):
			return false
		case o.read == noPart || w.isInPlace(o):
		case o.size == 1 && o.write == noPart && o.constraint <= InClass && w.regs.at[w.reading(o, 0)] == nowhere:
			missing = true
		default:
			return false
		}
	}
	if missing && !w.loadMissing(operands) {
		return false
	}
	w.placeInMemory(operands)
	for i := range operands {
		switch o := &operands[i]; {
		case o.read == noPart || o.shape == Memory:
		case o.constraint == Optional:
			w.readOptional(o)
		default:
			w.noteRead(o, w.regs.at[w.reading(o, 0)])
		}
	}
	w.releaseDying(operands)
	for i := range operands {
		if o := &operands[i]; o.write != noPart && o.shape != Memory {
			w.writeOrderly(o)
		}
	}
	return true
}

// isInPlace reports whether an operand can be read where its parts are.
func (w *walker) isInPlace(o *operand) bool {
	base := w.regs.at[w.reading(o, 0)]
	for k := uint8(1); k < o.size; k++ {
		if w.regs.at[w.reading(o, k)] != base+place(k) {
			return false
		}
	}
	if o.constraint == Fixed {
		return base == o.fixed && w.parts[o.read].group != noPart && o.size == 1 && w.usable.has(base)
	}
	return w.limits.starts[o.shape].has(base)
}

// target returns the register that a result must or should start in, or nowhere if it has the choice.
func (w *walker) target(o *operand) place {
	switch {
	case o.constraint == Fixed:
		return o.fixed
	case o.read != noPart:
		return w.regs.at[w.reading(o, 0)]
	case o.size > 1:
		return w.planner.of(o.write)
	}
	return nowhere
}

// canWrite reports whether a result has registers that are free once the operands have been read, and as planned.
func (w *walker) canWrite(o *operand) bool {
	base := w.target(o)
	if base == nowhere {
		return o.read == noPart && o.constraint == AnyReg && w.layout.shapes[o.shape].plain && w.hasRoomFor(o.write)
	}
	for k := range o.size {
		p, r := o.write+part(k), base+place(k)
		if planned := w.planner.of(p); planned != r && (planned != nowhere || o.size > 1) || !w.usable.has(r) {
			return false
		}
		if w.regs.held.has(r) && (w.parts[w.regs.holder[r]].defined < 0 || w.survives(w.regs.holder[r])) {
			return false
		}
	}
	return o.constraint == Fixed || w.limits.starts[o.shape].has(base) && !w.goesDirect(o.write, o.shape)
}

// loadMissing also reports whether the operands are then still as placeOrderly needs them.
func (w *walker) loadMissing(operands []operand) bool {
	for i := range operands {
		o := &operands[i]
		if o.read == noPart || o.shape == Memory || o.constraint == Optional {
			continue
		}
		if p := w.reading(o, 0); w.regs.at[p] == nowhere && w.load(p, o.shape) == nowhere || !w.isInPlace(o) {
			return false
		}
	}
	for i := range operands {
		if o := &operands[i]; o.write != noPart && o.shape != Memory && !w.canWrite(o) {
			return false
		}
	}
	return true
}

func (w *walker) releaseDying(operands []operand) {
	for i := range operands {
		o := &operands[i]
		for k := uint8(0); k < o.size && o.read != noPart; k++ {
			if p := w.reading(o, k); !w.survives(p) {
				w.regs.release(p)
			}
		}
	}
}

func (w *walker) writeOrderly(o *operand) {
	var base place
	if o.read != noPart {
		base = w.layout.placeOf(w.trace.locs[o.readAt])
	} else {
		base = w.target(o)
	}
	if base == nowhere {
		base = w.acquireForResult(o.write, o.shape)
	}
	w.noteWrite(o, base)
}
