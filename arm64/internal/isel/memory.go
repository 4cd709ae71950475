package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// maxInlineCopy is the most bytes that are copied through allocated registers.
const maxInlineCopy = 64

// nilPage is where the addresses end whose faults Go takes for a nil pointer.
const nilPage = 4096

// loadBytes loads 1, 2, 4, 8 or 16 bytes into a register of the given class.
func (s *Selector) loadBytes(a address, class mach.Class, n int) value {
	var read operands
	in := s.at(mach.Access, a, &read)
	in.Op, in.Size = pick(class == mach.Int, asm.Ldr, asm.FLdr), mach.SizeOf(n)
	s.offerBase(&in, a, &read)
	return s.bounded(s.emit(&in, pick(class == mach.Int, word, vectorShape(n)), read.list()...), ones(uint64(8*n)))
}

// storeBytes stores the low bytes of x at an offset from a.
func (s *Selector) storeBytes(a *address, offset int, x value, n int) {
	var read operands
	in := s.at(mach.Access, a.plus(offset), &read)
	in.Op, in.Size, in.R[0] = pick(x == zr || s.out.Classes[max(x, 0)] == mach.Int, asm.Str, asm.FStr), mach.SizeOf(n), read.add(x)
	s.offerBase(&in, *a, &read)
	s.write(&in, a, &read)
}

func (s *Selector) load(a address, t ir.Type) value {
	size := s.types.Info(t).Size
	switch class := s.classOf(t); {
	case class == mach.Memory:
		to := s.allocate(t)
		s.copy(&to, a, size)
		return to.base
	case t.IsVector() && t.Scalar() == ir.Bool:
		var lanes [4]lane
		for i := range size {
			lanes[i].of = s.op(asm.Neg, asm.W, word, s.load(a.plus(i), ir.Bool))
		}
		return s.assemble(t, lanes[:size])
	case size == 12 && !a.padded:
		return s.inst(asm.Inst{Op: asm.InsLane, Size: asm.S, Amount: 2}, quad, s.loadBytes(a, class, 8), s.loadBytes(a.plus(8), class, 4))
	default:
		return s.loadBytes(a, class, pick(size == 12, 16, size))
	}
}

// store stores a value that lives in a register.
func (s *Selector) store(a *address, t ir.Type, x value) {
	switch size := s.types.Info(t).Size; {
	case t.IsVector() && t.Scalar() == ir.Bool:
		for i := range size {
			s.storeBytes(a, i, s.scalar(ir.Bool, lane{of: x, index: uint8(i)}), 1)
		}
	case size == 12:
		s.storeBytes(a, 0, x, 8)
		s.storeBytes(a, 8, s.scalar(ir.F32, lane{of: x, index: 2}), 4)
	default:
		s.storeBytes(a, 0, x, size)
	}
}

// put stores any source value.
func (s *Selector) put(a *address, v ir.Value) {
	def, size := &s.src.Values[v], s.src.Info(v).Size
	switch {
	case def.Kind == ir.Undef:
	case def.Kind == ir.Zero:
		s.fill(a, size)
	case s.classOf(def.Type) == mach.Memory:
		s.copy(a, s.storage(v), size)
	default:
		s.store(a, def.Type, s.valueOrZero(v))
	}
}

// copy copies bytes between objects that do not overlap, and keeps the given aggregates alive until it has.
func (s *Selector) copy(to *address, from address, size int, alive ...value) {
	if size <= maxInlineCopy && len(alive) == 0 {
		for done := 0; done < size; {
			// Two loads and then two stores can become pairs.
			n := mach.SizeOf(size - done).Bytes()
			var pieces [2]value
			count := min(len(pieces), (size-done)/n)
			for i := range count {
				pieces[i] = s.loadBytes(from.plus(done+i*n), mach.Vector, n)
			}
			for _, piece := range pieces[:count] {
				s.storeBytes(to, done, piece, n)
				done += n
			}
		}
		return
	}
	if from.index != none {
		if s.isAggregate(from) {
			alive = append(alive, from.base)
		}
		from = address{base: s.pointer(from)}
	}
	var read operands
	in := s.at(mach.Copy, *to, &read)
	if in.R[0], in.From, in.Bytes = from.area, int64(from.offset), int32(size); from.base != none {
		in.R[0] = read.add(from.base)
	}
	for _, v := range alive {
		read.add(v)
	}
	s.write(&in, to, &read)
}

func (s *Selector) fill(to *address, size int) {
	if size <= maxInlineCopy {
		for done := 0; done < size; {
			n := min(8, 1<<mach.SizeOf(size-done))
			s.storeBytes(to, done, zr, n)
			done += n
		}
		return
	}
	var read operands
	in := s.at(mach.Fill, *to, &read)
	in.R[0], in.Bytes = asm.ZR, int32(size)
	s.write(&in, to, &read)
}

