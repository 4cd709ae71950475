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
	switch op {
	case ir.OpAtomicStore:
		return s.op(asm.Stlr, size, nothing, operand, pointer)
	case ir.OpAtomicLoad:
		old = s.op(asm.Ldar, size, word, pointer)
	case ir.OpAtomicCAS:
		old = s.emit(mach.Swap, asm.Inst{Op: asm.Mov, Size: size}, word, pointer, s.comparable(args[1], false), operand)
		s.fix(mach.Scratch0)
	default:
		in := asm.Inst{Op: modifications[op].op, Mod: modifications[op].keeps, Size: size}
		if in.Op == asm.Csel {
			operand = s.comparable(args[1], op.Is(ir.Signed))
		}
		old = s.emit(mach.Modify, in, word, pointer, operand)
		*s.latest() = s.latest().Early()
	}
	if t.IsFloat() {
		return s.op(asm.FmovToFloat, max(size, asm.S), s.shapeOf(t), old)
	}
	return s.bounded(old, ones(uint64(t.Bits())))
}
