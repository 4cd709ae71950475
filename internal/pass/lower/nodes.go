package lower

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// val indexes rewriter.nodes.
type val int32

const (
	none val = 0
	noOp     = ir.OpInvalid // of parameters and literals
)

// node is a value or an instruction of the output. Nodes are made in an order
// that is also a valid order for the code of each block.
type node struct {
	op       ir.Op
	kind     ir.ValueKind // Reserved for a parameter that stands for the value in bits
	readOnly bool         // points into memory that nothing changes
	typ      ir.Type
	block    ir.Block // of the input
	args     ir.Span  // of rewriter.operands
	at       int32    // the input's instruction that it came from
	origin   ir.Value // the input's value that names it
	user     val      // see number
	bits     uint64   // a Const's bits, a global's index, a load's epoch or a parameter's column
}

func (r *rewriter) typeOf(v val) ir.Type { return r.nodes[v].typ }
func (r *rewriter) isLiteral(v val) bool { return r.nodes[v].kind >= ir.Const }

func (r *rewriter) args(v val) []val {
	s := r.nodes[v].args
	return r.operands[s.Start:s.End:s.End]
}

func (r *rewriter) arg(v val, i int32) val { return r.operands[r.nodes[v].args.Start+i] }

func (r *rewriter) addNode(op ir.Op, kind ir.ValueKind, t ir.Type, bits uint64, args []val) val {
	n := scratch.Push(&r.nodes)
	n.op, n.kind, n.typ, n.bits, n.at, n.args.Start = op, kind, t, bits, r.at, int32(len(r.operands))
	if kind < ir.Const {
		n.block = r.block
	}
	for _, arg := range args { //nolint:staticcheck // for so few, a loop beats the call to memmove
		r.operands = append(r.operands, arg)
	}
	n.args.End = int32(len(r.operands))
	return val(len(r.nodes) - 1)
}

// pure returns the result of an instruction that may be shared, hoisted and run
// speculatively. A large aggregate is none of these: living longer would cost it a copy.
func (r *rewriter) pure(op ir.Op, t ir.Type, args ...val) val {
	if t.Lanes() == 0 && r.types.Info(t).IsComposite() {
		return r.explode(r.fixed(op, t, args...))
	}
	return r.explode(r.number(op, ir.Result, t, 0, args))
}

// fixed adds an instruction that stays where it is.
func (r *rewriter) fixed(op ir.Op, t ir.Type, args ...val) val {
	r.cost += never
	return r.addNode(op, ir.Result, t, 0, args)
}

func (r *rewriter) constant(t ir.Type, bits uint64) val {
	return r.number(noOp, ir.Const, t, ir.Truncate(t, bits), nil)
}

func (r *rewriter) integer(t ir.Type, n int) val { return r.constant(t, uint64(n)) }

func (r *rewriter) index(i int) val {
	if i >= len(r.indices) {
		return r.integer(ir.I32, i)
	}
	if r.indices[i] == none {
		r.indices[i] = r.integer(ir.I32, i)
	}
	return r.indices[i]
}

func (r *rewriter) float(t ir.Type, x float64) val { return r.constant(t, ir.FloatBits(t, x)) }

func (r *rewriter) undef(t ir.Type) val { return r.number(noOp, ir.Undef, t, 0, nil) }

func (r *rewriter) zero(t ir.Type) val {
	if t.Lanes() > 0 {
		return r.constant(t, 0)
	}
	return r.number(noOp, ir.Zero, t, 0, nil)
}

// constantBits returns what every lane of v holds, if v is such a constant.
func (r *rewriter) constantBits(v val) (uint64, bool) {
	n := &r.nodes[v]
	return n.bits, n.kind == ir.Const
}

// value returns the node for a value of the input.
func (r *rewriter) value(v ir.Value) val {
	if r.values[v] == none {
		r.values[v] = r.literal(v)
	}
	return r.values[v]
}

func (r *rewriter) literal(v ir.Value) val {
	switch def := &r.f.Values[v]; def.Kind {
	case ir.Const:
		return r.constant(def.Type, def.Bits)
	case ir.Zero:
		return r.zero(def.Type)
	case ir.Composite:
		mark := len(r.stack)
		for _, part := range r.f.Elements(v) {
			r.push(r.value(part))
		}
		return r.constructFrom(def.Type, mark)
	case ir.GlobalRef:
		address := r.number(noOp, ir.GlobalRef, def.Type, uint64(def.Index), nil)
		r.nodes[address].readOnly = r.unchanging[def.Index]
		return address
	default:
		return r.undef(def.Type)
	}
}

// push adds to the stack on which lists of operands are gathered. Whoever pushes pops.
func (r *rewriter) push(v val) { r.stack = append(r.stack, v) }
