// Package expand computes the derived operations from primitive ones. An
// expansion here is the operation's definition: the interpreter runs the same.
package expand

import (
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/pass/fold"
	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/ir"
)

type value = gvn.Value

const none = gvn.None

// expander is a builder with a vocabulary for floats.
type expander struct{ *fold.Builder }

// Derived returns the result of a derived operation. Operands that it does not have are None.
func Derived(b *fold.Builder, op ir.Op, t ir.Type, args [4]gvn.Value) gvn.Value {
	e := expander{b}
	if b.Target.Keep != nil && b.Target.Keep(op) {
		operands := args[:]
		if n := slices.Index(operands, none); n >= 0 {
			operands = operands[:n]
		}
		if slices.ContainsFunc(operands, func(v value) bool { return !b.IsLiteral(v) }) {
			return b.Pure(op, t, operands...)
		}
	}
	x, y, z := args[0], args[1], args[2]
	switch {
	case op == ir.OpBitInsert, op == ir.OpSBitExtract, op == ir.OpUBitExtract:
		return e.expandBitField(op, t, args)
	case op.Is(ir.Compares):
		return e.expandComparison(op, x, y)
	case op.Is(ir.Transcendental):
		return maths{e}.expand(op, t, x, y)
	case op.Is(ir.Geometric):
		return geometry{e}.expandVector(op, t, x, y, z)
	case op.Is(ir.Matrix):
		return geometry{e}.expandMatrix(op, t, x, y)
	case op.Is(ir.Packs):
		return e.expandPacking(op, t, x)
	case op.TakesFloats():
		return e.expandFloat(op, t, x, y, z)
	}
	return e.expandInteger(op, t, x, y, z)
}

func (e expander) expandInteger(op ir.Op, t ir.Type, x, y, z value) value {
	switch op {
	case ir.OpSRem:
		return e.remainder(ir.OpSDiv, x, y)
	case ir.OpURem:
		if c, known := e.ConstBits(y); known && bits.OnesCount64(c) == 1 {
			return e.Binary(ir.OpAnd, x, e.Const(t, c-1))
		}
		return e.remainder(ir.OpUDiv, x, y)
	case ir.OpSMod:
		return e.modulo(t, x, y)
	case ir.OpSign:
		return e.With(ir.OpSMin, e.With(ir.OpSMax, x, -1), 1)
	case ir.OpFindLSB:
		return e.Unary(ir.OpFindUMSB, e.Binary(ir.OpAnd, x, e.Unary(ir.OpNeg, x)))
	case ir.OpFindSMSB:
		return e.Unary(ir.OpFindUMSB, e.Binary(ir.OpXor, x, e.With(ir.OpAShr, x, t.Bits()-1)))
	case ir.OpSClamp:
		return e.Binary(ir.OpSMin, e.Binary(ir.OpSMax, x, y), z)
	case ir.OpUClamp:
		return e.Binary(ir.OpUMin, e.Binary(ir.OpUMax, x, y), z)
	case ir.OpAddCarry:
		sum := e.Binary(ir.OpAdd, x, y)
		return e.Construct(t, sum, e.Convert(ir.OpZExt, e.Type(x), e.Compare(ir.OpULt, sum, x)))
	case ir.OpSubBorrow:
		return e.Construct(t, e.Binary(ir.OpSub, x, y), e.Convert(ir.OpZExt, e.Type(x), e.Compare(ir.OpULt, x, y)))
	case ir.OpSMulWide:
		return e.Construct(t, e.Binary(ir.OpMul, x, y), e.Binary(ir.OpSMulHi, x, y))
	}
	return e.Construct(t, e.Binary(ir.OpMul, x, y), e.Binary(ir.OpUMulHi, x, y))
}

func (e expander) remainder(divide ir.Op, x, y value) value {
	return e.Binary(ir.OpSub, x, e.Binary(ir.OpMul, e.Binary(divide, x, y), y))
}

