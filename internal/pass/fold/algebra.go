package fold

import (
	"math"
	"math/bits"

	"github.com/coalesce/coalesce/ir"
)

// negated gives the comparison with the opposite result.
var negated = [ir.NumOps]ir.Op{
	ir.OpEq: ir.OpNe, ir.OpNe: ir.OpEq, ir.OpFEq: ir.OpFNe, ir.OpFNe: ir.OpFEq,
	ir.OpSLt: ir.OpSGe, ir.OpSGe: ir.OpSLt, ir.OpSLe: ir.OpSGt, ir.OpSGt: ir.OpSLe,
	ir.OpULt: ir.OpUGe, ir.OpUGe: ir.OpULt, ir.OpULe: ir.OpUGt, ir.OpUGt: ir.OpULe,
}

func (b *Builder) simplifyUnary(op ir.Op, t ir.Type, x value) value {
	inner := b.Op(x)
	switch {
	case t == b.Type(x) && (op == ir.OpBitcast || op == ir.OpFConvert || op == ir.OpAny || op == ir.OpAll):
		return x
	case op == inner && (op == ir.OpNot || op == ir.OpNeg || op == ir.OpFNeg):
		return b.Arg(x, 0)
	case op == ir.OpNot && negated[inner] != ir.OpInvalid:
		return b.Apply(negated[inner], t, b.Arg(x, 0), b.Arg(x, 1), none)
	case op == ir.OpFAbs && (inner == ir.OpFAbs || inner == ir.OpFNeg):
		return b.Unary(op, b.Arg(x, 0))
	case op == ir.OpBitcast && inner == op, op == ir.OpNarrow && (inner == ir.OpSExt || inner == ir.OpZExt):
		if b.Type(b.Arg(x, 0)) == t {
			return b.Arg(x, 0)
		}
	}
	return none
}

func (b *Builder) simplifyBinary(op ir.Op, t ir.Type, x, y value) value {
	if c, known := b.ConstBits(y); known {
		if b.Type(x).IsFloat() {
			return b.simplifyFloatConstant(op, t, x, ir.FloatValue(b.Type(x), c))
		}
		return b.simplifyIntConstant(op, t, x, y, c)
	}
	switch {
	case op == ir.OpFAdd && b.Op(y) == ir.OpFNeg:
		return b.Binary(ir.OpFSub, x, b.Arg(y, 0))
	case x != y:
		return none
	}
	switch op {
	case ir.OpAnd, ir.OpOr, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return x
	case ir.OpSub, ir.OpXor, ir.OpNe, ir.OpSLt, ir.OpSGt, ir.OpULt, ir.OpUGt:
		return b.Zero(t)
	case ir.OpEq, ir.OpSLe, ir.OpSGe, ir.OpULe, ir.OpUGe:
		return b.Const(t, 1)
	}
	return none
}

func (b *Builder) simplifyFloatConstant(op ir.Op, t ir.Type, x value, c float64) value {
	switch {
	case c == 1 && (op == ir.OpFMul || op == ir.OpFDiv), c == 0 && (op == ir.OpFAdd && math.Signbit(c) || op == ir.OpFSub && !math.Signbit(c)):
		return x
	case c == -1 && op == ir.OpFMul:
		return b.Unary(ir.OpFNeg, x)
	case c == 2 && op == ir.OpFMul:
		return b.Binary(ir.OpFAdd, x, x)
	case op == ir.OpFDiv:
		if fraction, exponent := math.Frexp(c); math.Abs(fraction) == 0.5 && exponent > -14 && exponent < 16 {
			return b.Binary(ir.OpFMul, x, b.Float(t, 1/c))
		}
	}
	return none
}

func (b *Builder) simplifyIntConstant(op ir.Op, t ir.Type, x, y value, c uint64) value {
	ones, powerOfTwo := ir.Truncate(b.Type(x), math.MaxUint64), bits.OnesCount64(c) == 1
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
			return b.Not(x)
		}
	case ir.OpAnd, ir.OpMul, ir.OpUDiv, ir.OpSDiv:
		switch {
		case c == 0:
			return y
		case c == ones && op == ir.OpAnd, c == 1 && op == ir.OpSDiv:
			return x
		case powerOfTwo && op == ir.OpMul:
			return b.With(ir.OpShl, x, bits.TrailingZeros64(c))
		case powerOfTwo && op == ir.OpUDiv:
			return b.With(ir.OpLShr, x, bits.TrailingZeros64(c))
		}
	case ir.OpEq, ir.OpNe:
		return b.simplifyEquality(op, t, x, y, c)
	}
	return none
}

// simplifyEquality sees through bools that have been made into numbers.
func (b *Builder) simplifyEquality(op ir.Op, t ir.Type, x, y value, c uint64) value {
	switch inner := b.Op(x); {
	case b.Type(x) == t && (c == 1) == (op == ir.OpEq):
		return x
	case b.Type(x) == t:
		return b.Not(x)
	case inner == ir.OpZExt && b.Type(b.Arg(x, 0)) == t && c <= 1:
		return b.Compare(op, b.Arg(x, 0), b.Const(t, c))
	case inner == ir.OpSelect && b.IsLiteral(b.Arg(x, 1)) && b.IsLiteral(b.Arg(x, 2)):
		return b.Select(b.Arg(x, 0), b.Compare(op, b.Arg(x, 1), y), b.Compare(op, b.Arg(x, 2), y))
	}
	return none
}

func (b *Builder) simplifySelect(t ir.Type, condition, yes, no value) value {
	switch {
	case yes == no:
		return yes
	case b.Op(condition) == ir.OpNot:
		return b.Select(b.Arg(condition, 0), no, yes)
	case b.IsSplit(t):
		return b.Build(t, func(i int) value { return b.Select(b.Lane(condition, i), b.Part(yes, i), b.Part(no, i)) })
	case t != b.Type(condition):
		return none
	}
	if holds, known := b.ConstBits(yes); known && holds == 1 || yes == condition {
		return b.Binary(ir.OpOr, condition, no)
	}
	if holds, known := b.ConstBits(no); known && holds == 0 || no == condition {
		return b.Binary(ir.OpAnd, condition, yes)
	}
	return none
}
