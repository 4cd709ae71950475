package reach

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Point is a place in a function laid out in the dominator tree's pre-order.
// Each block has one point for its parameters and then one per instruction.
// What is live at an instruction's point is what is live just after it.
type Point int32

// Interval is the points from From up to, but not including, To.
type Interval struct{ From, To Point }

// Sets finds the live points of variables that are assigned once, by a
// definition that dominates their uses: SSA values, their lanes, or a back end's
// own temporaries. Call Begin, then Define and Use, then Solve. The zero Sets
// is ready for Begin, which reuses the memory of the function before.
type Sets struct {
	f    *ir.Func
	tree *dom.Tree

	start     []Point // by index in the tree's order, and one more
	vars      []variable
	uses      []use
	firstVar  []int32 // by block index: list of the variables that outlive it
	intervals []Interval
	walker    walker
}

type variable struct {
	local    Interval // from the definition to the last use in its block
	block    int32    // index of the defining block
	firstUse int32    // list of the uses in other blocks; 0 ends it
	next     int32
	ranges   ir.Span
}

type use struct {
	block int32
	at    Point
	next  int32
}

// Begin starts over with variables 0 to n-1, all undefined.
func (s *Sets) Begin(f *ir.Func, tree *dom.Tree, n int) {
	s.f, s.tree = f, tree
	s.start = scratch.Sized(s.start, len(tree.Order)+1)
	next := Point(0)
	for i, b := range tree.Order {
		s.start[i] = next
		next += Point(f.Blocks[b].Instrs.Len()) + 1
	}
	s.start[len(tree.Order)] = next
	s.vars, s.uses = scratch.Zeroed(s.vars, n), append(scratch.Empty(s.uses, n/2), use{})
	s.firstVar = scratch.Filled(s.firstVar, len(tree.Order), -1)
	s.intervals = scratch.Empty(s.intervals, n)
}

// Start returns the point of a reachable block's parameters. Its instruction i is at Start+1+i.
func (s *Sets) Start(b ir.Block) Point { return s.start[s.tree.Index(b)] }

// End returns the point of a reachable block's terminator. Edge arguments are
// read there, and what is live there is live on entry to a successor.
func (s *Sets) End(b ir.Block) Point { return s.start[s.tree.Index(b)+1] - 1 }

// Points returns the number of points.
func (s *Sets) Points() int { return int(s.start[len(s.start)-1]) }

// BlockAt returns the block that holds p.
func (s *Sets) BlockAt(p Point) ir.Block {
	i, _ := slices.BinarySearch(s.start, p+1)
	return s.tree.Order[i-1]
}

// Define records that v is defined at a point of b. It is live there even if
// nothing reads it, since writing it spoils whatever shares its place.
func (s *Sets) Define(v int32, b ir.Block, at Point) {
	s.vars[v].local, s.vars[v].block = Interval{at, at + 1}, s.tree.Index(b)
}

// Use records that v is read at a point of b. A variable not yet defined is ignored.
func (s *Sets) Use(v int32, b ir.Block, at Point) {
	if s.vars[v].local.To != 0 {
		s.use(v, s.tree.Index(b), at)
	}
}

func (s *Sets) use(v, block int32, at Point) {
	info := &s.vars[v]
	switch latest := &s.uses[info.firstUse]; {
	case block == info.block:
		info.local.To = max(info.local.To, at)
		return
	case info.firstUse == 0:
		info.next, s.firstVar[info.block] = s.firstVar[info.block], v
	case latest.block == block:
		latest.at = max(latest.at, at)
		return
	}
	s.uses = append(s.uses, use{block, at, info.firstUse})
	info.firstUse = int32(len(s.uses) - 1)
}

// Solve computes the intervals of every defined variable.
func (s *Sets) Solve() {
	if len(s.uses) > 1 {
		s.solveGlobals()
	}
	for v := range s.vars {
		if info := &s.vars[v]; info.local.To != 0 && info.firstUse == 0 {
			info.ranges = ir.Span{Start: int32(len(s.intervals)), End: int32(len(s.intervals)) + 1}
			s.intervals = append(s.intervals, info.local)
		}
	}
}

// solveGlobals visits the blocks in post-order. When a block's variables are
// solved, all that it dominates has been summarised and it has not.
func (s *Sets) solveGlobals() {
	w := &s.walker
	w.begin(s)
	for i := range int32(len(s.tree.Order)) {
		if len(s.tree.Dominated(s.tree.Order[i])) > 1 {
			continue
		}
		for b := i; b >= 0 && b+int32(len(s.tree.Dominated(s.tree.Order[b]))) == i+1; b = w.nodes[b].idom {
			for v := s.firstVar[b]; v >= 0; v = s.vars[v].next {
				s.solveGlobal(&s.vars[v])
			}
			if b > 0 {
				w.summarise(b)
			}
		}
	}
}

func (s *Sets) solveGlobal(v *variable) {
	w := &s.walker
	w.start(v.block)
	for u := v.firstUse; u != 0; u = s.uses[u].next {
		w.found = append(w.found, Interval{s.start[s.uses[u].block], s.uses[u].at})
		w.push(s.uses[u].block)
	}
	w.run(-1)
	live := normalise(w.found)
	live[0].From = v.local.From // every path to a use leaves the defining block, so this is its interval
	v.ranges.Start = int32(len(s.intervals))
	s.intervals = append(s.intervals, live...)
	v.ranges.End = int32(len(s.intervals))
}

// normalise sorts intervals and joins those that touch, in place.
func normalise(intervals []Interval) []Interval {
	slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.From, b.From) })
	out := intervals[:1]
	for _, iv := range intervals[1:] {
		if last := &out[len(out)-1]; iv.From <= last.To {
			last.To = max(last.To, iv.To)
		} else {
			out = append(out, iv)
		}
	}
	return out
}

// Intervals returns the points where v is live, ascending and apart. The first is its definition.
func (s *Sets) Intervals(v int32) []Interval {
	span := s.vars[v].ranges
	return s.intervals[span.Start:span.End:span.End]
}

// Contains reports whether one of the ascending intervals holds p.
func Contains(intervals []Interval, p Point) bool {
	rest := skipTo(intervals, p)
	return len(rest) > 0 && rest[0].From <= p
}

// Overlap returns the first point in both lists of ascending intervals.
func Overlap(a, b []Interval) (first Point, ok bool) {
	for len(a) > 0 && len(b) > 0 {
		if a[0].From > b[0].From {
			a, b = b, a
		}
		if a[0].To > b[0].From {
			return b[0].From, true
		}
		a = skipTo(a[1:], b[0].From)
	}
	return 0, false
}

// skipTo drops the intervals that end at or before p.
func skipTo(intervals []Interval, p Point) []Interval {
	low, high := 0, len(intervals)
	for low < high {
		if middle := int(uint(low+high) >> 1); intervals[middle].To <= p {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return intervals[low:]
}
