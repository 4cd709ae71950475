// Package arith gives the primitive operations their meaning, one lane at a
// time. The interpreter and constant folding share it, so they cannot disagree.
package arith

import (
	"math/bits"

	"github.com/coalesce/coalesce/ir"
)

// Func computes one lane. Operands and result are zero-extended bits; operands
// that the operation does not have are ignored.
type Func func(a, b, c uint64) uint64

// Of returns the lane-wise primitive op whose first operand has the scalar of
// from and whose result has that of to. It returns nil for any other operation.
func Of(op ir.Op, to, from ir.Type) Func {
	to, from = to.Scalar(), from.Scalar()
	switch {
	case op == ir.OpSelect:
		return choose
	case op.Is(ir.Derived):
		return nil
	case op.Is(ir.Converts):
		return conversion(op, to, from)
	case op.Is(ir.Compares) && op.TakesFloats():
		return floatComparison(op, from)
	case op.Is(ir.Compares):
		return intComparison(op, from)
	case from.IsFloat():
		return floatArithmetic(op, from)
	}
	return intArithmetic(op, from)
}

func choose(condition, a, b uint64) uint64 {
	if condition != 0 {
		return a
	}
	return b
}

func truth(x bool) uint64 {
	if x {
		return 1
	}
	return 0
}

func intComparison(op ir.Op, t ir.Type) Func {
	var flip uint64 // flipping the sign bit turns signed order into unsigned
	if op.Is(ir.Signed) {
		flip = 1 << (t.Bits() - 1)
	}
	switch op {
	case ir.OpEq:
		return func(a, b, _ uint64) uint64 { return truth(a == b) }
	case ir.OpNe:
		return func(a, b, _ uint64) uint64 { return truth(a != b) }
	case ir.OpSLt, ir.OpULt:
		return func(a, b, _ uint64) uint64 { return truth(a^flip < b^flip) }
	case ir.OpSLe, ir.OpULe:
		return func(a, b, _ uint64) uint64 { return truth(a^flip <= b^flip) }
	case ir.OpSGt, ir.OpUGt:
		return func(a, b, _ uint64) uint64 { return truth(a^flip > b^flip) }
	}
	return func(a, b, _ uint64) uint64 { return truth(a^flip >= b^flip) }
}

func intArithmetic(op ir.Op, t ir.Type) Func {
	width, mask := uint64(t.Bits()), ir.Truncate(t, ^uint64(0))
	signed := func(x uint64) int64 { return int64(x) << (64 - width) >> (64 - width) }
	switch op {
	case ir.OpAdd:
		return func(a, b, _ uint64) uint64 { return (a + b) & mask }
	case ir.OpSub:
		return func(a, b, _ uint64) uint64 { return (a - b) & mask }
	case ir.OpMul:
		return func(a, b, _ uint64) uint64 { return a * b & mask }
	case ir.OpSDiv:
		return func(a, b, _ uint64) uint64 { return divide(signed(a), signed(b)) & mask }
	case ir.OpUDiv:
		return func(a, b, _ uint64) uint64 { return divide(a, b) }
	case ir.OpSMulHi:
		return func(a, b, _ uint64) uint64 {
			x, y := signed(a), signed(b)
			high, _ := bits.Mul64(uint64(x), uint64(y))
			high -= uint64(x>>63&y + y>>63&x)
			return (high<<(64-width) | uint64(x*y)>>width) & mask
		}
	case ir.OpUMulHi:
		return func(a, b, _ uint64) uint64 { high, _ := bits.Mul64(a<<(64-width), b); return high }
	case ir.OpSMin:
		return func(a, b, _ uint64) uint64 { return uint64(min(signed(a), signed(b))) & mask }
	case ir.OpSMax:
		return func(a, b, _ uint64) uint64 { return uint64(max(signed(a), signed(b))) & mask }
	case ir.OpUMin:
		return func(a, b, _ uint64) uint64 { return min(a, b) }
	case ir.OpUMax:
		return func(a, b, _ uint64) uint64 { return max(a, b) }
	case ir.OpAnd:
		return func(a, b, _ uint64) uint64 { return a & b }
	case ir.OpOr:
		return func(a, b, _ uint64) uint64 { return a | b }
	case ir.OpXor:
		return func(a, b, _ uint64) uint64 { return a ^ b }
	case ir.OpNot:
		return func(a, _, _ uint64) uint64 { return a ^ mask }
	case ir.OpShl:
		return func(a, b, _ uint64) uint64 { return a << (b & (width - 1)) & mask }
	case ir.OpLShr:
		return func(a, b, _ uint64) uint64 { return a >> (b & (width - 1)) }
	case ir.OpAShr:
		return func(a, b, _ uint64) uint64 { return uint64(signed(a)>>(b&(width-1))) & mask }
	case ir.OpNeg:
		return func(a, _, _ uint64) uint64 { return -a & mask }
	case ir.OpAbs:
		return func(a, _, _ uint64) uint64 { return uint64(max(signed(a), -signed(a))) & mask }
	case ir.OpPopCount:
		return func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }
	case ir.OpBitReverse:
		return func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - width) }
	case ir.OpFindUMSB:
		return func(a, _, _ uint64) uint64 { return uint64(bits.Len64(a)-1) & mask }
	}
	return nil
}

func divide[T int64 | uint64](a, b T) uint64 {
	if b == 0 {
		return 0
	}
	return uint64(a / b)
}
