package vec4

import (
	"iter"
	"math/bits"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// lowered is the function in terms of atoms, which the passes hand to each other.
// Until the moves are made, a Lane that is not negative is the number of an atom.
type lowered struct {
	*demands
	groups *groups

	live     reach.Sets // of the computed atoms
	atoms    []atom     // the computed ones, then from capacity on the gathered ones
	capacity int
	defined  int32 // computed atoms so far
	bundles  []bundle
	gathers  []int32 // the bundles that moves fill, in the order of their instructions
	exports  []export
	hoisted  []hoist

	homes    []ir.Span // by value, in lanes
	code     []ir.Span // by block, in instrs
	instrs   []Instr
	operands []Operand
	lanes    []Lane

	constant []Lane
	pressure []int64
}

// atom is one lane's worth of data, with one definition and one place for life.
// Values that rename lanes share their atoms.
type atom struct {
	bundle int32
	lane   Lane  // NoLane until placed
	source Lane  // of an atom that is gathered, loaded or stored: the atom or constant that it repeats
	reads  int32 // operands and edge arguments
	links  int32 // list in hints.links; 0 ends it
	hint   Lane
	gain   gain // from following the hint
}

type bundleKind uint8

const (
	computedBundle bundleKind = iota // a vector that an instruction or an edge writes
	gatheredBundle                   // an operand whose lanes come from several bundles, live just before its instruction
	blockBundle                      // one atom that stands for consecutive registers
)

// bundle is up to four atoms that must be in one register.
type bundle struct {
	first     int32 // atom
	value     ir.Value
	at        reach.Point // of the instruction or the parameters
	feeds     int32       // 1 + the widest gathered bundle that repeats one of its atoms
	n         int8
	kind      bundleKind
	paired    bool
	inScratch bool
	linked    bool  // one of its atoms is copied on an edge, or is a copy
	tries     uint8 // of its hints
}

// hoist is a bundle that is loaded before the terminator of a block that leads to a loop.
type hoist struct {
	block  ir.Block
	bundle int32
}

// export is a vector that a ret or a store to an output reads.
type export struct {
	lanes ir.Span
	fence reach.Point
}

func (l *lowered) atomsOf(b *bundle) []atom { return l.atoms[b.first : b.first+int32(b.n)] }

// hasHints reports whether another bundle cares where b goes.
func (b *bundle) hasHints() bool { return b.linked || b.feeds != 0 }

// placeOf returns the lane of an atom. Anything else stays as it is.
func (l *lowered) placeOf(a Lane) Lane {
	if a < 0 {
		return a
	}
	return l.atoms[a].lane
}

// lanesOf returns the lanes of a wanted value. Those of a constant are good until the next call.
func (l *lowered) lanesOf(v ir.Value) []Lane {
	if l.isConstant(v) {
		l.constant = l.appendConstant(l.constant[:0], v)
		return l.constant
	}
	return part(l.lanes, l.homes[v])
}

// areOneBundle reports whether lanes are all atoms of one bundle, or are all constants.
func (l *lowered) areOneBundle(lanes []Lane) bool {
	const constants = -1
	lowest, highest := int32(len(l.bundles)), int32(constants)
	for _, a := range lanes {
		if a == NoLane {
			continue
		}
		owner := int32(constants)
		if a >= 0 {
			owner = l.atoms[a].bundle
		}
		lowest, highest = min(lowest, owner), max(highest, owner)
	}
	return lowest == highest
}

func (l *lowered) pointOf(b ir.Block, in *Instr) reach.Point {
	return l.live.Start(b) + 1 + reach.Point(in.Source-l.f.Blocks[b].Instrs.Start)
}

// edgeArgs yields the atoms that the edges out of b pass to wanted lanes.
func (l *lowered) edgeArgs(b ir.Block) iter.Seq[Lane] {
	return func(yield func(Lane) bool) {
		edges := l.f.Out(b)
		for e := range edges {
			params := l.f.Params(edges[e].To)
			for i, arg := range l.f.EdgeArgs(&edges[e]) {
				for rest := l.wanted[params[i]]; rest != 0 && !l.isConstant(arg); rest &= rest - 1 {
					if a := l.lanes[int(l.homes[arg].Start)+bits.TrailingZeros64(rest)]; a >= 0 && !yield(a) {
						return
					}
				}
			}
		}
	}
}

// together reports whether the coalescer has put dst where src is.
func (l *lowered) together(dst, src ir.Value) bool {
	groupOf := l.groups.allocation.RegOf
	return groupOf[src] == groupOf[dst] && groupOf[src] != coalesce.NoReg && !l.isConstant(src)
}

// copiesBase reports whether in updates a block, but not where its base is.
func (l *lowered) copiesBase(in *ir.Instr) bool {
	return in.Op == ir.OpUpdate && !l.together(in.Result, l.f.Args(in)[0]) && l.layout(in.Result).block
}

// intervals returns where an atom is live. For a gathered one it fills in the given room.
func (l *lowered) intervals(a int32, room *[1]reach.Interval) []reach.Interval {
	if int(a) < l.capacity {
		return l.live.Intervals(a)
	}
	at := l.bundles[l.atoms[a].bundle].at
	room[0] = reach.Interval{From: at - 1, To: at}
	return room[:]
}

func (l *lowered) placed(b *bundle) bool { return l.atoms[b.first].lane != NoLane }

// peak returns the most lanes that are live at once, and the first point where they are.
func (l *lowered) peak() (most int, at reach.Point) {
	l.pressure = scratch.Zeroed(l.pressure, l.live.Points()+1)
	for a := range l.defined {
		if lanes := l.lanesHeld(a); lanes > 0 {
			for _, iv := range l.live.Intervals(a) {
				l.pressure[iv.From] += lanes
				l.pressure[iv.To] -= lanes
			}
		}
	}
	live := 0
	for p, change := range l.pressure {
		live += int(change)
		if live > most {
			most, at = live, reach.Point(p)
		}
	}
	return most, at
}

// lanesHeld returns how much of the file a computed atom fills.
func (l *lowered) lanesHeld(a int32) int64 {
	switch b := &l.bundles[l.atoms[a].bundle]; {
	case b.inScratch || l.atoms[a].lane.Register() == Out:
		return 0
	case b.kind == blockBundle:
		return int64(l.layout(b.value).filled)
	}
	return 1
}
