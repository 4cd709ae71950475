// Package isel selects arm64 instructions for the primitives that the pass simplify leaves.
//
// It goes forwards and selects every instruction. One that can absorb another,
// as an add does a shift, reads that one's operands instead, and a last sweep
// drops whatever is then unread.
//
// An integer narrower than its register has rubbish above it. A bool is 0 or 1,
// and a lane of bools is a mask of 32 bits; but since one from undefined memory
// may be anything, no clamp is left out on the strength of that.
package isel

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// value is a value of the selected function, as opposed to the source.
type value ir.Value

const (
	none      value = 0
	undefined value = 1
	zr        value = -1 // the zero register, where an instruction allows it
)

// Options steer selection.
type Options struct {
	Apple   bool // its variant of the calling convention
	KeepNil bool // a part of a large object at address 0 is at 0 too, so that Go knows the fault for a nil pointer
}

// Selector holds memory that is reused from function to function. The zero Selector is ready for use.
type Selector struct {
	src     *ir.Func
	types   *ir.Types
	options Options
	tree    dom.Tree
	out     mach.Func

	known     []fact   // by source value
	upper     []uint64 // by value: a bound on its whole integer register
	addresses []address
	products  [4]product // the latest
	literals  map[mach.Literal]value
	data      map[string]value

	block ir.Block
	in    *ir.Instr
	err   error
	flags condition // the latest, while nothing has spoilt it
	caller
	sweeper
	ranger
}

// fact is what is known of a source value.
type fact struct {
	value   value
	uses    int32
	address int32 // 1 + index in addresses, for a pointer
	clamp   clamp
}

// Select selects instructions for f, which must be simplified for Target. The result is valid until the next call.
func (s *Selector) Select(f *ir.Func, options Options) (*mach.Func, error) {
	s.options = options
	s.begin(f)
	for _, b := range s.tree.Order {
		s.block, s.flags = b, condition{}
		start := int32(len(s.out.Instrs))
		s.in = &f.Code(b)[0]
		s.enterRanges()
		if b == ir.Entry {
			s.receive()
		} else {
			s.declareParams()
		}
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End && s.err == nil; i++ {
			s.in = &f.Instrs[i]
			if result := s.instr(); s.in.Result != ir.None && s.err == nil {
				s.define(s.in.Result, result)
				s.defineRange()
			}
		}
		if s.err != nil {
			return nil, s.err
		}
		s.out.Blocks[b].Instrs = ir.Span{Start: start, End: int32(len(s.out.Instrs))}
	}
	s.sweep()
	return &s.out, nil
}

func (s *Selector) begin(f *ir.Func) {
	s.src, s.types, s.err = f, f.Module.Types, nil
	s.tree.Compute(f)
	old, n := &s.out, 3*len(f.Instrs)/2+len(f.Values)/4 // about how many instructions and values there will be
	s.out = mach.Func{
		Func: ir.Func{
			Module: f.Module, Index: f.Index, Name: f.Name, File: f.File, Pos: f.Pos, Names: f.Names, Incoming: f.Incoming,
			Blocks: append(old.Blocks[:0], f.Blocks...), Edges: append(old.Edges[:0], f.Edges...),
			Values: append(slices.Grow(old.Values[:0], n+len(f.Values)/4), ir.ValueDef{}, ir.ValueDef{Kind: ir.Undef}), Instrs: slices.Grow(old.Instrs[:0], n), Operands: slices.Grow(old.Operands[:0], len(f.Operands)+n),
		},
		Selected: slices.Grow(old.Selected[:0], n), Classes: append(old.Classes[:0], mach.Condition, mach.Condition), Literals: old.Literals[:0],
		Fixed: append(old.Fixed[:0], mach.Nowhere), Arrivals: old.Arrivals[:0], Signature: mach.Classify(f, s.options.Apple, nil), Tree: &s.tree,
	}
	s.upper, s.addresses = append(slices.Grow(s.upper[:0], n), 0, 0), s.addresses[:0]
	s.literals, s.data = scratch.Emptied(s.literals), scratch.Emptied(s.data)
	clear(s.products[:])
	s.known = scratch.Zeroed(s.known, len(f.Values))
	for i := range f.Instrs {
		for _, arg := range f.Args(&f.Instrs[i]) {
			s.known[arg].uses++
		}
	}
	for e := range f.Edges {
		for _, arg := range f.EdgeArgs(&f.Edges[e]) {
			s.known[arg].uses++
		}
		s.out.Edges[e].Args = ir.Span{}
	}
	for b := range s.out.Blocks {
		s.out.Blocks[b].Params, s.out.Blocks[b].Instrs = ir.Span{}, ir.Span{}
	}
}

