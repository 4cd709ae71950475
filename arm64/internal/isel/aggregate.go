package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// composite selects construct, extract, update or shuffle.
func (s *Selector) composite(op ir.Op, t ir.Type, args []ir.Value) value {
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
		part := s.follow(address{base: s.value(args[0])}, whole, args[1:len(args)-1])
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
func (s *Selector) chooseAggregate(t ir.Type, by, x, y ir.Value) value {
	a, b := s.storage(x), s.storage(y)
	ifTrue, ifFalse := s.pointer(a), s.pointer(b)
	c := s.condition(by)
	from := address{base: s.inst(asm.Inst{Op: asm.Csel, Size: asm.X, Mod: c.holds}, word, ifTrue, ifFalse, c.flags)}
	to := s.allocate(t)
	s.copy(&to, from, s.types.Info(t).Size, a.base, b.base)
	return to.base
}
