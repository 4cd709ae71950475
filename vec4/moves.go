package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/moves"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

type laneMove = moves.Move[Lane]

// mover orders moves lane by lane, then merges them into masked ones.
type mover struct {
	sequencer         moves.Sequencer[Lane]
	parallel, ordered []laneMove
	constant          []Lane

	moves   []Move
	batch   int32     // moves before this one are made elsewhere
	earlier []int32   // by move: the one before it into the same register
	history []history // by register, after Out
}

// history holds the latest moves that touched a register, or -1.
type history struct {
	into          int32
	read, written [4]int32
}

// cycleMark is the temporary that the sequencer is given. It only marks a cycle's ends.
const cycleMark Lane = 1<<31 - 1

type cycleMarker struct{}

func (cycleMarker) Temp(laneMove) Lane     { return cycleMark }
func (cycleMarker) Faithful(laneMove) bool { return true }

// makeMoves replaces atoms by their lanes, and adds the moves of gathers, updates and edges.
func (c *Context) makeMoves(fn *Func) {
	for i, a := range c.lanes {
		c.lanes[i] = c.placeOf(a)
	}
	c.moves, c.earlier = c.moves[:0], c.earlier[:0]
	c.history = scratch.Filled(c.history, int(c.top)+1, history{-1, [4]int32{-1, -1, -1, -1}, [4]int32{-1, -1, -1, -1}})
	for i := range c.instrs {
		in := &c.instrs[i]
		if in.moves.Len() == 0 && !in.Dst.Block {
			in.moves = ir.Span{}
			continue
		}
		c.batch, c.parallel = int32(len(c.moves)), c.parallel[:0]
		for _, g := range part(c.gathers, in.moves) {
			for _, a := range c.atomsOf(&c.bundles[g]) {
				c.addLaneMove(a.lane, c.placeOf(a.source))
			}
		}
		if in.Dst.Block && c.f.Instrs[in.Source].Op == ir.OpUpdate {
			base := &c.operands[in.args.Start]
			if base.IsConstant() || c.lanes[base.lanes.Start] != c.lanes[in.Dst.lanes.Start] {
				c.addValueMove(in.Dst.Value, base.Value)
			}
			base.Block, base.lanes = true, in.Dst.lanes
		}
		// These write only lanes that are free, so any order will do.
		for _, m := range c.parallel {
			c.copyLane(m.Dst, m.Src)
		}
		in.moves = spanFrom(int(c.batch), c.moves)
	}
	for e := range c.f.Edges {
		if edge := &c.f.Edges[e]; edge.Args.Len() > 0 && c.core.Tree.Reachable(edge.From) {
			c.moveOnEdge(edge)
			fn.edges[e] = spanFrom(int(c.batch), c.moves)
		}
	}
}

func (c *Context) addLaneMove(dst, src Lane) {
	if dst != src && dst != NoLane {
		c.parallel = append(c.parallel, laneMove{Dst: dst, Src: src})
	}
}

func (c *Context) addValueMove(dst, src ir.Value) {
	to, from, lay := c.lanesOf(dst), c.lanesOf(src), c.layout(dst)
	if !lay.block {
		for i, lane := range to {
			c.addLaneMove(lane, from[i])
		}
		return
	}
	for i := int32(0); i < lay.size && to[0] != from[0]; i++ {
		switch {
		case c.isPadding(c.f.Type(dst), i):
		case c.isConstant(src):
			c.addLaneMove(to[0]+Lane(i), from[i])
		default:
			c.addLaneMove(to[0]+Lane(i), from[0]+Lane(i))
		}
	}
}

func (c *Context) moveOnEdge(edge *ir.Edge) {
	c.batch, c.parallel = int32(len(c.moves)), slices.Grow(c.parallel[:0], edge.Args.Len())
	for i, param := range c.f.Params(edge.To) {
		if c.wanted[param] != 0 {
			c.addValueMove(param, c.f.EdgeArgs(edge)[i])
		}
	}
	c.ordered, _ = c.sequencer.Append(c.ordered[:0], c.parallel, cycleMarker{})
	for rest := c.ordered; len(rest) > 0; rest = rest[1:] {
		if rest[0].Dst != cycleMark {
			c.copyLane(rest[0].Dst, rest[0].Src)
			continue
		}
		last := slices.IndexFunc(rest, func(m laneMove) bool { return m.Src == cycleMark })
		rest[last].Src = rest[0].Src
		c.rotate(edge, rest[1:last+1])
		rest = rest[last:]
	}
}

// rotate makes a cycle of moves, of which each reads what the next one writes.
// It never costs a register: without a spare lane it swaps.
func (c *Context) rotate(edge *ir.Edge, cycle []laneMove) {
	first, last := cycle[0].Dst, len(cycle)-1
	if slices.ContainsFunc(cycle, crosses) {
		if spare := c.findSpare(edge.To, first, len(cycle) > 2); spare != NoLane {
			c.copyLane(spare, first)
			cycle[last].Src = spare
			for _, m := range cycle {
				c.copyLane(m.Dst, m.Src)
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
			c.merge(swizzle)
		}
		m := cycle[n]
		if cycle = cycle[n+1:]; len(cycle) == 0 {
			return
		}
		c.merge(newMove(Swap, laneMove{Dst: min(m.Dst, m.Src), Src: max(m.Dst, m.Src)}))
	}
}

func crosses(m laneMove) bool { return m.Dst.Register() != m.Src.Register() }

// findSpare returns a lane that is not live on entry to a block. Cycles come
// last, so by then no move has to read it. A lane of an idle register is best,
// since the cycles of a whole vector can then go side by side.
func (c *Context) findSpare(to ir.Block, like Lane, anyLane bool) Lane {
	at, bank := c.live.Start(to), bankOf(like)
	idle := laneMask(0, 4*c.top-bank*bankLanes) &^ c.file.taken(bank, []reach.Interval{{From: at, To: at + 1}})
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

func (c *Context) copyLane(dst, src Lane) {
	kind := Copy
	if v, _, ok := src.Constant(); ok && c.f.IsUndef(v) {
		kind = Undef
	}
	c.merge(newMove(kind, laneMove{Dst: dst, Src: src}))
}

// source returns the register that m reads, or Out, which no move reads, for constants.
func (m *Move) source() int {
	return max(max(m.From[0], m.From[1], m.From[2], m.From[3]).Register(), Out)
}

// merge adds m's lanes to an earlier move between the same registers if no move
// since then stands in the way, and otherwise appends m.
func (c *Context) merge(m Move) {
	to, from := &c.history[m.Register+1], &c.history[m.source()+1]
	earliest := c.batch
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
	at := to.into
	for tries := 4; at >= earliest && (c.moves[at].Kind != m.Kind || c.moves[at].source() != m.source()); tries-- {
		if at = c.earlier[at]; tries == 0 {
			at = -1
		}
	}
	if at < earliest {
		at = int32(len(c.moves))
		c.moves, c.earlier, to.into = append(c.moves, m), append(c.earlier, to.into), at
	}
	for i, src := range m.From {
		if src == NoLane {
			continue
		}
		c.moves[at].From[i], to.written[i] = src, at
		if src >= 0 {
			from.read[src.Index()] = max(from.read[src.Index()], at)
		}
		if m.Kind == Swap {
			from.written[src.Index()] = at
		}
	}
}
