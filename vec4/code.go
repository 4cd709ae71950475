package vec4

import (
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/ir"
)

// Lane is 32 bits of the file: four times the register, plus 0 for x up to 3
// for w. In an operand it may also be NoLane or part of a constant.
type Lane int32

// Out is the number of the export register, which is no part of the file. Only
// a ret or a store to an output reads it.
const Out = -1

// Scratch is the number of s0, the first register's worth of a call's scratch
// memory. It is no part of the file, and Options.NoSpill keeps code from using it.
const Scratch = 1 << 24

// NoLane stands where nothing is read or written.
const NoLane Lane = 4*Out - 1

// At returns lane 0 to 3 of a register.
func At(register, index int) Lane { return Lane(4*register + index) }

// Register returns the register that holds l.
func (l Lane) Register() int { return int(l >> 2) }

// InScratch reports whether l is in scratch memory.
func (l Lane) InScratch() bool { return l.Register() >= Scratch }

// Index returns 0 to 3 for x to w.
func (l Lane) Index() int { return int(l & 3) }

// Constant reports whether l stands for one scalar of a constant, and for 64
// bits whether it is the upper half. The value is a scalar, an address, or a
// composite whose scalars are all equal.
func (l Lane) Constant() (v ir.Value, upper, ok bool) {
	n := NoLane - 1 - l
	return ir.Value(n >> 1), n&1 == 1, l < NoLane
}

func constantLane(v ir.Value, half int32) Lane { return NoLane - 1 - Lane(2*int32(v)+half&1) }

// String returns a lane of a register as the listing does, such as "r2.y".
func (l Lane) String() string {
	switch {
	case l == NoLane:
		return "_"
	case l < NoLane:
		return "constant"
	}
	return string(append(appendRegister(nil, l.Register()), '.', "xyzw"[l.Index()]))
}

func appendRegister(out []byte, register int) []byte {
	if register == Out {
		return append(out, "out"...)
	}
	if register >= Scratch {
		return strconv.AppendInt(append(out, 's'), int64(register-Scratch), 10)
	}
	return strconv.AppendInt(append(out, 'r'), int64(register), 10)
}

// Operand says where an instruction finds a value or puts it; [Func.Lanes] gives the lanes.
type Operand struct {
	Value ir.Value
	// Block marks an aggregate in consecutive registers, of which only the first lane is given.
	Block bool
	lanes ir.Span
}

// IsConstant reports whether the operand is known before the shader runs, and
// so has no lanes: a literal, the address of a variable or of a fixed part of it, or a bound image.
func (o Operand) IsConstant() bool { return o.lanes.Len() == 0 }

// Instr is an instruction of the source with its operands placed. It reads all
// its operands, then writes the lanes of Dst that are not NoLane.
type Instr struct {
	Source int32 // index in the source function's Instrs
	// Overlays marks a call whose callee starts at the caller's r0, and so spoils every register.
	Overlays bool
	Dst      Operand // its Value is ir.None if there is no result, or nothing reads it
	args     ir.Span
	moves    ir.Span
}

// MoveKind tells the kinds of Move apart.
type MoveKind uint8

// The kinds of move.
const (
	Copy  MoveKind = iota // the lanes get what From held
	Swap                  // they trade contents with From, by three xors and no temporary
	Undef                 // they stand for undef from here on; no instruction is needed
	Load                  // Copy from scratch memory
	Store                 // Copy to scratch memory
)

// Move is a masked, swizzled move into one register. It reads before it writes.
type Move struct {
	Kind     MoveKind
	Register int32
	From     [4]Lane // by lane written, else NoLane; all of one register, or all constants
}

// Cost returns the number of instructions that m takes.
func (m *Move) Cost() int { return [...]int{Copy: 1, Swap: 3, Undef: 0, Load: 1, Store: 1}[m.Kind] }

// Func is a function on the register file. It keeps the source's blocks and edges.
type Func struct {
	Source *ir.Func   // as given, unless Options.Inputs or Options.Inline changed it
	Order  []ir.Block // the reachable blocks
	Stats  Stats

	code     []ir.Span // by block
	edges    []ir.Span // by edge
	homes    []ir.Span // by value
	blocks   []ir.Type // the types whose values are blocks, ascending
	instrs   []Instr
	operands []Operand
	lanes    []Lane
	moves    []Move
}

// Code returns the instructions of b. Dead ones are left out, and so are those
// that only rename lanes. One whose Dst is a constant costs nothing at run time.
func (fn *Func) Code(b ir.Block) []Instr { return part(fn.instrs, fn.code[b]) }

// Args returns the operands of in, in the source's order.
func (fn *Func) Args(in *Instr) []Operand { return part(fn.operands, in.args) }

// MovesBefore returns the moves to make just before in.
func (fn *Func) MovesBefore(in *Instr) []Move { return part(fn.moves, in.moves) }

// EdgeMoves returns the moves to make when edge e of the source is taken.
func (fn *Func) EdgeMoves(e int) []Move { return part(fn.moves, fn.edges[e]) }

// Lanes returns one entry for each lane of the operand's type, laid out as
// docs/vec4.md describes. The lanes of one vector are in one register, or are all constants.
func (fn *Func) Lanes(o Operand) []Lane { return part(fn.lanes, o.lanes) }

// Home returns where v is while it is live. It has no lanes if v is a constant
// or is never read. A vector put together from others may be spread over several registers.
// A spilled value is in scratch, but the home of a pinned one is always where it arrives.
func (fn *Func) Home(v ir.Value) Operand {
	_, block := slices.BinarySearch(fn.blocks, fn.Source.Type(v))
	return Operand{Value: v, Block: block, lanes: fn.homes[v]}
}

// registerCount counts out and scratch among the function's registers.
func (fn *Func) registerCount() int { return 1 + fn.Stats.Registers + fn.Stats.Scratch }

func (fn *Func) owns(l Lane) bool {
	return l > NoLane && l.Register() < fn.Stats.Registers || l.InScratch() && l.Register()-Scratch < fn.Stats.Scratch
}

// slot numbers the lanes that the function owns, densely.
func (fn *Func) slot(l Lane) int { return 4*registerSlot(l.Register(), fn.Stats.Registers) + l.Index() }

func (fn *Func) laneAt(slot int) Lane {
	if beyond := slot - 4*(1+fn.Stats.Registers); beyond >= 0 {
		return At(Scratch, beyond)
	}
	return At(Out, slot)
}

// registerSlot numbers out, a file of the given size, and scratch, densely.
func registerSlot(register, file int) int {
	if register >= Scratch {
		return 1 + file + register - Scratch
	}
	return 1 + register
}

func part[T any](items []T, s ir.Span) []T { return items[s.Start:s.End:s.End] }

func spanFrom[T any](start int, items []T) ir.Span {
	return ir.Span{Start: int32(start), End: int32(len(items))}
}
