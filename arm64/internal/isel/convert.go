package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

func (s *Selector) convert(op ir.Op, to ir.Type, v ir.Value) value {
	from, x, result := s.src.Type(v), s.value(v), s.shapeOf(to)
	switch {
	case result.class == mach.Memory || s.classOf(from) == mach.Memory:
		return s.refuse()
	case op == ir.OpBitcast && result.class == s.classOf(from), op == ir.OpFConvert && to == from:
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

func (s *Selector) convertLanes(op ir.Op, to, from ir.Type, x value) value {
	result := s.shapeOf(to)
	if from.Scalar() == ir.Bool {
		masks := ir.Vec(ir.I32, from.Lanes())
		if x = s.inst(asm.Inst{Op: asm.VUshrImm, Size: sizeOf(masks), Imm: 31}, s.shapeOf(masks), x); to == masks {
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
	return s.directly(op, to, x, none)
}

// zeroExtend returns the integer v with zeros in the rest of its register.
func (s *Selector) zeroExtend(v ir.Value) value {
	t, x := s.src.Type(v), s.value(v)
	limit := ones(uint64(t.Bits()))
	if s.upper[x] <= limit {
		return x
	}
	return s.bounded(s.inst(asm.Inst{Op: asm.Ubfx, Size: asm.X, Imm: int64(t.Bits())}, word, x), limit)
}

// signExtend returns the integer v extended to the given size, by the load that reads it if it has no other use.
func (s *Selector) signExtend(v ir.Value, size asm.Size) value {
	t, x := s.src.Type(v), s.value(v)
	if s.upper[x] < 1<<(t.Bits()-1) {
		return x
	}
	if def := &s.out.Values[x]; def.Kind == ir.Result && def.ID == uint32(v) && s.known[v].uses == 1 {
		if load := &s.out.Selected[def.Index]; load.Op == asm.Ldr {
			load.Op = pick(size == asm.W, asm.LdrsW, asm.LdrsX)
			return s.bounded(x, ones(widthOf(size)))
		}
	}
	return s.op(asm.Sxtb+asm.Op(t-ir.I8), size, word, x)
}
