package fold

import "github.com/coalesce/coalesce/ir"

// legalize does in another way a primitive that the target lacks on these types, and else returns none.
func (b *Builder) legalize(op ir.Op, t ir.Type, x, y, z value) value {
	from := b.Type(x)
	switch {
	case t.Lanes() == 0, !b.IsSplit(t) && !b.IsSplit(from) && !b.IsSplit(b.Type(y)) && b.Target.IsNative(op, t, from):
		return none
	case op == ir.OpAny, op == ir.OpAll:
		return b.reduceBools(op, x)
	case op == ir.OpBitcast && t.Lanes() != from.Lanes():
		return b.regroupBits(t, x)
	case t.IsVector():
		return b.Build(t, func(i int) value { return b.Apply(op, t.Scalar(), b.Lane(x, i), b.Lane(y, i), b.Lane(z, i)) })
	case op == ir.OpSelect, op == ir.OpBitcast, op == ir.OpFConvert, op == ir.OpSExt, op == ir.OpZExt, op == ir.OpNarrow:
		return none
	case t == ir.F16 || from == ir.F16:
		return b.throughWiderFloat(op, t, x, y, z)
	case isNarrowInt(t) || isNarrowInt(from):
		return b.throughI32(op, t, x, y)
	}
	return none
}

func isNarrowInt(t ir.Type) bool { return t == ir.I8 || t == ir.I16 }

func (b *Builder) reduceBools(op ir.Op, x value) value {
	if op == ir.OpAny {
		return b.Reduce(ir.OpOr, x)
	}
	return b.Reduce(ir.OpAnd, x)
}

// regroupBits is a bitcast that changes the number of lanes.
func (b *Builder) regroupBits(t ir.Type, x value) value {
	from := b.Type(x)
	piece, integer := IntsLike(from).Scalar(), IntsLike(t).Scalar()
	lane := func(i int) value {
		bits, first := b.Zero(integer), i*t.Bits()
		for at := first; at < first+t.Bits(); at += from.Bits() {
			source := b.With(ir.OpLShr, b.Convert(ir.OpBitcast, piece, b.Lane(x, at/from.Bits())), at%from.Bits())
			bits = b.Binary(ir.OpOr, bits, b.With(ir.OpShl, b.Resize(ir.OpZExt, integer, source), at-first))
		}
		return b.Convert(ir.OpBitcast, t.Scalar(), bits)
	}
	if t.IsScalar() {
		return lane(0)
	}
	return b.Build(t, lane)
}

// throughWiderFloat is exact because the wider type has over twice the digits of any result.
func (b *Builder) throughWiderFloat(op ir.Op, t ir.Type, x, y, z value) value {
	wide, args := ir.F32, [3]value{x, y, z}
	if op == ir.OpFMA {
		wide = ir.F64
	}
	for i, arg := range args {
		if b.Type(arg) == ir.F16 {
			args[i] = b.Convert(ir.OpFConvert, wide, arg)
		}
	}
	if t != ir.F16 {
		return b.Apply(op, t, args[0], args[1], args[2])
	}
	return b.Convert(ir.OpFConvert, t, b.Apply(op, wide, args[0], args[1], args[2]))
}

func (b *Builder) throughI32(op ir.Op, t ir.Type, x, y value) value {
	width, extend := b.Type(x).Bits(), ir.OpZExt
	switch {
	case op == ir.OpFPToSI:
		limit := 1 << (t.Bits() - 1)
		return b.Resize(extend, t, b.With(ir.OpSMin, b.With(ir.OpSMax, b.Convert(op, ir.I32, x), -limit), limit-1))
	case op == ir.OpFPToUI:
		return b.Resize(extend, t, b.With(ir.OpUMin, b.Convert(op, ir.I32, x), 1<<t.Bits()-1))
	case op.Is(ir.Signed):
		extend = ir.OpSExt
	}
	x = b.Resize(extend, ir.I32, x)
	if y != none {
		y = b.Resize(extend, ir.I32, y)
	}
	switch {
	case !isNarrowInt(t):
		return b.Apply(op, t, x, y, none)
	case op == ir.OpSMulHi, op == ir.OpUMulHi:
		x = b.With(ir.OpLShr, b.Binary(ir.OpMul, x, y), width)
	case op == ir.OpBitReverse:
		x = b.With(ir.OpLShr, b.Unary(op, x), 32-width)
	case op == ir.OpShl, op == ir.OpLShr, op == ir.OpAShr:
		x = b.Binary(op, x, b.With(ir.OpAnd, y, width-1))
	default:
		x = b.Binary(op, x, y)
	}
	return b.Resize(extend, t, x)
}
