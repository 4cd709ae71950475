package regalloc

import (
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/reach"
)

// walker goes forwards through the blocks, in dominance order, and keeps the contents of the registers, after V8's Maglev.
type walker struct {
	*cursor
	regs    *registers
	limits  *limits
	chooser *chooser
	spiller *spiller
	trace   *trace
	mover   *mover
	planner *planner

	joiner  joiner
	solver  solver
	shuffle shuffle

	instr      int32
	after      reach.Point // what is live there survives the instruction at hand
	read       set         // by it
	free, safe set
	none       set
	dying      []part
	others     []operand
}

func (w *walker) walk(s *side) error {
	w.cursor, w.regs, w.limits, w.chooser = &s.cursor, &s.regs, &s.limits, &s.chooser
	w.spiller, w.trace, w.mover, w.planner = &s.spiller, &s.trace, &s.mover, &s.planner
	w.read, w.free, w.safe, w.none = s.sets.empty(), s.sets.empty(), s.sets.empty(), s.sets.empty()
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
		operands := slice(w.operands, in.operands)
		if len(operands) == 0 && in.kind == plain || in.kind != constrained && w.placePlain(operands, in.kind) {
			continue
		}
		if err := w.placeConstrained(operands); err != nil {
			return err
		}
	}
	w.trace.endRun()
	w.trace.inBlock[b].End = w.trace.here()
	w.regs.leave(b)
	exit := w.regs.exitOf(b)
	w.spiller.markStored(exit)
	if out := w.graph.Out(b); len(out) == 1 && w.blocks[out[0].To].start > w.blocks[b].end+1 {
		w.chooser.claimAll(exit) // the arms still to come should end as this one does
	}
	return nil
}

// write notes that the instruction at hand leaves p in a register.
func (w *walker) write(p part, r place) {
	w.trace.writes(p, r, w.instr)
	if w.parts[p].uses.Len() > 0 {
		w.chooser.assign(p, r)
	} else {
		w.regs.holder[r] = p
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
		return w.isWanted(p)
	case w.after >= info.death:
		return false
	default:
		return w.after < info.firstGap || w.liveAfterGap(p, w.after)
	}
}

// goesDirect reports whether a result is only passed on, in a passing register in which it can be made.
func (w *walker) goesDirect(p part, o *operand) bool {
	info := &w.parts[p]
	return info.is(isDirect) && info.uses.Len() == 1 && !w.layout.allocatable.has(info.wish) &&
		w.layout.shapes[o.shape].encodable.has(info.wish) && tuning.On(tuning.FixedHints)
}

// acquire returns a register for p among those allowed. If none is free it evicts a part, but not from those that are blocked.
func (w *walker) acquire(p part, allowed, blocked set) place {
	if r := w.chooser.firstFree(p, allowed); r != nowhere {
		return r
	}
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
