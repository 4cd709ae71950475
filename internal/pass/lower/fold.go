package lower

import (
	"math"
	"math/bits"

	"github.com/coalesce/coalesce/internal/arith"
	"github.com/coalesce/coalesce/ir"
)

// apply returns the result of a primitive on scalars or vectors, or of a
// select. Operands that it does not have are none. Every rewriting here keeps
// the exact result, but for the payload of a NaN.
func (r *rewriter) apply(op ir.Op, t ir.Type, x, y, z val) val {
	if r.isLiteral(x) {
		if v := r.fold(op, t, x, y, z); v != none {
			return v
		}
		if mirrored[op] != ir.OpInvalid {
			op, x, y = mirrored[op], y, x
		}
	}
	var v val
	args, n := [3]val{x, y, z}, 3
	switch {
	case y == none:
		v, n = r.simplifyUnary(op, t, x), 1
	case z == none:
		v, n = r.simplifyBinary(op, t, x, y), 2
	case op == ir.OpSelect:
		v = r.simplifySelect(t, x, y, z)
	}
	if v == none && r.restricted {
		v = r.legalize(op, t, x, y, z)
	}
	if v != none {
		return v
	}
	return r.pure(op, t, args[:n]...)
}

// mirrored gives the operation that has the same result with its operands exchanged.
var mirrored = [ir.NumOps]ir.Op{
	ir.OpAdd: ir.OpAdd, ir.OpMul: ir.OpMul, ir.OpAnd: ir.OpAnd, ir.OpOr: ir.OpOr, ir.OpXor: ir.OpXor,
	ir.OpSMin: ir.OpSMin, ir.OpSMax: ir.OpSMax, ir.OpUMin: ir.OpUMin, ir.OpUMax: ir.OpUMax,
	ir.OpFAdd: ir.OpFAdd, ir.OpFMul: ir.OpFMul, ir.OpFMin: ir.OpFMin, ir.OpFMax: ir.OpFMax,
	ir.OpEq: ir.OpEq, ir.OpNe: ir.OpNe, ir.OpFEq: ir.OpFEq, ir.OpFNe: ir.OpFNe,
	ir.OpSLt: ir.OpSGt, ir.OpSGt: ir.OpSLt, ir.OpSLe: ir.OpSGe, ir.OpSGe: ir.OpSLe,
	ir.OpULt: ir.OpUGt, ir.OpUGt: ir.OpULt, ir.OpULe: ir.OpUGe, ir.OpUGe: ir.OpULe,
	ir.OpFLt: ir.OpFGt, ir.OpFGt: ir.OpFLt, ir.OpFLe: ir.OpFGe, ir.OpFGe: ir.OpFLe,
}

// negated gives the comparison with the opposite result.
var negated = [ir.NumOps]ir.Op{
	ir.OpEq: ir.OpNe, ir.OpNe: ir.OpEq, ir.OpFEq: ir.OpFNe, ir.OpFNe: ir.OpFEq,
	ir.OpSLt: ir.OpSGe, ir.OpSGe: ir.OpSLt, ir.OpSLe: ir.OpSGt, ir.OpSGt: ir.OpSLe,
	ir.OpULt: ir.OpUGe, ir.OpUGe: ir.OpULt, ir.OpULe: ir.OpUGt, ir.OpUGt: ir.OpULe,
}

// lanesOf returns the bits of a scalar or vector literal, with zeros for undef and none.
func (r *rewriter) lanesOf(v val) (lanes [4]uint64) {
	if n := &r.nodes[v]; n.kind != ir.Composite {
		return [4]uint64{n.bits, n.bits, n.bits, n.bits}
	}
	for i, lane := range r.args(v) {
		lanes[i] = r.nodes[lane].bits
	}
	return lanes
}

// fold returns the result of an operation whose first operand is a literal, if that settles it.
func (r *rewriter) fold(op ir.Op, t ir.Type, x, y, z val) val {
	from, a := r.typeOf(x), r.lanesOf(x)
	var out [4]uint64
	switch {
	case op == ir.OpSelect && r.nodes[x].kind != ir.Composite:
		return [2]val{z, y}[a[0]]
	case y != none && !r.isLiteral(y), z != none && !r.isLiteral(z):
		return none
	case op == ir.OpAny, op == ir.OpAll:
		return r.reduceBools(op, x)
	case op == ir.OpBitcast:
		arith.Repack(out[:t.Lanes()], t, a[:from.Lanes()], from)
	default:
		compute, b, c := arith.Of(op, t, from), r.lanesOf(y), r.lanesOf(z)
		for i := range t.Lanes() {
			out[i] = compute(a[i], b[i], c[i])
		}
	}
	if t.IsScalar() {
		return r.constant(t, out[0])
	}
	return r.build(t, func(i int) val { return r.constant(t.Scalar(), out[i]) })
}

