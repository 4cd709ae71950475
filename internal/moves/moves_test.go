package moves

import (
	"slices"
	"testing"
)

type loc int32

// machine has registers and slots. A value that passes through a slot of the
// set lossy is spoilt, as by a register of less precision.
type machine struct {
	size  loc
	lossy uint64
}

func (m machine) Temp(Move[loc]) loc        { return m.size }
func (m machine) Faithful(c Move[loc]) bool { return m.lossy>>c.Dst&1 == 0 }

// bareCycles counts the cycles from which no faithful copy leads out.
func (m machine) bareCycles(sources []loc) (count int) {
	for first := range loc(len(sources)) {
		cycle := []loc{first}
		for at := sources[first]; at > first && !slices.Contains(cycle, at); at = sources[at] {
			cycle = append(cycle, at)
		}
		bare := len(cycle) > 1 && sources[cycle[len(cycle)-1]] == first
		for dst, src := range sources {
			if slices.Contains(cycle, src) && !slices.Contains(cycle, loc(dst)) && m.lossy>>dst&1 == 0 {
				bare = false
			}
		}
		if bare {
			count++
		}
	}
	return count
}

// try runs the ordering of a parallel move, given as each location's source: itself, another, or -1 for a constant.
func try(t *testing.T, s *Sequencer[loc], sources []loc, lossy uint64) {
	m := machine{loc(len(sources)), lossy}
	var parallel []Move[loc]
	needed, state := 0, make([]loc, len(sources)+1)
	for dst, src := range sources {
		if parallel, state[dst] = append(parallel, Move[loc]{loc(dst), src, int32(src)}), loc(dst); src != loc(dst) {
			needed++
		}
	}
	ordered, extra := s.Append(nil, parallel, m)
	for _, move := range ordered {
		value := move.Src
		if move.Src >= 0 {
			value = state[move.Src]
		}
		if value != loc(move.Tag) || move.Src >= 0 && move.Src != value && move.Src < m.size && lossy>>move.Src&1 != 0 {
			t.Fatalf("%v: %v reads the wrong value in %v", sources, move, ordered)
		}
		state[move.Dst] = value
	}
	if !slices.Equal(state[:m.size], sources) || extra != m.bareCycles(sources) || len(ordered) != needed+extra {
		t.Fatalf("%v with lossy %b: %v with %d extra moves gives %v", sources, lossy, ordered, extra, state)
	}
}

func TestEveryParallelMoveOfSixLocations(t *testing.T) {
	var s Sequencer[loc]
	sources := make([]loc, 6)
	for code := range 7 * 7 * 7 * 7 * 7 * 7 {
		for i := range sources {
			sources[i], code = loc(code%7-1), code/7
		}
		// All renamings of the locations are enumerated, so this covers every mix of the two kinds.
		for slots := range 7 {
			try(t, &s, sources, 1<<slots-1)
		}
	}
}

func FuzzSequencer(f *testing.F) {
	f.Add([]byte{2, 1, 1, 5, 4, 0}, uint64(4))
	f.Fuzz(func(t *testing.T, data []byte, lossy uint64) {
		sources := make([]loc, min(len(data), 64))
		for i := range sources {
			sources[i] = loc(int(data[i])%(len(sources)+1) - 1)
		}
		try(t, new(Sequencer[loc]), sources, lossy)
	})
}
