package widen

import (
	"math/bits"

	"github.com/coalesce/coalesce/ir"
)

// divide returns the quotients of a vector of i32s and a divisor from 2 to 2^30. Vectors have no
// division, so it multiplies by the reciprocal, after Granlund and Montgomery (1994).
func (w *widener) divide(op ir.Op, x ir.Value, divisor uint64) ir.Value {
	t := across(ir.I32)
	with := func(op ir.Op, x ir.Value, n uint64) ir.Value { return w.op(op, t, x, w.b.Const(t, n)) }
	if op == ir.OpSDiv {
		sign := with(ir.OpAShr, x, 31)
		size := w.divide(ir.OpUDiv, w.op(ir.OpAbs, t, x), divisor)
		return w.op(ir.OpSub, t, w.op(ir.OpXor, t, size, sign), sign)
	}
	shift := uint64(bits.Len64(divisor) - 1)
	if divisor == 1<<shift {
		return with(ir.OpLShr, x, shift)
	}
	factor := 1<<(32+shift)/divisor + 1
	if factor*divisor-1<<(32+shift) <= 1<<shift {
		return with(ir.OpLShr, with(ir.OpUMulHi, x, factor), shift)
	}
	// The factor needs 33 bits. Its top one adds x, by halves so that nothing overflows.
	low := with(ir.OpUMulHi, x, 1<<(33+shift)/divisor+1)
	return with(ir.OpLShr, w.op(ir.OpAdd, t, with(ir.OpLShr, w.op(ir.OpSub, t, x, low), 1), low), shift)
}

func isDivisor(def *ir.ValueDef) bool {
	return def.Kind == ir.Const && def.Bits >= 2 && def.Bits <= 1<<30
}
