// Package fold applies a primitive operation. It folds constants, uses the
// identities of algebra, and does in another way what the target lacks.
package fold

import (
	"github.com/coalesce/coalesce/internal/arith"
	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/internal/pass/split"
	"github.com/coalesce/coalesce/ir"
)

type value = gvn.Value

const none = gvn.None

// Builder adds arithmetic to a graph.
type Builder struct{ split.Builder }

// Apply returns the result of a primitive on scalars or vectors, or of a
// select. Operands that it does not have are none. Every rewriting here keeps
// the exact result, but for the payload of a NaN.
func (b *Builder) Apply(op ir.Op, t ir.Type, x, y, z value) value {
	if b.IsLiteral(x) {
		if v := b.fold(op, t, x, y, z); v != none {
			return v
		}
		if mirrored[op] != ir.OpInvalid {
			op, x, y = mirrored[op], y, x
		}
	}
	var v value
	args, n := [3]value{x, y, z}, 3
	switch {
	case y == none:
		v, n = b.simplifyUnary(op, t, x), 1
	case z == none:
		v, n = b.simplifyBinary(op, t, x, y), 2
	case op == ir.OpSelect:
		v = b.simplifySelect(t, x, y, z)
	}
	if v != none {
		return v
	}
	if from := b.Type(x); b.IsUnsplit(t, from, b.Type(y)) && b.Target.IsNative(op, t, from) {
		return b.Number(op, ir.Result, t, 0, args[:n])
	}
	if v := b.legalize(op, t, x, y, z); v != none {
		return v
	}
	return b.Pure(op, t, args[:n]...)
}

// mirrored gives the operation that has the same result with its operands exchanged.
var mirrored = [ir.NumOps]ir.Op{
	ir.OpAdd: ir.OpAdd, ir.OpMul: ir.OpMul, ir.OpAnd: ir.OpAnd, ir.OpOr: ir.OpOr, ir.OpXor: ir.OpXor,
	ir.OpSMin: ir.OpSMin, ir.OpSMax: ir.OpSMax, ir.OpUMin: ir.OpUMin, ir.OpUMax: ir.OpUMax,
	ir.OpFAdd: ir.OpFAdd, ir.OpFMul: ir.OpFMul, ir.OpFMin: ir.OpFMin, ir.OpFMax: ir.OpFMax,
	ir.OpEq: ir.OpEq, ir.OpNe: ir.OpNe, ir.OpFEq: ir.OpFEq, ir.OpFNe: ir.OpFNe,
	ir.OpSLt: ir.OpSGt, ir.OpSGt: ir.OpSLt, ir.OpSLe: ir.OpSGe, ir.OpSGe: ir.OpSLe,
	ir.OpULt: ir.OpUGt, ir.OpUGt: ir.OpULt, ir.OpULe: ir.OpUGe, ir.OpUGe: ir.OpULe,
	ir.OpFLt: ir.OpFGt, ir.OpFGt: ir.OpFLt, ir.OpFLe: ir.OpFGe, ir.OpFGe: ir.OpFLe,
}

// lanesOf returns the bits of a scalar or vector literal, with zeros for undef and none.
func (b *Builder) lanesOf(v value) (lanes [4]uint64) {
	if n := &b.Nodes[v]; n.Kind != ir.Composite {
		return [4]uint64{n.Bits, n.Bits, n.Bits, n.Bits}
	}
	for i, lane := range b.Args(v) {
		lanes[i] = b.Nodes[lane].Bits
	}
	return lanes
}

// fold returns the result of an operation whose first operand is a literal, if that settles it.
func (b *Builder) fold(op ir.Op, t ir.Type, x, y, z value) value {
	from, xs := b.Type(x), b.lanesOf(x)
	var out [4]uint64
	switch {
	case op == ir.OpSelect && b.Nodes[x].Kind != ir.Composite:
		if xs[0] != 0 {
			return y
		}
		return z
	case y != none && !b.IsLiteral(y), z != none && !b.IsLiteral(z):
		return none
	case op == ir.OpAny, op == ir.OpAll:
		return b.reduceBools(op, x)
	case op == ir.OpBitcast:
		arith.Repack(out[:t.Lanes()], t, xs[:from.Lanes()], from)
	default:
		compute, ys, zs := arith.Of(op, t, from), b.lanesOf(y), b.lanesOf(z)
		for i := range t.Lanes() {
			out[i] = compute(xs[i], ys[i], zs[i])
		}
	}
	if t.IsScalar() {
		return b.Const(t, out[0])
	}
	return b.Build(t, func(i int) value { return b.Const(t.Scalar(), out[i]) })
}
