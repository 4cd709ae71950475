package widen

import (
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

var bools = across(ir.Bool)

// mask is the lanes of within in which a condition holds. Nil stands for all lanes.
// It is kept as a formula, since a test of an Ordered condition needs no vector.
type mask struct {
	within    *mask
	condition value
	negated   bool
	known     ir.Value // its vector, if that has been made where it dominates every use
}

func maskOf(vector ir.Value) *mask { return &mask{condition: varying(ir.Bool, parts{vector})} }

func (w *widener) vector(m *mask) ir.Value {
	switch {
	case m == nil:
		return w.b.Const(bools, 1)
	case m.known != ir.None:
		return m.known
	}
	v := w.component(m.condition, 0)
	if m.negated {
		v = w.b.Op(ir.OpNot, bools, v)
	}
	if m.within != nil {
		v = w.op(ir.OpAnd, bools, w.vector(m.within), v)
	}
	return v
}

// isScalar reports whether a mask can be tested without its vector.
func (m *mask) isScalar() bool { return m.within == nil && m.condition.Kind == uniform.Ordered }

// narrowed returns the lanes of the step at hand in which a condition holds, or does not.
func (w *widener) narrowed(condition value, negated bool) *mask {
	m := &mask{within: w.mask, condition: condition, negated: negated}
	if !m.isScalar() {
		m.known = w.vector(m)
	}
	return m
}

// others returns the lanes of the step at hand that are not in a mask that narrowed has returned.
func (w *widener) others(m *mask) *mask {
	if w.mask == nil {
		return w.narrowed(m.condition, !m.negated)
	}
	return maskOf(w.op(ir.OpXor, bools, w.vector(w.mask), m.known))
}

// anyRuns returns whether a mask has a lane.
func (w *widener) anyRuns(m *mask) ir.Value { return w.test(m, ir.OpAny) }

// allRun returns whether a mask has every lane.
func (w *widener) allRun(m *mask) ir.Value { return w.test(m, ir.OpAll) }

func (w *widener) test(m *mask, op ir.Op) ir.Value {
	if !m.isScalar() {
		return w.op(op, ir.Bool, w.vector(m))
	}
	holds := w.testOrdered(m.condition, (op == ir.OpAll) != m.negated)
	if m.negated {
		return w.b.Op(ir.OpNot, ir.Bool, holds)
	}
	return holds
}

// testOrdered returns whether a condition holds in all lanes, or else in any. One end of the run tells.
func (w *widener) testOrdered(c value, all bool) ir.Value {
	switch c.compare {
	case ir.OpEq, ir.OpNe:
		if all == (c.compare == ir.OpEq) {
			return w.b.Bool(!all)
		}
		among := ir.OpULt
		if all {
			among = ir.OpUGe
		}
		return w.op(among, ir.Bool, w.op(ir.OpSub, ir.I32, c.parts[1], c.parts[0]), w.number(lanes))
	case ir.OpULt, ir.OpULe, ir.OpSLt, ir.OpSLe:
	default:
		all = !all
	}
	if all {
		return w.lane(c, lanes-1)
	}
	return w.lane(c, 0)
}

// runs returns whether a lane runs the step at hand.
func (w *widener) runs(lane int) ir.Value {
	switch m := w.mask; {
	case m == nil:
		return w.b.Bool(true)
	case !m.isScalar():
		return w.op(ir.OpExtract, ir.Bool, w.vector(m), w.number(lane))
	case m.negated:
		return w.b.Op(ir.OpNot, ir.Bool, w.lane(m.condition, lane))
	}
	return w.lane(w.mask.condition, lane)
}

// blend returns the parts of v in the chosen lanes, and the old ones in the others.
func (w *widener) blend(chosen ir.Value, v value, old parts) parts {
	all := w.spread(v)
	n, t := partTypes(uniform.Varying, v.typ)
	for i := range n {
		by := chosen
		if v.typ.Lanes() == 0 {
			by = w.op(ir.OpExtract, ir.Bool, chosen, w.number(i))
		}
		all[i] = w.op(ir.OpSelect, t, by, all[i], old[i])
	}
	return all
}
