package widen

import (
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// A varying number of 8 or 16 bits has a lane of 32, with zeros above its bits. So it is blended and kept as any other.

var (
	ints, floats = ir.Vec(ir.I32, lanes), ir.Vec(ir.F32, lanes)
	packed       = ir.Vec(ir.I32, 2) // four numbers of 16 bits
)

func isSmall(t ir.Type) bool { return t.Bits() == 8 || t.Bits() == 16 }

// toLane returns a scalar as a lane holds it.
func (w *widener) toLane(v ir.Value) ir.Value {
	switch t := w.typeOf(v); {
	case t == ir.F16:
		v = w.op(ir.OpBitcast, ir.I16, v)
	case !isSmall(t):
		return v
	}
	return w.b.Op(ir.OpZExt, ir.I32, v)
}

// fromLane returns the scalar of type t that a lane of a vector holds.
func (w *widener) fromLane(vector ir.Value, lane int, t ir.Type) ir.Value {
	v := w.op(ir.OpExtract, across(t).Scalar(), vector, w.number(lane))
	switch {
	case t == ir.F16:
		return w.op(ir.OpBitcast, t, w.b.Op(ir.OpNarrow, ir.I16, v))
	case isSmall(t):
		return w.b.Op(ir.OpNarrow, t, v)
	}
	return v
}

func (w *widener) halves(t ir.Type, v ir.Value) ir.Value {
	w.count(1)
	return w.b.Opaque(opaque.Halves, t, v)
}

// unpack returns the lanes of four numbers of 16 bits.
func (w *widener) unpack(v ir.Value) ir.Value {
	all := w.halves(ints, v)
	w.unpacked[all] = v
	return all
}

func (w *widener) pack(all ir.Value) ir.Value {
	if v, known := w.unpacked[all]; known {
		return v
	}
	return w.halves(packed, all)
}

// floatsOf returns one component of an f16 as f32s.
func (w *widener) floatsOf(v value, c int) ir.Value {
	if v.Kind == uniform.Uniform && v.typ.IsScalar() {
		return w.splat(w.op(ir.OpFConvert, ir.F32, v.parts[0]))
	}
	return w.halves(floats, w.pack(w.component(v, c)))
}

// with is for an operation on lanes of 32 bits and a constant.
func (w *widener) with(op ir.Op, x ir.Value, n uint64) ir.Value {
	return w.op(op, ints, x, w.b.Const(ints, n))
}

// wrap clears the bits that a t does not have.
func (w *widener) wrap(x ir.Value, t ir.Type) ir.Value {
	if !isSmall(t) {
		return x
	}
	return w.with(ir.OpAnd, x, 1<<t.Bits()-1)
}

// small returns one component of an operation with a small operand or result, or None if it must go lane by lane.
// The pass simplify has left few of them: it does the others in 32 bits.
func (w *widener) small(op ir.Op, to ir.Type, args []value, c int) ir.Value {
	switch from := args[0].typ.Scalar(); op {
	case ir.OpSelect, ir.OpAnd, ir.OpOr, ir.OpXor:
		return w.lanewise(op, ints, args, c)
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpNeg, ir.OpNot:
		return w.wrap(w.lanewise(op, ints, args, c), to)
	case ir.OpBitcast:
		return w.component(args[0], c)
	case ir.OpZExt, ir.OpSExt, ir.OpNarrow:
		return w.resize(op, w.component(args[0], c), from, to)
	case ir.OpFMA:
		return w.unpack(w.halves(packed, w.fusedToOdd(w.floatsOf(args[0], c), w.floatsOf(args[1], c), w.floatsOf(args[2], c))))
	case ir.OpFConvert:
		if to == ir.F32 {
			return w.floatsOf(args[0], c)
		}
		if from == ir.F32 {
			return w.unpack(w.halves(packed, w.component(args[0], c)))
		}
	}
	return ir.None
}

func (w *widener) resize(op ir.Op, x ir.Value, from, to ir.Type) ir.Value {
	if op == ir.OpSExt && isSmall(from) {
		above := uint64(32 - from.Bits())
		x = w.with(ir.OpAShr, w.with(ir.OpShl, x, above), above)
	}
	if across(from) != across(to) {
		x = w.op(op, across(to), x)
	}
	if op == ir.OpZExt {
		return x
	}
	return w.wrap(x, to)
}

// fusedToOdd returns x*y + z for f32s that are f16s. Their product is exact. If the sum is not, it is
// rounded to an odd number, which rounds to an f16 as the exact one would (Boldo and Melquiond 2008).
func (w *widener) fusedToOdd(x, y, z ir.Value) ir.Value {
	minus := func(x, y ir.Value) ir.Value { return w.op(ir.OpFSub, floats, x, y) }
	product := w.op(ir.OpFMul, floats, x, y)
	sum := w.op(ir.OpFAdd, floats, product, z)
	added := minus(sum, product)
	lost := w.op(ir.OpFAdd, floats, minus(product, minus(sum, added)), minus(z, added)) // Knuth's two-sum
	// Its sign is that by which the exact sum is larger in size. It is NaN if that is not finite.
	outward, zero := w.op(ir.OpFMul, floats, lost, sum), w.b.Zero(floats)
	below, above := w.op(ir.OpZExt, ints, w.op(ir.OpFLt, bools, outward, zero)), w.op(ir.OpZExt, ints, w.op(ir.OpFGt, bools, outward, zero))
	truncated := w.op(ir.OpSub, ints, w.b.Op(ir.OpBitcast, ints, sum), below)
	return w.b.Op(ir.OpBitcast, floats, w.op(ir.OpOr, ints, truncated, w.op(ir.OpOr, ints, below, above)))
}
