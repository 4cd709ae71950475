package mach

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/regalloc"
)

// Placed is a function with every operand in a register or a slot.
//
// The allocator's function has the same values, blocks and edges as the selected one. The ID of each of its
// instructions is an index in Instrs, or else Arrival. Its operands are those that are read, in order, and then the result.
type Placed struct {
	*Func
	Allocation    *regalloc.Result
	VectorScratch Set
}

// Arrival is the ID of the first instruction, whose results are the parameters of the entry block.
const Arrival = -1

// The register files, as the allocator numbers them.
const (
	IntFile       = regalloc.FileID(Int)
	VectorFile    = regalloc.FileID(Vector)
	ConditionFile = regalloc.FileID(Condition)
)

// ToAllocator returns a register, the flags, a slot or Nowhere in the allocator's terms.
func ToAllocator(l Loc) regalloc.Loc {
	switch {
	case l == Nowhere:
		return regalloc.NoLoc
	case l >= FirstSlot:
		return regalloc.SlotLoc(int(l - FirstSlot))
	case l == Flags:
		return ConditionFile.Reg(0)
	case l.IsVector():
		return VectorFile.Reg(int(l - asm.V0))
	}
	return IntFile.Reg(int(l))
}

// FromAllocator undoes ToAllocator.
func FromAllocator(l regalloc.Loc) Loc {
	switch {
	case l.IsReg():
		return firstOfFile[l.File()] + Loc(l.Number())
	case l.IsSlot():
		return FirstSlot + Loc(l.Number())
	}
	return Nowhere
}

var firstOfFile = [...]Loc{IntFile: asm.X0, VectorFile: asm.V0, ConditionFile: Flags}
