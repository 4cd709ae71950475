package regalloc

import (
	"cmp"

	"github.com/coalesce/coalesce/internal/scratch"
)

const (
	inSlot    place = -1 // the base of a request that is met in its part's home
	exclusive part  = -1 // in a cell: a result, which shares with nothing
)

// request is an operand that needs registers.
type request struct {
	*operand
	base place
}

// solver chooses registers for the operands of one instruction, and changes nothing.
//
// Each register has an early and a late cell, which say who has it in that phase. Only reads of
// one part share a cell. What merely lives through the instruction takes no cell, since it can
// always be moved or stored. So the constraints can be met exactly if the operands fit among themselves.
type solver struct {
	*walker
	requests []request
	clobber  *clobberLayout

	early, late           []part // by register; noPart if the cell is free
	takenEarly, takenLate set
	staying               set // the registers of the parts that survive
	options, vacant       set
	trail                 []savedCells
	open                  []*request
	crowded               bool // what survives has room only if it stays where it is read
	costs                 []int32
	tries                 int
	short                 FileID // the file that had too few registers, after a failure
}

type savedCells struct {
	reg         place
	early, late part
}

func (s *solver) reset(w *walker, sets *setArena) {
	s.walker, s.trail, s.short = w, s.trail[:0], noFile
	s.early, s.late = scratch.Zeroed(s.early, len(w.layout.locs)), scratch.Zeroed(s.late, len(w.layout.locs))
	s.takenEarly, s.takenLate, s.staying, s.options, s.vacant = sets.empty(), sets.empty(), sets.empty(), sets.empty(), sets.empty()
}

func (s *solver) solve(operands []operand, clobber *clobberLayout) error {
	s.undo(0)
	s.requests, s.clobber, s.crowded = s.requests[:0], clobber, false
	copy(s.staying, s.regs.held)
	for i := range operands {
		o := &operands[i]
		if o.shape != Memory && o.constraint != Optional {
			s.requests = append(s.requests, request{operand: o})
		}
		for k := uint8(0); o.read != noPart && k < o.size; k++ {
			if p := s.reading(o, k); s.regs.at[p] != nowhere && !s.survives(p) {
				s.staying.remove(s.regs.at[p])
			}
		}
	}
	s.open = s.open[:0]
	for i := range s.requests {
		switch q := &s.requests[i]; {
		case q.constraint != Fixed:
			s.open = append(s.open, q)
		case s.fits(q, q.fixed):
			s.take(q, q.fixed)
		default:
			return s.explainFixed(q)
		}
	}
	fixed := len(s.trail)
	if s.chooseGreedily() {
		s.crowd(fixed)
		return nil
	}
	s.undo(fixed)
	return s.searchAll()
}

// cells returns what q puts in the cells of its register k.
func (s *solver) cells(q *request, k uint8) (early, late part) {
	if q.read != noPart {
		early = s.reading(q.operand, k)
	}
	switch {
	case q.earlyWrite:
		return exclusive, exclusive
	case q.write != noPart:
		return early, exclusive
	case q.lateRead:
		return early, early
	}
	return early, noPart
}

func shares(cell, with part) bool {
	return with == noPart || cell == noPart || cell == with && cell != exclusive
}

// spoilt returns the registers that the clobber rules out for q, or nil.
func (s *solver) spoilt(q *request) set {
	if s.clobber == nil || !q.earlyWrite && !q.lateRead {
		return nil
	}
	return s.clobber.spoils(max(s.parts[q.read].bytes, s.parts[q.write].bytes))
}

func (s *solver) fits(q *request, base place) bool {
	spoilt := s.spoilt(q)
	for k := range q.size {
		r := base + place(k)
		early, late := s.cells(q, k)
		if !shares(s.early[r], early) || !shares(s.late[r], late) || spoilt.has(r) {
			return false
		}
	}
	return true
}

func (s *solver) take(q *request, base place) {
	q.base = base
	for k := range q.size {
		r := base + place(k)
		early, late := s.cells(q, k)
		s.trail = append(s.trail, savedCells{r, s.early[r], s.late[r]})
		s.setCells(r, cmp.Or(early, s.early[r]), cmp.Or(late, s.late[r]))
	}
}

