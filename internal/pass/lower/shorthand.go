package lower

import "github.com/coalesce/coalesce/ir"

// The vocabulary in which expansions are written. Unless a type is given, the
// result has that of the first operand.

func (r *rewriter) unary(op ir.Op, x val) val     { return r.apply(op, r.typeOf(x), x, none, none) }
func (r *rewriter) binary(op ir.Op, x, y val) val { return r.apply(op, r.typeOf(x), x, y, none) }

func (r *rewriter) convert(op ir.Op, t ir.Type, x val) val { return r.apply(op, t, x, none, none) }

func (r *rewriter) compare(op ir.Op, x, y val) val {
	return r.apply(op, ir.Vec(ir.Bool, r.typeOf(x).Lanes()), x, y, none)
}

func (r *rewriter) choose(condition, yes, no val) val {
	return r.apply(ir.OpSelect, r.typeOf(yes), condition, yes, no)
}

func (r *rewriter) not(x val) val       { return r.unary(ir.OpNot, x) }
func (r *rewriter) fabs(x val) val      { return r.unary(ir.OpFAbs, x) }
func (r *rewriter) sqrt(x val) val      { return r.unary(ir.OpSqrt, x) }
func (r *rewriter) fadd(x, y val) val   { return r.binary(ir.OpFAdd, x, y) }
func (r *rewriter) fsub(x, y val) val   { return r.binary(ir.OpFSub, x, y) }
func (r *rewriter) fmul(x, y val) val   { return r.binary(ir.OpFMul, x, y) }
func (r *rewriter) fdiv(x, y val) val   { return r.binary(ir.OpFDiv, x, y) }
func (r *rewriter) fma(x, y, z val) val { return r.apply(ir.OpFMA, r.typeOf(x), x, y, z) }

// like returns the float c in the type of x.
func (r *rewriter) like(x val, c float64) val { return r.float(r.typeOf(x), c) }

// with applies an integer operation to x and the constant n.
func (r *rewriter) with(op ir.Op, x val, n int) val {
	return r.binary(op, x, r.integer(r.typeOf(x), n))
}

func (r *rewriter) times(x val, c float64) val { return r.fmul(x, r.like(x, c)) }
func (r *rewriter) plus(x val, c float64) val  { return r.fadd(x, r.like(x, c)) }
func (r *rewriter) below(x val, c float64) val { return r.compare(ir.OpFLt, x, r.like(x, c)) }
func (r *rewriter) above(x val, c float64) val { return r.compare(ir.OpFGt, x, r.like(x, c)) }

func (r *rewriter) equals(x val, c float64) val { return r.compare(ir.OpFEq, x, r.like(x, c)) }

func (r *rewriter) clamp(x val, low, high float64) val {
	return r.binary(ir.OpFMin, r.binary(ir.OpFMax, x, r.like(x, low)), r.like(x, high))
}

// resize converts an integer to the type t, by extend if that is wider.
func (r *rewriter) resize(extend ir.Op, t ir.Type, x val) val {
	switch have := r.typeOf(x).Bits(); {
	case have < t.Bits():
		return r.convert(extend, t, x)
	case have > t.Bits():
		return r.convert(ir.OpNarrow, t, x)
	}
	return x
}

// reduce joins the lanes of x from first to last.
func (r *rewriter) reduce(op ir.Op, x val) val {
	total := r.lane(x, 0)
	for i := 1; i < r.typeOf(x).Lanes(); i++ {
		total = r.binary(op, total, r.lane(x, i))
	}
	return total
}

// intsLike returns the integers with the width and the lanes of t.
func intsLike(t ir.Type) ir.Type {
	if t.IsInt() {
		return t
	}
	return ir.Vec(ir.I16+t.Scalar()-ir.F16, t.Lanes())
}

func (r *rewriter) bitsOf(x val) val { return r.convert(ir.OpBitcast, intsLike(r.typeOf(x)), x) }

// flipSign negates the lanes of x in which the integer mask has its top bit, and no other, set.
func (r *rewriter) flipSign(x, mask val) val {
	return r.convert(ir.OpBitcast, r.typeOf(x), r.binary(ir.OpXor, r.bitsOf(x), mask))
}

// signedAs gives x, which is not negative, the sign of y.
func (r *rewriter) signedAs(x, y val) val {
	return r.flipSign(x, r.with(ir.OpAnd, r.bitsOf(y), 1<<(r.typeOf(y).Bits()-1)))
}
