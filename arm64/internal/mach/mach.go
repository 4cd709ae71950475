// Package mach holds what the stages of the arm64 back end hand to each other:
// a function of selected instructions, its placement, and the calling convention.
//
// A selected function is still an ir.Func, on the source's control-flow graph,
// whose instructions are opaque or updates. So package phielim can take it as it
// is, for fixed homes, and sees exactly the operands that the machine will read.
package mach

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// Func is a function of machine instructions in SSA form. The ID of a value is
// the source value that it stands for, if there is one.
type Func struct {
	ir.Func
	Selected []Instr   // by ir.Instr.Sym
	Classes  []Class   // by value
	Literals []Literal // by the Index of a value of kind ir.Const
	Data     []string  // the contents of constant aggregates
	Fixed    []Loc     // see Instr.Fixed
	Arrivals []Loc     // the register of each parameter of the entry block
	Tree     *dom.Tree
	Signature

	OutgoingBytes, LocalBytes int
	Calls                     bool
}

// Class says where a value can live.
type Class uint8

// The classes. The first two have registers to allocate.
const (
	Int       Class = iota
	Vector          // floats too
	Condition       // the flags, which selection sets just before they are read
	Memory          // an aggregate, in a slot for life
)

// Instr is a selected instruction. Its R holds machine registers, areas of the
// frame, and the placeholders Result and Operand+i.
type Instr struct {
	asm.Inst
	Kind Kind
	Constraints
	Bytes int32 // for Copy, Fill and Call
	From  int64 // for Copy and Call
}

// Constraints is all that placement knows of an instruction besides its operands.
type Constraints struct {
	Tied     bool // the result starts as a copy of the first operand
	Early    bool // the result is written before the operands are read
	Clobbers bool // it spoils all that a callee may
	Optional bool // the last operand is a literal that it can do without, and Nowhere unless a register has it
	// Fixed, unless 0, is where Func.Fixed has the register of the result and then of each operand.
	Fixed int32
}

// SpoilsFlags reports whether the instruction writes the flags.
func (in *Instr) SpoilsFlags() bool {
	return in.Op.Is(asm.SetsFlags) || in.Kind == Modify || in.Kind == Swap
}

// Kind tells single instructions from those that become several once their places are known.
type Kind uint8

// The kinds. A base is a register, an area of the frame, or an aggregate's slot.
const (
	Plain   Kind = iota
	Access       // the load or store Op of R[0], at base R[1] plus Imm plus the index R[2] unless that is ZR; R[3] may hold base plus Imm
	Address      // R[0] = base R[1] plus Imm plus the index R[2]
	Copy         // Bytes to base R[1] plus Imm plus the index R[2], from base R[0] plus From
	Fill         // as Copy, of zeros
	Blend        // R[0] = the bits of R[2] where R[1] has ones, and elsewhere of R[3]
	Modify       // atomically, R[0] = [R[1]] and [R[1]] = R[0] Op R[2]; Mov swaps, and Csel keeps R[0] on Mod
	Swap         // atomically, R[0] = [R[1]], and [R[1]] = R[3] if it was R[2]
	Call         // of function Imm; an aggregate result comes in From registers of Bytes each from R[0], or by x8
	Jump
	Branch // to the first edge if the conditional branch Op is taken
	Switch // on R[0]
	Return
	Trap
)

// Literal is a value that is remade where it is needed, and never stored. If its
// Base is Nowhere it is plain bits. Otherwise it is an address: Data[Low], or the
// offset Low in an area of the frame or, for Slots, in the slot that its instruction accesses.
type Literal struct {
	Base      Loc
	Type      ir.Type
	Low, High uint64
	Cheap     bool // one instruction makes it, with no load
}

// Instr returns what an instruction of the skeleton stands for.
func (f *Func) Instr(in *ir.Instr) *Instr { return &f.Selected[in.Sym] }

// FixedPlaces returns where an instruction's result and operands must be.
// Nowhere leaves the choice free, and so do no operands at all.
func (f *Func) FixedPlaces(in *ir.Instr) (result Loc, operands []Loc) {
	at := f.Selected[in.Sym].Fixed
	if at == 0 {
		return Nowhere, nil
	}
	return f.Fixed[at], f.Fixed[at+1:][:in.Args.Len()]
}

// Literal returns what a literal stands for.
func (f *Func) Literal(v ir.Value) *Literal { return &f.Literals[f.Values[v].Index] }

// IsLiteral reports whether v has no definition.
func (f *Func) IsLiteral(v ir.Value) bool { return f.Values[v].Kind >= ir.Const }

// Bytes returns how much of a register or slot v takes.
func (f *Func) Bytes(v ir.Value) int { return f.Info(v).Size }

// Undef is the undefined value of every Func.
const Undef ir.Value = 1
