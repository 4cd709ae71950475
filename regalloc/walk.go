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

// placePlain places an instruction whose operands need only be loaded, one after the other, as nearly all do.
// It gives up, with nothing to undo, if one is in a register that it cannot be read from or there is no room.
func (w *walker) placePlain(operands []operand, kind instrKind) bool {
	reads, result := operands, &operands[len(operands)-1]
	if result.write != noPart && result.shape != Memory {
		reads = operands[:len(operands)-1]
		if w.limits.files[w.parts[result.write].file].places == 0 || w.planner.isFirm(result.write) && w.isInTheWay(result.write) {
			return false
		}
	}
	at, usable := w.regs.at, w.limits.usable
	for i := range reads {
		if !usable.has(at[reads[i].read]) {
			if !w.loadAll(reads) {
				return false
			}
			break
		}
	}
	if kind == withSlots {
		reads = w.placeSlotsAndOptions(reads)
	}
	trace, parts := w.trace, w.parts
	w.dying = w.dying[:0]
	for i := range reads {
		p := reads[i].read
		r, info := at[p], &parts[p]
		trace.locate(reads[i].readAt, r)
		trace.reads(r, info)
		if w.after >= min(info.death, info.firstGap) && (info.defined > 0 && w.after >= info.death || !w.survives(p)) {
			w.dying = append(w.dying, p)
		}
	}
	for _, p := range w.dying {
		w.regs.release(p)
	}
	if result.write != noPart && result.shape != Memory {
		w.writePlain(result)
	}
	return true
}

// isInTheWay reports whether the register that is planned for a result holds a part that would have to be moved.
func (w *walker) isInTheWay(result part) bool {
	r := w.planner.of(result)
	return w.regs.held.has(r) && w.liveAt(w.regs.holder[r], w.after)
}

// placeSlotsAndOptions places the operands that take no register, and returns the others.
func (w *walker) placeSlotsAndOptions(operands []operand) []operand {
	w.placeInMemory(operands)
	w.others = w.others[:0]
	for _, o := range operands {
		o.read = w.reading(&o, 0)
		switch {
		case o.shape == Memory:
		case o.constraint == Optional && !w.limits.usable.has(w.regs.at[o.read]):
			w.trace.locate(o.readAt, nowhere)
		default:
			w.others = append(w.others, o)
		}
	}
	return w.others
}

// loadAll brings the operands of a plain instruction into registers.
func (w *walker) loadAll(reads []operand) bool {
	clear(w.read)
	for i := range reads {
		if r := w.regs.at[w.reading(&reads[i], 0)]; r != nowhere {
			w.read.add(r)
		}
	}
	for i := range reads {
		if o := &reads[i]; o.shape != Memory && o.constraint != Optional && !w.load(o) {
			return false
		}
	}
	return true
}

func (w *walker) load(o *operand) bool {
	p, allowed := w.reading(o, 0), w.limits.starts[o.shape]
	if r := w.regs.at[p]; r != nowhere {
		return allowed.has(r)
	}
	if allowed.within(w.read) {
		return false
	}
	r := w.acquire(p, allowed, w.read)
	if w.parts[p].kind != Undefined {
		w.trace.load(r, w.home(p), p)
	}
	w.chooser.assign(p, r)
	w.spiller.noteReload(p)
	w.read.add(r)
	return true
}

// readOptional reads an operand where it is, if that will do.
func (w *walker) readOptional(o *operand) {
	p := w.reading(o, 0)
	r := w.regs.at[p]
	if o.size > 1 || o.lateRead || !w.limits.starts[o.shape].has(r) {
		w.trace.locate(o.readAt, nowhere)
		return
	}
	w.trace.locate(o.readAt, r)
	w.trace.reads(r, &w.parts[p])
}

