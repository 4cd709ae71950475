package vec4

import "github.com/coalesce/coalesce/internal/scratch"

// merger turns an ordered run of moves of lanes into masked moves. Moves are numbered through all runs.
type merger struct {
	moves   []Move    // of this run
	first   int32     // the number of the first of them
	earlier []int32   // for each of them: the one before it into the same register
	history []history // by registerSlot
	file    int
}

// history holds the latest moves that touched a register, or -1.
type history struct {
	into          int32
	read, written [4]int32
}

func (g *merger) reset(file, inScratch int) {
	g.take()
	g.history = scratch.Filled(g.history, 1+file+inScratch, history{-1, [4]int32{-1, -1, -1, -1}, [4]int32{-1, -1, -1, -1}})
	g.first, g.file = 0, file
}

// take ends a run. Its moves are good until the next add.
func (g *merger) take() []Move {
	run := g.moves
	g.first += int32(len(run))
	g.moves, g.earlier = run[:0], g.earlier[:0]
	return run
}

// source returns the register that m reads, or Out, which no move reads, for constants.
func (m *Move) source() int {
	return max(max(m.From[0], m.From[1], m.From[2], m.From[3]).Register(), Out)
}

// add adds m's lanes to an earlier move between the same registers if no move
// since then stands in the way, and otherwise appends m.
func (g *merger) add(m Move) {
	to, from := &g.history[registerSlot(int(m.Register), g.file)], &g.history[registerSlot(m.source(), g.file)]
	earliest := g.first
	for i, src := range m.From {
		if src == NoLane {
			continue
		}
		earliest = max(earliest, to.read[i], to.written[i]+1)
		if src >= 0 {
			earliest = max(earliest, from.written[src.Index()]+1)
		}
		if m.Kind == Swap {
			earliest = max(earliest, from.read[src.Index()])
		}
	}
	at := g.findLike(m, to.into, earliest)
	if at < 0 {
		at = g.first + int32(len(g.moves))
		g.moves = append(g.moves, m)
		g.earlier = append(g.earlier, to.into)
		to.into = at
	}
	for i, src := range m.From {
		if src == NoLane {
			continue
		}
		g.moves[at-g.first].From[i] = src
		to.written[i] = at
		if src >= 0 {
			from.read[src.Index()] = max(from.read[src.Index()], at)
		}
		if m.Kind == Swap {
			from.written[src.Index()] = at
		}
	}
}

// findLike looks through a few moves into m's register, from at back to earliest, for one of its kind and source.
func (g *merger) findLike(m Move, at, earliest int32) int32 {
	for tries := 0; tries < 5 && at >= earliest; tries++ {
		if other := &g.moves[at-g.first]; other.Kind == m.Kind && other.source() == m.source() {
			return at
		}
		at = g.earlier[at-g.first]
	}
	return -1
}
