package widen

import (
	"math"
	"math/bits"

	"github.com/coalesce/coalesce/ir"
)

// divide returns the quotients of a vector of i32s, none of which is above bound, and a divisor from 2 to 2^30.
// Vectors have no division, so it multiplies by the reciprocal, after Granlund and Montgomery (1994).
func (w *widener) divide(op ir.Op, x ir.Value, bound uint32, divisor uint64) ir.Value {
	if op == ir.OpSDiv && bound > math.MaxInt32 {
		sign := w.with(ir.OpAShr, x, 31)
		size := w.divide(ir.OpUDiv, w.op(ir.OpAbs, ints, x), 1<<31, divisor)
		return w.op(ir.OpSub, ints, w.op(ir.OpXor, ints, size, sign), sign)
	}
	shift := uint64(bits.Len64(divisor) - 1)
	if divisor == 1<<shift {
		return w.with(ir.OpLShr, x, shift)
	}
	// With the factor rounded up, the error stays below 1/divisor as long as x times the divisor is below 2^exact.
	if exact := uint64(bits.Len64(uint64(bound) * divisor)); exact < 32 && (1<<exact/divisor+1)*uint64(bound) <= math.MaxUint32 {
		return w.with(ir.OpLShr, w.with(ir.OpMul, x, 1<<exact/divisor+1), exact)
	}
	factor := 1<<(32+shift)/divisor + 1
	if factor*divisor-1<<(32+shift) <= 1<<shift {
		return w.with(ir.OpLShr, w.with(ir.OpUMulHi, x, factor), shift)
	}
	// The factor needs 33 bits. Its top one adds x, by halves so that nothing overflows.
	low := w.with(ir.OpUMulHi, x, 1<<(33+shift)/divisor+1)
	return w.with(ir.OpLShr, w.op(ir.OpAdd, ints, w.with(ir.OpLShr, w.op(ir.OpSub, ints, x, low), 1), low), shift)
}

func isDivisor(def *ir.ValueDef) bool {
	return def.Kind == ir.Const && def.Bits >= 2 && def.Bits <= 1<<30
}
