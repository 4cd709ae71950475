package regalloc

import (
	"cmp"

	"github.com/coalesce/coalesce/internal/scratch"
)

// This file places the instructions that need no solver, as nearly all do: their operands are where they can be read, or
// need only be loaded one after the other. It gives up, with nothing to undo, if a part would have to move or there is no room.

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
	return w.acquire(p, w.limits.ofFile(info.file), w.none)
}

// placeOrderly is placePlain for operands of all kinds.
func (w *walker) placeOrderly(in *instr) bool {
	operands := slice(w.operands, in.operands)
	w.bases = scratch.Sized(w.bases, len(operands))
	bases, inMemory := w.bases, false
	for i := range operands {
		o, base := &operands[i], nowhere
		switch {
		case o.shape == Memory:
			inMemory = true
		case o.constraint == Optional:
		case o.read != noPart:
			base = w.findInPlace(o)
			if base == nowhere || o.write != noPart && !w.canWrite(o, base) {
				return false
			}
		case o.constraint == AnyReg && w.layout.shapes[o.shape].plain:
			if w.isInTheWay(o.write) {
				return false
			}
		default:
			base = cmp.Or(o.fixed, w.planner.of(o.write))
			if !w.canWrite(o, base) {
				return false
			}
		}
		bases[i] = base
	}
	if inMemory {
		w.placeInMemory(operands)
	}
	for i := range operands {
		if o := &operands[i]; o.constraint == Optional {
			w.readOptional(o)
		} else if o.read != noPart && bases[i] != nowhere {
			w.noteRead(o, bases[i])
		}
	}
	w.releaseDying(in.reads)
	for i := range operands {
		switch o := &operands[i]; {
		case o.write == noPart || o.shape == Memory:
		case bases[i] != nowhere:
			w.noteWrite(o, bases[i])
		default:
			w.trace.locate(o.writeAt, w.writeAnywhere(o.write))
		}
	}
	return true
}

// findInPlace returns where an operand can be read with no move, or nowhere.
func (w *walker) findInPlace(o *operand) place {
	first := w.reading(o, 0)
	base := w.regs.at[first]
	switch {
	case o.constraint == Fixed:
		if base != o.fixed || o.size > 1 || w.parts[first].defined < 0 || !w.limits.usable.has(base) {
			return nowhere
		}
	case w.limits.starts[o.shape].has(base):
	case o.size == 1 && o.write == noPart && o.constraint != RegOrSlot:
		return w.load(first, o.shape)
	default:
		return nowhere
	}
	for k := uint8(1); k < o.size; k++ {
		if w.regs.at[w.reading(o, k)] != base+place(k) {
			return nowhere
		}
	}
	return base
}

// canWrite reports whether the registers from base on suit a result, are as planned, and are free once the operands have been read.
func (w *walker) canWrite(o *operand, base place) bool {
	if o.constraint != Fixed && (!w.limits.starts[o.shape].has(base) || w.goesDirect(o.write, o.shape)) {
		return false
	}
	for k := range o.size {
		r := base + place(k)
		if planned := w.planner.of(o.write + part(k)); planned != r && (planned != nowhere || o.size > 1) || !w.limits.usable.has(r) {
			return false
		}
		if w.regs.held.has(r) && (w.parts[w.regs.holder[r]].defined < 0 || w.survives(w.regs.holder[r])) {
			return false
		}
	}
	return true
}
