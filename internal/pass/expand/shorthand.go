package expand

import (
	"github.com/coalesce/coalesce/internal/pass/fold"
	"github.com/coalesce/coalesce/ir"
)

// The vocabulary in which expansions are written. A result has the type of the first operand.

func (e expander) fabs(x value) value      { return e.Unary(ir.OpFAbs, x) }
func (e expander) sqrt(x value) value      { return e.Unary(ir.OpSqrt, x) }
func (e expander) fadd(x, y value) value   { return e.Binary(ir.OpFAdd, x, y) }
func (e expander) fsub(x, y value) value   { return e.Binary(ir.OpFSub, x, y) }
func (e expander) fmul(x, y value) value   { return e.Binary(ir.OpFMul, x, y) }
func (e expander) fdiv(x, y value) value   { return e.Binary(ir.OpFDiv, x, y) }
func (e expander) fma(x, y, z value) value { return e.Apply(ir.OpFMA, e.Type(x), x, y, z) }

// like returns the float c in the type of x.
func (e expander) like(x value, c float64) value { return e.Float(e.Type(x), c) }

func (e expander) times(x value, c float64) value { return e.fmul(x, e.like(x, c)) }
func (e expander) plus(x value, c float64) value  { return e.fadd(x, e.like(x, c)) }
func (e expander) below(x value, c float64) value { return e.Compare(ir.OpFLt, x, e.like(x, c)) }
func (e expander) above(x value, c float64) value { return e.Compare(ir.OpFGt, x, e.like(x, c)) }

func (e expander) equals(x value, c float64) value { return e.Compare(ir.OpFEq, x, e.like(x, c)) }

func (e expander) clamp(x value, low, high float64) value {
	return e.Binary(ir.OpFMin, e.Binary(ir.OpFMax, x, e.like(x, low)), e.like(x, high))
}

func (e expander) bitsOf(x value) value { return e.Convert(ir.OpBitcast, fold.IntsLike(e.Type(x)), x) }

// flipSign negates the lanes of x in which the integer mask has its top bit, and no other, set.
func (e expander) flipSign(x, mask value) value {
	return e.Convert(ir.OpBitcast, e.Type(x), e.Binary(ir.OpXor, e.bitsOf(x), mask))
}

// signedAs gives x, which is not negative, the sign of y.
func (e expander) signedAs(x, y value) value {
	return e.flipSign(x, e.With(ir.OpAnd, e.bitsOf(y), 1<<(e.Type(y).Bits()-1)))
}
