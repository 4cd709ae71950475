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
	s.findCosts(q, forRoom)
	starts := s.limits.starts[q.shape]
	for k := uint8(0); k < q.size && forRoom == 0; k++ {
		// Mostly the plan, or else the register of some part, leaves nothing to move.
		p := s.partOf(q.operand, k)
		base := cmp.Or(s.planner.of(p), s.regs.at[p]) - place(k)
		if starts.has(base) && s.costs.of(base) < moveCost && s.fits(q, base) {
			s.take(q, base)
			return true
		}
	}
	best, least := nowhere, int32(math.MaxInt32)
	for base := range starts.all {
		if cost := s.costs.of(base); cost < least && s.fits(q, base) {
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
	moveCost   = 8
	remakeCost = 1
	storeCost  = 1 << 10
)

// baseCosts is what it costs to start a tuple in each register of a file. Until sum, it holds the differences between neighbours.
type baseCosts struct {
	origin place // below the first register by more than the size of a tuple
	costs  []int32
}

func (c *baseCosts) reset(usable set) {
	c.origin = usable.first() - 2*MaxTuple
	c.costs = scratch.Zeroed(c.costs, int(usable.last()-c.origin)+2)
}

// add adds a cost to the bases from first to last.
func (c *baseCosts) add(first, last place, cost int32) {
	c.costs[first-c.origin] += cost
	c.costs[last+1-c.origin] -= cost
}

func (c *baseCosts) sum() {
	for i := 1; i < len(c.costs); i++ {
		c.costs[i] += c.costs[i-1]
	}
}

func (c *baseCosts) of(base place) int32 { return c.costs[base-c.origin] }

func (s *solver) findCosts(q *request, forRoom int32) {
	costs, usable, size := &s.costs, s.limits.ofFile(s.fileOf(q)), place(q.size)
	costs.reset(usable)
	spare := func(r place, k uint8, cost int32) { // where part k lies in r
		if usable.has(r) {
			costs.add(r-place(k), r-place(k), -cost)
		}
	}
	for r := range usable.all {
		cost := s.evictionCost(r)
		if forRoom > 0 && (!s.takenEarly.has(r) && !s.takenLate.has(r) || q.write != noPart && s.early[r] > 0 && s.survives(s.early[r])) {
			cost += forRoom
		}
		costs.add(r-size+1, r, cost)
		for k := uint8(0); s.shuffle.stamps[r] == s.shuffle.stamp && q.read != noPart && k < q.size; k++ {
			if p := s.reading(q.operand, k); s.regs.holder[r] == p && s.regs.at[p] != r {
				spare(r, k, s.costOfMoving(p))
			}
		}
	}
	for k := range q.size {
		if q.read != noPart {
			p := s.reading(q.operand, k)
			costs.costs[0] += s.costOfMoving(p)
			spare(s.regs.at[p], k, s.costOfMoving(p))
			if q.write == noPart {
				spare(s.regs.at[p], k, s.evictionCost(s.regs.at[p]))
			}
		}
		if planned := s.planner.of(q.write + part(k)); q.write != noPart && planned != nowhere {
			costs.costs[0] += moveCost + 1
			spare(planned, k, moveCost+1)
		}
	}
	costs.sum()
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
