package phielim

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// maxHoistEdges is the most edges a block may have for moves to be put before
// its branch. Each of them has to be checked, and runs the moves in vain.
const maxHoistEdges = 4

// placeMoves orders the moves of each edge and decides where they go.
func (c *Context) placeMoves() {
	plan := c.plan
	c.ordered = c.ordered[:0]
	latest := int32(everyEdge)
	for i := range c.parallels {
		t := &c.parallels[i]
		switch {
		case t.edge == everyEdge:
			plan.Blocks[t.target].shared = c.sequence(t.moves, t.target, c.Coalescer.Tree.BlockWeight(t.target))
		case latest != everyEdge && plan.Edges[latest].Place == OwnBlock && c.sameEndsAndArgs(latest, t.edge):
			plan.Edges[t.edge] = plan.Edges[latest]
			plan.Totals.Shared += t.moves.Len()
		default:
			c.placeEdge(t)
		}
		latest = t.edge
	}
	plan.moves = c.results.moves.Take(len(c.ordered), c.Reuse)
	for i, m := range c.ordered {
		plan.moves[i] = Move{m.Dst, m.Src, ir.Value(m.Tag)}
	}
	plan.Totals.Moves = len(plan.moves)
}

// countInstrMoves adds to the totals the moves of updates and copies.
func (c *Context) countInstrMoves() {
	f, plan := c.f, c.plan
	for _, results := range [...][]ir.Value{c.Coalescer.Updates, c.Coalescer.Copies} {
		for _, v := range results {
			if c.needsMove(plan.RegOf[v], f.Args(f.Def(v))[0]) {
				plan.Totals.Moves++
			}
		}
	}
	for _, a := range c.Coalescer.Affinities {
		if a.Edge < 0 && plan.RegOf[a.Src] != plan.RegOf[a.Dst] {
			plan.Totals.MoveCost += a.Cost
		}
	}
}

func (c *Context) sameEndsAndArgs(earlier, e int32) bool {
	f := c.f
	x, y := &f.Edges[earlier], &f.Edges[e]
	return x.From == y.From && x.To == y.To &&
		slices.EqualFunc(f.EdgeArgs(x), f.EdgeArgs(y), func(a, b ir.Value) bool { return a == b || c.same(a, b) })
}

// Site is what bears on where the moves of an edge go. The moves of physical registers are placed by it too.
type Site struct {
	Edges       int     // that leave its source
	IsJump      bool    // the terminator does nothing but take this edge
	IsSoleEntry bool    // no other edge enters its target
	Share       float64 // of the runs of its source in which it is taken
}

// Place chooses the place. It may ask whether the moves are harmless before the terminator: whether neither
// that nor its other edges could tell. Cold says that they are, but that they run so seldom that they stay on the edge.
func (s Site) Place(harmless func() bool) (place Place, cold bool) {
	switch {
	case s.IsJump:
		return SourceEnd, false
	case s.IsSoleEntry:
		return TargetStart, false
	case s.Edges > maxHoistEdges || !harmless():
		return OwnBlock, false
	case s.Edges > 1 && s.Share < 0.5:
		return OwnBlock, true
	}
	return SourceEnd, false
}

func (c *Context) placeEdge(t *parallelMove) {
	edge, tree := &c.f.Edges[t.edge], &c.Coalescer.Tree
	place, block, weight := SourceEnd, edge.From, tree.EdgeWeight(edge)
	if c.f.Terminator(block).Op != ir.OpJump {
		place = c.placeAtBranch(t, weight)
		switch place {
		case TargetStart:
			block = edge.To
		case SourceEnd:
			weight = tree.BlockWeight(block)
		}
	}
	c.plan.Edges[t.edge] = EdgePlan{place, t.edge, c.sequence(t.moves, block, weight)}
}

func (c *Context) placeAtBranch(t *parallelMove, weight int64) Place {
	from := c.f.Edges[t.edge].From
	site := Site{Edges: c.f.Blocks[from].Edges.Len(), IsSoleEntry: t.isSoleEntry, Share: float64(weight) / float64(c.Coalescer.Tree.BlockWeight(from))}
	place, cold := site.Place(func() bool { return c.canPrecedeBranch(t) })
	switch place {
	case OwnBlock:
		c.plan.Totals.Splits++
	case SourceEnd:
		c.pinned[from] = true
	}
	if cold {
		c.plan.Totals.Cold += t.moves.Len()
	}
	return place
}

// canPrecedeBranch reports whether neither the branch nor its other edges could tell if the moves came first.
func (c *Context) canPrecedeBranch(t *parallelMove) bool {
	f, from := c.f, c.f.Edges[t.edge].From
	edges := f.Blocks[from].Edges
	if c.pinned[from] {
		return false
	}
	own := c.pending[t.moves.Start:t.moves.End]
	c.stamp++
	for _, m := range own {
		c.marks[m.Dst] = c.stamp
	}
	overwritten := func(v ir.Value) bool { r := c.plan.RegOf[v]; return r != coalesce.NoReg && c.marks[r] == c.stamp }
	if slices.ContainsFunc(f.Args(f.Terminator(from)), overwritten) {
		return false
	}
	for other := edges.Start; other < edges.End; other++ {
		if other == t.edge {
			continue
		}
		if slices.ContainsFunc(f.EdgeArgs(&f.Edges[other]), overwritten) ||
			slices.ContainsFunc(own, func(m move) bool { return c.Coalescer.InUse(m.Dst, f.Edges[other].To) }) {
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
	if pending := c.pending[parallel.Start:parallel.End]; len(pending) == 1 {
		c.ordered = append(c.ordered, pending[0])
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
	if len(c.temps) == 0 {
		c.tempOf = scratch.Emptied(c.tempOf)
	}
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
