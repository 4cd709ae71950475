// Package moves orders a parallel move into plain ones. Every stage uses it,
// each with its own kind of location.
//
// A move may go once nothing still has to read its destination. What is left
// after that are cycles. A cycle costs no extra move if one of its values has
// already been copied out of it, and otherwise exactly one, to a temporary.
package moves

import "slices"

// Move copies Src to Dst. Locations are dense numbers from 0. A negative Src is
// something that no move can overwrite, such as a constant.
type Move[L ~int32] struct {
	Dst, Src L
	Tag      int32 // the caller's; a move to a temporary has that of the move it serves
}

// Locations is what the sequencer must know to break a cycle.
type Locations[L ~int32] interface {
	// Temp returns a location, outside the parallel move, that can hold the
	// source of m. It is free again before Temp is next called.
	Temp(m Move[L]) L
	// Faithful reports whether, after m, its destination can stand in for its source.
	Faithful(m Move[L]) bool
}

// Sequencer holds scratch memory. The zero Sequencer is ready for use.
type Sequencer[L ~int32] struct {
	places []place // by location; all zero between calls
}

type place struct {
	readers int32 // moves still to read it
	writer  int32 // 1 + the move still to write it
	copied  int32 // 1 + a finished move that made a faithful copy of it
}

// Append appends to out an ordering of parallel, whose destinations must differ,
// and returns it with the number of extra moves. Moves to where they start are left out.
func (s *Sequencer[L]) Append(out, parallel []Move[L], locations Locations[L]) (_ []Move[L], extra int) {
	last := L(0)
	for _, m := range parallel {
		last = max(last, m.Dst, m.Src)
	}
	if int(last) >= len(s.places) {
		s.places = make([]place, max(int(last)+1, 2*len(s.places)))
	}
	out = slices.Grow(out, len(parallel))
	for i, m := range parallel {
		if m.Dst != m.Src {
			s.places[m.Dst].writer = int32(i) + 1
			if m.Src >= 0 {
				s.places[m.Src].readers++
			}
		}
	}
	for _, m := range parallel {
		out = s.appendUnblocked(out, parallel, m.Dst, locations)
	}
	for _, m := range parallel {
		if s.places[m.Dst].writer == 0 {
			continue
		}
		closing, standIn := s.findStandIn(parallel, m)
		if standIn < 0 {
			standIn = locations.Temp(closing)
			out = append(out, Move[L]{standIn, closing.Src, closing.Tag})
			extra++
		}
		s.places[closing.Src].readers, s.places[closing.Dst].writer = 0, 0
		out = append(s.appendUnblocked(out, parallel, closing.Src, locations), Move[L]{closing.Dst, standIn, closing.Tag})
	}
	for _, m := range parallel {
		s.places[m.Dst] = place{}
		if m.Src >= 0 {
			s.places[m.Src] = place{}
		}
	}
	return out, extra
}

// appendUnblocked makes the move to dst if nothing reads dst, then the move that this frees, and so on.
func (s *Sequencer[L]) appendUnblocked(out, parallel []Move[L], dst L, locations Locations[L]) []Move[L] {
	for dst >= 0 && s.places[dst].readers == 0 && s.places[dst].writer != 0 {
		writer := s.places[dst].writer
		m := parallel[writer-1]
		out = append(out, m)
		s.places[dst].writer = 0
		dst = m.Src
		if dst >= 0 {
			source := &s.places[dst]
			source.readers--
			if source.writer != 0 && source.copied == 0 && locations.Faithful(m) {
				source.copied = writer
			}
		}
	}
	return out
}

// findStandIn looks round the cycle of first for a move whose source has a copy. It returns first and -1 if none has.
func (s *Sequencer[L]) findStandIn(parallel []Move[L], first Move[L]) (Move[L], L) {
	for m := first; ; {
		source := s.places[m.Src]
		if source.copied != 0 {
			return m, parallel[source.copied-1].Dst
		}
		m = parallel[source.writer-1]
		if m.Dst == first.Dst {
			return first, -1
		}
	}
}
