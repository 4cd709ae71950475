package regalloc

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Builder makes a Func. Blocks may be filled in any order, but each in one go: SetBlock,
// its instructions, then its edges. The first misuse is remembered and returned by Finish.
type Builder struct {
	f     Func
	block Block
	err   error
}

// NewBuilder starts a function. It has block 0, which is the current block.
func NewBuilder(m *Machine, name string) *Builder {
	b := new(Builder)
	b.Reset(m, name)
	return b
}

// Reset is NewBuilder in the memory of the function before, which is lost.
func (b *Builder) Reset(m *Machine, name string) {
	old := &b.f
	*b = Builder{f: Func{
		Name: name, Machine: m,
		Values: append(old.Values[:0], ValueDef{Kind: Undefined}), Blocks: append(old.Blocks[:0], BlockDef{}),
		Instrs: old.Instrs[:0], Edges: old.Edges[:0], Operands: old.Operands[:0], Lists: old.Lists[:0],
	}}
}

// Func returns the function being built, in which a value's ID and Variable and a block's Frequency and Divergent can be set.
func (b *Builder) Func() *Func { return &b.f }

// Value returns a new value, to be defined by one Def or as a parameter.
func (b *Builder) Value(class ClassID) Value { return b.add(ValueDef{Class: class}) }

// Memory is Value for one of so many bytes that lives in a slot.
func (b *Builder) Memory(bytes int) Value {
	return b.add(ValueDef{Class: Memory, Bytes: int32(min(max(bytes, -1), maxValueBytes+1))})
}

// Remade returns a value, such as a constant, that the caller makes wherever an edit says so.
// It is cheap if that costs no more than a move.
func (b *Builder) Remade(class ClassID, cheap bool) Value {
	return b.add(ValueDef{Class: class, Kind: Remade, Cheap: cheap})
}

// SlotAddress returns the remade address of an offset in the slot of base. Those that turn out to be equal share registers.
func (b *Builder) SlotAddress(class ClassID, base Value, offset int32) Value {
	return b.add(ValueDef{Class: class, Kind: SlotAddress, Cheap: true, Base: base, Offset: offset})
}

// Undefined returns a value for which any contents will do.
func (b *Builder) Undefined(class ClassID) Value {
	return b.add(ValueDef{Class: class, Kind: Undefined})
}

func (b *Builder) add(def ValueDef) Value {
	def.ID = int32(len(b.f.Values))
	b.f.Values = scratch.Append(b.f.Values, def)
	return Value(def.ID)
}

// NewBlock adds a block that defines the given values as its parameters.
func (b *Builder) NewBlock(params ...Value) Block {
	b.f.Blocks = append(b.f.Blocks, BlockDef{Params: b.list(params)})
	return Block(len(b.f.Blocks) - 1)
}

// SetBlock makes an empty block the one that receives instructions and edges.
func (b *Builder) SetBlock(block Block) {
	f := &b.f
	switch {
	case block < 0 || int(block) >= len(f.Blocks):
		b.fail("there is no block %d", block)
	case f.Blocks[block].Instrs.Len() > 0:
		b.fail("block %d has its instructions already", block)
	default:
		instrs, edges := int32(len(f.Instrs)), int32(len(f.Edges))
		b.block = block
		f.Blocks[block].Instrs = Span{Start: instrs, End: instrs}
		f.Blocks[block].Edges = Span{Start: edges, End: edges}
	}
}

// Instr adds an instruction with the caller's own id, and returns its index.
func (b *Builder) Instr(id int32, operands ...Operand) int {
	return b.Clobbering(id, NoClobber, operands...)
}

// Clobbering is Instr for one that also spoils registers.
func (b *Builder) Clobbering(id int32, clobber ClobberID, operands ...Operand) int {
	f := &b.f
	if len(f.Blocks) == 0 {
		return -1
	}
	start := int32(len(f.Operands))
	f.Operands = append(f.Operands, operands...)
	f.Instrs = scratch.Append(f.Instrs, Instr{ID: id, Operands: Span{Start: start, End: int32(len(f.Operands))}, Clobber: clobber})
	f.Blocks[b.block].Instrs.End++
	return len(f.Instrs) - 1
}

