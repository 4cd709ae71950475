package isel

import (
	"math"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// output writes the selected function. An instruction takes a call of begin, one of read
// for each operand, and one of end. Only literals may be made in between.
type output struct {
	source
	out      mach.Func
	upper    []uint64 // by value: a bound on its whole integer register
	literals map[mach.Literal]value
	flags    condition // the latest, while nothing has spoilt it
	first    int32     // of the operands of the instruction at hand
}

func (s *output) start(options Options) {
	f, out := s.src, &s.out
	n := 3*len(f.Instrs)/2 + len(f.Values)/4 // about how many instructions and values there will be
	if out.ValueName == nil {
		out.ValueName, out.InstrName = out.NameValue, out.NameInstr
	}
	out.Name, out.Machine, out.Source, out.Tree = f.Name, options.Machine, f, &s.tree
	out.Signature = mach.Classify(f, options.Apple, nil)
	out.Data, out.OutgoingBytes, out.LocalBytes, out.Calls = nil, 0, 0, false

	out.Blocks, out.Edges = scratch.Sized(out.Blocks, len(f.Blocks)), scratch.Sized(out.Edges, len(f.Edges))
	for b := range f.Blocks {
		out.Blocks[b] = regalloc.BlockDef{Edges: f.Blocks[b].Edges, Frequency: f.Blocks[b].Frequency}
	}
	out.Instrs, out.Selected = scratch.Empty(out.Instrs, n), scratch.Empty(out.Selected, n)
	out.Operands, out.Lists, out.Literals = scratch.Empty(out.Operands, len(f.Operands)+2*n), out.Lists[:0], out.Literals[:0]
	out.Values, out.Facts, s.upper = scratch.Empty(out.Values, n), scratch.Empty(out.Facts, n), scratch.Empty(s.upper, n)
	for range undefined + 1 {
		v := s.bounded(s.newValue(status, -1), 0)
		out.Values[v].Kind, out.Facts[v].Block = regalloc.Undefined, ir.NoBlock
	}
	s.literals = scratch.Emptied(s.literals)
}

// open starts the block at hand.
func (s *output) open() {
	block, params := &s.out.Blocks[s.block], int32(len(s.out.Lists))
	block.Params, block.Instrs.Start = ir.Span{Start: params, End: params}, int32(len(s.out.Instrs))
	s.flags = condition{}
}

func (s *output) close() { s.out.Blocks[s.block].Instrs.End = int32(len(s.out.Instrs)) }

// connect writes an edge.
func (s *output) connect(e int32, args []value) {
	out, start := &s.out, int32(len(s.out.Lists))
	out.Lists = append(out.Lists, args...)
	out.Edges[e] = regalloc.Edge{From: s.block, To: s.src.Edges[e].To, Args: ir.Span{Start: start, End: int32(len(out.Lists))}}
}

func (s *output) newValue(of shape, index int32) value {
	v := value(len(s.upper))
	s.upper = append(s.upper, math.MaxUint64)
	facts := scratch.Push(&s.out.Facts)
	facts.Type, facts.Block, facts.Index = of, s.block, index
	def := scratch.Push(&s.out.Values)
	def.ID = int32(v)
	facts.Class, def.Class = classesOf(of)
	if def.Class == regalloc.Memory {
		def.Bytes = int32(s.types.Info(of).Size)
	}
	return v
}

func (s *output) class(v value) mach.Class { return s.out.Facts[v].Class }

// isHere reports whether v is defined in the block at hand.
func (s *output) isHere(v value) bool { return s.out.Facts[v].Block == s.block }

// definition returns the instruction whose result is v, or nil.
func (s *output) definition(v value) *mach.Instr {
	if index := s.out.Facts[v].Index; index >= 0 && s.out.Values[v].Kind == regalloc.Computed {
		return &s.out.Selected[index]
	}
	return nil
}

// param adds a parameter to the block, before any of its instructions.
func (s *output) param(result shape) value {
	params := &s.out.Blocks[s.block].Params
	v := s.newValue(result, ^int32(params.Len()))
	s.out.Lists = append(s.out.Lists, v)
	params.End++
	return v
}

// bounded records a bound on a value that has just been made.
func (s *output) bounded(v value, upper uint64) value {
	s.upper[v] = upper
	return v
}

// begin starts an instruction. The pointer is good until the next.
func (s *output) begin(kind mach.Kind) *mach.Instr {
	in := scratch.Push(&s.out.Selected)
	in.Kind, in.Pos = kind, s.in.Pos
	s.first = int32(len(s.out.Operands))
	return in
}

// read adds an operand, and returns what stands for it in the instruction's R.
func (s *output) read(v value) asm.Reg {
	if v == zr {
		return asm.ZR
	}
	scratch.Push(&s.out.Operands).Value = v
	return mach.Operand + asm.Reg(int32(len(s.out.Operands))-1-s.first)
}

// latest returns the operand that was added last, which after end is the result.
func (s *output) latest() *regalloc.Operand { return &s.out.Operands[len(s.out.Operands)-1] }

// fix puts the latest operand in a register.
func (s *output) fix(r mach.Loc) { *s.latest() = s.latest().At(mach.ToAllocator(r)) }

// tie makes the latest result start as a copy of the first operand.
func (s *output) tie() { *s.latest() = s.latest().Tied(0) }

// end completes an instruction, and returns its result.
func (s *output) end(in *mach.Instr, result shape) value {
	out := &s.out
	id, clobber := int32(len(out.Instrs)), regalloc.NoClobber
	if result != nothing {
		in.Result = s.newValue(result, id)
		operand := scratch.Push(&out.Operands)
		operand.Value, operand.Writes, operand.IsLate = in.Result, true, true
	}
	if in.SpoilsFlags() {
		s.flags = condition{}
		if in.Kind == mach.Call {
			clobber = mach.ByCall
		} else if result != status {
			clobber = mach.ByCompare
		}
	}
	instr := scratch.Push(&out.Instrs)
	instr.ID, instr.Clobber = id, clobber
	instr.Operands.Start, instr.Operands.End = s.first, int32(len(out.Operands))
	return in.Result
}

// emit adds an instruction whose R is its result and then its operands.
func (s *output) emit(kind mach.Kind, inst asm.Inst, result shape, args ...value) value {
	in := s.begin(kind)
	in.Inst = inst
	in.R[0] = mach.Result
	for i, arg := range args {
		in.R[i+1] = s.read(arg)
	}
	return s.end(in, result)
}

// inst is op for an instruction that has more than registers.
func (s *output) inst(inst asm.Inst, result shape, args ...value) value {
	v := s.op(inst.Op, inst.Size, result, args...)
	in := &s.out.Selected[len(s.out.Selected)-1]
	in.Mod, in.Amount, in.Imm = inst.Mod, inst.Amount, inst.Imm
	return v
}

// op adds a single instruction, which may write only its first register. Args are
// the registers that it reads, in the order of the assembly, and then any flags.
func (s *output) op(op asm.Op, size asm.Size, result shape, args ...value) value {
	in := s.begin(pick(op.Is(asm.Branches), mach.Branch, mach.Plain))
	in.Op, in.Size = op, size
	first, at := op.FirstRole(), 0
	if first == asm.Written {
		at = 1
	}
	for _, arg := range args {
		if r := s.read(arg); at < op.Registers() {
			in.R[at] = r
		}
		at++
	}
	v := s.end(in, result)
	if first&asm.Written != 0 {
		in.R[0] = mach.Result
	}
	if first == asm.Read|asm.Written {
		s.tie()
	}
	return v
}

func (s *output) immediate(op asm.Op, size asm.Size, x value, n int64) value {
	return s.inst(asm.Inst{Op: op, Size: size, Imm: n}, word, x)
}
