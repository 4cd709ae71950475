package vec4

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/victim"
	"github.com/coalesce/coalesce/reach"
)

const (
	largeBlock    = 16                   // lanes past which a block is spilled before anything else
	maxCandidates = 4 * DefaultRegisters // that are ranked for one eviction
	noRoom        = math.MinInt32 / 2
)

// plan says what lives in scratch memory, and what room that leaves for copies in registers.
type plan struct {
	file      int
	overlays  func(callee int32) bool // whether a call takes the whole file; nil if none does
	inScratch []bool                  // by atom of the function as it is without spills; nil if none is
	copies    int                     // at least the number of atoms that loads and stores add
	room      []int32                 // by point, in lanes
	loops     []reach.Interval
}

// spiller chooses what lives in scratch memory. It sweeps over the points, and
// where too many lanes are live it evicts the unit that package victim ranks first.
type spiller struct {
	plan
	tree   *dom.Tree
	blocks []reach.Point // the first point of each block of the tree's order

	units   []unit
	unitOf  []int32 // by atom
	changes []change
	byPoint graph.Lists // of changes
	uses    []unitUse
	byUnit  graph.Lists // of uses
	keys    []int32

	overlaid []bool  // by point: a call there takes the whole file
	gathered []int32 // by point: lanes that gathers take
	needed   []int32 // the same with those that loads and stores take
	active   []int32 // units
}

// unit is a vector, or a group of blocks, that is spilled as a whole.
type unit struct {
	defined reach.Point
	stored  reach.Point // if it is spilled, it stays in its register until here
	size    int32
	block   bool
	pinned  bool // a block that arrives in the file, and so must stay

	spilled bool
	live    int32 // lanes, at the point of the sweep
	place   int32 // in active, while it is there
}

// change adds lanes to those that a unit has live, or takes them away.
type change struct{ unit, lanes int32 }

type unitUse struct {
	at    reach.Point
	lanes int32 // that it would need in a register
}

// survey notes all that choose needs of a function that is lowered without spills.
func (s *spiller) survey(l *lowered, pins []pin) {
	s.tree, s.copies = l.tree, 0
	s.findUnits(l, pins)
	s.changes, s.keys = s.changes[:0], s.keys[:0]
	for a := range l.defined {
		lanes := int32(l.lanesHeld(a))
		for _, iv := range l.live.Intervals(a) {
			s.changes = append(s.changes, change{s.unitOf[a], lanes}, change{s.unitOf[a], -lanes})
			s.keys = append(s.keys, int32(iv.From), int32(iv.To))
		}
		s.copies += 1 + int(l.atoms[a].reads)
	}
	s.byPoint.Group(l.live.Points()+1, s.keys)
	s.findUses(l)
	s.findLoops(l)
}

func (s *spiller) findUnits(l *lowered, pins []pin) {
	s.units, s.unitOf = s.units[:0], scratch.Filled(s.unitOf, int(l.defined), -1)
	for i := range l.bundles {
		b := &l.bundles[i]
		if b.kind == gatheredBundle || s.unitOf[b.first] >= 0 {
			continue
		}
		u := unit{defined: b.at, size: int32(b.n), block: b.kind == blockBundle}
		for a := range u.size {
			s.unitOf[b.first+a] = int32(len(s.units))
		}
		if u.block {
			u.size = l.layout(b.value).filled
			for _, member := range l.groups.members(b.value) {
				for _, a := range part(l.lanes, l.homes[member]) {
					s.unitOf[a] = int32(len(s.units))
				}
			}
		}
		s.units = append(s.units, u)
	}
	for _, p := range pins {
		for _, a := range part(l.lanes, p.lanes) {
			if a >= 0 {
				u := &s.units[s.unitOf[a]]
				u.pinned, u.stored = u.block, u.defined+1
			}
		}
	}
}

