package isel

import (
	"math"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// output writes the selected function. It has the source's blocks and edges, under the same numbers.
type output struct {
	source
	out      mach.Func
	upper    []uint64 // by value: a bound on its whole integer register
	literals map[mach.Literal]value
	flags    condition // the latest, while nothing has spoilt it
}

func (s *output) start(signature mach.Signature) {
	f, old := s.src, &s.out
	n := 3*len(f.Instrs)/2 + len(f.Values)/4 // about how many instructions and values there will be
	s.out = mach.Func{
		Func: ir.Func{
			Module: f.Module, Index: f.Index, Name: f.Name, File: f.File, Pos: f.Pos, Names: f.Names, Incoming: f.Incoming,
			Blocks:   append(old.Blocks[:0], f.Blocks...),
			Edges:    append(old.Edges[:0], f.Edges...),
			Values:   append(scratch.Empty(old.Values, n+len(f.Values)/4), ir.ValueDef{}, ir.ValueDef{Kind: ir.Undef}),
			Instrs:   scratch.Empty(old.Instrs, n),
			Operands: scratch.Empty(old.Operands, len(f.Operands)+n),
		},
		Selected:  scratch.Empty(old.Selected, n),
		Classes:   append(old.Classes[:0], mach.Condition, mach.Condition),
		Literals:  old.Literals[:0],
		Fixed:     append(old.Fixed[:0], mach.Nowhere),
		Arrivals:  old.Arrivals[:0],
		Signature: signature,
		Tree:      &s.tree,
	}
	for e := range s.out.Edges {
		s.out.Edges[e].Args = ir.Span{}
	}
	for b := range s.out.Blocks {
		s.out.Blocks[b].Params, s.out.Blocks[b].Instrs = ir.Span{}, ir.Span{}
	}
	s.upper = append(scratch.Empty(s.upper, n), 0, 0)
	s.literals = scratch.Emptied(s.literals)
}

// open starts the block at hand.
func (s *output) open() {
	block, operands, instrs := &s.out.Blocks[s.block], int32(len(s.out.Operands)), int32(len(s.out.Instrs))
	block.Params, block.Instrs = ir.Span{Start: operands, End: operands}, ir.Span{Start: instrs, End: instrs}
	s.flags = condition{}
}

func (s *output) close() { s.out.Blocks[s.block].Instrs.End = int32(len(s.out.Instrs)) }

// list stores the operands of an instruction or an edge.
func (s *output) list(values []value) ir.Span {
	start := int32(len(s.out.Operands))
	for _, v := range values {
		s.out.Operands = append(s.out.Operands, ir.Value(v))
	}
	return ir.Span{Start: start, End: int32(len(s.out.Operands))}
}

func (s *output) newValue(of shape, kind ir.ValueKind, index int32) value {
	def := scratch.Push(&s.out.Values)
	def.Type, def.Class = of.Type, uint16(of.class)
	def.Kind, def.Block, def.Index = kind, s.block, index
	s.out.Classes = append(s.out.Classes, of.class)
	s.upper = append(s.upper, math.MaxUint64)
	return value(len(s.upper) - 1)
}

// param adds a parameter to the block, before any of its instructions.
func (s *output) param(result shape) value {
	params := &s.out.Blocks[s.block].Params
	v := s.newValue(result, ir.Param, int32(params.Len()))
	s.out.Operands = append(s.out.Operands, ir.Value(v))
	params.End++
	return v
}

// bounded records a bound on a value that has just been made.
func (s *output) bounded(v value, upper uint64) value {
	s.upper[v] = upper
	return v
}

// emit adds an instruction whose R is filled in.
func (s *output) emit(in *mach.Instr, result shape, args ...value) value {
	out := &s.out
	index := int32(len(out.Instrs))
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
	skeleton.Args = s.list(args)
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
func (s *output) inst(in asm.Inst, result shape, args ...value) value {
	selected := mach.Instr{Inst: in}
	var read operands
	for i, operand := range in.Op.Operands() {
		if operand.Role&asm.Read != 0 {
			selected.R[i] = read.add(args[0])
			args = args[1:]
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
func (s *output) op(op asm.Op, size asm.Size, result shape, args ...value) value {
	return s.inst(asm.Inst{Op: op, Size: size}, result, args...)
}

func (s *output) immediate(op asm.Op, size asm.Size, x value, n int64) value {
	return s.inst(asm.Inst{Op: op, Size: size, Imm: n}, word, x)
}
