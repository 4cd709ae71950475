package ir

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Builder gives a function its body. Blocks may be filled in any order, and
// code may be added to a block until it has its terminator. The first misuse is
// remembered and returned by Finish, so single calls need no error check.
// A builder comes from NewBuilder, and after Finish it adds nothing more.
type Builder struct {
	f     *Func
	block Block
	pos   Pos
	err   error
	open  bool // from NewBuilder or Reset until Finish

	reused bool    // Reset has been called, so the function's memory and the workspace stay with the builder
	actual []int32 // by value, from Finish on: a union-find forest of the aliases
	*workspace
}

type alias struct{ from, to Value }

// Target is a block to branch to, with the arguments for its parameters.
type Target struct {
	Block Block
	Args  []Value
	Case  uint64 // the selector's value, for a case of a switch
}

// To returns the Target that passes args to block.
func To(block Block, args ...Value) Target { return Target{Block: block, Args: args} }

// NewBuilder starts f's body, dropping any that it had. The current block is Entry.
func NewBuilder(f *Func) *Builder {
	if f == nil || f.Module == nil || f.Module.Types == nil {
		return &Builder{err: &Error{Msg: "the builder needs a function from Module.Declare"}}
	}
	b := newBareBuilder(f)
	b.beginEntry()
	return b
}

func newBareBuilder(f *Func) *Builder {
	*f = *f.Blank()
	b := &Builder{f: f, workspace: idleWorkspaces.Get().(*workspace)}
	b.drafts.lend(f)
	b.begin()
	return b
}

// Reset gives the builder's function another signature and starts its body again, in the
// memory of the one before, which must no longer be in use. A compiler that describes one
// function after the other this way allocates nothing once the builder has grown.
func (b *Builder) Reset(result Type, params ...Type) {
	f := b.f
	if f == nil {
		return
	}
	if b.workspace == nil {
		b.workspace = new(workspace)
	}
	if !b.reused {
		f.ParamTypes = nil // other functions may share them
	}
	b.reused = true
	f.Result, f.ParamTypes = result, append(f.ParamTypes[:0], params...)
	b.begin()
	b.beginEntry()
}

func (b *Builder) begin() {
	f := b.f
	b.empty()
	b.block, b.pos, b.err, b.open, b.actual = Entry, f.Pos, nil, true, b.actual[:0]
	f.Clear()
	f.Names = append(f.Names[:0], "")
}

func (b *Builder) beginEntry() {
	f := b.f
	b.NewBlock("")
	f.Blocks[Entry].Label = Name(len(f.Names))
	f.Names = append(f.Names, "entry")
	for _, t := range f.ParamTypes {
		b.AddParam(Entry, t)
	}
}

// Func returns the function being built. Before Finish only its Values, Names,
// literals and the blocks' Label, ID and Frequency are meaningful.
func (b *Builder) Func() *Func { return b.f }

// Arg returns parameter i of the function.
func (b *Builder) Arg(i int) Value {
	if b.f == nil || i < 0 || i >= len(b.f.ParamTypes) {
		b.fail("there is no parameter %d", i)
		return None
	}
	return Value(i + 1)
}

// NewBlock adds a block. The label may be empty and need not be unique.
func (b *Builder) NewBlock(label string) Block {
	if !b.isOpen() {
		return NoBlock
	}
	if len(b.f.Blocks) == MaxBlocks {
		b.fail("the function is past the limit of %d blocks", MaxBlocks)
	}
	name, block := b.intern(label), scratch.Push(&b.f.Blocks)
	block.Label, block.Pos = name, b.pos
	b.closed = append(b.closed, false)
	return Block(len(b.f.Blocks) - 1)
}

// SetBlock makes block the one that receives instructions.
func (b *Builder) SetBlock(block Block) {
	if b.isBlock(block) {
		b.displaced = b.displaced || block < b.block
		b.block = block
	}
}

// Block returns the block that receives instructions.
func (b *Builder) Block() Block { return b.block }

// SetPos sets the position of the instructions and blocks made from now on.
func (b *Builder) SetPos(pos Pos) { b.pos = pos }

// Reserve returns a value that can be used at once and defined later, by Emit, BindParam or Replace.
func (b *Builder) Reserve(t Type) Value {
	v, def := b.newValue()
	def.Type = t
	return v
}

// AddParam gives block one more parameter.
func (b *Builder) AddParam(block Block, t Type) Value {
	v := b.Reserve(t)
	b.BindParam(block, v)
	return v
}

// BindParam defines a reserved value as the next parameter of block.
func (b *Builder) BindParam(block Block, v Value) {
	if !b.isBlock(block) {
		return
	}
	if !b.f.define(v, Param, block, 0) {
		b.refuseDefinition(v)
	}
	b.params, b.paramBlock = append(b.params, v), append(b.paramBlock, int32(block))
}

// Replace defines a reserved value as another name for an existing one.
func (b *Builder) Replace(reserved, with Value) {
	if b.isValue(reserved) && b.isValue(with) && b.isOpen() {
		b.aliases = append(b.aliases, alias{reserved, with})
	}
}

// Actual returns, after Finish, the value that took the place of one given to
// Replace or returned by Get. Any other value stands for itself.
func (b *Builder) Actual(v Value) Value {
	if v < None || int(v) >= len(b.actual) {
		return v
	}
	return Value(graph.Find(b.actual, int32(v)))
}