func (e expander) modulo(t ir.Type, x, y value) value {
	c, known := e.ConstBits(y)
	positive := known && ir.SignExtend(t, c) > 0
	if positive && bits.OnesCount64(c) == 1 {
		return e.Binary(ir.OpAnd, x, e.Const(t, c-1))
	}
	rest := e.remainder(ir.OpSDiv, x, y)
	if positive {
		return e.Binary(ir.OpAdd, rest, e.Binary(ir.OpAnd, e.With(ir.OpAShr, rest, t.Bits()-1), y))
	}
	signsDiffer := e.Compare(ir.OpSLt, e.Binary(ir.OpXor, rest, y), e.Zero(t))
	return e.Select(e.Binary(ir.OpAnd, signsDiffer, e.Compare(ir.OpNe, rest, e.Zero(t))), e.Binary(ir.OpAdd, rest, y), rest)
}

func (e expander) expandBitField(op ir.Op, t ir.Type, args [4]value) value {
	x, field, scalar := args[0], args[1:], t.Scalar()
	if op == ir.OpBitInsert {
		field = args[2:]
	}
	offset, count := e.Resize(ir.OpZExt, scalar, field[0]), e.Resize(ir.OpZExt, scalar, field[1])
	empty, spare := e.Compare(ir.OpEq, count, e.Zero(scalar)), e.Unary(ir.OpNeg, count) // as a shift, the width less count
	if op == ir.OpSBitExtract {
		top := e.Binary(ir.OpShl, x, e.Splat(t, e.Binary(ir.OpSub, spare, offset)))
		return e.Select(empty, e.Zero(t), e.Binary(ir.OpAShr, top, e.Splat(t, spare)))
	}
	mask := e.Select(empty, e.Zero(scalar), e.Binary(ir.OpLShr, e.Int(scalar, -1), spare))
	if op == ir.OpUBitExtract {
		return e.Binary(ir.OpAnd, e.Binary(ir.OpLShr, x, e.Splat(t, offset)), e.Splat(t, mask))
	}
	mask = e.Binary(ir.OpShl, mask, offset)
	inserted := e.Binary(ir.OpAnd, e.Binary(ir.OpShl, args[1], e.Splat(t, offset)), e.Splat(t, mask))
	return e.Binary(ir.OpOr, e.Binary(ir.OpAnd, x, e.Splat(t, e.Not(mask))), inserted)
}

func (e expander) expandComparison(op ir.Op, x, y value) value {
	switch op {
	case ir.OpFONe:
		return e.Binary(ir.OpOr, e.Compare(ir.OpFLt, x, y), e.Compare(ir.OpFGt, x, y))
	case ir.OpFUEq:
		return e.Not(e.expandComparison(ir.OpFONe, x, y))
	case ir.OpIsNaN:
		return e.Compare(ir.OpFNe, x, x)
	case ir.OpIsInf:
		return e.equals(e.fabs(x), math.Inf(1))
	}
	return e.Not(e.Compare(orderedOpposite[op], x, y))
}

var orderedOpposite = [ir.NumOps]ir.Op{ir.OpFULt: ir.OpFGe, ir.OpFULe: ir.OpFGt, ir.OpFUGt: ir.OpFLe, ir.OpFUGe: ir.OpFLt}

