package reach

import (
	"cmp"
	"iter"
	"math"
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

// MaxIntervals bounds the pieces that a function's live ranges may fall into,
// beyond two for each use. Only thousands of values that are live across
// thousands of early exits come near it.
const MaxIntervals = 1 << 24

// Sets finds the live points of variables that are assigned once, by a
// definition that dominates their uses: SSA values, their lanes, or a back end's
// own temporaries. Call Begin, then Define and Use, then Solve. The zero Sets
// is ready for Begin, which reuses the memory of the function before.
type Sets struct {
	f    *ir.Func
	tree *dom.Tree

	start     []Point // by index in the tree's order, and one more
	vars      []variable
	globals   []global
	solved    int // how many of them have their intervals
	uses      []use
	firstOf   []int32    // by block index: list of its globals
	intervals []Interval // of the globals
	walker    walker
	invalid   bool // a variable is used where its definition does not dominate
}

type variable struct {
	own [1]Interval // from the definition to the last use in its block; zero until it is defined
	// The index of that block or, once the variable outlives it, the complement of its index in globals.
	place int32

	read, watched bool // for Liveness
}

// global is a variable that outlives its block.
type global struct {
	from     Point
	block    int32
	firstUse int32 // list of the uses in other blocks; 0 ends it
	next     int32
	ranges   ir.Span // of intervals
}

type use struct {
	block int32
	at    Point
	next  int32
}

// Begin starts over with variables 0 to n-1, all undefined.
func (s *Sets) Begin(f *ir.Func, tree *dom.Tree, n int) {
	s.f, s.tree, s.invalid, s.solved = f, tree, false, 0
	s.start = scratch.Sized(s.start, len(tree.Order)+1)
	next := Point(0)
	for i, b := range tree.Order {
		s.start[i] = next
		next += Point(f.Blocks[b].Instrs.Len()) + 1
	}
	s.start[len(tree.Order)] = next
	s.vars, s.intervals = scratch.Zeroed(s.vars, n), s.intervals[:0]
	s.uses, s.globals = append(s.uses[:0], use{}), s.globals[:0]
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
func (s *Sets) Define(v int32, b ir.Block, at Point) { s.vars[v].define(s.tree.Index(b), at) }

func (v *variable) define(block int32, at Point) {
	v.own[0] = Interval{at, at + 1}
	v.place = block
}

// Use records that v is read at a point of b. A variable not yet defined is ignored.
func (s *Sets) Use(v int32, b ir.Block, at Point) {
	if info := &s.vars[v]; info.own[0].To != 0 {
		s.use(info, s.tree.Index(b), at)
	}
}

// use is given a variable that is defined.
func (s *Sets) use(v *variable, block int32, at Point) {
	if v.place == block {
		v.own[0].To = max(v.own[0].To, at)
		return
	}
	if v.place >= 0 {
		s.globals = scratch.Append(s.globals, global{from: v.own[0].From, block: v.place})
		v.place = ^int32(len(s.globals) - 1)
	}
	g := &s.globals[^v.place]
	switch latest := &s.uses[g.firstUse]; {
	case block == g.block: // it is live to the end of that block anyway
	case block == latest.block && g.firstUse != 0:
		latest.at = max(latest.at, at)
	default:
		s.invalid = s.invalid || !s.dominates(g.block, block)
		s.uses = scratch.Append(s.uses, use{block, at, g.firstUse})
		g.firstUse = int32(len(s.uses) - 1)
	}
}

// dominates takes two indices in the tree's order.
func (s *Sets) dominates(a, b int32) bool { return uint32(b-a) < uint32(s.tree.Size(s.tree.Order[a])) }

// Solve computes the intervals of every defined variable. Past MaxIntervals it returns an *ir.Error.
//
// It visits the blocks in post-order. When a block's variables are solved, all that it dominates has been summarised and it has not.
func (s *Sets) Solve() error {
	if s.solved == len(s.globals) {
		return nil
	}
	s.walker.begin(s)
	order, most := s.tree.Order, 2*len(s.uses)+MaxIntervals
	s.firstOf = scratch.Filled(s.firstOf, len(order), -1)
	for ; s.solved < len(s.globals); s.solved++ {
		g := &s.globals[s.solved]
		g.next = s.firstOf[g.block]
		s.firstOf[g.block] = int32(s.solved)
	}
	for top := int32(0); int(top) < len(order); top++ {
		if s.firstOf[top] < 0 {
			continue
		}
		s.solveSubtree(top, most)
		if len(s.intervals) > most {
			return s.f.Errorf(s.f.Pos, "the live ranges are past the limit of %d pieces: too many values are live across too many early exits", MaxIntervals)
		}
		top += s.tree.Size(order[top]) - 1
	}
	return nil
}

// solveSubtree solves the globals of the blocks that top dominates. It stops once there are too many intervals.
func (s *Sets) solveSubtree(top int32, most int) {
	tree := s.tree
	for leaf := top; ; leaf++ {
		for at := leaf; at+tree.Size(tree.Order[at]) == leaf+1; at = s.walker.summarise(at) {
			for g := s.firstOf[at]; g >= 0 && len(s.intervals) <= most; g = s.globals[g].next {
				s.solve(&s.globals[g])
			}
			if at == top {
				return
			}
		}
	}
}

func (s *Sets) solve(g *global) {
	w := &s.walker
	w.start(g.block)
	for u := g.firstUse; u != 0; u = s.uses[u].next {
		use := &s.uses[u]
		// The latest use comes first, and the way to it mostly passes the others.
		if live := (Interval{s.start[use.block], use.at}); !w.hasFound(live) {
			w.add(live)
			w.push(use.block)
			w.run(math.MaxInt)
		}
	}
	first := len(s.intervals)
	s.intervals = w.appendFound(scratch.Grown(s.intervals, len(w.found)))
	// Every path to a use leaves the defining block, so the first interval starts with that block.
	s.intervals[first].From = g.from
	g.ranges = ir.Span{Start: int32(first), End: int32(len(s.intervals))}
}

// Intervals returns the points where v is live, ascending and apart. The first is its definition.
func (s *Sets) Intervals(v int32) []Interval {
	info := &s.vars[v]
	if info.place < 0 {
		span := s.globals[^info.place].ranges
		return s.intervals[span.Start:span.End:span.End]
	}
	if info.own[0].To == 0 {
		return nil
	}
	return info.own[:]
}

// BlocksOf yields in pre-order the blocks in which one of the variables is live.
func (s *Sets) BlocksOf(variables []int32) iter.Seq[ir.Block] {
	var all []Interval
	for _, v := range variables {
		all = append(all, s.Intervals(v)...)
	}
	slices.SortFunc(all, func(a, b Interval) int { return cmp.Compare(a.From, b.From) })
	return func(yield func(ir.Block) bool) {
		next := int32(0)
		for _, live := range all {
			for next = max(next, s.tree.Index(s.BlockAt(live.From))); s.start[next] < live.To; next++ {
				if !yield(s.tree.Order[next]) {
					return
				}
			}
		}
	}
}

// LeavesBlock reports whether v is used outside the block of its definition.
func (s *Sets) LeavesBlock(v int32) bool { return s.vars[v].place < 0 }

// InBlock returns the one interval of a variable that does not leave its block.
func (s *Sets) InBlock(v int32) Interval { return s.vars[v].own[0] }

// Contains reports whether one of the ascending intervals holds p.
func Contains(intervals []Interval, p Point) bool {
	low, high := 0, len(intervals)
	for low < high {
		if middle := int(uint(low+high) >> 1); intervals[middle].To <= p {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low < len(intervals) && intervals[low].From <= p
}

// Meet reports whether the intervals of two variables have a point in common.
func Meet(x, y []Interval) bool {
	if len(x) == 0 || len(y) == 0 {
		return false
	}
	// In SSA, if two values are ever live together, one is live where the other is defined.
	if x[0].From > y[0].From {
		x, y = y, x
	}
	return Contains(x, y[0].From)
}
