package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/moves"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

type laneMove = moves.Move[Lane]

// mover finds the moves of gathers, updates and edges, and orders them lane by lane.
type mover struct {
	*lowered
	file *file

	sequencer         moves.Sequencer[Lane]
	parallel, ordered []laneMove
	merger            merger
	moves             []Move
	edges             []ir.Span // by edge, in moves
}

// cycleMark is the temporary that the sequencer is given. It only marks a cycle's ends.
const cycleMark Lane = 1<<31 - 1

type cycleMarker struct{}

func (cycleMarker) Temp(laneMove) Lane     { return cycleMark }
func (cycleMarker) Faithful(laneMove) bool { return true }

// run also replaces atoms by their lanes.
func (mv *mover) run(l *lowered, file *file) {
	mv.lowered, mv.file = l, file
	for i, a := range mv.lanes {
		mv.lanes[i] = mv.placeOf(a)
	}
	mv.moves, mv.edges = mv.moves[:0], make([]ir.Span, len(mv.f.Edges))
	mv.merger.reset(int(file.top))
	for i := range mv.instrs {
		if in := &mv.instrs[i]; in.moves.Len() > 0 || in.Dst.Block {
			mv.moveBefore(in)
			in.moves = mv.flush()
		} else {
			in.moves = ir.Span{}
		}
	}
	for e := range mv.f.Edges {
		if edge := &mv.f.Edges[e]; edge.Args.Len() > 0 && mv.tree.Reachable(edge.From) {
			mv.moveOnEdge(edge)
			mv.edges[e] = mv.flush()
		}
	}
}

func (mv *mover) flush() ir.Span {
	start := len(mv.moves)
	mv.moves = append(mv.moves, mv.merger.take()...)
	return spanFrom(start, mv.moves)
}

func (mv *mover) moveBefore(in *Instr) {
	mv.parallel = mv.parallel[:0]
	for _, g := range part(mv.gathers, in.moves) {
		for _, a := range mv.atomsOf(&mv.bundles[g]) {
			mv.addLaneMove(a.lane, mv.placeOf(a.source))
		}
	}
	if in.Dst.Block && mv.f.Instrs[in.Source].Op == ir.OpUpdate {
		base := &mv.operands[in.args.Start]
		if base.IsConstant() || mv.lanes[base.lanes.Start] != mv.lanes[in.Dst.lanes.Start] {
			mv.addValueMove(in.Dst.Value, base.Value)
		}
		base.Block, base.lanes = true, in.Dst.lanes
	}
	// These write only lanes that are free, so any order will do.
	for _, m := range mv.parallel {
		mv.copyLane(m.Dst, m.Src)
	}
}

func (mv *mover) addLaneMove(dst, src Lane) {
	if dst != src && dst != NoLane {
		mv.parallel = append(mv.parallel, laneMove{Dst: dst, Src: src})
	}
}

func (mv *mover) addValueMove(dst, src ir.Value) {
	to, from, lay := mv.lanesOf(dst), mv.lanesOf(src), mv.layout(dst)
	if !lay.block {
		for i, lane := range to {
			mv.addLaneMove(lane, from[i])
		}
		return
	}
	for i := int32(0); i < lay.size && to[0] != from[0]; i++ {
		switch {
		case mv.isPadding(mv.f.Type(dst), i):
		case mv.isConstant(src):
			mv.addLaneMove(to[0]+Lane(i), from[i])
		default:
			mv.addLaneMove(to[0]+Lane(i), from[0]+Lane(i))
		}
	}
}

func (mv *mover) moveOnEdge(edge *ir.Edge) {
	mv.parallel = slices.Grow(mv.parallel[:0], edge.Args.Len())
	for i, param := range mv.f.Params(edge.To) {
		if mv.wanted[param] != 0 {
			mv.addValueMove(param, mv.f.EdgeArgs(edge)[i])
		}
	}
	mv.ordered, _ = mv.sequencer.Append(mv.ordered[:0], mv.parallel, cycleMarker{})
	for rest := mv.ordered; len(rest) > 0; rest = rest[1:] {
		if rest[0].Dst != cycleMark {
			mv.copyLane(rest[0].Dst, rest[0].Src)
			continue
		}
		last := slices.IndexFunc(rest, func(m laneMove) bool { return m.Src == cycleMark })
		rest[last].Src = rest[0].Src
		mv.rotate(edge, rest[1:last+1])
		rest = rest[last:]
	}
}

// rotate makes a cycle of moves, of which each reads what the next one writes.
// It never costs a register: without a spare lane it swaps.
func (mv *mover) rotate(edge *ir.Edge, cycle []laneMove) {
	first, last := cycle[0].Dst, len(cycle)-1
	if slices.ContainsFunc(cycle, crosses) {
		if spare := mv.findSpare(edge.To, first, len(cycle) > 2); spare != NoLane {
			mv.copyLane(spare, first)
			cycle[last].Src = spare
			for _, m := range cycle {
				mv.copyLane(m.Dst, m.Src)
			}
			return
		}
	}
	// What the first lane held is handed along the cycle, by a swizzle within each register and a swap between two.
	for {
		n := slices.IndexFunc(cycle[:len(cycle)-1], crosses)
		if n < 0 {
			n = len(cycle) - 1
		}
		if n > 0 {
			swizzle := newMove(Copy, cycle[:n]...)
			swizzle.From[cycle[n].Dst.Index()] = cycle[0].Dst
			mv.merger.add(swizzle)
		}
		m := cycle[n]
		cycle = cycle[n+1:]
		if len(cycle) == 0 {
			return
		}
		mv.merger.add(newMove(Swap, laneMove{Dst: min(m.Dst, m.Src), Src: max(m.Dst, m.Src)}))
	}
}

func crosses(m laneMove) bool { return m.Dst.Register() != m.Src.Register() }

// findSpare returns a lane that is not live on entry to a block. Cycles come
// last, so by then no move has to read it. A lane of an idle register is best,
// since the cycles of a whole vector can then go side by side.
func (mv *mover) findSpare(to ir.Block, like Lane, anyLane bool) Lane {
	at, bank := mv.live.Start(to), bankOf(like)
	idle := laneMask(0, 4*mv.file.top-bank*bankLanes) &^ mv.file.taken(bank, []reach.Interval{{From: at, To: at + 1}})
	if whole := idle & (idle >> 1) & (idle >> 2) & (idle >> 3) & everyX; whole != 0 {
		idle = whole << like.Index()
	} else if idle == 0 || !anyLane {
		return NoLane
	}
	return Lane(bank*bankLanes) + Lane(bits.TrailingZeros64(idle))
}

func newMove(kind MoveKind, lanes ...laneMove) Move {
	m := Move{kind, int32(lanes[0].Dst.Register()), [4]Lane{NoLane, NoLane, NoLane, NoLane}}
	for _, lane := range lanes {
		m.From[lane.Dst.Index()] = lane.Src
	}
	return m
}

func (mv *mover) copyLane(dst, src Lane) {
	kind := Copy
	if v, _, ok := src.Constant(); ok && mv.f.IsUndef(v) {
		kind = Undef
	}
	mv.merger.add(newMove(kind, laneMove{Dst: dst, Src: src}))
}
