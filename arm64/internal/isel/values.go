package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/pass/ranges"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// values knows what stands for each source value, and how large an integer can be. Every part of selection builds on it.
type values struct {
	output
	selected []value // by source value
	ranges   ranges.Tracker
}

func (s *values) reset(f *ir.Func, options Options) {
	s.survey(f)
	s.start(options)
	s.selected = scratch.Zeroed(s.selected, len(f.Values))
	s.ranges.Reset(f, &s.tree)
}

func (s *values) define(source ir.Value, v value) {
	s.selected[source] = v
	if facts := &s.out.Facts[v]; facts.Source == ir.None {
		facts.Source, s.out.Values[v].Variable = source, int32(s.src.Values[source].Hint)
	}
}

// value returns what stands for a source value that is no literal aggregate.
func (s *values) value(v ir.Value) value {
	if s.selected[v] == none {
		s.selected[v] = s.selectLiteral(v)
	}
	return s.selected[v]
}

func (s *values) selectLiteral(v ir.Value) value {
	def := &s.src.Values[v]
	switch class := s.classOf(def.Type); {
	case def.Kind == ir.GlobalRef:
		return s.fail("the global @%s needs an entry point to say where it is", s.src.Module.Globals[def.Index].Name)
	case class == mach.Memory || !def.IsLiteral():
		return s.refuse()
	case class == mach.Int:
		return s.number(def.Bits)
	}
	var lanes [4]uint64
	for i := range def.Type.Lanes() {
		lanes[i] = s.laneBits(v, i)
	}
	return s.vectorLiteral(def.Type, lanes)
}

// valueOrZero is value for an operand that may be the zero register.
func (s *values) valueOrZero(v ir.Value) value {
	if def := &s.src.Values[v]; (def.Kind == ir.Const || def.Kind == ir.Zero) && def.Bits == 0 && def.Type.IsScalar() {
		return zr
	}
	return s.value(v)
}

// zeroExtend returns the integer v with zeros in the rest of its register.
func (s *values) zeroExtend(v ir.Value) value {
	t, x := s.src.Type(v), s.value(v)
	limit := ones(uint64(t.Bits()))
	if s.upper[x] <= limit {
		return x
	}
	return s.bounded(s.inst(asm.Inst{Op: asm.Ubfx, Size: asm.X, Imm: int64(t.Bits())}, word, x), limit)
}

// signExtend returns the integer v extended to the given size, by the load that reads it if it has no other use.
func (s *values) signExtend(v ir.Value, size asm.Size) value {
	t, x := s.src.Type(v), s.value(v)
	if s.upper[x] < 1<<(t.Bits()-1) {
		return x
	}
	if load := s.definition(x); load != nil && load.Op == asm.Ldr && s.out.Facts[x].Source == v && s.uses[v] == 1 {
		load.Op = pick(size == asm.W, asm.LdrsW, asm.LdrsX)
		return s.bounded(x, ones(widthOf(size)))
	}
	return s.op(asm.Sxtb+asm.Op(t-ir.I8), size, word, x)
}

// comparable returns the bits of a number in an integer register, extended to at least 32.
func (s *values) comparable(v ir.Value, signed bool) value {
	switch {
	case s.src.Type(v) == ir.F16:
		return s.immediate(asm.AndImm, asm.W, s.op(asm.FmovToInt, asm.S, word, s.value(v)), 0xffff)
	case s.src.Type(v).IsFloat():
		return s.op(asm.FmovToInt, floatSize(s.src.Type(v)), word, s.value(v))
	case s.src.Type(v) >= ir.I32:
		return s.value(v)
	case signed:
		return s.signExtend(v, asm.W)
	}
	return s.zeroExtend(v)
}
