package regalloc

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
)

// Value indexes Func.Values.
type Value int32

// None is the absence of a value. Func.Values[None] is unused.
const None Value = 0

// Block indexes Func.Blocks. The function starts in block 0, which has no parameters and no edge to it.
type Block = ir.Block

// Span is a half-open range of one of the flat slices of a Func or a Result.
type Span = ir.Span

const maxValueBytes = 1 << 30

// Func is a function of machine instructions in SSA form. A Builder makes one, and allocation only reads it.
// Its arguments are the fixed results of a first instruction, and what it returns are the fixed operands of a last.
type Func struct {
	Name    string
	Machine *Machine

	Values   []ValueDef
	Blocks   []BlockDef
	Instrs   []Instr   // in the order in which they were added
	Edges    []Edge    // likewise
	Operands []Operand // of the instructions
	Lists    []Value   // the parameters of blocks and the arguments of edges

	// ValueName and InstrName, if set, name things in errors. The default is by their IDs.
	ValueName func(Value) string
	InstrName func(instr int) string
}

//go:generate go tool stringer -type ValueKind,EdgeKind,Constraint,EditKind -output enums.go

// ValueKind says where a value comes from.
type ValueKind uint8

// The kinds of value. Only the first has a definition.
const (
	Computed    ValueKind = iota // a result or a parameter
	Remade                       // the caller can make it in any register at any time, so it is never stored
	SlotAddress                  // remade too: the address of the slot of Base, plus Offset
	Undefined                    // any contents will do
)

// ValueDef describes a value.
type ValueDef struct {
	Class    ClassID
	Kind     ValueKind
	Cheap    bool  // it is remade as cheaply as it is moved
	ID       int32 // the caller's own; the default is the Value itself
	Variable int32 // the caller's number for the source variable that it belongs to, or 0; see Options.Names
	Bytes    int32 // for class Memory
	Base     Value // for a SlotAddress: a value of class Memory
	Offset   int32
}

// BlockDef describes a block.
type BlockDef struct {
	Params    Span   // of Lists
	Instrs    Span   // of Instrs; the last is the terminator, which may have operands, results and a clobber
	Edges     Span   // of Edges
	Frequency uint32 // how often it runs; if no block has one, they are estimated
	Divergent bool   // the lanes of a wave may take different edges
}

// Instr is an instruction.
type Instr struct {
	ID       int32 // the caller's own
	Operands Span  // of Func.Operands
	Clobber  ClobberID
	// IsCopy marks a copy, split, collect or extract. It lays the values that it reads end to end,
	// leaves out the first Skip halves of a register, and deals the rest out to its results. It stands for
	// no code and its operands get NoLoc: if it takes any moves, they are among the edits.
	IsCopy bool
	Skip   uint8
}

// Edge is one way from a terminator to a block. What it passes is read after the terminator has run.
type Edge struct {
	From, To Block
	Args     Span // of Lists, one for each parameter of To
	Kind     EdgeKind
}

// EdgeKind says who takes an edge. When the lanes of a wave part at a branch, the wave runs both
// arms in turn. So values in a uniform file live along the wave's edges, and all others along the
// lanes'. An edge passes None to the parameters that it does not concern.
type EdgeKind uint8

// The kinds of edge.
const (
	BothEdge EdgeKind = iota
	LaneEdge
	WaveEdge
)

// Params returns the parameters of b.
func (f *Func) Params(b Block) []Value { return slice(f.Lists, f.Blocks[b].Params) }

// Args returns the arguments of an edge.
func (f *Func) Args(edge int) []Value { return slice(f.Lists, f.Edges[edge].Args) }

// OperandsOf returns the operands of an instruction.
func (f *Func) OperandsOf(instr int) []Operand { return slice(f.Operands, f.Instrs[instr].Operands) }

// DescribeValue names a value as errors do.
func (f *Func) DescribeValue(v Value) string {
	if f.ValueName != nil {
		return f.ValueName(v)
	}
	return fmt.Sprint("value ", f.Values[v].ID)
}

// DescribeInstr names an instruction as errors do.
func (f *Func) DescribeInstr(instr int) string {
	if f.InstrName != nil {
		return f.InstrName(instr)
	}
	return fmt.Sprint("instruction ", f.Instrs[instr].ID)
}

func slice[T any](items []T, s Span) []T { return items[s.Start:s.End:s.End] }

// Error is a function that is not valid, or whose constraints cannot be met.
type Error struct {
	Func     string
	Instr    int   // the index of the instruction at fault, or -1
	Operands []int // the indices, among its operands, of those at fault
	Msg      string
}

func (e *Error) Error() string { return e.Func + ": " + e.Msg }

func (f *Func) errorf(format string, args ...any) *Error {
	return &Error{Func: f.Name, Instr: -1, Msg: fmt.Sprintf(format, args...)}
}

func (f *Func) errorAt(instr int, operands []int, format string, args ...any) *Error {
	return &Error{Func: f.Name, Instr: instr, Operands: operands, Msg: f.DescribeInstr(instr) + ": " + fmt.Sprintf(format, args...)}
}
