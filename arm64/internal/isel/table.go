package isel

import (
	"encoding/binary"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// table returns the address of the bytes of a literal aggregate.
func (s *addressing) table(v ir.Value) address {
	known := &s.known[v]
	if known.address == 0 {
		// The padding lets a load of the last part read a whole register.
		bytes := make([]byte, round.Up(s.src.Info(v).Size, 8)+8)
		s.serialise(bytes, v)
		base := s.data[string(bytes)]
		if base == none {
			base = s.literal(mach.Literal{Base: mach.Constants, Type: word, Low: uint64(len(s.out.Data)), Cheap: true})
			s.out.Data = append(s.out.Data, string(bytes))
			s.data[s.out.Data[len(s.out.Data)-1]] = base
		}
		s.remember(v, address{base: base, padded: true})
	}
	return s.addresses[known.address-1]
}

func (s *addressing) serialise(out []byte, v ir.Value) {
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
