package regalloc

import (
	"cmp"
	"slices"
)

// chooseTuple takes the registers that need the fewest moves.
// Each register that no other operand has costs so much more, and so does each in which a result overwrites an operand that survives.
func (s *solver) chooseTuple(q *request, forRoom int) bool {
	for k := uint8(0); k < q.size && forRoom == 0; k++ {
		// Mostly the plan, or else the register of some part, leaves nothing to move.
		p := s.partOf(q.operand, k)
		base := cmp.Or(s.planner.of(p), s.regs.at[p]) - place(k)
		if s.limits.starts[q.shape].has(base) && s.fits(q, base) && s.tupleCost(q, base) < moveCost {
			s.take(q, base)
			return true
		}
	}
	best, least := nowhere, 0
	for base := range s.limits.starts[q.shape].all {
		if !s.fits(q, base) {
			continue
		}
		cost := s.tupleCost(q, base)
		for r := base; r < base+place(q.size) && forRoom > 0; r++ {
			if !s.takenEarly.has(r) && !s.takenLate.has(r) || q.write != noPart && s.early[r] > 0 && s.survives(s.early[r]) {
				cost += forRoom
			}
		}
		if best == nowhere || cost < least {
			best, least = base, cost
		}
		if least == 0 {
			break
		}
	}
	if best != nowhere {
		s.take(q, best)
	}
	return best != nowhere
}

// The costs of placing a tuple.
const (
	moveCost   = 8
	remakeCost = 1
	storeCost  = 1 << 10
)

func (s *solver) tupleCost(q *request, base place) (cost int) {
	costOf := func(p part) int {
		if s.parts[p].defined < 0 {
			return remakeCost
		}
		return moveCost
	}
	for k := range q.size {
		r, p := base+place(k), noPart
		if q.read != noPart {
			p = s.reading(q.operand, k)
		}
		if q.read != noPart && s.regs.at[p] != r && !s.shuffle.hasCopy(r, p) {
			cost += costOf(p)
		}
		if holder := s.regs.holder[r]; s.staying.has(r) && (q.write != noPart || holder != p) {
			if s.planner.isFirm(holder) && s.planner.of(holder) != r {
				cost += remakeCost // the plan has it leave anyway
			} else {
				cost += costOf(holder)
			}
		}
		if planned := s.planner.of(q.write + part(k)); q.write != noPart && planned != nowhere && planned != r {
			cost += moveCost + 1
		}
	}
	return cost
}

// crowd lays operands over each other, in the files that should need no store, until all that survives has a register.
// The trail is at the given length when the fixed operands have theirs.
func (s *solver) crowd(fixed int) {
	var roomy uint64 // a bit for each file
	for _, tuples := range [...]bool{false, true} {
		for _, q := range slices.Backward(s.open) {
			file := s.fileOf(q)
			if q.size > 1 != tuples || q.base == inSlot || roomy>>file&1 != 0 {
				continue
			}
			if !s.isShort(file) {
				roomy |= 1 << file
				continue
			}
			s.undo(fixed)
			for _, other := range s.open {
				if other != q && other.base != inSlot {
					s.take(other, other.base)
				}
			}
			if old := q.base; !s.chooseTuple(q, storeCost) {
				s.take(q, old) // a passing register
			}
		}
	}
}

// isShort reports whether the operands leave a file too few registers for what survives, although it should have enough.
func (s *solver) isShort(file FileID) bool {
	limit, usable := &s.limits.files[file], s.limits.ofFile(file)
	if !limit.fits {
		return false
	}
	copy(s.options, s.takenEarly)
	s.options.addAll(s.takenLate)
	s.options.intersection(s.options, usable)
	s.vacant.intersection(s.staying, usable)
	missing := s.options.count() + s.vacant.count() - limit.places
	if missing <= 0 {
		return false
	}
	s.crowded = true
	for r := range s.vacant.all {
		if s.parts[s.regs.holder[r]].defined < 0 {
			s.vacant.remove(r)
			missing--
		}
	}
	for r := range s.options.all {
		if p := s.early[r]; p > 0 && s.vacant.has(s.regs.at[p]) && !s.displaces(r, p) {
			s.vacant.remove(s.regs.at[p])
			missing--
		}
	}
	return missing > 0
}
