package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

func (s *output) literal(l mach.Literal) value {
	v := s.literals[l]
	if v == none {
		v = s.newLiteral(l)
		s.literals[l] = v
	}
	return v
}

func (s *output) newLiteral(l mach.Literal) value {
	v := s.newValue(l.Type, int32(len(s.out.Literals)))
	s.out.Literals = append(s.out.Literals, l)
	s.out.Values[v].Kind, s.out.Values[v].Cheap, s.out.Facts[v].Block = regalloc.Remade, l.Cheap, ir.NoBlock
	if l.Base == mach.Nowhere {
		s.upper[v] = l.Low
	}
	return v
}

// number returns the integer literal n.
func (s *output) number(n uint64) value {
	cheap := asm.FitsMov(asm.X, int64(n)) || n>>32 == 0 && asm.FitsMov(asm.W, int64(n))
	return s.literal(mach.Literal{Base: mach.Nowhere, Type: word, Low: n, Cheap: cheap})
}

// vectorLiteral returns a literal of a float or vector type. Lanes that the type
// lacks repeat the others, which gives the best chance of an immediate.
func (s *output) vectorLiteral(t ir.Type, lanes [4]uint64) value {
	if t.Lanes() == 3 {
		lanes[3] = lanes[1]
	} else if t.Lanes() < 3 {
		lanes[1] = lanes[t.Lanes()-1]
		lanes[2], lanes[3] = lanes[0], lanes[1]
	}
	l := mach.Literal{Base: mach.Nowhere, Type: s.shapeOf(t), Low: lanes[0] | lanes[1]<<32, High: lanes[2] | lanes[3]<<32}
	switch t.Bits() {
	case 1:
		l.Low, l.High = l.Low*0xffffffff, l.High*0xffffffff
	case 64:
		l.Low, l.High = lanes[0], lanes[1]
	}
	l.Cheap = l.Low == l.High && asm.FitsMovi(int64(l.Low))
	return s.literal(l)
}

func (s *output) splatLiteral(t ir.Type, bits uint64) value {
	return s.vectorLiteral(t, [4]uint64{bits, bits, bits, bits})
}

// laneLiteral returns a literal to insert in a vector of type t.
func (s *output) laneLiteral(t ir.Type, bits uint64) value {
	switch {
	case bits == 0:
		return zr
	case t.IsFloat():
		return s.splatLiteral(t.Scalar(), bits)
	}
	return s.number(pick(t.Bits() == 1, ones(32), bits))
}
