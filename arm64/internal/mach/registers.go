package mach

import (
	"math/bits"

	"github.com/coalesce/coalesce/arm64/internal/asm"
)

// Loc is a machine register, or one of the places and placeholders below.
type Loc = asm.Reg

// Nowhere is the absence of a location.
const Nowhere Loc = -1

// The locations that are not registers.
const (
	Flags     Loc = asm.FirstVirtual + iota
	Outgoing      // the area of the frame for arguments of calls
	Incoming      // the caller's Outgoing
	Locals        // the area for variables whose address is taken
	Slots         // the area for the homes of virtual registers
	Constants     // Func.Data
	Result        // in an Instr, wherever its result is
	Operand       // Operand+i is wherever operand i is
	FirstSlot = Operand + MaxOperands
)

// MaxOperands is the most operands of an instruction that does not fix them all.
const MaxOperands = 4

// The integer scratch registers, which hold no virtual register. Using the
// third, the link register, makes a function save its frame record.
const (
	Scratch0 = asm.X0 + 16
	Scratch1 = asm.X0 + 17
	Scratch2 = asm.LR
)

// IsRegister reports whether a Set can hold l.
func IsRegister(l Loc) bool { return uint32(l) < uint32(asm.ZR) }

// Set is a set of registers, a bit for each.
type Set uint64

// Sets that AAPCS64 defines.
const (
	Ints        Set = 1<<32 - 1
	Vectors     Set = Ints << 32
	CalleeSaved Set = 0x3ff<<19 | 0xff<<(32+8) // x19 to x28, and the low halves of v8 to v15
	Allocatable Set = 0xffff | CalleeSaved | Vectors

	vectorArguments Set = 0xff << 32
	highVectors     Set = 0xffff << (32 + 16)
)

// SizeOf returns the size of the widest scalar access within so many bytes.
func SizeOf(bytes int) asm.Size { return min(asm.Size(bits.Len(uint(bytes))-1), asm.Q) }

// MinRegisters is the fewest registers of a class with which every instruction can be placed.
const MinRegisters = 3

// Only returns the set of l alone, which is empty unless l is a register.
func Only(l Loc) Set { return 1 << uint32(l) }

// Has reports whether l is in s.
func (s Set) Has(l Loc) bool { return s&Only(l) != 0 }

// First returns the lowest register of a set that is not empty.
func (s Set) First() Loc { return Loc(bits.TrailingZeros64(uint64(s))) }

// Last returns the highest register of a set that is not empty.
func (s Set) Last() Loc { return Loc(bits.Len64(uint64(s)) - 1) }

// Len returns the number of registers in s.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// Of returns the registers of s that hold values of class Int or Vector.
func (s Set) Of(c Class) Set { return s & (Ints << (32 * c)) }

// All yields the registers of s in ascending order.
func (s Set) All(yield func(Loc) bool) {
	for ; s != 0 && yield(s.First()); s &= s - 1 {
	}
}

// Prefer returns the registers of s that are among the given ones, or s if none is.
func (s Set) Prefer(among Set) Set {
	if s&among != 0 {
		return s & among
	}
	return s
}

// Preserved returns the registers in which so many bytes survive a call.
func Preserved(bytes int) Set {
	if bytes > 8 {
		return 0
	}
	return CalleeSaved
}

// VectorScratch returns the two vector registers to keep for copies and cycles,
// outside s if they can be. Argument registers will do only if s has none, since
// then the moves before a call hold no cycle.
func VectorScratch(s Set) Set {
	from := highVectors
	if s&vectorArguments == 0 {
		from = vectorArguments
	}
	first := Only(from.Prefer(^s).Last())
	return first | Only((from &^ first).Prefer(^s).Last())
}