func (s *spiller) findUses(l *lowered) {
	s.uses, s.keys = s.uses[:0], s.keys[:0]
	s.gathered, s.overlaid = scratch.Zeroed(s.gathered, l.live.Points()), scratch.Zeroed(s.overlaid, l.live.Points())
	latest := make([]reach.Point, l.defined)
	use := func(a Lane, at reach.Point, lanes int32) {
		if a >= 0 && latest[a] != at {
			latest[a] = at
			s.uses = append(s.uses, unitUse{at, lanes})
			s.keys = append(s.keys, s.unitOf[a])
		}
	}
	for _, b := range l.tree.Order {
		code := part(l.instrs, l.code[b])
		for i := range code {
			in, at := &l.f.Instrs[code[i].Source], l.pointOf(b, &code[i])
			for _, arg := range part(l.operands, code[i].args) {
				for _, a := range part(l.lanes, arg.lanes) {
					switch {
					case int(a) >= l.capacity:
						use(l.atoms[a].source, at, 0)
					case l.takesScratch(in, arg.Value):
						use(a, at, 0)
					default:
						use(a, at, 1)
					}
				}
			}
			for _, g := range part(l.gathers, code[i].moves) {
				if gathered := &l.bundles[g]; !gathered.inScratch && !l.placed(gathered) {
					s.gathered[at-1] += int32(gathered.n)
				}
			}
			for _, a := range part(l.lanes, code[i].Dst.lanes) {
				if a >= 0 && !l.takesScratch(in, in.Result) {
					s.units[s.unitOf[a]].stored = l.pointOf(b, &code[i+1])
				}
			}
			s.overlaid[at] = code[i].Overlays
		}
		for a := range l.edgeArgs(b) {
			use(a, l.live.End(b), 0)
		}
	}
	s.byUnit.Group(len(s.units), s.keys)
}

// findLoops gives each loop the points from its first block to its last.
func (s *spiller) findLoops(l *lowered) {
	s.loops = scratch.Filled(s.loops, len(s.tree.Loops), reach.Interval{From: math.MaxInt32})
	widen := func(loop dom.LoopID, by reach.Interval) {
		if loop != dom.NoLoop {
			s.loops[loop] = reach.Interval{From: min(s.loops[loop].From, by.From), To: max(s.loops[loop].To, by.To)}
		}
	}
	s.blocks = s.blocks[:0]
	for _, b := range s.tree.Order {
		s.blocks = append(s.blocks, l.live.Start(b))
		widen(s.tree.LoopOf(b), reach.Interval{From: l.live.Start(b), To: l.live.End(b) + 1})
	}
	innerFirst := make([]dom.LoopID, len(s.loops))
	for i := range innerFirst {
		innerFirst[i] = dom.LoopID(i)
	}
	slices.SortFunc(innerFirst, func(a, b dom.LoopID) int { return cmp.Compare(s.tree.Loops[b].Depth, s.tree.Loops[a].Depth) })
	for _, loop := range innerFirst {
		widen(s.tree.Loops[loop].Parent, s.loops[loop])
	}
}

// choose fills in the plan, so that at most so many lanes are live in the file wherever that can be.
func (s *spiller) choose(limit int32) {
	for i := range s.units {
		s.units[i].spilled = false
	}
	s.needed, s.room = append(s.needed[:0], s.gathered...), scratch.Sized(s.room, len(s.gathered))
	s.sweep(limit, func(u *unit) bool { return u.size > largeBlock && !u.pinned })
	s.sweep(limit, func(u *unit) bool { return !u.pinned })
	s.sweep(limit, func(*unit) bool { return false }) // an eviction also makes room behind it
	s.inScratch = scratch.Sized(s.inScratch, len(s.unitOf))
	for a, u := range s.unitOf {
		s.inScratch[a] = s.units[u].spilled
	}
}

