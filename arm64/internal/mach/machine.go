package mach

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/regalloc"
)

// The allocator's classes.
const (
	Word regalloc.ClassID = iota
	Single
	Double
	Quad
	Status
)

// The allocator's clobbers.
const (
	ByCall regalloc.ClobberID = iota
	ByCompare
)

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

// known leaves out x29, x30 and sp. The allocator has no use for them, and its sets then take one word.
const known = ^(Set(0b111) << asm.FP)

// Machine describes arm64 with the given registers to allocate, less the vector scratch.
// The other registers that a callee may spoil are for passing.
func Machine(registers, vectorScratch Set) (*regalloc.Machine, error) {
	order := registers &^ vectorScratch
	reserved := known&^(Allocatable|Only(Scratch0)) | CalleeSaved&^registers
	file := func(name string, class Class, bytes int, scratch ...asm.Reg) regalloc.File {
		f := regalloc.File{
			Name: name, Size: known.Of(class).Len(), Bytes: bytes, SlotToSlot: true,
			Order: numbers(order.Of(class)), Reserved: numbers(reserved.Of(class)), CalleeSaved: numbers(CalleeSaved.Of(class)),
		}
		for _, r := range scratch {
			f.Scratch = append(f.Scratch, int(r%asm.V0))
		}
		return f
	}
	flags := ToAllocator(Flags)
	return regalloc.NewMachine(regalloc.Description{
		Name: "arm64",
		Files: []regalloc.File{
			IntFile:       file("x", Int, 8, Scratch0),
			VectorFile:    file("v", Vector, 16, vectorScratch.Last(), vectorScratch.First()),
			ConditionFile: {Name: "flags", Size: 1, Bytes: 4, Names: []string{"nzcv"}},
		},
		Classes: []regalloc.Class{
			Word:   {Name: "word", File: IntFile},
			Single: {Name: "single", File: VectorFile, Bytes: 4},
			Double: {Name: "double", File: VectorFile, Bytes: 8},
			Quad:   {Name: "quad", File: VectorFile},
			Status: {Name: "status", File: ConditionFile},
		},
		Clobbers: []regalloc.Clobber{
			ByCall:    {Name: "call", Registers: append(locs(known&^CalleeSaved), flags), Trimmed: locs(CalleeSaved.Of(Vector)), KeptBytes: 8},
			ByCompare: {Name: "compare", Registers: []regalloc.Loc{flags}},
		},
	})
}

func numbers(s Set) (list []int) {
	for r := range s.All {
		list = append(list, int(r%asm.V0))
	}
	return list
}

func locs(s Set) (list []regalloc.Loc) {
	for r := range s.All {
		list = append(list, ToAllocator(r))
	}
	return list
}