// Grow makes room for that many more values, instructions, operands and blocks.
func (b *Builder) Grow(values, instrs, operands, blocks int) {
	if !b.isOpen() {
		return
	}
	f := b.f
	values, instrs, operands, blocks = min(values, MaxValues), min(instrs, MaxValues), min(operands, 4*MaxValues), min(blocks, MaxBlocks)
	f.Values, f.Operands = slices.Grow(f.Values, max(0, values)), slices.Grow(f.Operands, max(0, operands))
	f.Instrs, b.instrBlock = slices.Grow(f.Instrs, max(0, instrs)), slices.Grow(b.instrBlock, max(0, instrs))
	f.Blocks, f.Edges = slices.Grow(f.Blocks, max(0, blocks)), slices.Grow(f.Edges, max(0, 2*blocks))
}

// Def returns v's description, so that its Flags, Class and ID can be set. The
// pointer is good until the next value is made.
func (b *Builder) Def(v Value) *ValueDef {
	if b.f != nil && b.f.has(v) {
		return &b.f.Values[v]
	}
	return b.failDef(v)
}

// Op appends an instruction and returns its result, or None if t is Void.
func (b *Builder) Op(op Op, t Type, args ...Value) Value { return b.compute(op, t, 0, args) }

// Call appends a call and returns its result, or None if there is none.
func (b *Builder) Call(callee *Func, args ...Value) Value {
	if !b.isOpen() || !b.isSibling(callee) {
		b.fail("the callee is not a function of this module")
		return None
	}
	return b.compute(OpCall, callee.Result, callee.Index, args)
}

// Opaque appends an instruction that reads args, has effects and yields a t
// (None for Void), but whose meaning only the caller knows.
func (b *Builder) Opaque(name string, t Type, args ...Value) Value {
	return b.compute(OpOpaque, t, b.Symbol(name), args)
}

// Emit appends an instruction whose result is a reserved value, or None.
func (b *Builder) Emit(op Op, result Value, sym int32, args ...Value) {
	if !b.open || b.closed[b.block] {
		b.refuse(op)
		return
	}
	if op.IsTerminator() {
		b.closed[b.block] = true
	}
	if !b.f.define(result, Result, b.block, len(b.f.Instrs)) && result != None {
		b.refuseDefinition(result)
	}
	b.instrBlock = append(b.instrBlock, int32(b.block))
	in := scratch.Push(&b.f.Instrs)
	in.Op, in.Result, in.Sym, in.Pos = op, result, sym, b.pos
	in.Args = b.store(args)
}

func (b *Builder) refuse(op Op) {
	if b.isOpen() {
		b.fail("%s follows the terminator of block %s", op, b.f.Label(b.block))
	}
}

// Jump ends the current block with an edge to another.
func (b *Builder) Jump(to Block, args ...Value) {
	b.Emit(OpJump, None, 0)
	b.edge(Target{Block: to, Args: args})
}

// Branch ends the current block with a choice between two edges.
func (b *Builder) Branch(condition Value, ifTrue, ifFalse Target) {
	b.Emit(OpBr, None, 0, condition)
	b.edge(ifTrue)
	b.edge(ifFalse)
}

// Switch ends the current block with an edge for each case and one for all other values.
func (b *Builder) Switch(selector Value, otherwise Target, cases ...Target) {
	b.Emit(OpSwitch, None, 0, selector)
	otherwise.Case = 0
	b.edge(otherwise)
	for _, target := range cases {
		target.Case = Truncate(b.Def(selector).Type, target.Case)
		b.edge(target)
	}
}

// Ret ends the current block by returning v, or nothing for None.
func (b *Builder) Ret(v Value) {
	if v == None {
		b.Emit(OpRet, None, 0)
	} else {
		b.Emit(OpRet, None, 0, v)
	}
}

// newValue returns a value with its description, which is zero. Filling that in is faster than copying one in.
func (b *Builder) newValue() (Value, *ValueDef) {
	if !b.open || len(b.f.Values) >= MaxValues {
		return None, b.failNewValue()
	}
	v := Value(len(b.f.Values))
	return v, scratch.Push(&b.f.Values)
}

func (b *Builder) failNewValue() *ValueDef {
	if b.isOpen() {
		b.fail("the function is past the limit of %d values", MaxValues)
	}
	return &ValueDef{}
}

func (b *Builder) add(def ValueDef) Value {
	v, added := b.newValue()
	*added = def
	return v
}

// define reports whether v was reserved.
func (f *Func) define(v Value, kind ValueKind, block Block, index int) bool {
	if !f.has(v) {
		return false
	}
	def := &f.Values[v]
	if def.Kind != Reserved {
		return false
	}
	def.Kind, def.Block, def.Index = kind, block, int32(index)
	return true
}

// refuseDefinition lets only a register pass, which may be assigned many times.
func (b *Builder) refuseDefinition(v Value) {
	if b.isValue(v) && b.f.Values[v].Kind != Register {
		b.fail("%s is defined twice; the first definition is in block %s", b.f.Describe(v), b.f.Label(b.f.Values[v].Block))
	}
}

func (b *Builder) compute(op Op, t Type, sym int32, args []Value) Value {
	result := None
	if t != Void {
		result = b.Reserve(t)
	}
	b.Emit(op, result, sym, args...)
	return result
}

// store needs the builder to be open.
func (b *Builder) store(values []Value) Span {
	f := b.f
	start := int32(len(f.Operands))
	for _, v := range values {
		if !f.has(v) {
			b.failID("value", int32(v))
			break
		}
		f.Operands = append(f.Operands, v)
	}
	return Span{start, int32(len(f.Operands))}
}

func (b *Builder) edge(target Target) {
	if b.isBlock(target.Block) {
		edge := scratch.Push(&b.f.Edges)
		edge.From, edge.To, edge.Case = b.block, target.Block, target.Case
		edge.Args = b.store(target.Args)
	}
}
