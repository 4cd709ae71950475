package regalloc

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
			w.noteRead(q.operand, q.base)
		}
	}
	if clobber != nil {
		w.trace.addRun(clobber.narrow)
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
			w.noteWrite(q.operand, q.base)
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
	to := w.acquire(p, usable, w.regs.none)
	w.regs.release(p)
	w.trace.move(to, from, p, p)
	w.chooser.assign(p, to)
}

// readOptional reads an operand where it is, if that will do.
func (w *walker) readOptional(o *operand) {
	p := w.reading(o, 0)
	r := w.regs.at[p]
	if o.size > 1 || o.lateRead || !w.limits.starts[o.shape].has(r) {
		w.trace.locate(o.readAt, nowhere)
		return
	}
	w.noteRead(o, r)
}
