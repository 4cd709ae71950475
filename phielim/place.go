package phielim

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// maxHoistEdges is the most edges a block may have for moves to be put before
// its branch. Each of them has to be checked, and runs the moves in vain.
const maxHoistEdges = 4

// placeMoves orders the moves of each edge and decides where they go.
func (c *Context) placeMoves() {
	plan := c.plan
	c.tempOf = scratch.Emptied(c.tempOf)
	c.ordered, c.temps = c.ordered[:0], c.temps[:0]
	for _, b := range c.phiBlocks {
		plan.Blocks[b].shared = c.sequence(c.ofBlock[b], b, c.Coalescer.Tree.BlockWeight(b))
		c.findEntering(b)
		for i, e := range c.entering {
			switch {
			case c.ofEdge[e].Len() == 0:
			case i > 0 && c.sameSplit(c.entering[i-1], e):
				plan.Edges[e] = plan.Edges[c.entering[i-1]]
				plan.Totals.Shared += c.ofEdge[e].Len()
			default:
				c.placeEdge(e)
			}
		}
	}
	plan.moves = make([]Move, len(c.ordered))
	for i, m := range c.ordered {
		plan.moves[i] = Move{m.Dst, m.Src, ir.Value(m.Tag)}
	}
	plan.Totals.Moves = len(plan.moves)
}

// countInstrMoves adds to the totals the moves of updates and copies.
func (c *Context) countInstrMoves() {
	f, plan := c.f, c.plan
	for _, v := range c.Coalescer.Live.Values {
		in := f.Def(v)
		if in != nil && (in.Op == ir.OpUpdate || in.Op == ir.OpCopy) && c.needsMove(plan.RegOf[v], f.Args(in)[0]) {
			plan.Totals.Moves++
		}
	}
	for _, a := range c.Coalescer.Affinities {
		if a.Edge < 0 && plan.RegOf[a.Src] != plan.RegOf[a.Dst] {
			plan.Totals.MoveCost += a.Cost
		}
	}
}

func (c *Context) sameSplit(earlier, e int32) bool {
	f := c.f
	x, y := &f.Edges[earlier], &f.Edges[e]
	return c.plan.Edges[earlier].Place == OwnBlock && x.From == y.From &&
		slices.EqualFunc(f.EdgeArgs(x), f.EdgeArgs(y), func(a, b ir.Value) bool { return a == b || c.same(a, b) })
}

func (c *Context) placeEdge(e int32) {
	edge, place := &c.f.Edges[e], OwnBlock
	block, weight := edge.From, c.Coalescer.Tree.EdgeWeight(edge)
	switch {
	case c.f.Terminator(edge.From).Op == ir.OpJump:
		place = SourceEnd
	case len(c.entering) == 1:
		place, block = TargetStart, edge.To
	case !c.canPrecedeBranch(e):
	case 2*weight < c.Coalescer.Tree.BlockWeight(edge.From):
		c.plan.Totals.Cold += c.ofEdge[e].Len()
	default:
		place, weight = SourceEnd, c.Coalescer.Tree.BlockWeight(edge.From)
		c.pinned[edge.From] = true
	}
	if place == OwnBlock {
		c.plan.Totals.Splits++
	}
	c.plan.Edges[e] = EdgePlan{place, e, c.sequence(c.ofEdge[e], block, weight)}
}

// canPrecedeBranch reports whether neither the branch nor its other edges could tell if the moves of e came first.
func (c *Context) canPrecedeBranch(e int32) bool {
	f, from := c.f, c.f.Edges[e].From
	edges := f.Blocks[from].Edges
	if c.pinned[from] || edges.Len() > maxHoistEdges {
		return false
	}
	own := c.pending[c.ofEdge[e].Start:c.ofEdge[e].End]
	c.stamp++
	for _, m := range own {
		c.marks[m.Dst] = c.stamp
	}
	overwritten := func(v ir.Value) bool { r := c.plan.RegOf[v]; return r != coalesce.NoReg && c.marks[r] == c.stamp }
	if slices.ContainsFunc(f.Args(f.Terminator(from)), overwritten) {
		return false
	}
	for other := edges.Start; other < edges.End; other++ {
		if other == e {
			continue
		}
		start := c.Coalescer.Live.Start(f.Edges[other].To)
		if slices.ContainsFunc(f.EdgeArgs(&f.Edges[other]), overwritten) ||
			slices.ContainsFunc(own, func(m move) bool { return reach.Contains(c.Coalescer.Intervals(m.Dst), start) }) {
			return false
		}
	}
	return true
}

// temp is a register that breaks cycles.
type temp struct {
	key   coalesce.Key
	block ir.Block // dominates all its uses
}

// cycleBreaker answers the sequencer for moves made in one block.
type cycleBreaker struct {
	*Context
	block ir.Block
}

// sequence orders moves that are made in a block, as often as weight says.
func (c *Context) sequence(parallel ir.Span, block ir.Block, weight int64) ir.Span {
	start, extra := int32(len(c.ordered)), 0
	if pending := c.pending[parallel.Start:parallel.End]; len(pending) < 2 {
		c.ordered = append(c.ordered, pending...)
	} else {
		c.breaker = cycleBreaker{c, block}
		c.ordered, extra = c.sequencer.Append(c.ordered, pending, &c.breaker)
	}
	c.plan.Totals.CycleMoves += extra
	for _, m := range c.ordered[start:] {
		if m.Src != coalesce.NoReg {
			c.plan.Totals.MoveCost += weight * int64(c.f.Info(ir.Value(m.Tag)).Words)
		}
	}
	return ir.Span{Start: start, End: int32(len(c.ordered))}
}

// Temp reuses one temporary for each key.
func (c *cycleBreaker) Temp(m move) coalesce.Reg {
	key := c.plan.Registers[m.Src].Key
	i, ok := c.tempOf[key]
	if !ok {
		i, c.temps = len(c.temps), append(c.temps, temp{key, c.block})
		c.tempOf[key] = i
	}
	c.temps[i].block = c.Coalescer.Tree.Common(c.temps[i].block, c.block)
	return coalesce.Reg(len(c.plan.Registers) + i)
}

// Faithful rules out a copy that may have lost precision or a qualifier.
func (c *cycleBreaker) Faithful(m move) bool {
	return c.plan.Registers[m.Dst].Key == c.plan.Registers[m.Src].Key
}
