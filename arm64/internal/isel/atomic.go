package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// modifications gives what each atomic does to the old value.
var modifications = [ir.NumOps]struct {
	op    asm.Op
	keeps asm.Mod
}{
	ir.OpAtomicSwap: {op: asm.Mov}, ir.OpAtomicAdd: {op: asm.Add}, ir.OpAtomicSub: {op: asm.Sub},
	ir.OpAtomicAnd: {op: asm.And}, ir.OpAtomicOr: {op: asm.Orr}, ir.OpAtomicXor: {op: asm.Eor},
	ir.OpAtomicSMin: {asm.Csel, asm.LT}, ir.OpAtomicSMax: {asm.Csel, asm.GT}, ir.OpAtomicUMin: {asm.Csel, asm.LO}, ir.OpAtomicUMax: {asm.Csel, asm.HI},
}

func (s *memory) atomic(op ir.Op, t ir.Type, args []ir.Value) (old value) {
	size, pointer := mach.SizeOf(s.types.Info(t).Size), s.value(args[0])
	operand := s.value(args[len(args)-1])
	if t.IsFloat() && op != ir.OpAtomicLoad {
		operand = s.op(asm.FmovToInt, max(size, asm.S), word, operand)
	}
	in := mach.Instr{Kind: mach.Modify, Inst: asm.Inst{Op: asm.Mov}, Constraints: mach.Constraints{Early: true}}
	switch op {
	case ir.OpAtomicStore:
		return s.op(asm.Stlr, size, nothing, operand, pointer)
	case ir.OpAtomicLoad:
		old = s.op(asm.Ldar, size, word, pointer)
	case ir.OpAtomicCAS:
		in.Kind, in.Constraints = mach.Swap, mach.Constraints{Fixed: int32(len(s.out.Fixed))}
		in.Size, in.R = size, [4]asm.Reg{mach.Result, mach.Operand, mach.Operand + 1, mach.Operand + 2}
		s.out.Fixed = append(s.out.Fixed, mach.Scratch0, mach.Nowhere, mach.Nowhere, mach.Nowhere)
		old = s.emit(&in, word, pointer, s.comparable(args[1], false), operand)
	default:
		in.Op, in.Mod = modifications[op].op, modifications[op].keeps
		if in.Op == asm.Csel {
			operand = s.comparable(args[1], op.Is(ir.Signed))
		}
		in.Size, in.R = size, [4]asm.Reg{mach.Result, mach.Operand, mach.Operand + 1}
		old = s.emit(&in, word, pointer, operand)
	}
	if t.IsFloat() {
		return s.op(asm.FmovToFloat, max(size, asm.S), s.shapeOf(t), old)
	}
	return s.bounded(old, ones(uint64(t.Bits())))
}
