package ranges

import (
	"math"

	"github.com/coalesce/coalesce/ir"
)

// paramRange joins the arguments that are known, and then allows for a counter's steps.
func (t *Tracker) paramRange(param ir.Value, index int) Interval {
	unknown, r := whole(t.f.Type(param)), Interval{math.MaxInt64, math.MinInt64}
	for _, e := range t.f.In(t.block) {
		switch edge := &t.f.Edges[e]; {
		case !t.tree.Reachable(edge.From) || t.tree.Dominates(t.block, edge.From):
		case t.tree.Index(edge.From) > t.tree.Index(t.block):
			return unknown
		default:
			r = r.union(t.Of(t.f.EdgeArgs(edge)[index]))
		}
	}
	start, rises, falls := r, false, false
	for _, e := range t.f.In(t.block) {
		edge := &t.f.Edges[e]
		if next := t.f.EdgeArgs(edge)[index]; next != param && t.tree.Dominates(t.block, edge.From) {
			c := counter{param, next, t.stepOf(param, next), start}
			rises = rises || c.step >= 0
			falls = falls || c.step <= 0
			if rises && falls {
				return unknown
			}
			r = r.union(t.stepRange(c, e))
		}
	}
	if t.block == ir.Entry || !r.within(unknown) {
		return unknown
	}
	return r
}

// counter is a parameter to which a back edge passes next, which is param + step.
type counter struct {
	param, next ir.Value
	step        int64
	start       Interval
}

// stepOf returns the small constant by which next differs from param, or 0.
func (t *Tracker) stepOf(param, next ir.Value) int64 {
	in := t.f.Def(next)
	if in == nil || in.Op != ir.OpAdd && in.Op != ir.OpSub || t.f.Args(in)[0] != param {
		return 0
	}
	switch n, _ := t.f.Int(t.f.Args(in)[1]); {
	case n < math.MinInt16 || n > math.MaxInt16:
		return 0
	case in.Op == ir.OpSub:
		return -n
	default:
		return n
	}
}

// stepRange returns what a counter can be after a back edge, from the tests near either end of the loop.
func (t *Tracker) stepRange(c counter, back int32) Interval {
	const maxBlocks = 6
	r := whole(t.f.Type(c.param))
	visit := func(o order) {
		if after, ok := t.limited(c, o); ok && after.within(r) {
			r = after
		}
	}
	t.orders(back, visit)
	latch := t.f.Edges[back].From
	for b, n := latch, 0; b != t.block && n < maxBlocks; b, n = t.tree.Idom(b), n+1 {
		t.ordersAt(b, visit)
	}
	if t.f.Terminator(t.block).Op == ir.OpBr {
		for _, edge := range t.f.Out(t.block) {
			if edge.To != t.block && t.tree.Dominates(t.block, edge.To) && t.tree.Dominates(edge.To, latch) {
				t.ordersAt(edge.To, visit)
			}
		}
	}
	return r
}

// limited returns the interval of a counter whose every step is guarded by o, unless a step may wrap.
func (t *Tracker) limited(c counter, o order) (_ Interval, ok bool) {
	tested, limit, all := o.small, o.large, whole(t.f.Type(c.param))
	if c.step < 0 {
		tested, limit = limit, tested
	}
	bound := all
	if def := &t.f.Values[limit]; def.IsLiteral() || def.Block != t.block && t.tree.Dominates(def.Block, t.block) {
		bound = t.Of(limit)
	}
	// Passing is what the tested value may be.
	passing, ok := Interval{c.start.Low, bound.High - o.gap}, bound.High > all.Low
	if c.step < 0 {
		passing, ok = Interval{bound.Low + o.gap, c.start.High}, bound.Low < all.High
	}
	switch {
	case !ok:
		return all, false
	case tested == c.next && len(t.f.In(t.block)) == 2: // no other edge leads the parameter further
		passing = passing.union(c.start)
	case tested != c.param:
		return all, false
	}
	stepped, ok := passing.plus(Interval{c.step, c.step})
	ok = ok && stepped.within(all) && (!o.unsigned || min(c.start.Low, bound.Low, stepped.Low) >= 0)
	if tested == c.next {
		return passing, ok
	}
	return stepped.union(c.start), ok
}
