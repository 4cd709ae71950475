package arith

import (
	"math"

	"github.com/coalesce/coalesce/ir"
)

func single(bits uint64) float32  { return math.Float32frombits(uint32(bits)) }
func singleBits(x float32) uint64 { return uint64(math.Float32bits(x)) }

// value is ir.FloatValue with the common case inlined.
func value(t ir.Type, bits uint64) float64 {
	if t == ir.F32 {
		return float64(single(bits))
	}
	return ir.FloatValue(t, bits)
}

// rounded is ir.FloatBits with the common case inlined.
func rounded(t ir.Type, x float64) uint64 {
	if t == ir.F32 {
		return singleBits(float32(x))
	}
	return ir.FloatBits(t, x)
}

func floatComparison(op ir.Op, t ir.Type) Func {
	switch op {
	case ir.OpFEq:
		return func(a, b, _ uint64) uint64 { return truth(value(t, a) == value(t, b)) }
	case ir.OpFNe:
		return func(a, b, _ uint64) uint64 { return truth(value(t, a) != value(t, b)) }
	case ir.OpFLt:
		return func(a, b, _ uint64) uint64 { return truth(value(t, a) < value(t, b)) }
	case ir.OpFLe:
		return func(a, b, _ uint64) uint64 { return truth(value(t, a) <= value(t, b)) }
	case ir.OpFGt:
		return func(a, b, _ uint64) uint64 { return truth(value(t, a) > value(t, b)) }
	}
	return func(a, b, _ uint64) uint64 { return truth(value(t, a) >= value(t, b)) }
}

// floatArithmetic computes in float64. That has over twice the digits of the
// narrower types, so rounding its result again is the same as rounding once.
func floatArithmetic(op ir.Op, t ir.Type) Func {
	sign := uint64(1) << (t.Bits() - 1)
	unary := func(f func(float64) float64) Func {
		return func(a, _, _ uint64) uint64 { return rounded(t, f(value(t, a))) }
	}
	switch op {
	case ir.OpFAdd:
		return func(a, b, _ uint64) uint64 { return rounded(t, value(t, a)+value(t, b)) }
	case ir.OpFSub:
		return func(a, b, _ uint64) uint64 { return rounded(t, value(t, a)-value(t, b)) }
	case ir.OpFMul:
		return func(a, b, _ uint64) uint64 { return rounded(t, value(t, a)*value(t, b)) }
	case ir.OpFDiv:
		return func(a, b, _ uint64) uint64 { return rounded(t, value(t, a)/value(t, b)) }
	case ir.OpFMin:
		return func(a, b, _ uint64) uint64 { return extreme(value(t, a), value(t, b), a, b) }
	case ir.OpFMax:
		return func(a, b, _ uint64) uint64 { return extreme(-value(t, a), -value(t, b), a, b) }
	case ir.OpFNeg:
		return func(a, _, _ uint64) uint64 { return a ^ sign }
	case ir.OpFAbs:
		return func(a, _, _ uint64) uint64 { return a &^ sign }
	case ir.OpFloor:
		return unary(math.Floor)
	case ir.OpCeil:
		return unary(math.Ceil)
	case ir.OpTrunc:
		return unary(math.Trunc)
	case ir.OpRound:
		return unary(math.Round)
	case ir.OpRoundEven:
		return unary(math.RoundToEven)
	case ir.OpSqrt:
		return unary(math.Sqrt)
	case ir.OpFMA:
		if t == ir.F64 {
			return func(a, b, c uint64) uint64 { return rounded(t, math.FMA(value(t, a), value(t, b), value(t, c))) }
		}
		return func(a, b, c uint64) uint64 { return rounded(t, sumToOdd(value(t, a)*value(t, b), value(t, c))) }
	}
	return nil
}

// extreme returns a if its key x is the lesser or the only number, and else b.
func extreme(x, y float64, a, b uint64) uint64 {
	if x < y || math.IsNaN(y) || x == y && math.Signbit(x) {
		return a
	}
	return b
}

// sumToOdd returns x+y with the last bit set if the sum is inexact, which keeps
// a second rounding to a narrower type from seeing a false tie.
func sumToOdd(x, y float64) float64 {
	sum := x + y
	share := sum - x
	lost := (x - (sum - share)) + (y - share)
	if bits := math.Float64bits(sum); bits&1 == 0 && math.Abs(lost) > 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

func conversion(op ir.Op, to, from ir.Type) Func {
	mask := ir.Truncate(to, math.MaxUint64)
	switch op {
	case ir.OpSExt:
		return func(a, _, _ uint64) uint64 { return uint64(ir.SignExtend(from, a)) & mask }
	case ir.OpZExt, ir.OpNarrow:
		return func(a, _, _ uint64) uint64 { return a & mask }
	case ir.OpSIToFP:
		return func(a, _, _ uint64) uint64 { return toFloat(to, ir.SignExtend(from, a)) }
	case ir.OpUIToFP:
		return func(a, _, _ uint64) uint64 { return toFloat(to, a) }
	case ir.OpFPToSI:
		limit := float64(mask>>1 + 1)
		return func(a, _, _ uint64) uint64 {
			switch x := value(from, a); {
			case x >= limit:
				return mask >> 1
			case math.IsNaN(x):
				return 0
			default:
				return uint64(int64(max(x, -limit))) & mask
			}
		}
	case ir.OpFPToUI:
		return func(a, _, _ uint64) uint64 {
			switch x := value(from, a); {
			case x >= float64(mask):
				return mask
			case x > 0:
				return uint64(x)
			}
			return 0
		}
	}
	return func(a, _, _ uint64) uint64 { return rounded(to, value(from, a)) }
}

func toFloat[T int64 | uint64](t ir.Type, n T) uint64 {
	if t == ir.F32 {
		return singleBits(float32(n)) // through float64, 64 bits would be rounded twice
	}
	return ir.FloatBits(t, float64(n))
}

// Repack reads the lanes src of type from as lanes dst of type to, little-endian.
func Repack(dst []uint64, to ir.Type, src []uint64, from ir.Type) {
	var whole [4]uint64
	for i, lane := range src {
		at := i * from.Bits()
		whole[at/64] |= lane << (at % 64)
	}
	for i := range dst {
		at := i * to.Bits()
		dst[i] = ir.Truncate(to, whole[at/64]>>(at%64))
	}
}
