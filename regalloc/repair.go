package regalloc

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
)

// A step of the budget is one look at a range.
const (
	baseBudget     = 20_000
	budgetPerRange = 200
	stepsPerShift  = 16 // for each range of a piece
	maxBumps       = 16 // of one repair
	stride         = 32
	immovable      = 1 << 16
)

// What it costs to leave a piece out, in moves.
const (
	tupleLoss     = 3
	pointsPerLoss = 8 // of a single column, which costs one more each time that its length doubles
)

// repairer makes room for a piece that fits nowhere. It puts the piece where the least is in its way, and does the
// same for what that pushes out, until all have a place (Minton et al. 1992). If that takes too long it undoes it all.
type repairer struct {
	*packing
	byStart []int32     // all ranges, once there is something to repair
	earlier graph.Lists // for each stride of those, the ranges from before that reach into it
	sorter  radix.Sorter

	budget    int
	waiting   []int32
	leftOut   []int32
	undo      []placing
	conflicts []placing // a piece that is in the way at a base
	costs     []int32   // by base
}

type placing struct {
	piece int32
	base  place
}

func (r *repairer) reset(pk *packing) {
	r.packing, r.budget, r.byStart = pk, baseBudget+budgetPerRange*len(pk.ranges), r.byStart[:0]
	if !pk.bundler.limits.files[pk.bundler.file].fits {
		r.budget = -1 // no shuffling would make room
	}
}

func (r *repairer) sortByStart() {
	for i := range r.ranges {
		r.sorter.Add(uint32(r.ranges[i].From))
	}
	r.byStart = append(r.byStart, r.sorter.Sort()...)
	r.earlier.Reset()
	r.earlier.Close()
	for rank, i := range r.byStart {
		r.ranges[i].rank = int32(rank)
		if rank == 0 || rank%stride != 0 {
			continue
		}
		for _, list := range [...][]int32{r.earlier.Of(int32(rank/stride - 1)), r.byStart[rank-stride : rank]} {
			for _, k := range list {
				if r.ranges[k].To > r.ranges[i].From {
					r.earlier.Add(k)
				}
			}
		}
		r.earlier.Close()
	}
}

// repair returns the pieces that it leaves out: none, or the one it was given, or some that it costs less to do without.
func (r *repairer) repair(id int32) []int32 {
	r.leftOut = append(r.leftOut[:0], id)
	if r.budget < 0 {
		return r.leftOut
	}
	if len(r.byStart) == 0 {
		r.sortByStart()
	}
	r.waiting, r.undo = append(r.waiting[:0], id), r.undo[:0]
	kept, least := 0, r.totalLoss(r.waiting)
	for bumps := 0; least > 0; {
		next := scratch.Pop(&r.waiting)
		base := r.firstFit(next)
		if base == nowhere && bumps < maxBumps {
			base = r.makeRoom(next)
			bumps++
		}
		if base == nowhere {
			break
		}
		r.shift(next, base)
		if loss := r.totalLoss(r.waiting); loss < least {
			kept, least = len(r.undo), loss
			r.leftOut = append(r.leftOut[:0], r.waiting...)
		}
	}
	for i, old := range slices.Backward(r.undo) {
		r.pieces[old.piece].bumps = 0
		if i >= kept {
			r.move(old.piece, old.base)
		}
	}
	return r.leftOut
}

func (r *repairer) totalLoss(pieces []int32) (loss int) {
	for _, id := range pieces {
		loss += r.loss(id)
	}
	return loss
}

// loss is about how many moves it takes to do without a piece. The longer a part lives, the more often it is in the way.
func (pk *packing) loss(id int32) int {
	if pk.pieces[id].width > 1 {
		return tupleLoss
	}
	length := 0
	for _, i := range pk.rangesOf(id) {
		length += int(pk.ranges[i].To - pk.ranges[i].From)
	}
	return max(1, bits.Len(uint(length/pointsPerLoss)))
}

func (r *repairer) shift(id int32, base place) {
	r.undo = append(r.undo, placing{id, r.pieces[id].base})
	r.pieces[id].bumps++
	r.budget -= stepsPerShift * r.pieces[id].ranges.Len()
	r.move(id, base)
}

// makeRoom takes out what is in the way of a piece at the base where that costs least, and returns that base, or nowhere.
func (r *repairer) makeRoom(id int32) place {
	if !r.findConflicts(id) {
		return nowhere
	}
	best, least := nowhere, int32(immovable)
	for base := range r.usable.all {
		if cost := r.costs[base]; cost > 0 && cost < least && r.allows(&r.pieces[id], base) {
			best, least = base, cost
		}
	}
	for _, c := range r.conflicts {
		if c.base == best && r.pieces[c.piece].base != nowhere {
			r.shift(c.piece, nowhere)
			r.waiting = append(r.waiting, c.piece)
		}
	}
	if r.findFree(id); !r.fits(&r.pieces[id], best) {
		return nowhere
	}
	return best
}

// findConflicts looks at the ranges that start near those of a piece. It reports whether the budget allowed that.
func (r *repairer) findConflicts(id int32) bool {
	r.conflicts, r.costs = r.conflicts[:0], scratch.Zeroed(r.costs, len(r.bundler.layout.locs))
	for _, i := range r.rangesOf(id) {
		own := &r.ranges[i]
		r.noteConflicts(own, r.earlier.Of(own.rank/stride))
		r.noteConflicts(own, r.byStart[own.rank/stride*stride:])
		if r.budget < 0 {
			return false
		}
	}
	return true
}

// noteConflicts looks at some ranges that are in the order of their starts.
func (r *repairer) noteConflicts(own *packedRange, others []int32) {
	for _, k := range others {
		other := &r.ranges[k]
		r.budget--
		if other.From >= own.To {
			return
		}
		if other.To <= own.From {
			continue
		}
		in := &r.pieces[other.piece]
		if base := in.base + place(other.column-own.column); in.base != nowhere && r.usable.has(base) {
			r.conflicts = append(r.conflicts, placing{other.piece, base})
			r.costs[base] += in.cost()
		}
	}
}

// cost is what it counts for to take a piece out. That grows each time, which keeps a repair from going round in circles.
func (p *piece) cost() int32 {
	if p.bundle == pinned {
		return immovable
	}
	return (1 + p.bumps) * (1 + p.bumps) * p.width
}
