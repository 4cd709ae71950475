package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/reach"
)

// progress is what all parts of the walk share: where it is, what it may use, and what it has done.
type progress struct {
	cursor
	limits limits
	regs   registers
	trace  trace
}

// walker goes forwards through the blocks, in dominance order, and keeps the contents of the registers, after V8's Maglev.
type walker struct {
	progress
	planner planner
	chooser chooser
	spiller spiller
	mover   mover
	joiner  joiner
	solver  solver
	shuffle shuffle

	instr      int32
	after      reach.Point // what is live there survives the instruction at hand
	read       set         // by it
	free, safe set
	hasPlan    bool      // some file has one to keep to
	isStarved  bool      // the budget leaves some file no register, which only the solver reckons with
	bases      []place   // by operand of an orderly instruction
	spelt      []operand // of a plain one
}

func (w *walker) walkBlocks(s *side) error {
	w.read, w.free, w.safe = s.sets.empty(), s.sets.empty(), s.sets.empty()
	w.hasPlan = slices.ContainsFunc(s.limits.files, func(l fileLimit) bool { return l.fits })
	w.isStarved = slices.ContainsFunc(s.limits.files, func(l fileLimit) bool { return l.places == 0 })
	w.joiner.reset(s)
	w.solver.reset(w, &s.sets)
	w.shuffle.reset(w, &s.sets)
	for _, b := range w.order {
		if err := w.walkBlock(b); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) walkBlock(b Block) error {
	w.enter(b)
	w.trace.inBlock[b].Start = w.trace.here()
	w.joiner.join()
	w.shuffle.forgetCopies()
	w.after = w.blocks[b].point + 1
	code := w.f.Blocks[b].Instrs
	for i := code.Start; i < code.End; i++ {
		w.now++
		w.after += pointsPerInstr
		w.instr, w.trace.instr = i, i
		in := &w.instrs[i]
		if in.kind == empty || !w.isStarved && (in.kind == plain && w.placePlain(in) || in.kind == orderly && w.placeOrderly(in)) {
			continue
		}
		if err := w.placeConstrained(w.spellOut(in)); err != nil {
			return err
		}
	}
	w.trace.endRun()
	w.trace.inBlock[b].End = w.trace.here()
	w.spiller.checkStored()
	w.regs.leave(b)
	if out := w.graph.Out(b); len(out) == 1 && w.blocks[out[0].To].start > w.blocks[b].end+1 {
		w.chooser.claimAll(w.regs.exit[b]) // the arms still to come should end as this one does
	}
	return nil
}

// noteRead notes that the instruction at hand reads an operand from the registers that start at base.
func (w *walker) noteRead(o *operand, base place) {
	w.trace.locate(o.readAt, base)
	for k := range o.size {
		if r := base + place(k); w.parts[w.reading(o, k)].kind == Undefined {
			w.trace.used.add(r)
		} else {
			w.trace.reads(r)
		}
	}
}

// noteWrite is noteRead for a result.
func (w *walker) noteWrite(o *operand, base place) {
	w.trace.locate(o.writeAt, base)
	for k := range place(o.size) {
		p := o.write + part(k)
		w.write(p, &w.parts[p], base+k)
	}
}

func (w *walker) write(p part, info *partInfo, r place) {
	w.trace.writes(p, r)
	w.regs.holder[r] = p
	if info.uses > 0 {
		w.regs.at[p] = r
		w.regs.held.add(r)
		w.chooser.unsaved.remove(r)
		if info.is(isChoosy) {
			w.chooser.remember(info.group, r)
		}
	}
}

// placeInMemory places the operands that live in slots.
func (w *walker) placeInMemory(operands []operand) {
	for i := range operands {
		o := &operands[i]
		if o.shape != Memory {
			continue
		}
		if o.write == noPart {
			w.trace.locateAtHome(o.readAt, w.parts[o.read].group)
			continue
		}
		w.spiller.homed = append(w.spiller.homed, o.write)
		w.trace.locateAtHome(o.writeAt, w.parts[o.write].group)
		if o.read != noPart {
			w.trace.locateAtHome(o.readAt, w.parts[o.write].group)
			if w.home(o.read) != w.home(o.write) {
				w.trace.move(w.home(o.write), w.home(o.read), o.read, o.read)
			}
		}
	}
}

// survives reports whether p, which the instruction at hand reads, is of use after it.
func (w *walker) survives(p part) bool {
	switch info := &w.parts[p]; {
	case info.defined < 0:
		return w.isWanted(info)
	case w.after >= info.death:
		return false
	default:
		return w.after < info.firstGap || w.liveAfterGap(p, w.after)
	}
}

// goesDirect reports whether a result is only passed on, in a passing register in which it can be made.
func (w *walker) goesDirect(p part, shape ClassID) bool {
	info := &w.parts[p]
	return info.is(isDirect) && info.uses == 1 && !w.layout.allocatable.has(info.wish) &&
		w.layout.shapes[shape].encodable.has(info.wish) && tuning.On(tuning.FixedHints)
}

// acquire returns a register for p among those allowed. If none is free it evicts a part, but not from those that are blocked.
func (w *walker) acquire(p part, allowed, blocked set) place {
	if w.loop != nil && w.loop.widest != nil && tuning.On(tuning.CallingLoops) {
		w.free.difference(allowed, blocked)
		w.makeSafeRoom(p)
	}
	if w.free.difference(allowed, w.regs.held) {
		return w.chooser.choose(p, w.free)
	}
	w.free.difference(allowed, blocked)
	r, _ := w.spiller.victim(w.free)
	w.spiller.evict(w.regs.holder[r])
	return r
}

// makeSafeRoom frees a register that survives calls for p, if a loop would otherwise store and reload p on each turn.
func (w *walker) makeSafeRoom(p part) {
	hazard := w.chooser.hazard(p)
	if hazard == nil || !w.free.meets(hazard) || !w.safe.difference(w.free, hazard) || !w.safe.within(w.regs.held) || w.spiller.needsNoStore(p) {
		return
	}
	if r, _ := w.spiller.victim(w.safe); w.spiller.needsNoStore(w.regs.holder[r]) {
		w.spiller.evict(w.regs.holder[r])
	}
}
