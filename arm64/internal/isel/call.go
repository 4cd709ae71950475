package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// caller gathers what a call or a return passes in registers.
type caller struct {
	passed        []value
	registers     []mach.Loc
	places        []asm.Place
	resultAddress value
}

func classOfRegister(r asm.Reg) mach.Class { return pick(r.IsVector(), mach.Vector, mach.Int) }

// receive makes a parameter of each register that an argument arrives in, and then the arguments from those.
func (s *Selector) receive() {
	arrive := func(r asm.Reg, bytes int) value {
		s.out.Arrivals = append(s.out.Arrivals, r)
		return s.param(pick(r.IsVector(), vectorShape(bytes), word))
	}
	next := value(len(s.upper))
	for _, place := range s.out.ParamPlaces {
		for i := range asm.Reg(place.Count) {
			arrive(place.Reg+i, place.Stride)
		}
	}
	if s.out.ResultPlace.Indirect {
		s.resultAddress = arrive(mach.ResultAddress, 8)
	}
	for i, param := range s.src.Params(ir.Entry) {
		place := s.out.ParamPlaces[i]
		s.define(param, s.argument(s.src.Type(param), place, next))
		next += value(place.Count)
	}
}

// argument returns an argument of type t, whose registers, if it has any, are the values from first on.
func (s *Selector) argument(t ir.Type, place asm.Place, first value) value {
	stack := address{area: mach.Incoming, offset: place.Offset}
	whole := place.Indirect || s.classOf(t) != mach.Memory
	switch {
	case place.Count == 0 && !whole:
		return s.load(stack, t)
	case place.Count == 0:
		first = s.loadBytes(stack, classOfRegister(place.Reg), place.Stride)
	case !whole:
		to := s.allocate(t)
		for i := range place.Count {
			s.storeBytes(&to, i*place.Stride, first+value(i), place.Stride)
		}
		return to.base
	}
	if place.Indirect {
		return s.load(address{base: first}, t)
	}
	return s.received(t, first)
}

// received cleans a bool from another function, since AAPCS64 defines only its low byte.
func (s *Selector) received(t ir.Type, v value) value {
	if t == ir.Bool {
		return s.bounded(s.immediate(asm.AndImm, asm.W, v, 1), 1)
	}
	return v
}

// passInRegisters adds v to what is passed.
func (s *Selector) passInRegisters(v ir.Value, place asm.Place) {
	if s.classOf(s.src.Type(v)) != mach.Memory {
		s.pass(s.value(v), place.Reg)
		return
	}
	from := s.storage(v)
	for i := range place.Count {
		s.pass(s.loadBytes(from.plus(i*place.Stride), classOfRegister(place.Reg), place.Stride), place.Reg+asm.Reg(i))
	}
}

func (s *Selector) pass(v value, r mach.Loc) {
	s.passed, s.registers = append(s.passed, v), append(s.registers, r)
}

// emitPassing emits an instruction whose operands are what is passed.
func (s *Selector) emitPassing(in *mach.Instr, result shape, arrival mach.Loc) value {
	in.Fixed = int32(len(s.out.Fixed))
	s.out.Fixed = append(append(s.out.Fixed, arrival), s.registers...)
	v := s.emit(in, result, s.passed...)
	s.passed, s.registers = s.passed[:0], s.registers[:0]
	return v
}

func (s *Selector) call(args []ir.Value) value {
	callee := s.src.Module.Funcs[s.in.Sym]
	signature := mach.Classify(callee, s.options.Apple, s.places[:0])
	s.places, s.out.Calls = signature.ParamPlaces, true
	end := signature.StackBytes
	for i, arg := range args {
		place, info := s.places[i], s.src.Info(arg)
		stack := address{area: mach.Outgoing, offset: place.Offset}
		switch {
		case place.Indirect:
			// The callee may write to its copy.
			own := address{area: mach.Outgoing, offset: round.Up(end, 16)}
			end = own.offset + info.Size
			if s.put(&own, arg); place.Count > 0 {
				s.pass(s.pointer(own), place.Reg)
			} else {
				s.storeBytes(&stack, 0, s.pointer(own), 8)
			}
		case place.Count > 0:
			s.passInRegisters(arg, place)
		case s.classOf(s.src.Type(arg)) == mach.Memory:
			s.put(&stack, arg)
		default:
			s.storeBytes(&stack, 0, s.valueOrZero(arg), place.Stride)
		}
	}
	s.out.OutgoingBytes = max(s.out.OutgoingBytes, end)

	in := mach.Instr{Kind: mach.Call, Inst: asm.Inst{Op: asm.Call, Imm: int64(s.in.Sym)}, Constraints: mach.Constraints{Clobbers: true}}
	if callee.Result == ir.Void {
		return s.emitPassing(&in, nothing, mach.Nowhere)
	}
	result, place := s.shapeOf(callee.Result), signature.ResultPlace
	if result.class == mach.Memory {
		in.R[0], in.From, in.Bytes = place.Reg, int64(place.Count), int32(place.Stride)
		return s.emitPassing(&in, result, mach.Nowhere)
	}
	return s.received(callee.Result, s.emitPassing(&in, result, place.Reg))
}

func (s *Selector) terminate(op ir.Op, args []ir.Value) {
	s.passArguments()
	switch op {
	case ir.OpJump:
		s.emit(&mach.Instr{Kind: mach.Jump}, nothing)
	case ir.OpBr:
		s.branch(args[0])
	case ir.OpSwitch:
		in := mach.Instr{Kind: mach.Switch, Inst: asm.Inst{Size: intSize(s.src.Type(args[0])), R: [4]asm.Reg{mach.Operand}}}
		s.emit(&in, nothing, s.comparable(args[0], false))
	case ir.OpRet:
		if s.out.ResultPlace.Indirect {
			s.put(&address{base: s.resultAddress}, args[0])
		} else if len(args) > 0 {
			s.passInRegisters(args[0], s.out.ResultPlace)
		}
		s.emitPassing(&mach.Instr{Kind: mach.Return}, nothing, mach.Nowhere)
	case ir.OpUnreachable:
		s.emit(&mach.Instr{Kind: mach.Trap}, nothing)
	default:
		s.refuse()
	}
}

// passArguments gives the block's edges their arguments.
func (s *Selector) passArguments() {
	edges := s.src.Blocks[s.block].Edges
	for e := edges.Start; e < edges.End; e++ {
		for _, arg := range s.src.EdgeArgs(&s.src.Edges[e]) {
			// An integer must be the same in its register and its slot, or a test of its range would prove nothing.
			if s.src.Values[arg].Kind == ir.Undef && s.classOf(s.src.Type(arg)) != mach.Int {
				s.passed = append(s.passed, undefined)
			} else {
				s.passed = append(s.passed, s.value(arg))
			}
		}
		start := int32(len(s.out.Operands))
		for _, v := range s.passed {
			s.out.Operands = append(s.out.Operands, ir.Value(v))
		}
		s.out.Edges[e].Args, s.passed = ir.Span{Start: start, End: int32(len(s.out.Operands))}, s.passed[:0]
	}
}
