package isel

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// calls follows the calling convention, and passes the arguments of edges.
type calls struct {
	*values
	memory *memory
	apple  bool

	passed        []value // what a call or a return passes in registers
	registers     []mach.Loc
	places        []asm.Place
	resultAddress value
}

func classOfRegister(r asm.Reg) mach.Class { return pick(r.IsVector(), mach.Vector, mach.Int) }

// receive makes a value of each register that an argument arrives in, and then the arguments from those.
func (s *calls) receive() {
	arrive := func(r asm.Reg, bytes int) value {
		v := s.newValue(pick(r.IsVector(), vectorShape(bytes), word), -1)
		s.out.Operands = append(s.out.Operands, regalloc.Def(v).At(mach.ToAllocator(r)))
		return v
	}
	in, next := s.begin(mach.Receive), value(len(s.upper))
	for _, place := range s.out.ParamPlaces {
		for i := range asm.Reg(place.Count) {
			arrive(place.Reg+i, place.Stride)
		}
	}
	if s.out.ResultPlace.Indirect {
		s.resultAddress = arrive(mach.ResultAddress, 8)
	}
	s.end(in, nothing)
	for i, param := range s.src.Params(ir.Entry) {
		place := s.out.ParamPlaces[i]
		s.define(param, s.argument(s.src.Type(param), place, next))
		next += value(place.Count)
	}
}

// argument returns an argument of type t, whose registers, if it has any, are the values from first on.
func (s *calls) argument(t ir.Type, place asm.Place, first value) value {
	stack := address{area: mach.Incoming, offset: place.Offset}
	whole := place.Indirect || s.classOf(t) != mach.Memory
	switch {
	case place.Count == 0 && !whole:
		return s.memory.load(stack, t)
	case place.Count == 0:
		first = s.memory.loadBytes(stack, classOfRegister(place.Reg), place.Stride)
	case !whole:
		to := s.memory.allocate(t)
		for i := range place.Count {
			s.memory.storeBytes(&to, i*place.Stride, first+value(i), place.Stride)
		}
		return to.base
	}
	if place.Indirect {
		return s.memory.load(address{base: first}, t)
	}
	return s.received(t, first)
}

// received cleans a bool from another function, since AAPCS64 defines only its low byte.
func (s *calls) received(t ir.Type, v value) value {
	if t == ir.Bool {
		return s.bounded(s.immediate(asm.AndImm, asm.W, v, 1), 1)
	}
	return v
}

// passInRegisters adds v to what is passed.
func (s *calls) passInRegisters(v ir.Value, place asm.Place) {
	if s.classOf(s.src.Type(v)) != mach.Memory {
		s.pass(s.value(v), place.Reg)
		return
	}
	from := s.memory.storage(v)
	for i := range place.Count {
		s.pass(s.memory.loadBytes(from.plus(i*place.Stride), classOfRegister(place.Reg), place.Stride), place.Reg+asm.Reg(i))
	}
}

func (s *calls) pass(v value, r mach.Loc) {
	s.passed, s.registers = append(s.passed, v), append(s.registers, r)
}

// beginPassing begins an instruction whose operands are what is passed.
func (s *calls) beginPassing(kind mach.Kind) *mach.Instr {
	in := s.begin(kind)
	for i, v := range s.passed {
		s.read(v)
		s.fix(s.registers[i])
	}
	s.passed, s.registers = s.passed[:0], s.registers[:0]
	return in
}

func (s *calls) call(args []ir.Value) value {
	callee := s.src.Module.Funcs[s.in.Sym]
	signature := mach.Classify(callee, s.apple, s.places[:0])
	s.places = signature.ParamPlaces
	s.out.Calls = true
	end := signature.StackBytes
	for i, arg := range args {
		place, info := s.places[i], s.src.Info(arg)
		stack := address{area: mach.Outgoing, offset: place.Offset}
		switch {
		case place.Indirect:
			// The callee may write to its copy.
			own := address{area: mach.Outgoing, offset: round.Up(end, 16)}
			end = own.offset + info.Size
			s.memory.put(&own, arg)
			if place.Count > 0 {
				s.pass(s.memory.pointer(own), place.Reg)
			} else {
				s.memory.storeBytes(&stack, 0, s.memory.pointer(own), 8)
			}
		case place.Count > 0:
			s.passInRegisters(arg, place)
		case s.classOf(s.src.Type(arg)) == mach.Memory:
			s.memory.put(&stack, arg)
		default:
			s.memory.storeBytes(&stack, 0, s.valueOrZero(arg), place.Stride)
		}
	}
	s.out.OutgoingBytes = max(s.out.OutgoingBytes, end)

	in := s.beginPassing(mach.Call)
	in.Op, in.Imm = asm.Call, int64(s.in.Sym)
	if callee.Result == ir.Void {
		return s.end(in, nothing)
	}
	result, place := s.shapeOf(callee.Result), signature.ResultPlace
	if isSlot(result) {
		in.R[0], in.From, in.Bytes = place.Reg, int64(place.Count), int32(place.Stride)
		return s.end(in, result)
	}
	v := s.end(in, result)
	s.fix(place.Reg)
	return s.received(callee.Result, v)
}

func (s *calls) ret(args []ir.Value) {
	if s.out.ResultPlace.Indirect {
		s.memory.put(&address{base: s.resultAddress}, args[0])
	} else if len(args) > 0 {
		s.passInRegisters(args[0], s.out.ResultPlace)
	}
	s.end(s.beginPassing(mach.Return), nothing)
}

// passArguments gives the block's edges their arguments.
func (s *calls) passArguments() {
	edges := s.src.Blocks[s.block].Edges
	for e := edges.Start; e < edges.End; e++ {
		for _, arg := range s.src.EdgeArgs(&s.src.Edges[e]) {
			// An integer must be the same in its register and its slot, or a test of its range would prove nothing.
			if s.src.Values[arg].Kind == ir.Undef && s.classOf(s.src.Type(arg)) != mach.Int {
				s.passed = append(s.passed, undefined)
			} else {
				s.passed = append(s.passed, s.memory.anyValue(arg))
			}
		}
		s.connect(e, s.passed)
		s.passed = s.passed[:0]
	}
}

// abandon gives the block at hand, which is never reached, an end and edges that pass nothing of note.
func (s *calls) abandon() {
	s.open()
	s.end(s.begin(mach.Trap), nothing)
	s.close()
	edges := s.src.Blocks[s.block].Edges
	for e := edges.Start; e < edges.End; e++ {
		s.connect(e, slices.Repeat([]value{undefined}, s.out.Blocks[s.src.Edges[e].To].Params.Len()))
	}
}