func (e expander) expandFloat(op ir.Op, t ir.Type, x, y, z value) value {
	switch op {
	case ir.OpFRem:
		return e.fsub(x, e.fmul(e.Unary(ir.OpTrunc, e.fdiv(x, y)), y))
	case ir.OpFMod:
		return e.fsub(x, e.fmul(e.Unary(ir.OpFloor, e.fdiv(x, y)), y))
	case ir.OpStep:
		return e.Select(e.Compare(ir.OpFLt, y, x), e.Zero(t), e.like(x, 1))
	case ir.OpFSign:
		return e.Select(e.above(x, 0), e.like(x, 1), e.Select(e.below(x, 0), e.like(x, -1), x))
	case ir.OpFract:
		return e.fsub(x, e.Unary(ir.OpFloor, x))
	case ir.OpRSqrt:
		return e.fdiv(e.like(x, 1), e.sqrt(x))
	case ir.OpRadians:
		return e.times(x, math.Pi/180)
	case ir.OpDegrees:
		return e.times(x, 180/math.Pi)
	case ir.OpQuantize:
		x = e.Convert(ir.OpFConvert, t, e.Convert(ir.OpFConvert, ir.Vec(ir.F16, t.Lanes()), x))
		return e.Select(e.below(e.fabs(x), 0x1p-14), e.times(x, 0), x)
	case ir.OpFClamp:
		return e.Binary(ir.OpFMin, e.Binary(ir.OpFMax, x, y), z)
	case ir.OpMix:
		return e.fadd(e.fmul(x, e.oneMinus(z)), e.fmul(y, z))
	case ir.OpSmoothStep:
		s := e.clamp(e.fdiv(e.fsub(z, x), e.fsub(y, x)), 0, 1)
		return e.fmul(e.fmul(s, s), e.fsub(e.like(s, 3), e.fadd(s, s)))
	case ir.OpFrexp:
		return maths{e}.frexp(t, x)
	}
	whole := e.Unary(ir.OpTrunc, x)
	fraction := e.Select(e.Compare(ir.OpFEq, x, whole), e.Zero(e.Type(x)), e.fabs(e.fsub(x, whole)))
	return e.Construct(t, e.signedAs(fraction, x), whole)
}

// oneMinus returns 1-x, computed once if x is one scalar in every lane.
func (e expander) oneMinus(x value) value {
	if lanes := e.Args(x); e.IsBuiltOfLanes(x) && slices.Min(lanes) == slices.Max(lanes) {
		return e.Splat(e.Type(x), e.oneMinus(lanes[0]))
	}
	return e.fsub(e.like(x, 1), x)
}

func (e expander) expandPacking(op ir.Op, t ir.Type, x value) value {
	switch op {
	case ir.OpPackHalf2x16:
		return e.packFields(2, func(i int) value { return e.bitsOf(e.Convert(ir.OpFConvert, ir.F16, e.Part(x, i))) })
	case ir.OpUnpackHalf2x16:
		return e.Build(t, func(i int) value {
			bits := e.Convert(ir.OpNarrow, ir.I16, e.With(ir.OpLShr, x, 16*i))
			return e.Convert(ir.OpFConvert, ir.F32, e.Convert(ir.OpBitcast, ir.F16, bits))
		})
	}
	lanes := max(t.Lanes(), e.Type(x).Lanes())
	width, ints := 32/lanes, ir.Vec(ir.I32, lanes)
	low, scale, shift := 0.0, float64(int(1)<<width-1), ir.OpLShr
	if op == ir.OpPackSnorm4x8 || op == ir.OpUnpackSnorm4x8 || op == ir.OpPackSnorm2x16 || op == ir.OpUnpackSnorm2x16 {
		low, scale, shift = -1, math.Floor(scale/2), ir.OpAShr
	}
	if t == ir.I32 {
		fields := e.Convert(ir.OpFPToSI, ints, e.Unary(ir.OpRoundEven, e.times(e.clamp(x, low, 1), scale)))
		if low < 0 {
			fields = e.With(ir.OpAnd, fields, 1<<width-1)
		}
		return e.packFields(lanes, func(i int) value { return e.Part(fields, i) })
	}
	top := e.Binary(ir.OpShl, e.Splat(ints, x), e.Build(ints, func(i int) value { return e.Index(32 - width*(i+1)) }))
	v := e.fdiv(e.Convert(ir.OpSIToFP, t, e.With(shift, top, 32-width)), e.Float(t, scale))
	if low < 0 {
		v = e.Binary(ir.OpFMax, v, e.like(v, low))
	}
	return v
}

func (e expander) packFields(n int, field func(i int) value) value {
	packed := e.Zero(ir.I32)
	for i := range n {
		packed = e.Binary(ir.OpOr, packed, e.With(ir.OpShl, e.Resize(ir.OpZExt, ir.I32, field(i)), 32/n*i))
	}
	return packed
}