// Copy defines dst as what src holds. It is a hint, and takes a move only if the two cannot share a register.
// Here and in Collect, Split and Extract, a uniform value may be copied to a file that is not.
func (b *Builder) Copy(id int32, dst, src Value) int { return b.Collect(id, dst, src) }

// Collect defines a tuple as the given parts, end to end.
func (b *Builder) Collect(id int32, tuple Value, parts ...Value) int {
	return b.copy(id, []Value{tuple}, parts, 0)
}

// Split defines the given parts as those of a tuple, from its start on.
func (b *Builder) Split(id int32, parts []Value, tuple Value) int {
	return b.copy(id, parts, []Value{tuple}, 0)
}

// Extract defines part as what lies at an offset in a tuple. The offset counts registers, or halves if the part's class does.
func (b *Builder) Extract(id int32, part, tuple Value, offset int) int {
	f := &b.f
	if f.Machine == nil || !f.hasValue(part) || !f.Machine.hasClass(f.Values[part].Class) || offset < 0 || offset >= 2*MaxTuple {
		b.fail("instruction %d cannot extract value %d at offset %d", id, part, offset)
		return -1
	}
	if !f.Machine.Classes[f.Values[part].Class].Halves {
		offset *= 2
	}
	return b.copy(id, []Value{part}, []Value{tuple}, uint8(offset))
}

func (b *Builder) copy(id int32, results, sources []Value, skip uint8) int {
	f := &b.f
	index := b.Instr(id)
	if index < 0 {
		return index
	}
	for _, v := range results {
		f.Operands = append(f.Operands, Def(v))
	}
	for _, v := range sources {
		f.Operands = append(f.Operands, Use(v))
	}
	in := &f.Instrs[index]
	in.IsCopy, in.Skip, in.Operands.End = true, skip, int32(len(f.Operands))
	return index
}

// Edge adds an edge from the current block, and returns its index.
func (b *Builder) Edge(to Block, args ...Value) int { return b.EdgeOf(BothEdge, to, args...) }

// EdgeOf is Edge for one that only the lanes or only the wave take.
func (b *Builder) EdgeOf(kind EdgeKind, to Block, args ...Value) int {
	f := &b.f
	if len(f.Blocks) == 0 {
		return -1
	}
	f.Edges = append(f.Edges, Edge{From: b.block, To: to, Args: b.list(args), Kind: kind})
	f.Blocks[b.block].Edges.End++
	return len(f.Edges) - 1
}

// Finish returns the function. Whether it is valid SSA comes out when it is allocated.
//
// If blocks are Divergent and no edge has a kind, Finish finds the wave's edges. The blocks must then be numbered in
// the order in which a wave runs them, with each loop in one run that only its last block repeats. This renumbers
// the edges: each block keeps its own in their order, and those that only the wave takes follow them.
func (b *Builder) Finish() (*Func, error) {
	switch {
	case b.f.Machine == nil:
		b.fail("the builder needs a machine")
	case len(b.f.Values) > ir.MaxValues || len(b.f.Blocks) > ir.MaxBlocks:
		b.fail("the function is past the limit of %d values and %d blocks", ir.MaxValues, ir.MaxBlocks)
	}
	if b.err == nil {
		b.err = b.f.routeWave()
	}
	if b.err != nil {
		return nil, b.err
	}
	return &b.f, nil
}

func (b *Builder) list(values []Value) Span {
	start := int32(len(b.f.Lists))
	b.f.Lists = append(b.f.Lists, values...)
	return Span{Start: start, End: int32(len(b.f.Lists))}
}

func (b *Builder) fail(format string, args ...any) {
	if b.err == nil {
		b.err = b.f.errorf(format, args...)
	}
}

func (f *Func) hasValue(v Value) bool { return v > None && int(v) < len(f.Values) }

func (m *Machine) hasClass(c ClassID) bool { return c >= 0 && int(c) < len(m.Classes) }
