package gossa

import (
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/coalesce/coalesce/ir"
)

// The methods of this file return None where the operation has to be opaque.

// variants are the forms that an operator takes for each family of operands.
type variants struct{ signed, unsigned, float ir.Op }

func (v variants) pick(source types.Type, t ir.Type) ir.Op {
	switch {
	case t.IsFloat():
		return v.float
	case isUnsigned(source):
		return v.unsigned
	}
	return v.signed
}

var operators = map[token.Token]variants{
	token.ADD: {ir.OpAdd, ir.OpAdd, ir.OpFAdd},
	token.SUB: {ir.OpSub, ir.OpSub, ir.OpFSub},
	token.MUL: {ir.OpMul, ir.OpMul, ir.OpFMul},
	token.QUO: {ir.OpSDiv, ir.OpUDiv, ir.OpFDiv},
	token.REM: {signed: ir.OpSRem, unsigned: ir.OpURem},
	token.AND: {signed: ir.OpAnd, unsigned: ir.OpAnd},
	token.OR:  {signed: ir.OpOr, unsigned: ir.OpOr},
	token.XOR: {signed: ir.OpXor, unsigned: ir.OpXor},
	token.SHL: {signed: ir.OpShl, unsigned: ir.OpShl},
	token.SHR: {signed: ir.OpAShr, unsigned: ir.OpLShr},
	token.EQL: {ir.OpEq, ir.OpEq, ir.OpFEq},
	token.NEQ: {ir.OpNe, ir.OpNe, ir.OpFNe},
	token.LSS: {ir.OpSLt, ir.OpULt, ir.OpFLt},
	token.LEQ: {ir.OpSLe, ir.OpULe, ir.OpFLe},
	token.GTR: {ir.OpSGt, ir.OpUGt, ir.OpFGt},
	token.GEQ: {ir.OpSGe, ir.OpUGe, ir.OpFGe},
}

// maxComparedWords bounds the code that == on an array or struct expands to.
const maxComparedWords = 256

func (fn *function) binary(in *ssa.BinOp, t ir.Type) ir.Value {
	operand := fn.typeOf(in.X.Type())
	if info := fn.table.Info(operand); info.IsComposite() && fn.isPlain(in.X.Type()) && info.Words <= maxComparedWords {
		equal := fn.equal(in.X.Type(), fn.value(in.X), fn.value(in.Y))
		if in.Op == token.NEQ {
			return fn.b.Op(ir.OpNot, t, equal)
		}
		return equal
	}
	if !operand.IsScalar() || !fn.typeOf(in.Y.Type()).IsScalar() {
		return ir.None
	}
	op, x, y := operators[in.Op].pick(in.X.Type(), operand), fn.value(in.X), fn.value(in.Y)
	switch in.Op {
	case token.SHL, token.SHR:
		return fn.shift(op, t, x, y, upperBound(in.Y))
	case token.AND_NOT:
		return fn.b.Op(ir.OpAnd, t, x, fn.b.Op(ir.OpNot, t, y))
	}
	return fn.b.Op(op, t, x, y)
}

func (fn *function) equal(t types.Type, x, y ir.Value) ir.Value {
	whole := fn.typeOf(t)
	if whole.IsScalar() {
		return fn.b.Op(operators[token.EQL].pick(t, whole), ir.Bool, x, y)
	}
	all := fn.b.Bool(true)
	for i := range fn.table.Info(whole).Parts() {
		var part types.Type
		switch t := t.Underlying().(type) {
		case *types.Array:
			part = t.Elem()
		case *types.Struct:
			part = t.Field(i).Type()
			if t.Field(i).Name() == "_" {
				continue
			}
		}
		of := func(v ir.Value) ir.Value { return fn.b.Op(ir.OpExtract, fn.typeOf(part), v, fn.field(i)) }
		all = fn.b.Op(ir.OpAnd, ir.Bool, all, fn.equal(part, of(x), of(y)))
	}
	return all
}

// shift moves every bit out for a count of the width or more, where the IR would take the count modulo the width.
func (fn *function) shift(op ir.Op, t ir.Type, x, count ir.Value, largestCount uint64) ir.Value {
	last := fn.number(fn.b.Def(count).Type, uint64(t.Bits()-1))
	switch {
	case largestCount < uint64(t.Bits()):
		return fn.b.Op(op, t, x, count)
	case op == ir.OpAShr:
		return fn.b.Op(op, t, x, fn.b.Op(ir.OpUMin, fn.b.Def(count).Type, count, last))
	}
	return fn.b.Op(ir.OpSelect, t, fn.b.Op(ir.OpULe, ir.Bool, count, last), fn.b.Op(op, t, x, count), fn.b.Zero(t))
}

// upperBound sees through the constants and masks by which Go code keeps a shift count small.
func upperBound(count ssa.Value) uint64 {
	switch count := count.(type) {
	case *ssa.Const:
		return count.Uint64()
	case *ssa.BinOp:
		if mask, ok := count.Y.(*ssa.Const); ok && count.Op == token.AND && constant.Sign(mask.Value) >= 0 {
			return mask.Uint64()
		}
	}
	return 1<<64 - 1
}

func (fn *function) unary(in *ssa.UnOp, t ir.Type) ir.Value {
	switch {
	case in.Op == token.MUL:
		return fn.load(t, in.X)
	case in.Op == token.ARROW || !t.IsScalar():
		return ir.None
	case in.Op == token.SUB:
		return fn.b.Op(variants{ir.OpNeg, ir.OpNeg, ir.OpFNeg}.pick(in.Type(), t), t, fn.value(in.X))
	}
	return fn.b.Op(ir.OpNot, t, fn.value(in.X))
}

func (fn *function) convert(source ssa.Value, target types.Type) ir.Value {
	switch from, to := fn.typeOf(source.Type()), fn.typeOf(target); {
	case from == to:
		return fn.value(source)
	case from.IsInt() && to.IsInt():
		return fn.resize(fn.value(source), to, isUnsigned(source.Type()))
	case from.IsInt() && to.IsFloat():
		return fn.b.Op(variants{signed: ir.OpSIToFP, unsigned: ir.OpUIToFP}.pick(source.Type(), from), to, fn.value(source))
	case from.IsFloat() && to.IsScalar():
		return fn.b.Op(variants{ir.OpFPToSI, ir.OpFPToUI, ir.OpFConvert}.pick(target, to), to, fn.value(source))
	}
	return ir.None
}

func (fn *function) resize(v ir.Value, to ir.Type, unsigned bool) ir.Value {
	switch def := *fn.b.Def(v); {
	case def.Type == to:
		return v
	case def.Kind == ir.Const && unsigned:
		return fn.b.Const(to, def.Bits)
	case def.Kind == ir.Const:
		return fn.b.Int(to, ir.SignExtend(def.Type, def.Bits))
	case def.Type.Bits() > to.Bits():
		return fn.b.Op(ir.OpNarrow, to, v)
	case unsigned:
		return fn.b.Op(ir.OpZExt, to, v)
	}
	return fn.b.Op(ir.OpSExt, to, v)
}
