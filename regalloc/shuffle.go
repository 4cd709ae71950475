package regalloc

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// shuffle makes the one parallel move before an instruction that brings its operands
// to the registers that the solver chose, and takes what must survive it out of harm's way.
type shuffle struct {
	*walker
	solver *solver

	displaced []binding
	remade    []remadeOperand
	fetched   set // the registers that the move writes
	room      set

	// A register into which an operand was copied goes on holding it, though it is free,
	// for as long as registers.holder says so and its stamp is the current one.
	stamps []int32
	stamp  int32
}

// remadeOperand is a remade part that an instruction reads from a slot, which it has for that instruction alone.
type remadeOperand struct {
	part part
	at   reach.Point
}

func (s *shuffle) reset(w *walker, sets *setArena) {
	s.walker, s.remade = w, s.remade[:0]
	s.fetched, s.room = sets.empty(), sets.empty()
	s.stamps, s.stamp = scratch.Zeroed(s.stamps, len(w.layout.locs)), 1
}

func (s *shuffle) forgetCopies() { s.stamp++ }

func (s *shuffle) hasCopy(r place, p part) bool {
	return s.regs.holder[r] == p && s.stamps[r] == s.stamp
}

func (s *shuffle) prepare(solver *solver) {
	s.solver = solver
	clear(s.fetched)
	for i := range solver.requests {
		if q := &solver.requests[i]; q.read != noPart && q.base == inSlot {
			s.fetchToSlot(q)
		}
	}
	for i := range solver.requests {
		if q := &solver.requests[i]; q.read != noPart && q.base != inSlot {
			s.fetch(q)
		}
	}
	s.releaseDeadAndDisplaced()
	for r := range s.fetched.all {
		s.regs.holder[r], s.stamps[r] = noPart, 0
	}
	for i := range solver.requests {
		if q := &solver.requests[i]; q.read != noPart && q.base != inSlot {
			s.keep(q)
		}
	}
	for _, d := range s.displaced {
		if s.regs.at[d.part] == nowhere {
			s.relocate(d.part, d.reg)
		}
	}
	copy(s.room, s.regs.held)
	s.room.addAll(solver.takenEarly)
	if s.mover.flush(s.room) {
		s.forgetCopies()
	}
}

func (s *shuffle) fetchToSlot(q *request) {
	p := s.reading(q.operand, 0)
	group := s.parts[p].group
	if group == noPart {
		group = p
		s.remade = append(s.remade, remadeOperand{p, s.after - 2})
		s.mover.add(s.homeOf(p), nowhere, p, p)
		s.mover.flush(s.regs.held)
		s.forgetCopies()
	} else if r := s.regs.at[p]; r != nowhere {
		s.spiller.store(p, r)
	}
	s.trace.locateAtHome(q.readAt, group)
}

func (s *shuffle) fetch(q *request) {
	for k := range q.size {
		r, p := q.base+place(k), s.reading(q.operand, k)
		src := s.regs.locate(&s.partTable, p)
		if s.parts[p].defined < 0 && q.constraint == Fixed {
			src = nowhere // this is not among its uses, so its register may yet be withdrawn
		}
		if src == r || s.fetched.has(r) || s.hasCopy(r, p) && !s.regs.held.has(r) {
			continue
		}
		to := p
		if q.write != noPart && s.f.Instrs[s.instr].IsCopy {
			to = q.write + part(k)
		}
		s.fetched.add(r)
		s.mover.add(r, src, p, to)
		if src >= s.layout.firstHome() {
			s.spiller.noteReload(p)
		}
	}
}

// releaseDeadAndDisplaced frees the registers of the parts that die here, and of those that an operand or the clobber displaces.
func (s *shuffle) releaseDeadAndDisplaced() {
	solver := s.solver
	s.room.difference(s.regs.held, solver.staying)
	for r := range s.room.all {
		s.regs.release(s.regs.holder[r])
	}
	copy(s.room, solver.takenEarly)
	s.room.addAll(solver.takenLate)
	if solver.clobber != nil {
		s.room.addAll(solver.clobber.wide)
	}
	s.room.intersection(s.room, s.regs.held)
	s.displaced = s.displaced[:0]
	for r := range s.room.all {
		if p := s.regs.holder[r]; solver.displaces(r, p) || s.fetched.has(r) {
			s.displaced = append(s.displaced, binding{part: p, reg: r})
			s.regs.release(p)
		}
	}
}

// keep leaves the parts of an operand where they are read, if they survive there and have no better register.
func (s *shuffle) keep(q *request) {
	for k := range q.size {
		r, p := q.base+place(k), s.reading(q.operand, k)
		if s.regs.held.has(r) || s.layout.scratch.has(r) {
			continue
		}
		s.regs.holder[r], s.stamps[r] = p, s.stamp
		old := s.regs.at[p]
		if !s.limits.usable.has(r) || s.solver.displaces(r, p) || !s.survives(p) || s.limits.usable.has(old) && !s.isBetter(p, r, old, q) {
			continue
		}
		if old != nowhere {
			if s.solver.early[old] == p {
				continue // it is read there too
			}
			s.regs.release(p)
			s.stamps[old] = 0
		}
		s.chooser.assign(p, r)
	}
}

// isBetter reports whether p had better stay in r, to which it has been copied, than where it was.
func (s *shuffle) isBetter(p part, r, old place, q *request) bool {
	planned := s.planner.of(p)
	return r == planned || s.solver.crowded && !s.hasRoom(s.parts[p].file) || q.size > 1 && old != planned && s.parts[p].defined < 0
}

// hasRoom reports whether there is a free register for each part that is still displaced.
func (s *shuffle) hasRoom(file FileID) bool {
	s.room.difference(s.limits.ofFile(file), s.solver.takenEarly)
	s.room.removeAll(s.solver.takenLate)
	room := 0
	for r := range s.room.all {
		if !s.regs.held.has(r) || s.parts[s.regs.holder[r]].defined < 0 {
			room++
		}
	}
	for _, d := range s.displaced {
		if info := &s.parts[d.part]; info.file == file && info.defined > 0 && s.regs.at[d.part] == nowhere {
			room--
		}
	}
	return room >= 0
}

// relocate finds a displaced part another register, or sends it home.
func (s *shuffle) relocate(p part, from place) {
	solver, info := s.solver, &s.parts[p]
	s.room.difference(s.limits.ofFile(info.file), solver.takenEarly)
	s.room.removeAll(solver.takenLate)
	clobbered := false
	if solver.clobber != nil {
		clobbered = solver.clobber.spoils(info.bytes).has(from)
		s.room.removeAll(solver.clobber.spoils(info.bytes))
	}
	to := nowhere
	switch {
	case info.defined < 0:
	case !s.room.within(s.regs.held):
		s.room.removeAll(s.regs.held)
		to = s.chooser.choose(p, s.room)
	case !clobbered:
		to = s.outbid(p)
	}
	if to == nowhere {
		s.spiller.leave(p, from)
		return
	}
	s.mover.add(to, from, p, p)
	s.spiller.spills[p].relocated = true
	s.chooser.assign(p, to)
	s.stamps[to] = 0
	s.fetched.add(to)
}

// outbid evicts a part that is more expendable than p, and returns its register.
func (s *shuffle) outbid(p part) place {
	s.room.removeAll(s.fetched) // what they are to hold is not there yet
	r, most := s.spiller.victim(s.room)
	if r == nowhere || most <= s.spiller.expendability(p) {
		return nowhere
	}
	s.spiller.evict(s.regs.holder[r])
	return r
}
