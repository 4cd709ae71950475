package regalloc

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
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
	turns    []int32 // by piece
	byTurn   graph.Lists
	queue    []int32  // what is left of the pieces that were broken up
	barred   []uint64 // by column of the piece being broken up, and by track: the registers that are not free for it
	spare    set
}

func (pl *planner) plan(s *side) {
	pl.function, pl.limits, pl.planned = &s.function, &s.limits, pl.planned[:0]
	for id := range FileID(len(pl.layout.files)) {
		if pl.limits.files[id].planned {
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
	pl.packing.fitting, pl.spare = sets.empty(), sets.empty()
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

// roomForConstants is how many places a file must have to spare, for the constants in tuples to keep theirs from one read to the next.
const roomForConstants = 8

// tilesPerLoss says when another packing is worth its time: if the best so far loses a move for so many tiles.
const tilesPerLoss = 300

// planFile packs the bundles in one way after another, until one loses next to nothing. Which will do is hard to foresee.
func (pl *planner) planFile(s *side, file FileID) {
	pk, limit, least := &pl.packing, &pl.limits.files[file], math.MaxInt
	pl.bundler.bundle(s, file)
	pk.bundler, pk.usable, pk.taken = &pl.bundler, pl.limits.ofFile(file), &pl.trial
	for i, next := range [...]strategy{{}, {aligns: true, backwards: true}, {aligns: true}} {
		pk.strategy = next
		pk.listPieces(i == 0 && limit.places-limit.peak >= roomForConstants)
		if loss := pl.pack(least); loss < least {
			least = loss
			pl.adopt(file)
		}
		if !limit.fits || least*tilesPerLoss <= len(pk.tiles) {
			return
		}
	}
}

// pack returns about how many moves it costs that some pieces do not fit. It gives up once that reaches a bound.
func (pl *planner) pack(bound int) (loss int) {
	pk := &pl.packing
	pl.repairer.reset(pk)
	pk.taken.clear(pk.usable)
	pk.move(0, pk.usable.first())
	pl.turns = scratch.Sized(pl.turns, len(pk.pieces))
	pl.turns[0] = -1
	for id := int32(1); int(id) < len(pk.pieces); id++ {
		pl.turns[id] = pl.turn(id)
	}
	pl.byTurn.Group(areaTurns+int(pk.taken.ticks()), pl.turns)
	for _, id := range pl.byTurn.Items {
		if loss >= bound {
			break
		}
		if !pk.tryPlace(id) {
			loss += pl.squeezeIn(id)
		}
	}
	return loss
}

// squeezeIn places what it can of a piece that fits nowhere, and returns the loss.
func (pl *planner) squeezeIn(id int32) (loss int) {
	pl.queue = append(pl.queue[:0], id)
	for len(pl.queue) > 0 {
		next := scratch.Pop(&pl.queue)
		if pl.packing.tryPlace(next) {
			continue
		}
		for _, left := range pl.repairer.repair(next) {
			loss += pl.breakUp(left)
		}
	}
	return loss
}

func (pl *planner) adopt(file FileID) {
	pk := &pl.packing
	pl.taken[file], pl.trial = pl.trial, pl.taken[file]
	for _, p := range pk.pieces {
		for _, t := range slice(pk.tiles, p.tiles) {
			pl.planned[t.part] = p.base
			if p.base != nowhere {
				pl.planned[t.part] += place(t.column)
			}
		}
	}
	pl.planned[noPart] = nowhere
}

// Areas are told apart by their first few bits.
const (
	fineness  = 3
	areaTurns = 24 << fineness
)

// turn is least for the piece to place first. Forwards, that is all that outlives its block, the largest first, and then the rest by their starts.
func (pl *planner) turn(id int32) int32 {
	taken, tiles := pl.packing.taken, pl.packing.tilesOf(id)
	start, end, some := taken.ticks(), tick(0), noPart
	for i := range tiles {
		t := &tiles[i]
		start, end, some = min(start, t.from), max(end, t.to), max(some, t.part)
	}
	switch b := pl.parts[some].block; {
	case pl.packing.backwards:
		return int32(taken.ticks() - end)
	case some != noPart && (start < taken.tickAt[pl.live.Start(b)] || end > taken.tickAt[pl.live.End(b)]):
		area := pl.packing.area(id)
		doublings := bits.Len(area) - 1
		return max(0, areaTurns-1-int32(doublings<<fineness)-int32(area<<fineness>>doublings)%(1<<fineness))
	}
	return areaTurns + int32(start)
}

// keepLongestFree narrows some free registers down to those that the plan leaves free for longest, while p is live from some point on.
func (pl *planner) keepLongestFree(free set, p part, from reach.Point) {
	const mostIntervals, mostTicks = 8, 1024 // to look at
	taken, intervals := &pl.taken[pl.parts[p].file], []reach.Interval{{From: from, To: reach.Point(pl.live.Points())}}
	if pl.parts[p].group != noPart {
		intervals = pl.intervals(p)
	}
	first, _ := slices.BinarySearchFunc(intervals, from, func(live reach.Interval, at reach.Point) int { return cmp.Compare(live.To, at) })
	intervals = intervals[first:min(len(intervals), first+mostIntervals)]
	longest := tick(-1)
	for i := range taken.tracks {
		origin := taken.firstOf(i)
		left, until := free.window(origin), tick(0)
		if left == 0 {
			continue
		}
		for _, live := range intervals {
			during := taken.periodOf(reach.Interval{From: min(max(live.From, from), live.To), To: live.To})
			left, until = taken.tracks[i].narrow(left, period{during.from, min(during.to, during.from+mostTicks)})
			if until < during.to {
				break
			}
		}
		if until > longest {
			longest = until
			clear(pl.spare)
		}
		if until == longest {
			pl.spare.addWindow(origin, left)
		}
	}
	if longest >= 0 {
		copy(free, pl.spare)
	}
}
