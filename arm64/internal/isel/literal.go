package isel

import (
	"encoding/binary"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// value returns what stands for a source value. A literal aggregate is built anew at each use.
func (s *Selector) value(v ir.Value) value {
	known, def := &s.known[v], &s.src.Values[v]
	if known.value != none {
		return known.value
	}
	switch class := s.classOf(def.Type); {
	case def.Kind == ir.GlobalRef:
		return s.fail("the global @%s needs an entry point to say where it is", s.src.Module.Globals[def.Index].Name)
	case class == mach.Memory:
		to := s.allocate(def.Type)
		s.put(&to, v)
		return to.base
	case class == mach.Int:
		known.value = s.number(def.Bits)
	default:
		var lanes [4]uint64
		for i := range def.Type.Lanes() {
			lanes[i] = s.laneBits(v, i)
		}
		known.value = s.vectorLiteral(def.Type, lanes)
	}
	return known.value
}

// valueOrZero is value for an operand that may be the zero register.
func (s *Selector) valueOrZero(v ir.Value) value {
	if def := &s.src.Values[v]; (def.Kind == ir.Const || def.Kind == ir.Zero) && def.Bits == 0 && def.Type.IsScalar() {
		return zr
	}
	return s.value(v)
}

// constant returns the bits of a scalar literal, or those that all lanes of a vector literal have.
func (s *Selector) constant(v ir.Value) (bits uint64, ok bool) {
	def := &s.src.Values[v]
	if def.Kind != ir.Composite {
		return def.Bits, def.Kind == ir.Const || def.Kind == ir.Zero
	}
	bits = s.laneBits(v, 0)
	for i := range def.Type.Lanes() {
		if s.laneBits(v, i) != bits {
			return 0, false
		}
	}
	return bits, def.Type.IsVector()
}

func (s *Selector) isConstant(v ir.Value, bits uint64) bool {
	got, ok := s.constant(v)
	return ok && got == bits
}

// laneBits returns a lane of a scalar or vector literal.
func (s *Selector) laneBits(v ir.Value, lane int) uint64 {
	if s.src.Values[v].Kind == ir.Composite {
		v = s.src.Elements(v)[lane]
	}
	return s.src.Values[v].Bits
}

func (s *Selector) literal(l mach.Literal) value {
	v := s.literals[l]
	if v == none {
		v = s.newLiteral(l)
		s.literals[l] = v
	}
	return v
}

func (s *Selector) newLiteral(l mach.Literal) value {
	v := s.newValue(shape{l.Type, pick(l.Type == word.Type, mach.Int, mach.Vector)}, ir.Const, int32(len(s.out.Literals)))
	s.out.Literals, s.out.Values[v].Block = append(s.out.Literals, l), ir.NoBlock
	if l.Base == mach.Nowhere {
		s.upper[v] = l.Low
	}
	return v
}

// number returns the integer literal n.
func (s *Selector) number(n uint64) value {
	cheap := asm.FitsMov(asm.X, int64(n)) || n>>32 == 0 && asm.FitsMov(asm.W, int64(n))
	return s.literal(mach.Literal{Base: mach.Nowhere, Type: word.Type, Low: n, Cheap: cheap})
}

// vectorLiteral returns a literal of a float or vector type. Lanes that the type
// lacks repeat the others, which gives the best chance of an immediate.
func (s *Selector) vectorLiteral(t ir.Type, lanes [4]uint64) value {
	if t.Lanes() == 3 {
		lanes[3] = lanes[1]
	} else if t.Lanes() < 3 {
		lanes[1] = lanes[t.Lanes()-1]
		lanes[2], lanes[3] = lanes[0], lanes[1]
	}
	l := mach.Literal{Base: mach.Nowhere, Type: s.shapeOf(t).Type, Low: lanes[0] | lanes[1]<<32, High: lanes[2] | lanes[3]<<32}
	switch t.Bits() {
	case 1:
		l.Low, l.High = l.Low*0xffffffff, l.High*0xffffffff
	case 64:
		l.Low, l.High = lanes[0], lanes[1]
	}
	l.Cheap = l.Low == l.High && asm.FitsMovi(int64(l.Low))
	return s.literal(l)
}

func (s *Selector) splatLiteral(t ir.Type, bits uint64) value {
	return s.vectorLiteral(t, [4]uint64{bits, bits, bits, bits})
}

// table returns the address of the bytes of a literal aggregate.
func (s *Selector) table(v ir.Value) address {
	known := &s.known[v]
	if known.address == 0 {
		// The padding lets a load of the last part read a whole register.
		bytes := make([]byte, round.Up(s.src.Info(v).Size, 8)+8)
		s.serialise(bytes, v)
		base := s.data[string(bytes)]
		if base == none {
			base = s.literal(mach.Literal{Base: mach.Constants, Type: word.Type, Low: uint64(len(s.out.Data)), Cheap: true})
			s.out.Data = append(s.out.Data, string(bytes))
			s.data[s.out.Data[len(s.out.Data)-1]] = base
		}
		s.remember(v, address{base: base, padded: true})
	}
	return s.addresses[known.address-1]
}

func (s *Selector) serialise(out []byte, v ir.Value) {
	def, info := &s.src.Values[v], s.src.Info(v)
	switch def.Kind {
	case ir.Const:
		var bits [8]byte
		binary.LittleEndian.PutUint64(bits[:], def.Bits)
		size := info.Size / def.Type.Lanes()
		for lane := range def.Type.Lanes() {
			copy(out[lane*size:], bits[:size])
		}
	case ir.Composite:
		for i, part := range s.src.Elements(v) {
			_, offset := info.Part(i)
			s.serialise(out[offset:], part)
		}
	case ir.GlobalRef:
		s.value(v) // which refuses it
	}
}
