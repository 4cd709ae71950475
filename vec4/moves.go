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
	transfers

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
func (mv *mover) run(l *lowered, t transfers) {
	mv.lowered, mv.transfers = l, t
	for i, a := range mv.lanes {
		mv.lanes[i] = mv.placeOf(a)
	}
	mv.moves, mv.edges = mv.moves[:0], make([]ir.Span, len(mv.f.Edges))
	if t.packed == 0 {
		mv.merger.reset(int(t.file.top), 0)
	} else {
		mv.merger.reset(int(t.size), int(t.packed)+1)
	}
	slices.SortStableFunc(mv.hoisted, func(a, b hoist) int { return int(mv.tree.Index(a.block) - mv.tree.Index(b.block)) })
	hoisted := mv.hoisted
	for _, b := range mv.tree.Order {
		code := part(mv.instrs, mv.code[b])
		for i := range code {
			in := &code[i]
			mv.fill(part(mv.gathers, in.moves)...)
			for ; i == len(code)-1 && len(hoisted) > 0 && hoisted[0].block == b; hoisted = hoisted[1:] {
				mv.fill(hoisted[0].bundle)
			}
			if in.Dst.Block && mv.f.Instrs[in.Source].Op == ir.OpUpdate {
				mv.copyBase(in)
			}
			in.moves = ir.Span{}
			if len(mv.merger.moves) > 0 {
				in.moves = mv.flush(mv.pointOf(b, in) - 1)
			}
		}
	}
	for e := range mv.f.Edges {
		if edge := &mv.f.Edges[e]; edge.Args.Len() > 0 && mv.tree.Reachable(edge.From) {
			mv.moveOnEdge(edge)
			mv.edges[e] = mv.flush(mv.live.Start(edge.To))
		}
	}
}

func (mv *mover) flush(at reach.Point) ir.Span {
	start := len(mv.moves)
	mv.moves = mv.appendRun(mv.moves, mv.merger.take(), at)
	return spanFrom(start, mv.moves)
}

// fill writes only lanes that are free, so bundles need no order but that stores come first.
func (mv *mover) fill(bundles ...int32) {
	for _, b := range bundles {
		for _, a := range mv.atomsOf(&mv.bundles[b]) {
			if from := mv.placeOf(a.source); from != a.lane {
				mv.copyLane(a.lane, from)
			}
		}
	}
}

// copyBase makes an update of a block one in place.
func (mv *mover) copyBase(in *Instr) {
	base := &mv.operands[in.args.Start]
	mv.parallel = mv.parallel[:0]
	mv.addValueMove(in.Dst.Value, base.Value)
	for _, m := range mv.parallel {
		mv.copyLane(m.Dst, m.Src)
	}
	base.Block, base.lanes = true, in.Dst.lanes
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
	// The sequencer wants dense numbers, so for it scratch follows the file.
	shift(mv.parallel, At(Scratch, 0), At(int(mv.size), 0))
	mv.ordered, _ = mv.sequencer.Append(mv.ordered[:0], mv.parallel, cycleMarker{})
	shift(mv.ordered, At(int(mv.size), 0), At(Scratch, 0))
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

// shift renumbers the lanes that start at from, so that they start at to.
func shift(moves []laneMove, from, to Lane) {
	for i := range moves {
		for _, lane := range [...]*Lane{&moves[i].Dst, &moves[i].Src} {
			if *lane >= from && *lane != cycleMark {
				*lane += to - from
			}
		}
	}
}

// rotate makes a cycle of moves, of which each reads what the next one writes.
// It never costs a register: without a spare lane it swaps.
func (mv *mover) rotate(edge *ir.Edge, cycle []laneMove) {
	first, spare := cycle[0].Dst, NoLane
	if slices.ContainsFunc(cycle, func(m laneMove) bool { return m.Dst.InScratch() }) {
		spare = At(mv.temporary(forCycles), first.Index())
	} else if slices.ContainsFunc(cycle, crosses) {
		spare = mv.findSpare(edge.To, first, len(cycle) > 2)
	}
	if spare != NoLane {
		mv.copyLane(spare, first)
		cycle[len(cycle)-1].Src = spare
		for _, m := range cycle {
			mv.copyLane(m.Dst, m.Src)
		}
		return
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
	if whole := wholeRegisters(idle); whole != 0 {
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
