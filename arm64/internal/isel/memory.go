package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// memory selects loads and stores, and all that works on aggregates, which live in slots.
type memory struct {
	addressing
	lanes      *laneMoves
	conditions *conditions
	keepNil    bool
}

// maxInlineCopy is the most bytes that are copied through allocated registers.
const maxInlineCopy = 64

// nilPage is where the addresses end whose faults Go takes for a nil pointer.
const nilPage = 4096

// loadBytes loads 1, 2, 4, 8 or 16 bytes into a register of the given class.
func (s *memory) loadBytes(a address, class mach.Class, n int) value {
	in := s.at(mach.Access, a)
	in.Op, in.Size = pick(class == mach.Int, asm.Ldr, asm.FLdr), mach.SizeOf(n)
	if a.only.flags != none {
		in.Kind, in.From = mach.LoadIf, int64(a.only.holds)
		s.read(a.only.flags)
	}
	s.offerBase(in, a)
	return s.bounded(s.end(in, pick(class == mach.Int, word, vectorShape(n))), ones(uint64(8*n)))
}

// storeBytes stores the low bytes of x at an offset from a.
func (s *memory) storeBytes(a *address, offset int, x value, n int) {
	in := s.at(mach.Access, a.plus(offset))
	in.Op, in.Size, in.R[0] = pick(x == zr || s.class(x) == mach.Int, asm.Str, asm.FStr), mach.SizeOf(n), s.read(x)
	if a.only.flags != none {
		in.Kind, in.From = mach.StoreIf, int64(a.only.holds)
		s.read(a.only.flags)
	}
	base := s.offerBase(in, *a)
	s.write(in, a)
	if base != none {
		s.out.Values[base].Base = a.base // it is the new aggregate's slot that is written
	}
}

func (s *memory) load(a address, t ir.Type) value {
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
		return s.lanes.assemble(t, lanes[:size])
	case size == 12 && !a.padded:
		return s.inst(asm.Inst{Op: asm.InsLane, Size: asm.S, Amount: 2}, quad, s.loadBytes(a, class, 8), s.loadBytes(a.plus(8), class, 4))
	default:
		return s.loadBytes(a, class, pick(size == 12, 16, size))
	}
}

// store stores a value that lives in a register.
func (s *memory) store(a *address, t ir.Type, x value) {
	switch size := s.types.Info(t).Size; {
	case t.IsVector() && t.Scalar() == ir.Bool:
		for i := range size {
			s.storeBytes(a, i, s.lanes.scalar(ir.Bool, lane{of: x, index: uint8(i)}), 1)
		}
	case size == 12:
		s.storeBytes(a, 0, x, 8)
		s.storeBytes(a, 8, s.lanes.scalar(ir.F32, lane{of: x, index: 2}), 4)
	default:
		s.storeBytes(a, 0, x, size)
	}
}

// loadIf selects opaque.LoadIf.
func (s *memory) loadIf(t ir.Type, pointer, by ir.Value) value {
	a := s.pointee(pointer)
	a.only = s.conditions.condition(by)
	return s.load(a, t)
}

// storeIf selects opaque.StoreIf.
func (s *memory) storeIf(pointer, v, by ir.Value) {
	a, x := s.pointee(pointer), s.valueOrZero(v)
	a.only = s.conditions.condition(by)
	s.store(&a, s.src.Type(v), x)
}

// put stores any source value.
func (s *memory) put(a *address, v ir.Value) {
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
func (s *memory) copy(to *address, from address, size int, alive ...value) {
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
	in := s.at(mach.Copy, *to)
	in.R[0], in.From, in.Bytes = from.area, int64(from.offset), int32(size)
	if from.base != none {
		in.R[0] = s.read(from.base)
	}
	for _, v := range alive {
		s.read(v)
	}
	s.write(in, to)
}

func (s *memory) fill(to *address, size int) {
	if size <= maxInlineCopy {
		for done := 0; done < size; {
			n := min(8, 1<<mach.SizeOf(size-done))
			s.storeBytes(to, done, zr, n)
			done += n
		}
		return
	}
	in := s.at(mach.Fill, *to)
	in.R[0], in.Bytes = asm.ZR, int32(size)
	s.write(in, to)
}

func (s *memory) instr(op ir.Op, t ir.Type, args []ir.Value) value {
	switch op {
	case ir.OpLocal:
		info := s.types.Info(s.types.Info(t).Elem)
		a := address{area: mach.Locals, offset: round.Up(s.out.LocalBytes, pick(info.Size >= 16, 16, 8)), padded: true}
		s.out.LocalBytes = a.offset + info.Size
		s.remember(s.in.Result, a)
		return s.pointer(a)
	case ir.OpAccess:
		a := s.access(args)
		if s.keepNil && !a.padded && s.types.Info(s.src.Info(args[0]).Elem).Size > nilPage {
			pointer := s.pointer(a)
			flags := s.op(asm.CmpImm, asm.X, status, s.value(args[0]))
			s.known[s.in.Result].address = 0
			return s.inst(asm.Inst{Op: asm.Csel, Size: asm.X, Mod: asm.NE}, word, pointer, zr, flags)
		}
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
