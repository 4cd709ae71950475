package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

func (s *vectors) convert(op ir.Op, to ir.Type, v ir.Value) value {
	from, x, result := s.src.Type(v), s.value(v), s.shapeOf(to)
	switch {
	case isSlot(result) || s.classOf(from) == mach.Memory:
		return s.refuse()
	case op == ir.OpBitcast && (result == word) == (s.classOf(from) == mach.Int), op == ir.OpFConvert && to == from:
		return x
	case op == ir.OpBitcast:
		return s.op(pick(result == word, asm.FmovToInt, asm.FmovToFloat), pick(s.types.Info(to).Size == 8, asm.D, asm.S), result, x)
	case to.IsVector():
		return s.convertLanes(op, to, from, x)
	}
	switch op {
	case ir.OpNarrow:
		return x
	case ir.OpSExt:
		return s.signExtend(v, intSize(to))
	case ir.OpZExt:
		return s.zeroExtend(v)
	case ir.OpFConvert:
		return s.op(asm.FcvtToH+asm.Op(to-ir.F16), floatSize(from), result, x)
	case ir.OpSIToFP, ir.OpUIToFP:
		return s.op(pick(op == ir.OpSIToFP, asm.ScvtfW, asm.UcvtfW)+asm.Op(intSize(from)-asm.W), floatSize(to), result, x)
	}
	return s.op(pick(op == ir.OpFPToSI, asm.FcvtzsW, asm.FcvtzuW)+asm.Op(intSize(to)-asm.W), floatSize(from), result, x)
}

func (s *vectors) convertLanes(op ir.Op, to, from ir.Type, x value) value {
	result := s.shapeOf(to)
	if from.Scalar() == ir.Bool {
		masks := ir.Vec(ir.I32, from.Lanes())
		x = s.inst(asm.Inst{Op: asm.VUshrImm, Size: sizeOf(masks), Imm: 31}, s.shapeOf(masks), x)
		if to == masks {
			return x
		}
	}
	switch op {
	case ir.OpSExt, ir.OpZExt:
		return s.op(pick(op == ir.OpSExt, asm.VSxtl, asm.VUxtl), asm.S2, result, x)
	case ir.OpNarrow:
		return s.op(asm.VXtn, asm.S2, result, x)
	case ir.OpFConvert:
		return s.op(pick(to.Bits() == 64, asm.VFcvtl, asm.VFcvtn), asm.S2, result, x)
	}
	return s.floats.directly(op, to, x, none)
}
