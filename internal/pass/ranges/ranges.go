// Package ranges follows the intervals of i32 and i64 values along a walk of
// the dominator tree, so that an index known to be in range needs no clamp. In
//
//	head(%i: i32):              %i is in [0, 8]: it starts at 0, and rises by 1 only while below 8
//	  %more: bool = slt %i, 8
//	  br %more, body, done
//	body:                       here, and wherever body dominates, it is in [0, 7]
//
// What a branch says of a value holds in all that its edge dominates, since
// every path from the value's definition to there takes that edge.
package ranges

import (
	"math"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Interval is the signed values from Low to High.
type Interval struct{ Low, High int64 }

// Tracker knows the intervals in one block at a time. After Reset, Enter each
// block in the tree's pre-order, and Define each of its results in turn.
type Tracker struct {
	f        *ir.Func
	tree     *dom.Tree
	block    ir.Block
	ranges   []Interval // by value
	narrowed []narrowing
}

// Reset turns to f.
func (t *Tracker) Reset(f *ir.Func, tree *dom.Tree) {
	t.f, t.tree = f, tree
	t.ranges, t.narrowed = scratch.Sized(t.ranges, len(f.Values)), t.narrowed[:0]
}

// narrowing remembers the interval that a value has outside what a block dominates.
type narrowing struct {
	block   ir.Block
	value   ir.Value
	outside Interval
}

// order is the fact that small + gap <= large, where gap is 0 or 1.
type order struct {
	small, large ir.Value
	gap          int64
	unsigned     bool
}

// Tracks reports whether values of a type have intervals.
func Tracks(t ir.Type) bool { return t == ir.I32 || t == ir.I64 }

func whole(t ir.Type) Interval {
	if t == ir.I32 {
		return Interval{math.MinInt32, math.MaxInt32}
	}
	return Interval{math.MinInt64, math.MaxInt64}
}

func (a Interval) union(b Interval) Interval { return Interval{min(a.Low, b.Low), max(a.High, b.High)} }

func (a Interval) within(b Interval) bool { return a.Low >= b.Low && a.High <= b.High }

// plus returns the sums of a and b, and whether they all fit in 64 bits.
func (a Interval) plus(b Interval) (Interval, bool) {
	sum := Interval{a.Low + b.Low, a.High + b.High}
	return sum, sum.Low < a.Low == (b.Low < 0) && sum.High < a.High == (b.High < 0)
}

// Of returns the interval of v, which must be an integer that is defined by now.
func (t *Tracker) Of(v ir.Value) Interval {
	switch def := &t.f.Values[v]; {
	case def.Kind == ir.Const:
		n := ir.SignExtend(def.Type, def.Bits)
		return Interval{n, n}
	case def.IsLiteral() || !Tracks(def.Type):
		return whole(def.Type)
	}
	return t.ranges[v]
}

// Enter moves to a block, and gives its parameters their intervals.
func (t *Tracker) Enter(b ir.Block) {
	t.block = b
	for len(t.narrowed) > 0 && !t.tree.Dominates(t.narrowed[len(t.narrowed)-1].block, t.block) {
		n := scratch.Pop(&t.narrowed)
		t.ranges[n.value] = n.outside
	}
	t.ordersAt(t.block, t.narrow)
	for i, param := range t.f.Params(t.block) {
		if Tracks(t.f.Type(param)) {
			t.ranges[param] = t.paramRange(param, i)
		}
	}
}

// ordersAt visits what is known in all that b dominates, if a single edge leads there from outside.
func (t *Tracker) ordersAt(b ir.Block, visit func(order)) {
	const maxEdges = 4
	in, entering, way := t.f.In(b), 0, int32(0)
	for _, e := range in[:min(len(in), maxEdges)] {
		if !t.tree.Dominates(b, t.f.Edges[e].From) {
			entering++
			way = e
		}
	}
	if entering == 1 && len(in) <= maxEdges {
		t.orders(way, visit)
	}
}

// orders visits what is known when an edge is taken.
func (t *Tracker) orders(edge int32, visit func(order)) {
	const maxConjuncts = 4
	from := t.f.Edges[edge].From
	branch, taken := t.f.Terminator(from), edge == t.f.Blocks[from].Edges.Start
	if branch.Op != ir.OpBr {
		return
	}
	conditions := append(make([]ir.Value, 0, maxConjuncts), t.f.Args(branch)[0])
	for budget := 2 * maxConjuncts; len(conditions) > 0 && budget > 0; budget-- {
		in := t.f.Def(scratch.Pop(&conditions))
		if in == nil {
			continue
		}
		switch args := t.f.Args(in); {
		case taken && in.Op == ir.OpAnd, !taken && in.Op == ir.OpOr:
			conditions = append(conditions, args...)
		case orderings[in.Op].orders && Tracks(t.f.Type(args[0])):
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

func (t *Tracker) narrow(o order) {
	small, large := t.Of(o.small), t.Of(o.large)
	if o.unsigned {
		if large.Low < 0 {
			return
		}
		small.Low = max(small.Low, 0)
	}
	if small.Low >= large.High {
		return // one value is left, or the edge is never taken
	}
	set := func(v ir.Value, to Interval) {
		if !t.f.Values[v].IsLiteral() && to.Low <= to.High {
			t.narrowed = append(t.narrowed, narrowing{t.block, v, t.ranges[v]})
			t.ranges[v] = to
		}
	}
	set(o.small, Interval{small.Low, min(small.High, large.High-o.gap)})
	set(o.large, Interval{max(large.Low, small.Low+o.gap), large.High})
}

// Define gives the result of an instruction its interval, if its type is tracked.
func (t *Tracker) Define(in *ir.Instr) {
	if typ := t.f.Type(in.Result); Tracks(typ) {
		r, exact := t.resultRange(in)
		if !exact || !r.within(whole(typ)) {
			r = whole(typ)
		}
		t.ranges[in.Result] = r
	}
}

// Bound adds what the caller knows of a result that it has just defined: it is from 0 to upper.
func (t *Tracker) Bound(v ir.Value, upper int64) {
	t.ranges[v] = Interval{max(t.ranges[v].Low, 0), upper}
}

// resultRange returns the interval that the operation would give if nothing wrapped.
func (t *Tracker) resultRange(in *ir.Instr) (_ Interval, ok bool) {
	args := t.f.Args(in)
	switch op := in.Op; op {
	case ir.OpSExt, ir.OpNarrow:
		return t.Of(args[0]), Tracks(t.f.Type(args[0]))
	case ir.OpSelect:
		return t.Of(args[1]).union(t.Of(args[2])), true
	case ir.OpAdd:
		return t.Of(args[0]).plus(t.Of(args[1]))
	case ir.OpSub:
		b := t.Of(args[1])
		difference, ok := t.Of(args[0]).plus(Interval{-b.High, -b.Low})
		return difference, ok && b.Low > math.MinInt64
	case ir.OpSMin:
		a, b := t.Of(args[0]), t.Of(args[1])
		return Interval{min(a.Low, b.Low), min(a.High, b.High)}, true
	case ir.OpSMax:
		a, b := t.Of(args[0]), t.Of(args[1])
		return Interval{max(a.Low, b.Low), max(a.High, b.High)}, true
	case ir.OpMul, ir.OpShl:
		a := t.Of(args[0])
		n, constant := t.f.Int(args[1])
		if op == ir.OpShl {
			n, constant = 1<<(n&31), constant && n == n&31
		}
		return Interval{a.Low * n, a.High * n}, constant && n > 0 && n <= math.MaxInt32 && a.within(whole(ir.I32))
	}
	return Interval{}, false
}
