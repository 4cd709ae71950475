package isel

import (
	"math/bits"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// addressing computes addresses, as far as an instruction cannot.
type addressing struct {
	*values
	addresses []address
	known     []addressFacts   // by source value
	products  [4]product       // the latest
	data      map[string]value // the constant tables, by their bytes
}

type addressFacts struct {
	address int32 // 1 + index in addresses, for a pointer or a table
	clamp   clamp // for an index
}

func (s *addressing) forget() {
	s.addresses, s.known = s.addresses[:0], scratch.Zeroed(s.known, len(s.src.Values))
	s.data = scratch.Emptied(s.data)
	clear(s.products[:])
}

// maxIndexShift is the most by which an addition can shift a register that it extends.
const maxIndexShift = 4

// address is base + offset + index*scale. The base is a pointer, or an aggregate
// for its slot, or none for an area of the frame. A store to an aggregate makes a new one.
type address struct {
	base          value
	area          mach.Loc
	index         value
	offset, scale int
	wide          bool      // the index has 64 bits, not 32
	padded        bool      // reading a little past the object is harmless
	only          condition // on which a load or a store happens, if it has flags
}

func (a address) plus(offset int) address {
	a.offset += offset
	return a
}

// clamp remembers an index that has been brought within a length.
type clamp struct {
	value  value
	length int32
}

func (s *addressing) remember(v ir.Value, a address) {
	s.addresses = append(s.addresses, a)
	s.known[v].address = int32(len(s.addresses))
}

// pointee returns where the pointer v points.
func (s *addressing) pointee(v ir.Value) address {
	if at := s.known[v].address; at != 0 && (s.addresses[at-1].index == none || s.src.Values[v].Block == s.block) {
		return s.addresses[at-1]
	}
	return address{base: s.value(v)}
}

// access finds where the result of that operation points.
func (s *addressing) access(args []ir.Value) address {
	a := s.follow(s.pointee(args[0]), s.src.Info(args[0]).Elem, args[1:])
	s.remember(s.in.Result, a)
	return a
}

// cast selects opaque.Cast.
func (s *addressing) cast(args []ir.Value) value {
	if len(args) == 1 {
		return s.value(args[0])
	}
	a, stride := s.pointee(args[0]), s.types.Info(s.src.Info(args[0]).Elem).Stride
	if n, constant := s.src.Int(args[1]); constant {
		a = a.plus(int(uint32(n)) * stride)
	} else if stride != 0 {
		a = s.index(a, s.value(args[1]), false, stride)
	}
	s.remember(s.in.Result, a)
	return s.pointer(a)
}

// allocate returns a new aggregate with any contents.
func (s *addressing) allocate(t ir.Type) address {
	return address{base: s.end(s.begin(mach.Plain), s.slotShape(t)), padded: true}
}

func (s *addressing) isAggregate(a address) bool { return s.class(a.base) == mach.Memory }

// follow returns the address of the part that the indices select in an object of type t.
func (s *addressing) follow(a address, t ir.Type, indices []ir.Value) address {
	for _, index := range indices {
		info := s.types.Info(t)
		if info.Parts() == 0 && !s.src.Module.InBounds && !s.isConstant(index, 0) {
			s.fail("access into an array sized at run time needs an entry point to give its length")
		}
		if n, constant := s.src.Int(index); constant && info.Parts() == 0 {
			t, a = info.Elem, a.plus(int(n)*info.Stride)
		} else if i, constant := s.clampConstant(index, info.Parts()); constant {
			var offset int
			t, offset = info.Part(i)
			a = a.plus(offset)
		} else {
			t = info.Elem
			if info.Len != 1 && info.Stride != 0 {
				a = s.index(a, s.clamped(index, info.Len), s.src.Type(index) == ir.I64, info.Stride)
			}
		}
	}
	if a.index != none && !isShift(a.scale) {
		scale := min(a.scale&-a.scale, 1<<maxIndexShift)
		a.index, a.scale = s.scaled(a.index, a.scale/scale, zr), scale
	}
	return a
}

func isShift(scale int) bool { return scale&(scale-1) == 0 && scale <= 1<<maxIndexShift }

// index adds to an address an index that is in range. That of an aggregate may be left with any scale.
func (s *addressing) index(a address, i value, wide bool, stride int) address {
	if s.isAggregate(a) {
		// No offset in an aggregate needs more than 32 bits.
		if a.index != none && a.scale%stride != 0 {
			i, stride = s.scaled(i, stride, zr), 1
		}
		if a.index != none {
			i = s.scaled(a.index, a.scale/stride, i)
		}
		a.index, a.scale = i, stride
		return a
	}
	if a.base == none || a.index != none {
		a = address{base: s.pointer(a), padded: a.padded} // which a loop may be able to keep in a register
	}
	switch {
	case isShift(stride):
		a.index, a.scale, a.wide = i, stride, wide
	case stride&(stride-1) == 0 && (wide || s.upper[i] <= ones(32)):
		a.base = s.inst(asm.Inst{Op: asm.Add, Size: asm.X, Amount: log2(stride)}, word, a.base, i)
	default:
		a.base = s.op(pick(wide, asm.Madd, asm.Umaddl), asm.X, word, i, s.number(uint64(stride)), a.base)
	}
	return a
}

func log2(n int) uint8 { return uint8(bits.Len(uint(n)) - 1) }

// product is i*n + plus.
type product struct {
	i, plus, result value
	n               int
}

// scaled returns i*n + plus in 32 bits. The fields of one element share it.
func (s *addressing) scaled(i value, n int, plus value) value {
	for _, p := range s.products {
		if p.i == i && p.n == n && p.plus == plus && s.isHere(p.result) {
			return p.result
		}
	}
	made := product{i, plus, s.multiplyAdd(i, n, plus), n}
	copy(s.products[1:], s.products[:])
	s.products[0] = made
	return made.result
}

func (s *addressing) multiplyAdd(i value, n int, plus value) value {
	switch {
	case n&(n-1) == 0:
		return s.inst(asm.Inst{Op: asm.Add, Size: asm.W, Amount: log2(n)}, word, plus, i)
	case (n-1)&(n-2) == 0 && plus == zr:
		return s.multiplyAdd(i, n-1, i)
	}
	return s.op(asm.Madd, asm.W, word, i, s.number(uint64(n)), plus)
}

// clamped returns the index v within [0, length-1], in 32 bits unless it has 64.
func (s *addressing) clamped(v ir.Value, length int) value {
	t, known, last := s.src.Type(v), &s.known[v].clamp, uint64(length-1)
	if length == 0 || s.isNatural(v) && s.upperOf(v) <= last {
		return s.value(v)
	}
	if known.length == int32(length) && s.isHere(known.value) {
		return known.value
	}
	size, i := intSize(t), s.value(v)
	if !s.isNatural(v) {
		if t < ir.I32 {
			i = s.signExtend(v, size)
		}
		i = s.inst(asm.Inst{Op: asm.Bic, Size: size, Mod: asm.ASR, Amount: uint8(widthOf(size) - 1)}, word, i, i)
	}
	var flags value
	if asm.FitsArith(int64(last)) {
		flags = s.inst(asm.Inst{Op: asm.CmpImm, Size: size, Imm: int64(last)}, status, i)
	} else {
		flags = s.op(asm.Cmp, size, status, i, s.number(last))
	}
	i = s.bounded(s.inst(asm.Inst{Op: asm.Csel, Size: size, Mod: asm.LO}, word, i, s.number(last), flags), last)
	*known = clamp{i, int32(length)}
	return i
}

// at begins an instruction whose R[1], R[2] and Imm are the address.
func (s *addressing) at(kind mach.Kind, a address) *mach.Instr {
	in := s.begin(kind)
	in.Imm, in.R = int64(a.offset), [4]asm.Reg{mach.Result, a.area, asm.ZR, mach.Nowhere}
	if a.base != none {
		in.R[1] = s.read(a.base)
	}
	if a.index != none {
		in.R[2], in.Mod, in.Amount = s.read(a.index), pick(a.wide, asm.UXTX, asm.UXTW), log2(a.scale)
	}
	return in
}

// offerBase lets a loop keep in a register the base of an indexed access to an aggregate.
// The allocator says which slot that is in, and makes equal ones the same.
func (s *addressing) offerBase(in *mach.Instr, a address) (base value) {
	if a.index == none || !s.isAggregate(a) || s.tree.LoopOf(s.block) == dom.NoLoop || in.Amount != 0 && in.Amount != uint8(in.Size) {
		return none
	}
	base = s.newLiteral(mach.Literal{Base: mach.Slots, Type: word, Low: uint64(in.Imm), Cheap: true})
	def := &s.out.Values[base]
	def.Kind, def.Base, def.Offset = regalloc.SlotAddress, a.base, int32(in.Imm)
	in.R[3] = s.read(base)
	*s.latest() = s.latest().IfHeld()
	return base
}

// pointer returns an address in a register. An aggregate must be kept alive while that is used.
func (s *addressing) pointer(a address) value {
	switch {
	case a.base == none:
		return s.literal(mach.Literal{Base: a.area, Type: word, Low: uint64(a.offset), Cheap: true})
	case a.index == none && a.offset == 0 && !s.isAggregate(a):
		return a.base
	}
	return s.end(s.at(mach.Address, a), word)
}

// write ends an instruction that at has begun and that writes to the address.
func (s *addressing) write(in *mach.Instr, a *address) {
	if !s.isAggregate(*a) {
		s.end(in, nothing)
		return
	}
	whole, others := s.out.Facts[a.base].Type, s.out.Operands[s.first+1:]
	a.base = s.end(in, s.slotShape(whole))
	s.tie()
	// The base is copied to the result's slot before the other operands are read.
	// One of the result's type could share that slot, unless it is live afterwards.
	for _, other := range others {
		if s.class(other.Value) == mach.Memory && s.out.Facts[other.Value].Type == whole {
			s.emit(mach.Plain, asm.Inst{}, nothing, other.Value)
		}
	}
}