func (s *Selector) declareParams() {
	s.out.Blocks[s.block].Params = ir.Span{Start: int32(len(s.out.Operands)), End: int32(len(s.out.Operands))}
	for _, param := range s.src.Params(s.block) {
		s.define(param, s.param(s.shapeOf(s.src.Type(param))))
	}
}

// param adds a parameter to the block, before any of its instructions.
func (s *Selector) param(result shape) value {
	params := &s.out.Blocks[s.block].Params
	v := s.newValue(result, ir.Param, int32(params.Len()))
	s.out.Operands = append(s.out.Operands, ir.Value(v))
	params.End++
	return v
}

func (s *Selector) define(source ir.Value, v value) {
	s.known[source].value = v
	if def := &s.out.Values[v]; def.ID == 0 {
		def.ID, def.Hint = uint32(source), s.src.Values[source].Hint
	}
}

func (s *Selector) instr() value {
	in := s.in
	args, t := s.src.Args(in), s.src.Type(in.Result)
	switch op := in.Op; {
	case op == ir.OpCopy:
		return s.value(args[0])
	case op == ir.OpSelect:
		return s.choose(t, args[0], args[1], args[2])
	case op.Is(ir.Composes):
		return s.composite(op, t, args)
	case op.Is(ir.Converts), op == ir.OpBitcast:
		return s.convert(op, t, args[0])
	case op.Is(ir.Memory) && op != ir.OpBarrier:
		return s.memory(op, t, args)
	case op == ir.OpOpaque && s.src.Module.InBounds && s.src.Names[in.Sym] == opaque.Cast:
		return s.cast(args[0])
	case op == ir.OpCall:
		return s.call(args)
	case op.IsTerminator():
		s.terminate(op, args)
		return none
	case op == ir.OpAny || op == ir.OpAll:
		return s.reduce(op, args[0])
	case len(args) == 0 || !op.IsArithmetic():
	case decl.IsShortVector(t):
		return s.lanewise(op, t, args)
	case t == ir.Bool:
		return s.boolean(op, args)
	case t >= ir.I8 && t <= ir.I64:
		return s.integer(op, t, args)
	case t == ir.F32 || t == ir.F64:
		return s.float(op, t, args)
	}
	return s.refuse()
}

func (s *Selector) refuse() value {
	name := s.in.Op.String()
	if s.in.Op == ir.OpOpaque {
		name += " " + s.src.Names[s.in.Sym]
	}
	return s.fail("arm64 cannot compile %s", name)
}

func (s *Selector) fail(format string, args ...any) value {
	if s.err == nil {
		s.err = s.src.Errorf(s.in.Pos, format, args...)
	}
	return undefined
}

// shape is the type of a value in the selected function.
type shape struct {
	ir.Type
	class mach.Class
}

var (
	nothing = shape{ir.Void, mach.Condition}
	word    = shape{ir.I64, mach.Int}
	status  = shape{ir.Bool, mach.Condition}
	single  = shape{ir.F32, mach.Vector}
	double  = shape{ir.F64, mach.Vector}
	quad    = shape{ir.Vec(ir.F32, 4), mach.Vector}
)

// vectorShape returns the shape that holds so many bytes of a vector register.
func vectorShape(bytes int) shape {
	switch {
	case bytes <= 4:
		return single
	case bytes <= 8:
		return double
	}
	return quad
}

func (s *Selector) classOf(t ir.Type) mach.Class { return mach.ClassOf(s.types, t) }

