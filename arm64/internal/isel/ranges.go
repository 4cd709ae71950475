package isel

import (
	"math"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// interval is the signed values from low to high.
type interval struct{ low, high int64 }

// ranger follows the intervals of i32 and i64 values along selection's walk of
// the dominator tree, so that an index known to be in range needs no clamp. In
//
//	head(%i: i32):              %i is in [0, 8]: it starts at 0, and rises by 1 only while below 8
//	  %more: bool = slt %i, 8
//	  br %more, body, done
//	body:                       here, and wherever body dominates, it is in [0, 7]
//
// What a branch says of a value holds in all that its edge dominates, since
// every path from the value's definition to there takes that edge.
type ranger struct {
	ranges   []interval // by source value, in the block at hand
	narrowed []narrowing
}

// narrowing remembers the interval that a value has outside what a block dominates.
type narrowing struct {
	block   ir.Block
	value   ir.Value
	outside interval
}

// order is the fact that small + gap <= large, where gap is 0 or 1.
type order struct {
	small, large ir.Value
	gap          int64
	unsigned     bool
}

func isRanged(t ir.Type) bool { return t == ir.I32 || t == ir.I64 }

func whole(t ir.Type) interval {
	if t == ir.I32 {
		return interval{math.MinInt32, math.MaxInt32}
	}
	return interval{math.MinInt64, math.MaxInt64}
}

func (a interval) union(b interval) interval { return interval{min(a.low, b.low), max(a.high, b.high)} }

func (a interval) within(b interval) bool { return a.low >= b.low && a.high <= b.high }

// plus returns the sums of a and b, and whether they all fit in 64 bits.
func (a interval) plus(b interval) (interval, bool) {
	sum := interval{a.low + b.low, a.high + b.high}
	return sum, sum.low < a.low == (b.low < 0) && sum.high < a.high == (b.high < 0)
}

func (s *Selector) rangeOf(v ir.Value) interval {
	if def := &s.src.Values[v]; def.Kind == ir.Const {
		n := ir.SignExtend(def.Type, def.Bits)
		return interval{n, n}
	} else if def.IsLiteral() || !isRanged(def.Type) {
		return whole(def.Type)
	}
	return s.ranges[v]
}

// enterRanges moves to the block at hand, and gives its parameters their intervals.
func (s *Selector) enterRanges() {
	if s.block == ir.Entry {
		s.ranges, s.narrowed = scratch.Sized(s.ranges, len(s.src.Values)), s.narrowed[:0]
	}
	for len(s.narrowed) > 0 && !s.tree.Dominates(s.narrowed[len(s.narrowed)-1].block, s.block) {
		n := scratch.Pop(&s.narrowed)
		s.ranges[n.value] = n.outside
	}
	s.ordersAt(s.block, s.narrow)
	for i, param := range s.src.Params(s.block) {
		if isRanged(s.src.Type(param)) {
			s.ranges[param] = s.paramRange(param, i)
		}
	}
}

// ordersAt visits what is known in all that b dominates, if a single edge leads there from outside.
func (s *Selector) ordersAt(b ir.Block, visit func(order)) {
	const maxEdges = 4
	in, entering, way := s.src.In(b), 0, int32(0)
	for _, e := range in[:min(len(in), maxEdges)] {
		if !s.tree.Dominates(b, s.src.Edges[e].From) {
			entering, way = entering+1, e
		}
	}
	if entering == 1 && len(in) <= maxEdges {
		s.orders(way, visit)
	}
}

// orders visits what is known when an edge is taken.
func (s *Selector) orders(edge int32, visit func(order)) {
	const maxConjuncts = 4
	from := s.src.Edges[edge].From
	branch, taken := s.src.Terminator(from), edge == s.src.Blocks[from].Edges.Start
	if branch.Op != ir.OpBr {
		return
	}
	conditions := append(make([]ir.Value, 0, maxConjuncts), s.src.Args(branch)[0])
	for budget := 2 * maxConjuncts; len(conditions) > 0 && budget > 0; budget-- {
		in := s.src.Def(scratch.Pop(&conditions))
		if in == nil {
			continue
		}
		switch args := s.src.Args(in); {
		case in.Op == pick(taken, ir.OpAnd, ir.OpOr):
			conditions = append(conditions, args...)
		case orderings[in.Op].orders && isRanged(s.src.Type(args[0])):
			o := order{small: args[0], large: args[1], unsigned: !in.Op.Is(ir.Signed)}
			if orderings[in.Op].less != taken {
				o.small, o.large = o.large, o.small
			}
			if orderings[in.Op].strict == taken {
				o.gap = 1
			}
			visit(o)
		}
	}
}

// orderings says what each comparison of integers by size tests.
var orderings = [ir.NumOps]struct{ orders, less, strict bool }{
	ir.OpSLt: {true, true, true}, ir.OpSLe: {true, true, false}, ir.OpSGt: {true, false, true}, ir.OpSGe: {true, false, false},
	ir.OpULt: {true, true, true}, ir.OpULe: {true, true, false}, ir.OpUGt: {true, false, true}, ir.OpUGe: {true, false, false},
}

func (s *Selector) narrow(o order) {
	small, large := s.rangeOf(o.small), s.rangeOf(o.large)
	if o.unsigned {
		if large.low < 0 {
			return
		}
		small.low = max(small.low, 0)
	}
	if small.low >= large.high {
		return // one value is left, or the edge is never taken
	}
	set := func(v ir.Value, to interval) {
		if !s.src.Values[v].IsLiteral() && to.low <= to.high {
			s.narrowed, s.ranges[v] = append(s.narrowed, narrowing{s.block, v, s.ranges[v]}), to
		}
	}
	set(o.small, interval{small.low, min(small.high, large.high-o.gap)})
	set(o.large, interval{max(large.low, small.low+o.gap), large.high})
}

// paramRange joins the arguments that are known, and then allows for a counter's steps.
func (s *Selector) paramRange(param ir.Value, index int) interval {
	unknown, r := whole(s.src.Type(param)), interval{math.MaxInt64, math.MinInt64}
	for _, e := range s.src.In(s.block) {
		switch edge := &s.src.Edges[e]; {
		case !s.tree.Reachable(edge.From) || s.tree.Dominates(s.block, edge.From):
		case s.tree.Index(edge.From) > s.tree.Index(s.block):
			return unknown
		default:
			r = r.union(s.rangeOf(s.src.EdgeArgs(edge)[index]))
		}
	}
	start, rises, falls := r, false, false
	for _, e := range s.src.In(s.block) {
		edge := &s.src.Edges[e]
		if next := s.src.EdgeArgs(edge)[index]; next != param && s.tree.Dominates(s.block, edge.From) {
			c := counter{param, next, s.stepOf(param, next), start}
			if rises, falls = rises || c.step >= 0, falls || c.step <= 0; rises && falls {
				return unknown
			}
			r = r.union(s.stepRange(c, e))
		}
	}
	if s.block == ir.Entry || !r.within(unknown) {
		return unknown
	}
	return r
}

// counter is a parameter to which a back edge passes next, which is param + step.
type counter struct {
	param, next ir.Value
	step        int64
	start       interval
}

// stepOf returns the small constant by which next differs from param, or 0.
func (s *Selector) stepOf(param, next ir.Value) int64 {
	if in := s.src.Def(next); in != nil && (in.Op == ir.OpAdd || in.Op == ir.OpSub) && s.src.Args(in)[0] == param {
		if n, _ := s.src.Int(s.src.Args(in)[1]); n == int64(int16(n)) {
			return pick(in.Op == ir.OpAdd, n, -n)
		}
	}
	return 0
}

// stepRange returns what a counter can be after a back edge, from the tests near either end of the loop.
func (s *Selector) stepRange(c counter, back int32) interval {
	const maxBlocks = 6
	r := whole(s.src.Type(c.param))
	visit := func(o order) {
		if after, ok := s.limited(c, o); ok && after.within(r) {
			r = after
		}
	}
	s.orders(back, visit)
	latch := s.src.Edges[back].From
	for b, n := latch, 0; b != s.block && n < maxBlocks; b, n = s.tree.Idom(b), n+1 {
		s.ordersAt(b, visit)
	}
	if s.src.Terminator(s.block).Op == ir.OpBr {
		for _, edge := range s.src.Out(s.block) {
			if edge.To != s.block && s.tree.Dominates(s.block, edge.To) && s.tree.Dominates(edge.To, latch) {
				s.ordersAt(edge.To, visit)
			}
		}
	}
	return r
}

// limited returns the interval of a counter whose every step is guarded by o, unless a step may wrap.
func (s *Selector) limited(c counter, o order) (_ interval, ok bool) {
	tested, limit, all := o.small, o.large, whole(s.src.Type(c.param))
	if c.step < 0 {
		tested, limit = limit, tested
	}
	bound := all
	if def := &s.src.Values[limit]; def.IsLiteral() || def.Block != s.block && s.tree.Dominates(def.Block, s.block) {
		bound = s.rangeOf(limit)
	}
	// Passing is what the tested value may be.
	passing, ok := interval{c.start.low, bound.high - o.gap}, bound.high > all.low
	if c.step < 0 {
		passing, ok = interval{bound.low + o.gap, c.start.high}, bound.low < all.high
	}
	switch {
	case !ok:
		return all, false
	case tested == c.next && len(s.src.In(s.block)) == 2: // no other edge leads the parameter further
		passing = passing.union(c.start)
	case tested != c.param:
		return all, false
	}
	stepped, ok := passing.plus(interval{c.step, c.step})
	ok = ok && stepped.within(all) && (!o.unsigned || min(c.start.low, bound.low, stepped.low) >= 0)
	return pick(tested == c.next, passing, stepped.union(c.start)), ok
}

// defineRange gives the result of the instruction at hand its interval.
func (s *Selector) defineRange() {
	v := s.in.Result
	t := s.src.Type(v)
	if !isRanged(t) {
		return
	}
	r, exact := s.resultRange(s.src.Args(s.in))
	if !exact || !r.within(whole(t)) {
		r = whole(t)
	}
	if s.ranges[v] = r; s.isNatural(v) {
		s.ranges[v] = interval{max(r.low, 0), int64(s.upperOf(v))}
	}
}

// resultRange returns the interval that the operation would give if nothing wrapped.
func (s *Selector) resultRange(args []ir.Value) (_ interval, ok bool) {
	switch op := s.in.Op; op {
	case ir.OpSExt, ir.OpNarrow:
		return s.rangeOf(args[0]), isRanged(s.src.Type(args[0]))
	case ir.OpSelect:
		return s.rangeOf(args[1]).union(s.rangeOf(args[2])), true
	case ir.OpAdd:
		return s.rangeOf(args[0]).plus(s.rangeOf(args[1]))
	case ir.OpSub:
		b := s.rangeOf(args[1])
		difference, ok := s.rangeOf(args[0]).plus(interval{-b.high, -b.low})
		return difference, ok && b.low > math.MinInt64
	case ir.OpSMin:
		a, b := s.rangeOf(args[0]), s.rangeOf(args[1])
		return interval{min(a.low, b.low), min(a.high, b.high)}, true
	case ir.OpSMax:
		a, b := s.rangeOf(args[0]), s.rangeOf(args[1])
		return interval{max(a.low, b.low), max(a.high, b.high)}, true
	case ir.OpMul, ir.OpShl:
		a := s.rangeOf(args[0])
		n, constant := s.src.Int(args[1])
		if op == ir.OpShl {
			n, constant = 1<<(n&31), constant && n == n&31
		}
		return interval{a.low * n, a.high * n}, constant && n > 0 && n <= math.MaxInt32 && a.within(whole(ir.I32))
	}
	return interval{}, false
}
