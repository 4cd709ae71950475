package isel

import (
	"math/bits"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// maxIndexShift is the most by which an addition can shift a register that it extends.
const maxIndexShift = 4

// address is base + offset + index<<shift. The base is a pointer, or an aggregate
// for its slot, or none for an area of the frame. A store to an aggregate makes a new one.
type address struct {
	base   value
	area   mach.Loc
	index  value
	offset int
	shift  uint8
	wide   bool // the index has 64 bits, not 32
	padded bool // reading a little past the object is harmless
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

func (s *Selector) remember(v ir.Value, a address) {
	s.addresses = append(s.addresses, a)
	s.known[v].address = int32(len(s.addresses))
}

// pointee returns where the pointer v points.
func (s *Selector) pointee(v ir.Value) address {
	if at := s.known[v].address; at != 0 && (s.addresses[at-1].index == none || s.src.Values[v].Block == s.block) {
		return s.addresses[at-1]
	}
	return address{base: s.value(v)}
}

// storage returns where the aggregate v can be read.
func (s *Selector) storage(v ir.Value) address {
	if kind := s.src.Values[v].Kind; kind == ir.Composite || kind == ir.Const {
		return s.table(v)
	}
	return address{base: s.value(v), padded: true}
}

// allocate returns a new aggregate with any contents.
func (s *Selector) allocate(t ir.Type) address {
	return address{base: s.emit(&mach.Instr{}, shape{s.types.Info(t).Shape, mach.Memory}), padded: true}
}

func (s *Selector) isAggregate(a address) bool { return s.out.Classes[a.base] == mach.Memory }

// follow returns the address of the part that the indices select in an object of type t.
func (s *Selector) follow(a address, t ir.Type, indices []ir.Value) address {
	for _, index := range indices {
		info := s.types.Info(t)
		if n, constant := s.src.Int(index); constant && info.Parts() == 0 {
			t, a = info.Elem, a.plus(int(n)*info.Stride)
		} else if i, constant := s.clampConstant(index, info.Parts()); constant {
			var offset int
			t, offset = info.Part(i)
			a = a.plus(offset)
		} else {
			t, a = info.Elem, s.index(a, index, info.Len, info.Stride)
		}
	}
	return a
}

// index adds a run-time index to an address. A length of 0 means that it is in range already.
func (s *Selector) index(a address, index ir.Value, length, stride int) address {
	if length == 1 || stride == 0 {
		return a
	}
	i, wide := s.clamped(index, length), s.src.Type(index) == ir.I64
	shift := uint8(bits.TrailingZeros(uint(stride)))
	simple := stride == 1<<shift && shift <= maxIndexShift
	if a.base == none || a.index != none && !s.isAggregate(a) {
		// A base in a register can be hoisted out of a loop.
		a = address{base: s.pointer(a), padded: a.padded}
	}
	if simple && a.index == none {
		a.index, a.shift, a.wide = i, shift, wide
		return a
	}
	sum := a.base
	if s.isAggregate(a) {
		if sum = pick(a.index == none, zr, a.index); a.index != none && (a.shift != 0 || !a.wide) {
			sum = s.inst(asm.Inst{Op: asm.Ubfiz, Size: asm.X, Amount: a.shift, Imm: 32}, word, a.index)
		}
	}
	if stride == 1<<shift && (wide || s.upper[i] <= ones(32)) {
		sum = s.inst(asm.Inst{Op: asm.Add, Size: asm.X, Amount: shift}, word, sum, i)
	} else {
		sum = s.op(pick(wide, asm.Madd, asm.Umaddl), asm.X, word, i, s.number(uint64(stride)), sum)
	}
	if s.isAggregate(a) {
		a.index, a.shift, a.wide = sum, 0, true
	} else {
		a.base = sum
	}
	return a
}

// clamped returns the index v within [0, length-1], in 32 bits unless it has 64.
func (s *Selector) clamped(v ir.Value, length int) value {
	t, known, last := s.src.Type(v), &s.known[v].clamp, uint64(length-1)
	if length == 0 || s.isNatural(v) && s.upperOf(v) <= last {
		return s.value(v)
	}
	if known.length == int32(length) && s.out.Values[known.value].Block == s.block {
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

// at starts an instruction whose R[1], R[2] and Imm are the address.
func (s *Selector) at(kind mach.Kind, a address, read *operands) mach.Instr {
	in := mach.Instr{Kind: kind, Inst: asm.Inst{Imm: int64(a.offset), R: [4]asm.Reg{mach.Result, a.area, asm.ZR}}}
	if a.base != none {
		in.R[1] = read.add(a.base)
	}
	if a.index != none {
		in.R[2], in.Mod, in.Amount = read.add(a.index), pick(a.wide, asm.UXTX, asm.UXTW), a.shift
	}
	return in
}

// pointer returns an address in a register. An aggregate must be kept alive while that is used.
func (s *Selector) pointer(a address) value {
	switch {
	case a.base == none:
		return s.literal(mach.Literal{Base: a.area, Type: word.Type, Low: uint64(a.offset), Cheap: true})
	case a.index == none && a.offset == 0 && !s.isAggregate(a):
		return a.base
	}
	var read operands
	in := s.at(mach.Address, a, &read)
	return s.emit(&in, word, read.list()...)
}

// write emits an instruction that at has started and that writes to the address.
func (s *Selector) write(in *mach.Instr, a *address, read *operands) {
	if in.Tied = s.isAggregate(*a); in.Tied {
		a.base = s.emit(in, shape{s.out.Type(ir.Value(a.base)), mach.Memory}, read.list()...)
	} else {
		s.emit(in, nothing, read.list()...)
	}
}
