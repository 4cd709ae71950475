// Package mach holds what the stages of the arm64 back end share: the machine as the
// allocator knows it, a function of selected instructions, and the calling convention.
package mach

import (
	"fmt"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// Func is a function of machine instructions in SSA form, as the allocator takes it. The first instruction
// receives the arguments. The operands of any other are those that it reads, in order, and then its result.
type Func struct {
	regalloc.Func
	Source   *ir.Func // has the same blocks and edges, under the same numbers
	Tree     *dom.Tree
	Selected []Instr // by the ID of an instruction
	Facts    []Facts // by value
	Literals []Literal
	Data     []string // the contents of constant aggregates
	Signature
	OutgoingBytes, LocalBytes int
	Calls                     bool
}

// Facts is what selection knows of a value.
type Facts struct {
	Type   ir.Type
	Source ir.Value // that it stands for, if any
	Block  ir.Block // of its definition, or NoBlock
	Index  int32    // of a literal, in Func.Literals; of a result, that of its instruction; of a parameter, the complement of its place
	Class  Class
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
	Pos    ir.Pos
	From   int64 // for StoreIf, LoadIf, Copy and Call
	Bytes  int32 // for Copy, Fill and Call
	Result regalloc.Value
	Kind   Kind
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
	Access       // the load or store Op of R[0], at base R[1] plus Imm plus the index R[2] unless that is ZR; R[3], unless Nowhere, holds base plus Imm
	StoreIf      // as Access, if the flags satisfy the condition From
	LoadIf       // likewise, and else R[0] is zero
	Address      // R[0] = base R[1] plus Imm plus the index R[2]
	Copy         // Bytes to base R[1] plus Imm plus the index R[2], from base R[0] plus From
	Fill         // as Copy, of zeros
	Blend        // R[0] = the bits of R[2] where R[1] has ones, and elsewhere of R[3]
	Modify       // atomically, R[0] = [R[1]] and [R[1]] = R[0] Op R[2]; Mov swaps, and Csel keeps R[0] on Mod
	Swap         // atomically, R[0] = [R[1]], and [R[1]] = R[3] if it was R[2]
	Call         // of function Imm; an aggregate result comes in From registers of Bytes each from R[0], or by x8
	Receive      // the arguments, which are its results
	Jump
	Branch // to the first edge if the conditional branch Op is taken
	Switch // on R[1]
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

// Instr returns what the instruction with the given index stands for.
func (f *Func) Instr(instr int) *Instr { return &f.Selected[f.Instrs[instr].ID] }

// Literal returns what a literal stands for.
func (f *Func) Literal(v regalloc.Value) *Literal { return &f.Literals[f.Facts[v].Index] }

// Bytes returns how much of a register or slot v takes.
func (f *Func) Bytes(v regalloc.Value) int { return f.Source.Module.Types.Info(f.Facts[v].Type).Size }

// NameValue is the allocator's ValueName.
func (f *Func) NameValue(v regalloc.Value) string {
	if source := f.Facts[v].Source; source != ir.None {
		return f.Source.Describe(source)
	}
	return fmt.Sprint("temporary ", v)
}

// NameInstr is the allocator's InstrName.
func (f *Func) NameInstr(instr int) string {
	return fmt.Sprintf("instruction %d (%s)", f.Instrs[instr].ID, f.Instr(instr).Pos)
}

// Undef is the undefined value of every Func.
const Undef regalloc.Value = 1