func (s *solver) setCells(r place, early, late part) {
	s.early[r], s.late[r] = early, late
	s.takenEarly.put(r, early != noPart)
	s.takenLate.put(r, late != noPart)
}

func (s *solver) undo(to int) {
	for len(s.trail) > to {
		saved := scratch.Pop(&s.trail)
		s.setCells(saved.reg, saved.early, saved.late)
	}
}

// chooseGreedily takes tuples first, then what can be read where it is, then the rest in order.
func (s *solver) chooseGreedily() bool {
	for _, q := range s.open {
		if q.size > 1 && q.read != noPart {
			s.stay(q)
		}
	}
	for _, q := range s.open {
		if q.size > 1 && q.base == nowhere && !s.chooseTuple(q, 0) {
			return false
		}
	}
	for _, q := range s.open {
		if q.size == 1 && q.read != noPart {
			s.stay(q)
		}
	}
	for _, q := range s.open {
		if q.base == nowhere && !s.chooseSingle(q) {
			return false
		}
	}
	return true
}

// stay reads q where it is, if that is allowed and overwrites nothing that survives.
func (s *solver) stay(q *request) {
	base := s.regs.at[s.reading(q.operand, 0)]
	if !s.limits.starts[q.shape].has(base) || q.write != noPart && s.isDirect(q) {
		return
	}
	for k := range q.size {
		r, result := base+place(k), q.write+part(k)
		if s.regs.at[s.reading(q.operand, k)] != r || q.write != noPart && (s.staying.has(r) || s.planner.isFirm(result) && s.planner.of(result) != r) {
			return
		}
	}
	if s.fits(q, base) {
		s.take(q, base)
	}
}

func (s *solver) isDirect(q *request) bool {
	wish := s.parts[q.write].wish
	return q.size == 1 && s.goesDirect(q.write, q.shape) && !s.staying.has(wish) && s.fits(q, wish)
}

func (q *request) mayBeInSlot() bool {
	return q.constraint == RegOrSlot && q.size == 1 && (q.read == noPart || q.write == noPart)
}

func (s *solver) chooseSingle(q *request) bool {
	p, allowed := cmp.Or(q.write, s.reading(q.operand, 0)), s.limits.starts[q.shape]
	switch {
	case q.write != noPart && s.isDirect(q):
		s.take(q, s.parts[p].wish)
		return true
	case q.write != noPart && s.planner.isFirm(p) && allowed.has(s.planner.of(p)) && s.fits(q, s.planner.of(p)):
		s.take(q, s.planner.of(p))
		return true
	case q.write == noPart && q.mayBeInSlot() && s.regs.at[p] == nowhere && s.parts[p].group != noPart:
		q.base = inSlot
		return true
	case q.write == noPart && s.share(q, p):
		return true
	}
	early, late := s.cells(q, 0)
	copy(s.options, allowed)
	if early != noPart {
		s.options.removeAll(s.takenEarly)
	}
	if late != noPart {
		s.options.removeAll(s.takenLate)
	}
	if spoilt := s.spoilt(q); spoilt != nil {
		s.options.removeAll(spoilt)
	}
	switch {
	case s.vacant.difference(s.options, s.staying):
		if late == noPart && s.survives(p) {
			s.vacant.avoid(s.takenLate)
		}
		s.take(q, s.chooser.choose(p, s.vacant))
	case s.options.first() != nowhere:
		s.take(q, s.victim())
	case q.mayBeInSlot():
		q.base = inSlot
	default:
		return false
	}
	return true
}

// share reads p from a register that another operand brings it to.
func (s *solver) share(q *request, p part) bool {
	for r := range s.takenEarly.all {
		if s.early[r] == p && s.limits.starts[q.shape].has(r) && s.fits(q, r) {
			s.take(q, r)
			return true
		}
	}
	return false
}

// victim returns one of the options, which all hold parts that survive: one whose part has to leave anyway, if there is such.
func (s *solver) victim() place {
	for r := range s.options.all {
		if s.displaces(r, s.regs.holder[r]) {
			return r
		}
	}
	r, _ := s.spiller.victim(s.options)
	return r
}

// displaces reports whether p would not survive the instruction in r.
func (s *solver) displaces(r place, p part) bool {
	return !shares(s.early[r], p) || !shares(s.late[r], p) || s.clobber != nil && s.clobber.spoils(s.parts[p].bytes).has(r)
}
