package vec4

import (
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// cell is a lane of the simulated file.
type cell struct {
	bits    uint32
	written bool
}

// constantKey names a constant of a call in progress. Literals have no depth.
type constantKey struct {
	f     int32
	v     ir.Value
	depth int32
}

func (s *Simulator) key(v ir.Value) constantKey {
	f := s.top().Source
	if f.Values[v].IsLiteral() {
		return constantKey{f.Index, v, 0}
	}
	return constantKey{f.Index, v, int32(len(s.frames))}
}

func (s *Simulator) constant(v ir.Value) interp.Value {
	value, ok := s.constants[s.key(v)]
	if !ok {
		var err error
		value, err = s.Memory.Literal(s.top().Source, v)
		s.note(err)
		s.constants[s.key(v)] = value
	}
	s.steps += int64(len(value.Bits) / 16)
	return value
}

func (s *Simulator) cell(l Lane) *cell {
	if l.Register() == Out {
		return &s.file[l.Index()]
	}
	if l.InScratch() {
		return &s.scratch[s.top().scratch+int(l-At(Scratch, 0))]
	}
	return &s.file[s.top().base+int(l)]
}

func (s *Simulator) load(l Lane) uint32 {
	if l == NoLane {
		return 0
	}
	if v, upper, ok := l.Constant(); ok {
		words := s.constant(v).Bits
		switch {
		case len(words) == 0:
			return 0
		case upper:
			return uint32(words[0] >> 32)
		}
		return uint32(words[0])
	}
	if !s.cell(l).written {
		s.trap(fmt.Errorf("%s is read but was never written", l))
	}
	return s.cell(l).bits
}

func (s *Simulator) store(l Lane, bits uint32) {
	if l != NoLane {
		*s.cell(l) = cell{bits, true}
	}
}

func (s *Simulator) move(moves []Move) {
	for _, m := range moves {
		if (m.Kind == Load || m.Kind == Store) && m.source() != Out {
			s.transfer(m)
			continue
		}
		var from, to [4]uint32
		for i, src := range m.From {
			if src == NoLane || m.Kind == Undef {
				continue
			}
			from[i] = s.load(src)
			if m.Kind == Swap {
				to[i] = s.load(At(int(m.Register), i))
			}
		}
		for i, src := range m.From {
			if src == NoLane {
				continue
			}
			s.store(At(int(m.Register), i), from[i])
			if m.Kind == Swap {
				s.store(src, to[i])
			}
		}
	}
	s.steps += int64(len(moves) / 4)
}

// transfer may save and restore a lane that was never written.
func (s *Simulator) transfer(m Move) {
	for i, src := range m.From {
		if src != NoLane {
			*s.cell(At(int(m.Register), i)) = *s.cell(src)
		}
	}
}

// eachWord visits the words of an interp.Value of type t, with the first lane of each and whether it has two.
func (s *Simulator) eachWord(t ir.Type, first int32, visit func(lane int32, wide bool)) {
	info := s.types.Info(t)
	if !info.IsComposite() {
		for i, size := int32(0), s.of(t).size; i < size; i += 2 {
			visit(first+i, i+1 < size)
		}
	}
	for i := range info.Parts() {
		part, lane := s.step(t, int64(i), first)
		s.eachWord(part, lane, visit)
	}
}

func (s *Simulator) countWords(t ir.Type) (n int) {
	s.eachWord(t, 0, func(int32, bool) { n++ })
	return n
}

func (s *Simulator) fits(v interp.Value, t ir.Type) bool {
	return v.Type == t && len(v.Bits) == s.countWords(t)
}

// collect reads a value from the lanes that place gives. It is good until the next instruction.
func (s *Simulator) collect(t ir.Type, place func(int32) Lane) interp.Value {
	start := len(s.words)
	s.eachWord(t, 0, func(lane int32, wide bool) {
		word := uint64(s.load(place(lane)))
		if wide {
			word |= uint64(s.load(place(lane+1))) << 32
		}
		s.words = append(s.words, word)
	})
	s.steps += int64(len(s.words)-start) / 16
	return interp.Value{Type: t, Bits: s.words[start:]}
}

func (s *Simulator) scatter(v interp.Value, place func(int32) Lane) {
	if s.fault != nil {
		return
	}
	words := v.Bits
	s.steps += int64(len(words) / 16)
	s.eachWord(v.Type, 0, func(lane int32, wide bool) {
		s.store(place(lane), uint32(words[0]))
		if wide {
			s.store(place(lane+1), uint32(words[0]>>32))
		}
		words = words[1:]
	})
}

func (s *Simulator) read(o Operand) interp.Value {
	if o.IsConstant() {
		return s.constant(o.Value)
	}
	fn := s.top().Func
	return s.collect(fn.Source.Type(o.Value), func(i int32) Lane { return s.laneOf(fn, o, int(i)) })
}

func (s *Simulator) write(o Operand, v interp.Value) {
	if o.IsConstant() {
		s.constants[s.key(o.Value)] = interp.Value{Type: v.Type, Bits: slices.Clone(v.Bits)}
		s.steps += int64(len(v.Bits) / 16)
		return
	}
	fn := s.top().Func
	// The lane of an empty struct has no word, but moves like any other.
	for i := range int(s.of(v.Type).size) {
		s.store(s.laneOf(fn, o, i), 0)
	}
	s.scatter(v, func(i int32) Lane { return s.laneOf(fn, o, int(i)) })
}
