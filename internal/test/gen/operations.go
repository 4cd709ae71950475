package gen

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// operand prefers a recent value of the type, and falls back on a literal.
func (g *random) operand(t ir.Type) ir.Value {
	found := ir.None
	if g.r.IntN(10) > 0 {
		for i := len(g.visible) - 1; i >= 0 && (found == ir.None || g.r.IntN(16) > 0); i-- {
			if g.typeOf(g.visible[i]) == t {
				found = g.visible[i]
				if g.r.IntN(3) == 0 {
					break
				}
			}
		}
	}
	if found == ir.None {
		return g.literal(t)
	}
	return found
}

func (g *random) literal(t ir.Type) ir.Value {
	switch info := g.Func().Module.Types.Info(t); {
	case info.IsComposite() && g.r.IntN(3) == 0:
		return g.Zero(t)
	case info.IsComposite():
		return g.Composite(t, g.parts(info, g.literal)...)
	case t.IsFloat():
		return g.Float(t, float64(g.r.IntN(33)-16)/4)
	case g.r.IntN(8) == 0:
		return g.Const(t, g.r.Uint64())
	}
	return g.Const(t, uint64(g.r.IntN(8)-1))
}

func (g *random) parts(info *ir.TypeInfo, each func(ir.Type) ir.Value) (parts []ir.Value) {
	for i := range info.Parts() {
		part, _ := info.Part(i)
		parts = append(parts, each(part))
	}
	return parts
}

// operation appends instructions that compute a value of type t.
func (g *random) operation(t ir.Type) ir.Value {
	info := g.Func().Module.Types.Info(t)
	switch roll := g.r.IntN(12); {
	case t == ir.Bool:
		return g.Op(pick(g.r, []ir.Op{ir.OpSLt, ir.OpSLt, ir.OpULt, ir.OpNe, ir.OpSGe, ir.OpEq}), t, g.operand(ir.I32), g.operand(ir.I32))
	case roll == 0 || g.Bulky && roll < 3 && g.r.IntN(3) > 0:
		return g.Op(ir.OpSelect, t, g.operation(ir.Bool), g.operand(t), g.operand(t))
	case info.IsComposite() && roll < 3:
		return g.Op(ir.OpConstruct, t, g.parts(info, g.operand)...)
	case info.IsComposite() && roll == 3:
		return g.fillUndef(t, info)
	case info.IsComposite() && (roll < 9 || !t.IsVector()):
		indices, part := g.path(t)
		return g.Op(ir.OpUpdate, t, append(append([]ir.Value{g.operand(t)}, indices...), g.operand(part))...)
	case t.IsVector() && roll == 9:
		args := []ir.Value{g.operand(t), g.operand(t)}
		for range t.Lanes() {
			args = append(args, g.i32(g.r.IntN(2*t.Lanes())))
		}
		return g.Op(ir.OpShuffle, t, args...)
	case roll < 3 && t == ir.I32 && g.Func().Index > 0:
		callee := g.Func().Module.Funcs[g.r.IntN(int(g.Func().Index))]
		var args []ir.Value
		for _, param := range callee.ParamTypes {
			args = append(args, g.operand(param))
		}
		return g.Call(callee, args...)
	case roll < 6 && t.IsScalar():
		if v := g.derive(t); v != ir.None {
			return v
		}
	}
	ops := []ir.Op{ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpXor, ir.OpAnd, ir.OpOr, ir.OpShl, ir.OpAShr, ir.OpSRem, ir.OpUDiv}
	if t.IsFloat() {
		ops = []ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul}
	}
	return g.binary(pick(g.r, ops), g.operand(t), g.operand(t))
}

// fillUndef builds a composite as optimised SPIR-V does, by updates of undef.
func (g *random) fillUndef(t ir.Type, info *ir.TypeInfo) ir.Value {
	v := g.Builder.Undef(t)
	if g.r.IntN(2) == 0 {
		v = g.Op(ir.OpUndef, t)
	}
	for i, part := range g.parts(info, g.operand) {
		v = g.Op(ir.OpUpdate, t, v, g.i32(i), part)
	}
	return v
}

// path picks a part of a composite, at times by an index that is a value or out of range.
func (g *random) path(t ir.Type) (indices []ir.Value, part ir.Type) {
	for part = t; ; {
		info := g.Func().Module.Types.Info(part)
		if !info.IsComposite() || len(indices) > 0 && g.r.IntN(3) == 0 {
			return indices, part
		}
		i := g.r.IntN(info.Parts())
		index := g.i32(i)
		if info.Kind != ir.StructKind && g.r.IntN(3) == 0 {
			index = g.operand(ir.I32)
		}
		indices = append(indices, index)
		part, _ = info.Part(i)
	}
}

// derive makes a scalar from a value of another type, or returns None.
func (g *random) derive(t ir.Type) ir.Value {
	from := pick(g.r, g.palette)
	if from == t {
		return ir.None
	}
	v := g.operand(from)
	for !from.IsScalar() {
		indices, part := g.path(from)
		v, from = g.Op(ir.OpExtract, part, append([]ir.Value{v}, indices...)...), part
	}
	switch {
	case from == t:
		return v
	case from == ir.Bool:
		return g.Op(ir.OpSelect, t, v, g.operand(t), g.operand(t))
	case from.IsFloat() && t.IsFloat():
		return g.Op(ir.OpFConvert, t, v)
	case from.IsFloat():
		return g.Op(ir.OpFPToSI, t, v)
	case t.IsFloat():
		return g.Op(ir.OpSIToFP, t, v)
	case from.Bits() < t.Bits():
		return g.Op(ir.OpSExt, t, v)
	}
	return g.Op(ir.OpNarrow, t, v)
}

// Computations returns the operations on values alone, without those that only give a literal or an operand.
func Computations() []ir.Op {
	return slices.DeleteFunc(slices.Collect(ir.Ops()), func(op ir.Op) bool {
		return !op.IsArithmetic() || op == ir.OpUndef || op == ir.OpZero || op == ir.OpCopy || op == ir.OpMove
	})
}
