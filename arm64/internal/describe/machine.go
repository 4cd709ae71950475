// Package describe tells package regalloc about arm64, and about a selected function.
package describe

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/regalloc"
)

const (
	word regalloc.ClassID = iota
	single
	double
	quad
	status
)

const (
	byCall regalloc.ClobberID = iota
	byCompare
)

// known leaves out x29, x30 and sp. The allocator has no use for them, and its sets then take one word.
const known = ^(mach.Set(0b111) << asm.FP)

// Machine describes arm64 with the given registers to allocate, less the vector scratch.
// The other registers that a callee may spoil are for passing.
func Machine(registers, vectorScratch mach.Set) (*regalloc.Machine, error) {
	order := registers &^ vectorScratch
	reserved := known&^(mach.Allocatable|mach.Only(mach.Scratch0)) | mach.CalleeSaved&^registers
	file := func(name string, class mach.Class, bytes int, scratch ...asm.Reg) regalloc.File {
		f := regalloc.File{
			Name: name, Size: known.Of(class).Len(), Bytes: bytes, SlotToSlot: true,
			Order: numbers(order.Of(class)), Reserved: numbers(reserved.Of(class)), CalleeSaved: numbers(mach.CalleeSaved.Of(class)),
		}
		for _, r := range scratch {
			f.Scratch = append(f.Scratch, int(r%asm.V0))
		}
		return f
	}
	flags := mach.ToAllocator(mach.Flags)
	return regalloc.NewMachine(regalloc.Description{
		Name: "arm64",
		Files: []regalloc.File{
			mach.IntFile:       file("x", mach.Int, 8, mach.Scratch0),
			mach.VectorFile:    file("v", mach.Vector, 16, vectorScratch.Last(), vectorScratch.First()),
			mach.ConditionFile: {Name: "flags", Size: 1, Bytes: 4, Names: []string{"nzcv"}},
		},
		Classes: []regalloc.Class{
			word:   {Name: "word", File: mach.IntFile},
			single: {Name: "single", File: mach.VectorFile, Bytes: 4},
			double: {Name: "double", File: mach.VectorFile, Bytes: 8},
			quad:   {Name: "quad", File: mach.VectorFile},
			status: {Name: "status", File: mach.ConditionFile},
		},
		Clobbers: []regalloc.Clobber{
			byCall:    {Name: "call", Registers: append(locs(known&^mach.CalleeSaved), flags), Trimmed: locs(mach.CalleeSaved.Of(mach.Vector)), KeptBytes: 8},
			byCompare: {Name: "compare", Registers: []regalloc.Loc{flags}},
		},
	})
}

func numbers(s mach.Set) (list []int) {
	for r := range s.All {
		list = append(list, int(r%asm.V0))
	}
	return list
}

func locs(s mach.Set) (list []regalloc.Loc) {
	for r := range s.All {
		list = append(list, mach.ToAllocator(r))
	}
	return list
}
