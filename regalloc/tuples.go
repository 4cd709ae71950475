package regalloc

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
)

// chooseTuple takes the registers that need the fewest moves.
// Each register that no other operand has costs so much more, and so does each in which a result overwrites an operand that survives.
func (s *solver) chooseTuple(q *request, forRoom int32) bool {
	starts, tried := s.limits.starts[q.shape], nowhere
	for k := uint8(0); k < q.size && forRoom == 0; k++ {
		// Mostly the plan, or else the register of some part, leaves nothing to move.
		p := s.partOf(q.operand, k)
		base := cmp.Or(s.planner.of(p), s.regs.at[p]) - place(k)
		if base != tried && starts.has(base) && s.fits(q, base) && s.findCosts(q, base, base, 0)[0] < moveCost {
			s.take(q, base)
			return true
		}
		tried = base
	}
	first, best, least := starts.first(), nowhere, int32(math.MaxInt32)
	if first == nowhere {
		return false
	}
	for i, cost := range s.findCosts(q, first, starts.last(), forRoom) {
		if base := first + place(i); cost < least && starts.has(base) && s.fits(q, base) {
			best, least = base, cost
		}
	}
	if best != nowhere {
		s.take(q, best)
	}
	return best != nowhere
}

// The costs of placing a tuple.
const (
	moveCost    = 8
	remakeCost  = 1
	offPlanCost = moveCost + 1
	storeCost   = 1 << 10
)

// findCosts returns what it costs to start an operand in each register from first to last.
func (s *solver) findCosts(q *request, first, last place, forRoom int32) []int32 {
	size := int(q.size)
	s.costs = scratch.Zeroed(s.costs, int(last-first)+size+1)
	onwards := s.costs // of all the registers from each on
	for i := len(onwards) - 2; i >= 0; i-- {
		r := first + place(i)
		onwards[i] = onwards[i+1] + s.evictionCost(r)
		if forRoom > 0 && (!s.takenEarly.has(r) && !s.takenLate.has(r) || q.write != noPart && s.early[r] > 0 && s.survives(s.early[r])) {
			onwards[i] += forRoom
		}
	}
	costs, misplaced := s.costs[:last-first+1], s.costOfMisplacing(q)
	for i := range costs {
		costs[i] = onwards[i] - onwards[i+size] + misplaced
	}
	s.discount(q, costs, first)
	return costs
}

// costOfMisplacing is that of an operand none of whose parts lies where it should.
func (s *solver) costOfMisplacing(q *request) (cost int32) {
	for k := range q.size {
		if q.read != noPart {
			cost += s.costOfMoving(s.reading(q.operand, k))
		}
		if q.write != noPart && s.planner.of(q.write+part(k)) != nowhere {
			cost += offPlanCost
		}
	}
	return cost
}

// discount lowers the costs of the bases, from first on, at which some part does lie where it should.
func (s *solver) discount(q *request, costs []int32, first place) {
	spare := func(r place, k uint8, cost int32) {
		if i := uint(r - place(k) - first); r != nowhere && i < uint(len(costs)) {
			costs[i] -= cost
		}
	}
	for k := range q.size {
		if q.write != noPart {
			spare(s.planner.of(q.write+part(k)), k, offPlanCost)
		}
		if q.read == noPart {
			continue
		}
		p := s.reading(q.operand, k)
		own, cost := s.regs.at[p], s.costOfMoving(p)
		spare(own, k, cost)
		if q.write == noPart {
			spare(own, k, s.evictionCost(own))
		}
		for i, holder := range s.regs.holder[first+place(k):][:len(costs)] {
			if r := first + place(k) + place(i); holder == p && r != own && s.shuffle.hasCopy(r, p) {
				costs[i] -= cost
			}
		}
	}
}

// evictionCost is that of taking a register from the part that would stay in it, if there is one.
func (s *solver) evictionCost(r place) int32 {
	if !s.staying.has(r) {
		return 0
	}
	holder := s.regs.holder[r]
	if s.planner.of(holder) != r && s.planner.isFirm(holder) {
		return remakeCost // the plan has it leave anyway
	}
	return s.costOfMoving(holder)
}

func (s *solver) costOfMoving(p part) int32 {
	if s.parts[p].defined < 0 {
		return remakeCost
	}
	return moveCost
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
