package lower

import "github.com/coalesce/coalesce/ir"

func (r *rewriter) isNative(op ir.Op, result, operand ir.Type) bool {
	return r.Native == nil || r.Native(op, result, operand)
}

// legalize does in another way a primitive that the target lacks on these types, and else returns none.
func (r *rewriter) legalize(op ir.Op, t ir.Type, x, y, z val) val {
	from := r.typeOf(x)
	switch {
	case t.Lanes() == 0, !r.isSplit(t) && !r.isSplit(from) && !r.isSplit(r.typeOf(y)) && r.isNative(op, t, from):
		return none
	case op == ir.OpAny, op == ir.OpAll:
		return r.reduceBools(op, x)
	case op == ir.OpBitcast && t.Lanes() != from.Lanes():
		return r.regroupBits(t, x)
	case t.IsVector():
		return r.build(t, func(i int) val { return r.apply(op, t.Scalar(), r.lane(x, i), r.lane(y, i), r.lane(z, i)) })
	case op == ir.OpSelect, op == ir.OpBitcast, op == ir.OpFConvert, op == ir.OpSExt, op == ir.OpZExt, op == ir.OpNarrow:
		return none
	case t == ir.F16 || from == ir.F16:
		return r.throughWiderFloat(op, t, x, y, z)
	case isNarrowInt(t) || isNarrowInt(from):
		return r.throughI32(op, t, x, y)
	}
	return none
}

func isNarrowInt(t ir.Type) bool { return t == ir.I8 || t == ir.I16 }

func (r *rewriter) reduceBools(op ir.Op, x val) val {
	if op == ir.OpAny {
		return r.reduce(ir.OpOr, x)
	}
	return r.reduce(ir.OpAnd, x)
}

// regroupBits is a bitcast that changes the number of lanes.
func (r *rewriter) regroupBits(t ir.Type, x val) val {
	from := r.typeOf(x)
	piece, integer := intsLike(from).Scalar(), intsLike(t).Scalar()
	lane := func(i int) val {
		bits, first := r.zero(integer), i*t.Bits()
		for at := first; at < first+t.Bits(); at += from.Bits() {
			source := r.with(ir.OpLShr, r.convert(ir.OpBitcast, piece, r.lane(x, at/from.Bits())), at%from.Bits())
			bits = r.binary(ir.OpOr, bits, r.with(ir.OpShl, r.resize(ir.OpZExt, integer, source), at-first))
		}
		return r.convert(ir.OpBitcast, t.Scalar(), bits)
	}
	if t.IsScalar() {
		return lane(0)
	}
	return r.build(t, lane)
}

// throughWiderFloat is exact because the wider type has over twice the digits of any result.
func (r *rewriter) throughWiderFloat(op ir.Op, t ir.Type, x, y, z val) val {
	wide, args := ir.F32, [3]val{x, y, z}
	if op == ir.OpFMA {
		wide = ir.F64
	}
	for i, arg := range args {
		if r.typeOf(arg) == ir.F16 {
			args[i] = r.convert(ir.OpFConvert, wide, arg)
		}
	}
	if t != ir.F16 {
		return r.apply(op, t, args[0], args[1], args[2])
	}
	return r.convert(ir.OpFConvert, t, r.apply(op, wide, args[0], args[1], args[2]))
}

func (r *rewriter) throughI32(op ir.Op, t ir.Type, x, y val) val {
	width, extend := r.typeOf(x).Bits(), ir.OpZExt
	switch op {
	case ir.OpFPToSI:
		limit := 1 << (t.Bits() - 1)
		return r.resize(extend, t, r.with(ir.OpSMin, r.with(ir.OpSMax, r.convert(op, ir.I32, x), -limit), limit-1))
	case ir.OpFPToUI:
		return r.resize(extend, t, r.with(ir.OpUMin, r.convert(op, ir.I32, x), 1<<t.Bits()-1))
	case ir.OpSDiv, ir.OpSMulHi, ir.OpSMin, ir.OpSMax, ir.OpAShr, ir.OpAbs, ir.OpSLt, ir.OpSLe, ir.OpSGt, ir.OpSGe, ir.OpSIToFP:
		extend = ir.OpSExt
	}
	if x = r.resize(extend, ir.I32, x); y != none {
		y = r.resize(extend, ir.I32, y)
	}
	switch {
	case !isNarrowInt(t):
		return r.apply(op, t, x, y, none)
	case op == ir.OpSMulHi, op == ir.OpUMulHi:
		x = r.with(ir.OpLShr, r.binary(ir.OpMul, x, y), width)
	case op == ir.OpBitReverse:
		x = r.with(ir.OpLShr, r.unary(op, x), 32-width)
	case op == ir.OpShl, op == ir.OpLShr, op == ir.OpAShr:
		x = r.binary(op, x, r.with(ir.OpAnd, y, width-1))
	default:
		x = r.binary(op, x, y)
	}
	return r.resize(extend, t, x)
}
