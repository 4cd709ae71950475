package regalloc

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