func (s *spiller) sweep(limit int32, mayGo func(*unit) bool) {
	live := int32(0)
	for p := range reach.Point(len(s.room) + 1) {
		for _, i := range s.byPoint.Of(int32(p)) {
			c := s.changes[i]
			if u := &s.units[c.unit]; !u.spilled {
				live += c.lanes
				s.setLive(c.unit, u.live+c.lanes, mayGo(u))
			}
		}
		if int(p) == len(s.room) {
			return
		}
		for i := len(s.active) - 1; s.overlaid[p] && i >= 0; i-- {
			if id := s.active[i]; s.units[id].defined < p {
				live -= s.evict(id)
			}
		}
		for live+s.needed[p] > limit {
			best := s.victimAt(p)
			if best < 0 {
				break
			}
			live -= s.evict(best)
		}
		s.room[p] = limit - live - s.needed[p]
		if s.overlaid[p] {
			s.room[p] = noRoom
		}
	}
}

// setLive keeps a candidate among the active ones exactly while it has live lanes.
func (s *spiller) setLive(id, lanes int32, candidate bool) {
	u := &s.units[id]
	switch {
	case !candidate || (u.live == 0) == (lanes == 0):
	case lanes == 0:
		last := scratch.Pop(&s.active)
		if last != id {
			s.active[u.place] = last
			s.units[last].place = u.place
		}
	default:
		u.place = int32(len(s.active))
		s.active = append(s.active, id)
	}
	u.live = lanes
}

// victimAt returns the unit whose eviction best makes room at p, or -1.
func (s *spiller) victimAt(p reach.Point) int32 {
	index, _ := slices.BinarySearch(s.blocks, p+1)
	loop := s.tree.LoopOf(s.tree.Order[index-1])
	best, most := int32(-1), victim.Distance(-1)
	for _, id := range s.active[:min(len(s.active), maxCandidates)] {
		u, uses := &s.units[id], s.byUnit.Of(id)
		next := sort.Search(len(uses), func(i int) bool { return s.uses[uses[i]].at > p })
		var rank victim.Distance
		switch {
		case p < u.stored:
			continue
		case next < len(uses) && s.uses[uses[next]] == unitUse{p + 1, 1}:
			continue
		case u.size > largeBlock:
			rank = victim.Never + victim.Distance(u.size)
		case loop != dom.NoLoop && u.defined < s.loops[loop].From:
			rank = victim.Rank(s.nextUse(u, uses, next, p, loop), victim.Stored)
		default:
			rank = victim.Rank(s.nextUse(u, uses, next, p, loop), victim.NeedsStore)
		}
		if rank > most {
			best, most = id, rank
		}
	}
	return best
}

// nextUse returns how far off it is from p, which may be round a loop. Uses from next on come after p.
func (s *spiller) nextUse(u *unit, uses []int32, next int, p reach.Point, loop dom.LoopID) victim.Distance {
	var exits victim.Distance
	for seen := 0; loop != dom.NoLoop && seen < victim.MaxLoops; seen++ {
		span := s.loops[loop]
		if next < len(uses) && s.uses[uses[next]].at < span.To {
			break
		}
		first := sort.Search(next, func(i int) bool { return s.uses[uses[i]].at >= span.From })
		if first < next && u.defined < span.From {
			return exits + victim.Distance(span.To-p+s.uses[uses[first]].at-span.From)
		}
		exits += victim.LoopExit
		loop = s.tree.Loops[loop].Parent
	}
	if next == len(uses) {
		return victim.Never
	}
	return exits + victim.Distance(s.uses[uses[next]].at-p)
}

// evict returns the lanes that it frees.
func (s *spiller) evict(id int32) int32 {
	u := &s.units[id]
	freed := u.live
	s.setLive(id, 0, true)
	u.spilled = true
	for p := u.defined; p < u.stored; p++ {
		s.needed[p] += u.size
	}
	for _, i := range s.byUnit.Of(id) {
		s.needed[s.uses[i].at-1] += s.uses[i].lanes
	}
	return freed
}
