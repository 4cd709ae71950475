package regalloc

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
)

// A step of the budget is one look at a tile.
const (
	baseBudget    = 40_000
	budgetPerTile = 10
	stepsPerShift = 16 // for each tile of a piece
	stepsPerBump  = 100
	discount      = 8  // on the steps of a repair that succeeds, so that a hopeless packing stops sooner
	maxBumps      = 16 // of one repair
	stride        = 32
	mostCost      = 1 << 10 // of taking out one piece
	immovable     = 1 << 16
)

// What it costs to leave a piece out, in moves.
const (
	tupleLoss    = 3
	ticksPerLoss = 4 // of a single column, which costs one more each time that its length doubles
)

// repairer makes room for a piece that fits nowhere. It puts the piece where the least is in its way, and does the
// same for what that pushes out, until all have a place (Minton et al. 1992). If that takes too long it undoes it all.
type repairer struct {
	*packing
	byStart []indexedTile // all, once there is something to repair
	earlier graph.Lists   // for each stride of those, the ones from before that reach into it
	sorter  radix.Sorter

	budget    int
	waiting   []int32
	leftOut   []int32
	undo      []placing
	conflicts []placing // a piece that is in the way at a base
	costs     []int32   // by base
}

type indexedTile struct {
	period
	piece, column int32
}

type placing struct {
	piece int32
	base  place
}

func (r *repairer) reset(pk *packing) {
	r.packing, r.budget, r.byStart = pk, baseBudget+budgetPerTile*len(pk.tiles), r.byStart[:0]
	if !pk.bundler.limits.files[pk.bundler.file].fits {
		r.budget = -1 // calls will upset the plan anyway
	}
}

func (r *repairer) index() {
	for i := range r.tiles {
		r.sorter.Add(uint32(r.tiles[i].from))
	}
	r.byStart = scratch.Sized(r.byStart, len(r.tiles))
	for rank, i := range r.sorter.Sort() {
		r.tiles[i].rank = int32(rank)
	}
	for id := range int32(len(r.pieces)) {
		r.reindex(id)
	}
	r.earlier.Reset()
	r.earlier.Close()
	for rank := int32(stride); int(rank) < len(r.byStart); rank += stride {
		start := r.byStart[rank].from
		for _, k := range r.earlier.Of(rank/stride - 1) {
			if r.byStart[k].to > start {
				r.earlier.Add(k)
			}
		}
		for k := rank - stride; k < rank; k++ {
			if r.byStart[k].to > start {
				r.earlier.Add(k)
			}
		}
		r.earlier.Close()
	}
}

// reindex notes the tiles that a piece now has.
func (r *repairer) reindex(id int32) {
	if len(r.byStart) == 0 {
		return
	}
	for _, t := range r.tilesOf(id) {
		r.byStart[t.rank] = indexedTile{t.period, id, t.column}
	}
	r.pieces[id].bulk = r.pieces[id].width * int32(bits.Len(r.area(id)))
}

// repair returns the pieces that it leaves out: none, or the one it was given, or some that it costs less to do without.
func (r *repairer) repair(id int32) []int32 {
	r.leftOut = append(r.leftOut[:0], id)
	if r.budget < 0 {
		return r.leftOut
	}
	if len(r.byStart) == 0 {
		r.index()
	}
	r.waiting, r.undo = append(r.waiting[:0], id), r.undo[:0]
	before := r.budget
	kept, least := 0, r.totalLoss(r.waiting)
	for bumps := 0; least > 0; {
		next := scratch.Pop(&r.waiting)
		base := r.firstFit(next)
		if base == nowhere && bumps < maxBumps {
			base = r.makeRoom(next)
			bumps++
			r.budget -= stepsPerBump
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
	if least == 0 {
		r.budget = before - (before-r.budget)/discount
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
	return max(1, bits.Len(pk.area(id)/ticksPerLoss))
}

func (r *repairer) shift(id int32, base place) {
	r.undo = append(r.undo, placing{id, r.pieces[id].base})
	r.pieces[id].bumps++
	r.budget -= stepsPerShift * r.pieces[id].tiles.Len()
	r.move(id, base)
}

// makeRoom takes out what is in the way of a piece at the base where that costs least, and returns that base, or nowhere.
func (r *repairer) makeRoom(id int32) place {
	if !r.findConflicts(id) {
		return nowhere
	}
	best, least := nowhere, int32(immovable)
	for base := range r.bases(&r.pieces[id]) {
		if cost := r.costs[base]; cost > 0 && cost < least {
			best, least = base, cost
		}
	}
	for _, c := range r.conflicts {
		if c.base == best && r.pieces[c.piece].base != nowhere {
			r.shift(c.piece, nowhere)
			r.waiting = append(r.waiting, c.piece)
		}
	}
	return best
}

// findConflicts looks at the tiles that start near those of a piece. It reports whether the budget allowed that.
func (r *repairer) findConflicts(id int32) bool {
	r.conflicts, r.costs = r.conflicts[:0], scratch.Zeroed(r.costs, len(r.bundler.layout.locs))
	tiles := r.tilesOf(id)
	for i := 0; i < len(tiles) && r.budget >= 0; i += int(tiles[i].run) {
		own := &tiles[i]
		earlier, next := r.earlier.Of(own.rank/stride), own.rank/stride*stride
		for _, k := range earlier {
			if other := &r.byStart[k]; other.to > own.from {
				r.noteConflict(own, other)
			}
		}
		for ; int(next) < len(r.byStart) && r.byStart[next].from < own.to; next++ {
			if other := &r.byStart[next]; other.to > own.from {
				r.noteConflict(own, other)
			}
		}
		r.budget -= len(earlier) + int(next-own.rank/stride*stride)
	}
	return r.budget >= 0
}

func (r *repairer) noteConflict(own *tile, other *indexedTile) {
	in := &r.pieces[other.piece]
	if in.base == nowhere {
		return
	}
	last := in.base + place(other.column-own.column)
	for base := max(1, last-place(own.run)+1); base <= last; base++ {
		r.conflicts = append(r.conflicts, placing{other.piece, base})
		r.costs[base] = min(immovable, r.costs[base]+in.cost())
	}
}

// cost is what it counts for to take a piece out. That grows each time, which keeps a repair from going round in circles.
func (p *piece) cost() int32 {
	if p.bundle == pinned {
		return immovable
	}
	return min(mostCost, (1+p.bumps)*(1+p.bumps)*p.bulk)
}
