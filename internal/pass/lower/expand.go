package lower

import (
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// derived returns the result of an operation that is not primitive. Its
// expansion here is its definition: the interpreter runs the same.
func (r *rewriter) derived(op ir.Op, t ir.Type, args [4]val) val {
	if r.Keep != nil && r.Keep(op) {
		n, literal := 0, true
		for ; n < len(args) && args[n] != none; n++ {
			literal = literal && r.isLiteral(args[n])
		}
		if !literal {
			return r.pure(op, t, args[:n]...)
		}
	}
	x, y, z := args[0], args[1], args[2]
	switch {
	case op == ir.OpBitInsert, op == ir.OpSBitExtract, op == ir.OpUBitExtract:
		return r.expandBitField(op, t, args)
	case op.Is(ir.Compares):
		return r.expandComparison(op, x, y)
	case op.Is(ir.Transcendental):
		return r.expandMaths(op, t, x, y)
	case op.Is(ir.Geometric):
		return r.expandGeometry(op, t, x, y, z)
	case op.Is(ir.Matrix):
		return r.expandMatrix(op, t, x, y)
	case op.Is(ir.Packs):
		return r.expandPacking(op, t, x)
	case op.TakesFloats():
		return r.expandFloat(op, t, x, y, z)
	}
	return r.expandInteger(op, t, x, y, z)
}

func (r *rewriter) expandInteger(op ir.Op, t ir.Type, x, y, z val) val {
	switch op {
	case ir.OpSRem:
		return r.remainder(ir.OpSDiv, x, y)
	case ir.OpURem:
		if c, known := r.constantBits(y); known && bits.OnesCount64(c) == 1 {
			return r.binary(ir.OpAnd, x, r.constant(t, c-1))
		}
		return r.remainder(ir.OpUDiv, x, y)
	case ir.OpSMod:
		return r.modulo(t, x, y)
	case ir.OpSign:
		return r.with(ir.OpSMin, r.with(ir.OpSMax, x, -1), 1)
	case ir.OpFindLSB:
		return r.unary(ir.OpFindUMSB, r.binary(ir.OpAnd, x, r.unary(ir.OpNeg, x)))
	case ir.OpFindSMSB:
		return r.unary(ir.OpFindUMSB, r.binary(ir.OpXor, x, r.with(ir.OpAShr, x, t.Bits()-1)))
	case ir.OpSClamp:
		return r.binary(ir.OpSMin, r.binary(ir.OpSMax, x, y), z)
	case ir.OpUClamp:
		return r.binary(ir.OpUMin, r.binary(ir.OpUMax, x, y), z)
	case ir.OpAddCarry:
		sum := r.binary(ir.OpAdd, x, y)
		return r.construct(t, sum, r.convert(ir.OpZExt, r.typeOf(x), r.compare(ir.OpULt, sum, x)))
	case ir.OpSubBorrow:
		return r.construct(t, r.binary(ir.OpSub, x, y), r.convert(ir.OpZExt, r.typeOf(x), r.compare(ir.OpULt, x, y)))
	case ir.OpSMulWide:
		return r.construct(t, r.binary(ir.OpMul, x, y), r.binary(ir.OpSMulHi, x, y))
	}
	return r.construct(t, r.binary(ir.OpMul, x, y), r.binary(ir.OpUMulHi, x, y))
}

func (r *rewriter) remainder(divide ir.Op, x, y val) val {
	return r.binary(ir.OpSub, x, r.binary(ir.OpMul, r.binary(divide, x, y), y))
}

func (r *rewriter) modulo(t ir.Type, x, y val) val {
	c, known := r.constantBits(y)
	positive := known && ir.SignExtend(t, c) > 0
	if positive && bits.OnesCount64(c) == 1 {
		return r.binary(ir.OpAnd, x, r.constant(t, c-1))
	}
	rest := r.remainder(ir.OpSDiv, x, y)
	if positive {
		return r.binary(ir.OpAdd, rest, r.binary(ir.OpAnd, r.with(ir.OpAShr, rest, t.Bits()-1), y))
	}
	signsDiffer := r.compare(ir.OpSLt, r.binary(ir.OpXor, rest, y), r.zero(t))
	return r.choose(r.binary(ir.OpAnd, signsDiffer, r.compare(ir.OpNe, rest, r.zero(t))), r.binary(ir.OpAdd, rest, y), rest)
}

func (r *rewriter) expandBitField(op ir.Op, t ir.Type, args [4]val) val {
	x, field, scalar := args[0], args[1:], t.Scalar()
	if op == ir.OpBitInsert {
		field = args[2:]
	}
	offset, count := r.resize(ir.OpZExt, scalar, field[0]), r.resize(ir.OpZExt, scalar, field[1])
	empty, spare := r.compare(ir.OpEq, count, r.zero(scalar)), r.unary(ir.OpNeg, count) // as a shift, the width less count
	if op == ir.OpSBitExtract {
		top := r.binary(ir.OpShl, x, r.splat(t, r.binary(ir.OpSub, spare, offset)))
		return r.choose(empty, r.zero(t), r.binary(ir.OpAShr, top, r.splat(t, spare)))
	}
	mask := r.choose(empty, r.zero(scalar), r.binary(ir.OpLShr, r.integer(scalar, -1), spare))
	if op == ir.OpUBitExtract {
		return r.binary(ir.OpAnd, r.binary(ir.OpLShr, x, r.splat(t, offset)), r.splat(t, mask))
	}
	mask = r.binary(ir.OpShl, mask, offset)
	inserted := r.binary(ir.OpAnd, r.binary(ir.OpShl, args[1], r.splat(t, offset)), r.splat(t, mask))
	return r.binary(ir.OpOr, r.binary(ir.OpAnd, x, r.splat(t, r.not(mask))), inserted)
}

func (r *rewriter) expandComparison(op ir.Op, x, y val) val {
	switch op {
	case ir.OpFONe:
		return r.binary(ir.OpOr, r.compare(ir.OpFLt, x, y), r.compare(ir.OpFGt, x, y))
	case ir.OpFUEq:
		return r.not(r.expandComparison(ir.OpFONe, x, y))
	case ir.OpIsNaN:
		return r.compare(ir.OpFNe, x, x)
	case ir.OpIsInf:
		return r.equals(r.fabs(x), math.Inf(1))
	}
	return r.not(r.compare(orderedOpposite[op], x, y))
}

var orderedOpposite = [ir.NumOps]ir.Op{ir.OpFULt: ir.OpFGe, ir.OpFULe: ir.OpFGt, ir.OpFUGt: ir.OpFLe, ir.OpFUGe: ir.OpFLt}

func (r *rewriter) expandFloat(op ir.Op, t ir.Type, x, y, z val) val {
	switch op {
	case ir.OpFRem:
		return r.fsub(x, r.fmul(r.unary(ir.OpTrunc, r.fdiv(x, y)), y))
	case ir.OpFMod:
		return r.fsub(x, r.fmul(r.unary(ir.OpFloor, r.fdiv(x, y)), y))
	case ir.OpStep:
		return r.choose(r.compare(ir.OpFLt, y, x), r.zero(t), r.like(x, 1))
	case ir.OpFSign:
		return r.choose(r.above(x, 0), r.like(x, 1), r.choose(r.below(x, 0), r.like(x, -1), x))
	case ir.OpFract:
		return r.fsub(x, r.unary(ir.OpFloor, x))
	case ir.OpRSqrt:
		return r.fdiv(r.like(x, 1), r.sqrt(x))
	case ir.OpRadians:
		return r.times(x, math.Pi/180)
	case ir.OpDegrees:
		return r.times(x, 180/math.Pi)
	case ir.OpQuantize:
		x = r.convert(ir.OpFConvert, t, r.convert(ir.OpFConvert, ir.Vec(ir.F16, t.Lanes()), x))
		return r.choose(r.below(r.fabs(x), 0x1p-14), r.times(x, 0), x)
	case ir.OpFClamp:
		return r.binary(ir.OpFMin, r.binary(ir.OpFMax, x, y), z)
	case ir.OpMix:
		return r.fadd(r.fmul(x, r.oneMinus(z)), r.fmul(y, z))
	case ir.OpSmoothStep:
		s := r.clamp(r.fdiv(r.fsub(z, x), r.fsub(y, x)), 0, 1)
		return r.fmul(r.fmul(s, s), r.fsub(r.like(s, 3), r.fadd(s, s)))
	case ir.OpFrexp:
		return r.frexp(t, x)
	}
	whole := r.unary(ir.OpTrunc, x)
	fraction := r.choose(r.compare(ir.OpFEq, x, whole), r.zero(r.typeOf(x)), r.fabs(r.fsub(x, whole)))
	return r.construct(t, r.signedAs(fraction, x), whole)
}

// oneMinus returns 1-x, computed once if x is one scalar in every lane.
func (r *rewriter) oneMinus(x val) val {
	if lanes := r.args(x); r.isConstruct(x) && len(lanes) == r.typeOf(x).Lanes() && slices.Min(lanes) == slices.Max(lanes) {
		return r.splat(r.typeOf(x), r.oneMinus(lanes[0]))
	}
	return r.fsub(r.like(x, 1), x)
}

func (r *rewriter) expandPacking(op ir.Op, t ir.Type, x val) val {
	switch op {
	case ir.OpPackHalf2x16:
		return r.packFields(2, func(i int) val { return r.bitsOf(r.convert(ir.OpFConvert, ir.F16, r.part(x, i))) })
	case ir.OpUnpackHalf2x16:
		return r.build(t, func(i int) val {
			bits := r.convert(ir.OpNarrow, ir.I16, r.with(ir.OpLShr, x, 16*i))
			return r.convert(ir.OpFConvert, ir.F32, r.convert(ir.OpBitcast, ir.F16, bits))
		})
	}
	lanes := max(t.Lanes(), r.typeOf(x).Lanes())
	width, ints := 32/lanes, ir.Vec(ir.I32, lanes)
	low, scale, shift := 0.0, float64(int(1)<<width-1), ir.OpLShr
	if op == ir.OpPackSnorm4x8 || op == ir.OpUnpackSnorm4x8 || op == ir.OpPackSnorm2x16 || op == ir.OpUnpackSnorm2x16 {
		low, scale, shift = -1, math.Floor(scale/2), ir.OpAShr
	}
	if t == ir.I32 {
		fields := r.convert(ir.OpFPToSI, ints, r.unary(ir.OpRoundEven, r.times(r.clamp(x, low, 1), scale)))
		if low < 0 {
			fields = r.with(ir.OpAnd, fields, 1<<width-1)
		}
		return r.packFields(lanes, func(i int) val { return r.part(fields, i) })
	}
	top := r.binary(ir.OpShl, r.splat(ints, x), r.build(ints, func(i int) val { return r.index(32 - width*(i+1)) }))
	v := r.fdiv(r.convert(ir.OpSIToFP, t, r.with(shift, top, 32-width)), r.float(t, scale))
	if low < 0 {
		v = r.binary(ir.OpFMax, v, r.like(v, low))
	}
	return v
}

func (r *rewriter) packFields(n int, field func(i int) val) val {
	packed := r.zero(ir.I32)
	for i := range n {
		packed = r.binary(ir.OpOr, packed, r.with(ir.OpShl, r.resize(ir.OpZExt, ir.I32, field(i)), 32/n*i))
	}
	return packed
}