func (w *walker) writePlain(o *operand) {
	p, r := o.write, w.parts[o.write].wish
	if r == nowhere || !w.goesDirect(p, o) || w.regs.held.has(r) {
		if planned := w.planner.of(p); w.regs.held.has(planned) && w.parts[w.regs.holder[planned]].defined < 0 {
			w.spiller.evict(w.regs.holder[planned])
		}
		r = w.acquire(p, w.limits.starts[o.shape], w.none)
	}
	w.trace.locate(o.writeAt, r)
	w.write(p, r)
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

// placeConstrained places any instruction.
func (w *walker) placeConstrained(operands []operand) error {
	var clobber *clobberLayout
	if id := w.f.Instrs[w.instr].Clobber; id != NoClobber {
		clobber = &w.layout.clobbers[id]
	}
	if err := w.solver.solve(operands, clobber); err != nil {
		return err
	}
	w.placeInMemory(operands)
	w.shuffle.prepare(&w.solver)
	for i := range operands {
		if o := &operands[i]; o.constraint == Optional {
			w.readOptional(o)
		}
	}
	w.execute(w.solver.requests, clobber)
	return w.settleResults(w.solver.requests)
}

// execute notes what an instruction does to the registers, once its operands are in place.
func (w *walker) execute(requests []request, clobber *clobberLayout) {
	for i := range requests {
		if q := &requests[i]; q.read != noPart && q.base != inSlot {
			w.trace.locate(q.readAt, q.base)
			for k := range q.size {
				w.trace.reads(q.base+place(k), &w.parts[w.reading(q.operand, k)])
			}
		}
	}
	if clobber != nil {
		w.trace.spoil(clobber.narrow)
		w.shuffle.forgetCopies()
	}
	for i := range requests {
		switch q := &requests[i]; {
		case q.write == noPart:
		case q.base == inSlot:
			w.trace.locateAtHome(q.writeAt, w.parts[q.write].group)
			w.spiller.spills[q.write].atHome = true
			w.spiller.homed = append(w.spiller.homed, q.write)
		default:
			w.trace.locate(q.writeAt, q.base)
			for k := range place(q.size) {
				w.write(q.write+part(k), q.base+k)
			}
		}
	}
}

// settleResults takes results out of registers that are not for allocation, unless they are read there next.
func (w *walker) settleResults(requests []request) error {
	w.trace.instr = w.instr + 1
	for i := range requests {
		q := &requests[i]
		if q.write == noPart {
			continue
		}
		for p := q.write; p < q.write+part(q.size); p++ {
			switch info, r := &w.parts[p], w.regs.at[p]; {
			case r == nowhere:
			case w.limits.usable.has(r):
				w.moveToPlan(p)
			case q.constraint != Fixed:
			case w.layout.scratch.has(r) && info.is(isTerminal):
				return w.solver.explain("a terminator cannot leave a value in a scratch register", q)
			case w.layout.scratch.has(r) || !info.is(isTerminal) && (!info.is(isDirect) || info.wish != r):
				w.settle(p)
			}
		}
	}
	return nil
}

// moveToPlan takes a result from its tuple to its planned register, if it outlives its block. Later that could take a move on each path.
func (w *walker) moveToPlan(p part) {
	from, to := w.regs.at[p], w.planner.of(p)
	if from == to || !w.planner.isFirm(p) || w.parts[p].is(isTerminal) || w.parts[p].death <= w.live.End(w.block) {
		return
	}
	if w.regs.held.has(to) {
		if w.parts[w.regs.holder[to]].defined > 0 {
			return
		}
		w.spiller.evict(w.regs.holder[to])
	}
	w.regs.release(p)
	w.trace.move(to, from, p, p)
	w.chooser.assign(p, to)
}

// settle moves p to a register that is for allocation, or home if all hold better.
func (w *walker) settle(p part) {
	usable, from := w.limits.ofFile(w.parts[p].file), w.regs.at[p]
	if usable.within(w.regs.held) {
		if _, most := w.spiller.victim(usable); w.spiller.expendability(p) >= most {
			w.spiller.evict(p)
			return
		}
	}
	to := w.acquire(p, usable, w.none)
	w.regs.release(p)
	w.trace.move(to, from, p, p)
	w.chooser.assign(p, to)
}