func (s *Selector) shapeOf(t ir.Type) shape {
	switch s.classOf(t) {
	case mach.Int:
		return word
	case mach.Vector:
		return vectorShape(mach.RegisterBytes(t))
	}
	return s.slotShape(t)
}

func (s *Selector) slotShape(t ir.Type) shape {
	info := s.types.Info(t)
	if info.Kind == ir.OpaqueKind && info.Size == 0 {
		s.fail("arm64 cannot hold %s, whose size is unknown", s.types.String(t))
	}
	return shape{info.Shape, mach.Memory}
}

func (s *Selector) newValue(of shape, kind ir.ValueKind, index int32) value {
	def := scratch.Push(&s.out.Values)
	def.Type, def.Class = of.Type, uint16(of.class)
	def.Kind, def.Block, def.Index = kind, s.block, index
	s.out.Classes, s.upper = append(s.out.Classes, of.class), append(s.upper, math.MaxUint64)
	return value(len(s.upper) - 1)
}

// emit adds an instruction whose R is filled in.
func (s *Selector) emit(in *mach.Instr, result shape, args ...value) value {
	out := &s.out
	index, start := int32(len(out.Instrs)), int32(len(out.Operands))
	for _, arg := range args {
		out.Operands = append(out.Operands, ir.Value(arg))
	}
	v, op := none, ir.OpOpaque
	if result != nothing {
		v = s.newValue(result, ir.Result, index)
	}
	switch {
	case in.Tied:
		op = ir.OpUpdate
	case in.Kind >= mach.Jump:
		op = s.in.Op
	}
	if in.SpoilsFlags() {
		s.flags = condition{}
	}
	out.Selected = append(out.Selected, *in)
	skeleton := scratch.Push(&out.Instrs)
	skeleton.Op, skeleton.Result, skeleton.Sym, skeleton.Pos = op, ir.Value(v), index, s.in.Pos
	skeleton.Args.Start, skeleton.Args.End = start, start+int32(len(args))
	return v
}

// operands gathers the operands of an instruction.
type operands struct {
	values [mach.MaxOperands]value
	count  int
}

// add returns what stands for v in an instruction's R.
func (o *operands) add(v value) asm.Reg {
	if v == zr {
		return asm.ZR
	}
	o.values[o.count] = v
	o.count++
	return mach.Operand + asm.Reg(o.count-1)
}

func (o *operands) list() []value { return o.values[:o.count] }

// inst adds a single instruction. Args are the registers that it reads, in the order of the assembly, and then any flags.
func (s *Selector) inst(in asm.Inst, result shape, args ...value) value {
	selected := mach.Instr{Inst: in}
	var read operands
	for i, operand := range in.Op.Operands() {
		if operand.Role&asm.Read != 0 {
			selected.R[i], args = read.add(args[0]), args[1:]
		}
		if operand.Role&asm.Written != 0 {
			selected.R[i], selected.Tied = mach.Result, operand.Role&asm.Read != 0
		}
	}
	for _, flags := range args {
		read.add(flags)
	}
	if in.Op.Is(asm.Branches) {
		selected.Kind = mach.Branch
	}
	return s.emit(&selected, result, read.list()...)
}

// op is inst for an instruction that has nothing but registers.
func (s *Selector) op(op asm.Op, size asm.Size, result shape, args ...value) value {
	return s.inst(asm.Inst{Op: op, Size: size}, result, args...)
}

// local returns the operands of v if it is the result of op in the block at hand.
// Absorbing an instruction from elsewhere might draw it into a loop.
func (s *Selector) local(v ir.Value, op ir.Op) []ir.Value {
	if def := &s.src.Values[v]; def.Kind == ir.Result && def.Block == s.block && s.src.Instrs[def.Index].Op == op {
		return s.src.Args(&s.src.Instrs[def.Index])
	}
	return nil
}

// sole is local for a value with no other use, whose instruction goes once it is absorbed.
func (s *Selector) sole(v ir.Value, op ir.Op) []ir.Value {
	if s.known[v].uses != 1 {
		return nil
	}
	return s.local(v, op)
}
