package vec4

import (
	"math/bits"

	"github.com/coalesce/coalesce/reach"
)

// transfers turns the moves that touch scratch memory into loads and stores.
type transfers struct {
	file    *file
	size    int32 // of the file
	packed  int32 // registers of scratch that hold values
	scratch int32 // with those that moves have borrowed
}

// The registers of scratch that follow those of values.
const (
	forCycles = iota
	forTransit
)

func (t *transfers) temporary(purpose int32) int {
	t.scratch = max(t.scratch, t.packed+purpose+1)
	return Scratch + int(t.packed+purpose)
}

// appendRun adds a run of moves that is made at the given point. From scratch to scratch
// they go through an idle register, or else through r0, which is saved meanwhile.
func (t *transfers) appendRun(out, run []Move, at reach.Point) []Move {
	if t.packed == 0 {
		return append(out, run...)
	}
	transit, borrows, saved := Out, false, false
	for _, m := range run {
		if saved && (m.Register == 0 || m.source() == 0) {
			out, saved = append(out, wholeMove(Load, 0, t.temporary(forTransit))), false
		}
		if m.Kind == Copy && m.Register >= Scratch && m.source() >= Scratch {
			if transit == Out {
				transit, borrows = t.findTransit(run, at)
			}
			if borrows && !saved {
				out, saved = append(out, wholeMove(Store, t.temporary(forTransit), 0)), true
			}
			out = append(out, Move{Load, int32(transit), m.From})
			for lane, from := range m.From {
				if from != NoLane {
					m.From[lane] = At(transit, lane)
				}
			}
		}
		if m.Kind == Copy && m.Register >= Scratch {
			m.Kind = Store
		} else if m.Kind == Copy && m.source() >= Scratch {
			m.Kind = Load
		}
		out = append(out, m)
	}
	if saved {
		out = append(out, wholeMove(Load, 0, t.temporary(forTransit)))
	}
	return out
}

func wholeMove(kind MoveKind, to, from int) Move {
	return Move{kind, int32(to), [4]Lane{At(from, 0), At(from, 1), At(from, 2), At(from, 3)}}
}

func (t *transfers) findTransit(run []Move, at reach.Point) (register int, borrowed bool) {
	idle := laneMask(0, 4*t.size) &^ t.file.taken(0, []reach.Interval{{From: at, To: at + 1}})
	for _, m := range run {
		for _, touched := range [...]int{int(m.Register), m.source()} {
			if touched != Out && touched < bankRegisters {
				idle &^= laneMask(4*int32(touched), 4)
			}
		}
	}
	if wholeRegisters(idle) == 0 {
		return 0, true
	}
	register = bits.TrailingZeros64(wholeRegisters(idle)) / 4
	t.file.top = max(t.file.top, int32(register)+1)
	return register, false
}