func (s *Selector) memory(op ir.Op, t ir.Type, args []ir.Value) value {
	switch op {
	case ir.OpLocal:
		info := s.types.Info(s.types.Info(t).Elem)
		a := address{area: mach.Locals, offset: round.Up(s.out.LocalBytes, pick(info.Size >= 16, 16, 8)), padded: true}
		s.out.LocalBytes = a.offset + info.Size
		s.remember(s.in.Result, a)
		return s.pointer(a)
	case ir.OpAccess:
		a := s.follow(s.pointee(args[0]), s.src.Info(args[0]).Elem, args[1:])
		if s.options.KeepNil && !a.padded && s.types.Info(s.src.Info(args[0]).Elem).Size > nilPage {
			pointer := s.pointer(a)
			flags := s.op(asm.CmpImm, asm.X, status, s.value(args[0]))
			return s.inst(asm.Inst{Op: asm.Csel, Size: asm.X, Mod: asm.NE}, word, pointer, zr, flags)
		}
		s.remember(s.in.Result, a)
		return s.pointer(a)
	case ir.OpArrayLen:
		return s.refuse()
	case ir.OpLoad:
		return s.load(s.pointee(args[0]), t)
	case ir.OpStore:
		a := s.pointee(args[0])
		s.put(&a, args[1])
		return none
	case ir.OpFence:
		return s.op(asm.Dmb, 0, nothing)
	}
	return s.atomic(op, s.src.Info(args[0]).Elem, args)
}

// modifications gives what each atomic does to the old value.
var modifications = [ir.NumOps]struct {
	op    asm.Op
	keeps asm.Mod
}{
	ir.OpAtomicSwap: {op: asm.Mov}, ir.OpAtomicAdd: {op: asm.Add}, ir.OpAtomicSub: {op: asm.Sub},
	ir.OpAtomicAnd: {op: asm.And}, ir.OpAtomicOr: {op: asm.Orr}, ir.OpAtomicXor: {op: asm.Eor},
	ir.OpAtomicSMin: {asm.Csel, asm.LT}, ir.OpAtomicSMax: {asm.Csel, asm.GT}, ir.OpAtomicUMin: {asm.Csel, asm.LO}, ir.OpAtomicUMax: {asm.Csel, asm.HI},
}

func (s *Selector) atomic(op ir.Op, t ir.Type, args []ir.Value) (old value) {
	size, pointer := mach.SizeOf(s.types.Info(t).Size), s.value(args[0])
	operand := s.value(args[len(args)-1])
	if t.IsFloat() && op != ir.OpAtomicLoad {
		operand = s.op(asm.FmovToInt, max(size, asm.S), word, operand)
	}
	in := mach.Instr{Kind: mach.Modify, Inst: asm.Inst{Op: asm.Mov}, Constraints: mach.Constraints{Early: true}}
	switch op {
	case ir.OpAtomicStore:
		return s.op(asm.Stlr, size, nothing, operand, pointer)
	case ir.OpAtomicLoad:
		old = s.op(asm.Ldar, size, word, pointer)
	case ir.OpAtomicCAS:
		in.Kind, in.Constraints = mach.Swap, mach.Constraints{Fixed: int32(len(s.out.Fixed))}
		in.Size, in.R = size, [4]asm.Reg{mach.Result, mach.Operand, mach.Operand + 1, mach.Operand + 2}
		s.out.Fixed = append(s.out.Fixed, mach.Scratch0, mach.Nowhere, mach.Nowhere, mach.Nowhere)
		old = s.emit(&in, word, pointer, s.comparable(args[1], false), operand)
	default:
		in.Op, in.Mod = modifications[op].op, modifications[op].keeps
		if in.Op == asm.Csel {
			operand = s.comparable(args[1], op.Is(ir.Signed))
		}
		in.Size, in.R = size, [4]asm.Reg{mach.Result, mach.Operand, mach.Operand + 1}
		old = s.emit(&in, word, pointer, operand)
	}
	if t.IsFloat() {
		return s.op(asm.FmovToFloat, max(size, asm.S), s.shapeOf(t), old)
	}
	return s.bounded(old, ones(uint64(t.Bits())))
}

// comparable returns the integer v in at least 32 bits.
func (s *Selector) comparable(v ir.Value, signed bool) value {
	switch {
	case s.src.Type(v) >= ir.I32:
		return s.value(v)
	case signed:
		return s.signExtend(v, asm.W)
	}
	return s.zeroExtend(v)
}
