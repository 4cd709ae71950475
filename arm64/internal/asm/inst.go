// Package asm is the list of arm64 instructions that the back end works on, and
// its outputs: GNU assembly for ELF and Mach-O, and machine code.
//
// One table gives each operation's text and bits. Its register operands are
// Inst.R in the order in which the assembly shows them, so
//
//	Inst{Op: Madd, Size: W, R: [4]Reg{X0, X0 + 1, X0 + 2, X0 + 3}}
//
// is "madd w0, w1, w2, w3", and Madd.Operands says that the first is written
// and the others are read. Only ARMv8.0 is used.
package asm

// Inst is one instruction. The comment on each Op says which fields it reads.
type Inst struct {
	Op     Op
	Size   Size
	Mod    Mod   // a condition, a shift, an extension or a fact for unwinders
	Amount uint8 // a shift count, a bit position or a lane
	R      [4]Reg
	Imm    int64 // an immediate, an offset, or the index of a label, literal, note or function
}

// Reg is a register. Those below ZR can be bits of a uint64.
type Reg int32

// The registers. X0+n is xn and V0+n is vn. Numbers from FirstVirtual on are the
// caller's, and must be replaced before any output.
const (
	X0           Reg = 0
	FP           Reg = 29
	LR           Reg = 30
	SP           Reg = 31
	V0           Reg = 32
	ZR           Reg = 64
	FirstVirtual Reg = 65
)

// IsVector reports whether r is one of v0 to v31.
func (r Reg) IsVector() bool { return r >= V0 && r < ZR }

// String returns the name of the whole register.
func (r Reg) String() string { return string(r.Append(nil)) }

// Append appends what String returns.
func (r Reg) Append(b []byte) []byte {
	switch {
	case r >= FirstVirtual:
		return appendNumber(b, "%", int64(r-FirstVirtual))
	case r.IsVector():
		return appendNumber(b, "v", int64(r-V0))
	}
	return appendInt(b, r, X)
}

// Size is the width of a scalar operation or memory access, or the arrangement of a vector.
type Size uint8

// The sizes. A scalar's is the logarithm of its bytes.
const (
	B Size = iota
	H
	S
	D
	Q
	B8
	B16
	H4
	H8
	S2
	S4
	D2
	numSizes

	W = S
	X = D
)

// Lane returns the size of one lane of a vector, or s itself for a scalar.
func (s Size) Lane() Size {
	if s < B8 {
		return s
	}
	return (s - B8) / 2
}

// Bytes returns how much of a register s covers.
func (s Size) Bytes() int { return int([numSizes]uint8{1, 2, 4, 8, 16, 8, 16, 8, 16, 8, 16, 16}[s]) }

// Vector returns the narrowest arrangement that holds so many lanes.
func Vector(lane Size, lanes int) Size {
	if lane != D && lanes<<lane > 8 {
		return B16 + 2*lane
	}
	return B8 + 2*lane
}

// Mod is a condition, a shift or an extension.
type Mod uint8

// The conditions.
const (
	EQ Mod = iota
	NE
	HS
	LO
	MI
	PL
	VS
	VC
	HI
	LS
	GE
	LT
	GT
	LE
)

// The shifts. The zero Mod and Amount shift nothing.
const (
	LSL Mod = iota
	LSR
	ASR
	ROR
)

// The extensions. An index register takes UXTW, SXTW, or UXTX for all 64 bits.
const (
	UXTB Mod = iota
	UXTH
	UXTW
	UXTX
	SXTB
	SXTH
	SXTW
	SXTX
)

// Not returns the opposite condition.
func (m Mod) Not() Mod { return m ^ 1 }

// Role says what an instruction does with a register operand.
type Role uint8

// The roles. An operand that is both Read and Written is updated in place.
const (
	Read Role = 1 << iota
	Written
)

// Operand describes one element of Inst.R.
type Operand struct {
	Role   Role
	Vector bool // one of v0 to v31, and not an integer register
}

// Traits are what an operation does besides writing its operands.
type Traits uint8

// The traits.
const (
	SetsFlags Traits = 1 << iota
	ReadsFlags
	Loads
	Stores   // or orders memory accesses
	Branches // to the label Imm
	Stops    // never runs on into the next instruction
	Calls
)

// Operands describes the leading elements of Inst.R that op uses.
func (op Op) Operands() []Operand { return forms[op].operands[:forms[op].count] }

// Registers returns the number of op's Operands.
func (op Op) Registers() int { return int(forms[op].count) }

// FirstRole returns the role of the first of them, or 0.
func (op Op) FirstRole() Role { return forms[op].operands[0].Role }

// Is reports whether op has any of the traits.
func (op Op) Is(t Traits) bool { return forms[op].traits&t != 0 }

// IsCode reports whether op takes up space: it is no mark.
func (op Op) IsCode() bool { return op > Remark }