func (r *rewriter) simplifyUnary(op ir.Op, t ir.Type, x val) val {
	inner := r.nodes[x].op
	switch {
	case t == r.typeOf(x) && (op == ir.OpBitcast || op == ir.OpFConvert || op == ir.OpAny || op == ir.OpAll):
		return x
	case op == inner && (op == ir.OpNot || op == ir.OpNeg || op == ir.OpFNeg):
		return r.arg(x, 0)
	case op == ir.OpNot && negated[inner] != ir.OpInvalid:
		return r.apply(negated[inner], t, r.arg(x, 0), r.arg(x, 1), none)
	case op == ir.OpFAbs && (inner == ir.OpFAbs || inner == ir.OpFNeg):
		return r.unary(op, r.arg(x, 0))
	case op == ir.OpBitcast && inner == op, op == ir.OpNarrow && (inner == ir.OpSExt || inner == ir.OpZExt):
		if r.typeOf(r.arg(x, 0)) == t {
			return r.arg(x, 0)
		}
	}
	return none
}

func (r *rewriter) simplifyBinary(op ir.Op, t ir.Type, x, y val) val {
	if c, known := r.constantBits(y); known {
		if r.typeOf(x).IsFloat() {
			return r.simplifyFloatConstant(op, t, x, ir.FloatValue(r.typeOf(x), c))
		}
		return r.simplifyIntConstant(op, t, x, y, c)
	}
	switch {
	case op == ir.OpFAdd && r.nodes[y].op == ir.OpFNeg:
		return r.fsub(x, r.arg(y, 0))
	case x != y:
		return none
	}
	switch op {
	case ir.OpAnd, ir.OpOr, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return x
	case ir.OpSub, ir.OpXor, ir.OpNe, ir.OpSLt, ir.OpSGt, ir.OpULt, ir.OpUGt:
		return r.zero(t)
	case ir.OpEq, ir.OpSLe, ir.OpSGe, ir.OpULe, ir.OpUGe:
		return r.constant(t, 1)
	}
	return none
}

func (r *rewriter) simplifyFloatConstant(op ir.Op, t ir.Type, x val, c float64) val {
	switch {
	case c == 1 && (op == ir.OpFMul || op == ir.OpFDiv), c == 0 && (op == ir.OpFAdd && math.Signbit(c) || op == ir.OpFSub && !math.Signbit(c)):
		return x
	case c == -1 && op == ir.OpFMul:
		return r.unary(ir.OpFNeg, x)
	case c == 2 && op == ir.OpFMul:
		return r.fadd(x, x)
	case op == ir.OpFDiv:
		if fraction, exponent := math.Frexp(c); math.Abs(fraction) == 0.5 && exponent > -14 && exponent < 16 {
			return r.fmul(x, r.float(t, 1/c))
		}
	}
	return none
}

func (r *rewriter) simplifyIntConstant(op ir.Op, t ir.Type, x, y val, c uint64) val {
	ones, powerOfTwo := ir.Truncate(r.typeOf(x), math.MaxUint64), bits.OnesCount64(c) == 1
	switch op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if c%uint64(t.Bits()) == 0 {
			return x
		}
	case ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor:
		switch {
		case c == 0:
			return x
		case c == ones && op == ir.OpOr:
			return y
		case c == ones && op == ir.OpXor:
			return r.not(x)
		}
	case ir.OpAnd, ir.OpMul, ir.OpUDiv, ir.OpSDiv:
		switch {
		case c == 0:
			return y
		case c == ones && op == ir.OpAnd, c == 1 && op == ir.OpSDiv:
			return x
		case powerOfTwo && op == ir.OpMul:
			return r.with(ir.OpShl, x, bits.TrailingZeros64(c))
		case powerOfTwo && op == ir.OpUDiv:
			return r.with(ir.OpLShr, x, bits.TrailingZeros64(c))
		}
	case ir.OpEq, ir.OpNe:
		return r.simplifyEquality(op, t, x, y, c)
	}
	return none
}

// simplifyEquality sees through bools that have been made into numbers.
func (r *rewriter) simplifyEquality(op ir.Op, t ir.Type, x, y val, c uint64) val {
	switch inner := r.nodes[x].op; {
	case r.typeOf(x) == t && (c == 1) == (op == ir.OpEq):
		return x
	case r.typeOf(x) == t:
		return r.not(x)
	case inner == ir.OpZExt && r.typeOf(r.arg(x, 0)) == t && c <= 1:
		return r.compare(op, r.arg(x, 0), r.constant(t, c))
	case inner == ir.OpSelect && r.isLiteral(r.arg(x, 1)) && r.isLiteral(r.arg(x, 2)):
		return r.choose(r.arg(x, 0), r.compare(op, r.arg(x, 1), y), r.compare(op, r.arg(x, 2), y))
	}
	return none
}

func (r *rewriter) simplifySelect(t ir.Type, condition, yes, no val) val {
	switch {
	case yes == no:
		return yes
	case r.nodes[condition].op == ir.OpNot:
		return r.choose(r.arg(condition, 0), no, yes)
	case r.isSplit(t):
		return r.build(t, func(i int) val { return r.choose(r.lane(condition, i), r.part(yes, i), r.part(no, i)) })
	case t != r.typeOf(condition):
		return none
	}
	if holds, known := r.constantBits(yes); known && holds == 1 || yes == condition {
		return r.binary(ir.OpOr, condition, no)
	}
	if holds, known := r.constantBits(no); known && holds == 0 || no == condition {
		return r.binary(ir.OpAnd, condition, yes)
	}
	return none
}
