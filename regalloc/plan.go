package regalloc

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// planner gives parts their registers ahead of the walk, in files that have tuples or a granule. The walk
// alone sees too late that it has cut up the room for a tuple. Here each bundle
// goes into registers that are free wherever it is live. The plan is only advice: it may leave parts out,
// and the walk meets every constraint whatever it says.
type planner struct {
	*function
	limits  *limits
	bundler bundler

	planned []place     // by part; empty if no file has a plan
	taken   []occupancy // by file

	trial    occupancy
	packing  packing
	repairer repairer
	sorter   radix.Sorter
	queue    []int32 // of pieces
	spare    set
}

func (pl *planner) plan(s *side) {
	pl.function, pl.limits, pl.planned = &s.function, &s.limits, pl.planned[:0]
	for id := range FileID(len(pl.layout.files)) {
		if limit := &pl.limits.files[id]; limit.planned && limit.places > 0 {
			if len(pl.planned) == 0 {
				pl.prepare(&s.sets)
			}
			pl.planFile(s, id)
		}
	}
}

func (pl *planner) prepare(sets *setArena) {
	pl.planned = scratch.Zeroed(pl.planned, len(pl.parts))
	pl.taken = append(pl.taken, make([]occupancy, max(0, len(pl.layout.files)-len(pl.taken)))...)
	pl.spare = sets.empty()
	for i := range pl.packing.free {
		pl.packing.free[i] = sets.empty()
	}
}

// of returns the register that is planned for p, or nowhere.
func (pl *planner) of(p part) place {
	if int(p) < len(pl.planned) {
		return pl.planned[p]
	}
	return nowhere
}

// isFirm reports whether the plan for p is worth moving others for.
func (pl *planner) isFirm(p part) bool {
	return pl.of(p) != nowhere && pl.limits.files[pl.parts[p].file].fits
}

// planFile packs the bundles in one order after another, until one loses nothing. Which will do is hard to foresee.
func (pl *planner) planFile(s *side, file FileID) {
	pk, least := &pl.packing, math.MaxInt
	pl.bundler.bundle(s, file)
	for order := range packingOrders {
		pk.reset(&pl.bundler, &pl.trial)
		pl.listPieces(file)
		loss := pl.pack(order, least)
		if loss < least {
			least = loss
			pl.adopt(file)
		}
		if least == 0 || !pl.limits.files[file].fits {
			return
		}
	}
}

// pack returns about how many moves it costs that some pieces do not fit. It gives up once that reaches a bound.
func (pl *planner) pack(order packingOrder, bound int) (loss int) {
	pk := &pl.packing
	pl.repairer.reset(pk)
	pk.move(0, pk.usable.first())
	for id := int32(1); int(id) < len(pk.pieces); id++ {
		pl.sorter.Add(pl.turn(id, order))
	}
	pl.queue = pl.queue[:0]
	for _, i := range slices.Backward(pl.sorter.Sort()) {
		pl.queue = append(pl.queue, i+1)
	}
	for len(pl.queue) > 0 && loss < bound {
		id := scratch.Pop(&pl.queue)
		if base := pk.firstFit(id); base != nowhere {
			pk.move(id, base)
			continue
		}
		for _, left := range pl.repairer.repair(id) {
			loss += pl.breakUp(left)
		}
	}
	return loss
}

func (pl *planner) adopt(file FileID) {
	pk := &pl.packing
	pl.taken[file], pl.trial = pl.trial, pl.taken[file]
	for i := range pk.ranges {
		switch r := &pk.ranges[i]; {
		case r.isCopy:
		case pk.pieces[r.piece].base == nowhere:
			pl.planned[r.part] = nowhere
		default:
			pl.planned[r.part] = pk.pieces[r.piece].base + place(r.column)
		}
	}
}

// listPieces makes a piece of each bundle, first the one that is pinned, and of each part that is in none.
func (pl *planner) listPieces(file FileID) {
	pk := &pl.packing
	for id := int32(pinned); int(id) < len(pl.bundler.bundles); id++ {
		b := &pl.bundler.bundles[id]
		if id == pinned {
			b.low = int32(pk.usable.first())
		} else if len(b.ranges) == 0 {
			continue
		}
		pk.open(b.high-b.low, id)
		for _, r := range b.ranges {
			r.column -= b.low
			pk.add(r)
		}
	}
	for _, p := range pl.defs {
		if info := &pl.parts[p]; info.file == file && info.group != noPart && pl.bundler.members[p].bundle == noBundle {
			pk.open(1, noBundle)
			for _, live := range pl.intervals(p) {
				pk.add(columnRange{Interval: live, part: p})
			}
		}
	}
	pk.taken.begin(pl.live.Points())
	for i := range pk.ranges {
		pk.taken.addLeaf(pk.ranges[i].From)
	}
	pk.taken.build(pk.usable)
}

// packingOrder is an order in which to place the pieces.
type packingOrder uint8

const (
	byStart      packingOrder = iota // tuples that outlive their block, then the rest; only the past is then in the way, which is easy to repair
	longestFirst                     // tuples and all that outlives its block, then the rest by their starts
	backwards                        // by their ends
	bySpan                           // all that outlives its block, from its start to its end, then the rest by their starts
	packingOrders
)

// turn is least for the piece to place first.
func (pl *planner) turn(id int32, order packingOrder) uint32 {
	pk, points := &pl.packing, reach.Point(pl.live.Points())
	start, end, area := points, reach.Point(0), int64(0)
	for _, i := range pk.rangesOf(id) {
		r := &pk.ranges[i]
		start, end = min(start, r.From), max(end, r.To)
		area += int64(r.To - r.From)
	}
	width := pk.pieces[id].width
	outlives := func() bool { return end > pl.live.End(pl.live.BlockAt(start)) }
	switch {
	case order == byStart && width > 1 && outlives():
		return uint32(start)
	case order == longestFirst && (width > 1 || outlives()):
		return uint32(int64(points) - area/int64(width))
	case order == backwards:
		return uint32(points - end)
	case order == bySpan && outlives():
		return uint32(points - (end - start))
	}
	return uint32(points + start)
}

// keepLongestFree narrows some free registers down to those that the plan leaves free for longest, while p is live from some point on.
func (pl *planner) keepLongestFree(free set, p part, from reach.Point) {
	taken := &pl.taken[pl.parts[p].file]
	const lookAhead = 8 // intervals
	intervals := pl.intervals(p)
	first, _ := slices.BinarySearchFunc(intervals, from, func(live reach.Interval, at reach.Point) int { return cmp.Compare(live.To, at) })
	for _, live := range intervals[first:min(len(intervals), first+lookAhead)] {
		live.From = max(live.From, from)
		for step := live.To - live.From; live.From < live.To; {
			until := min(live.From+step, live.To)
			copy(pl.spare, free)
			taken.removeTaken(pl.spare, reach.Interval{From: live.From, To: until})
			switch {
			case pl.spare.first() != nowhere:
				copy(free, pl.spare)
				live.From = until
			case step == 1:
				return
			default:
				step /= 2
			}
		}
	}
}
