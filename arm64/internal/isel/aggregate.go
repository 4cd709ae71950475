package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// anyValue is value for any type. A literal aggregate is built anew at each use.
func (s *memory) anyValue(v ir.Value) value {
	if t := s.src.Type(v); s.isLiteral(v) && s.classOf(t) == mach.Memory {
		to := s.allocate(t)
		s.put(&to, v)
		return to.base
	}
	return s.value(v)
}

// storage returns where the aggregate v can be read.
func (s *memory) storage(v ir.Value) address {
	if kind := s.src.Values[v].Kind; kind == ir.Composite || kind == ir.Const {
		return s.table(v)
	}
	return address{base: s.anyValue(v), padded: true}
}

// composite selects construct, extract, update or shuffle.
func (s *memory) composite(op ir.Op, t ir.Type, args []ir.Value) value {
	whole := t
	if op == ir.OpExtract {
		whole = s.src.Type(args[0])
	}
	if s.classOf(whole) == mach.Vector {
		return s.vectorPart(op, t, args)
	}
	switch op {
	case ir.OpExtract:
		return s.load(s.follow(s.storage(args[0]), whole, args[1:]), t)
	case ir.OpUpdate:
		part := s.follow(address{base: s.anyValue(args[0])}, whole, args[1:len(args)-1])
		s.put(&part, args[len(args)-1])
		return part.base
	case ir.OpShuffle:
		return s.refuse()
	}
	to, info := s.allocate(t), s.types.Info(t)
	next := 0
	for _, arg := range args {
		_, to.offset = info.Part(next)
		s.put(&to, arg)
		next += pick(t.IsVector(), s.src.Type(arg).Lanes(), 1)
	}
	return to.base
}

// chooseAggregate selects an address, and copies from there.
func (s *memory) chooseAggregate(t ir.Type, by, x, y ir.Value) value {
	a, b := s.storage(x), s.storage(y)
	ifTrue, ifFalse := s.pointer(a), s.pointer(b)
	c := s.conditions.condition(by)
	from := address{base: s.inst(asm.Inst{Op: asm.Csel, Size: asm.X, Mod: c.holds}, word, ifTrue, ifFalse, c.flags)}
	to := s.allocate(t)
	s.copy(&to, from, s.types.Info(t).Size, a.base, b.base)
	return to.base
}

// vectorPart selects construct, extract, update or shuffle on a vector that lives in a register.
func (s *memory) vectorPart(op ir.Op, t ir.Type, args []ir.Value) value {
	var buffer [4]lane
	if op == ir.OpConstruct || op == ir.OpShuffle {
		return s.lanes.assemble(t, s.lanes.lanesOf(op, args, buffer[:0]))
	}
	whole := s.src.Type(args[0])
	at, constant := s.clampConstant(args[1], whole.Lanes())
	switch {
	case !constant:
		return s.laneAtRunTime(op, whole, args)
	case op == ir.OpExtract:
		return s.lanes.element(args[0], at)
	}
	for i := range whole.Lanes() {
		buffer[i] = s.lanes.laneOf(args[0], i)
	}
	buffer[at] = s.lanes.laneOf(args[2], 0)
	return s.lanes.assemble(t, buffer[:whole.Lanes()])
}

// laneAtRunTime goes through a slot.
func (s *memory) laneAtRunTime(op ir.Op, t ir.Type, args []ir.Value) value {
	at := s.allocate(ir.Vec(ir.I32, 4))
	s.store(&at, t, s.value(args[0]))
	element := s.follow(at, t, args[1:2])
	if op == ir.OpExtract {
		return s.load(element, t.Scalar())
	}
	s.put(&element, args[2])
	at.base = element.base
	return s.load(at, t)
}
