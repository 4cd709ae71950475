package regalloc

import (
	"cmp"

	"github.com/coalesce/coalesce/internal/scratch"
)

// placeOrderly is placePlain for tuples, ties, slots and fixed registers, which mostly lie as they should already.
func (w *walker) placeOrderly(in *instr) bool {
	operands := slice(w.operands, in.operands)
	if !w.findBases(operands) {
		return false
	}
	w.placeInMemory(operands)
	for i := range operands {
		if o := &operands[i]; o.constraint == Optional {
			w.readOptional(o)
		} else if o.read != noPart && o.shape != Memory {
			w.noteRead(o, w.bases[i])
		}
	}
	w.releaseDying(in.reads)
	for i := range operands {
		switch o := &operands[i]; {
		case o.write == noPart || o.shape == Memory:
		case w.bases[i] != nowhere:
			w.noteWrite(o, w.bases[i])
		default:
			w.trace.locate(o.writeAt, w.writeAnywhere(o.write))
		}
	}
	return true
}

// findBases finds the first register of each operand, but for a result that any will do for. It reports whether nothing has to move.
func (w *walker) findBases(operands []operand) bool {
	w.bases = scratch.Sized(w.bases, len(operands))
	for i := range operands {
		o, base, ok := &operands[i], nowhere, true
		switch {
		case o.shape == Memory || o.constraint == Optional:
		case o.read != noPart:
			base = w.findInPlace(o)
			ok = base != nowhere && (o.write == noPart || w.canWrite(o, base))
		case o.constraint == AnyReg && w.layout.shapes[o.shape].plain:
			ok = !w.isInTheWay(o.write)
		default:
			base = cmp.Or(o.fixed, w.planner.of(o.write))
			ok = w.canWrite(o, base)
		}
		if !ok {
			return false
		}
		w.bases[i] = base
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
