package phielim

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/moves"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// move's Tag is the edge argument.
type move = moves.Move[coalesce.Reg]

// edgeMoves holds the parallel moves of every edge and block, not yet ordered.
type edgeMoves struct {
	pending   []move
	parallels []parallelMove // by target in pre-order, the shared one first

	setInside []bool // by parameter: gets its value at the start of its block, not before

	entering []int32 // the reachable edges into the block at hand
	common   []bool  // by parameter of that block: every edge needs the same move
	readers  []int32 // by parameter: list of the common parameters whose move reads its register
	nextRead []int32
	paramOf  []int32 // by register, where marks is current: the parameter that it holds
	stack    []int32
}

// parallelMove is that of an edge or a block, unless it is empty.
type parallelMove struct {
	target      ir.Block
	edge        int32 // or everyEdge
	isSoleEntry bool
	moves       ir.Span // of pending
}

// everyEdge is the edge of a block's shared moves.
const everyEdge = -1

// gather finds the moves that each edge needs, less those that can be saved.
func (c *Context) gather() {
	f, plan := c.f, c.plan
	c.pending, c.parallels = c.pending[:0], c.parallels[:0]
	c.setInside = scratch.Sized(c.setInside, len(f.Values))
	c.pinned = scratch.Zeroed(c.pinned, len(f.Blocks))
	c.marks, c.stamp = scratch.Zeroed(c.marks, len(plan.Registers)), 0
	c.paramOf = scratch.Sized(c.paramOf, len(plan.Registers))
	for _, b := range c.phiBlocks {
		params := f.Params(b)
		c.findEntering(b)
		if c.findCommon(params) {
			plan.Totals.Shared += c.gatherEdge(params, c.entering[0], true) * (len(c.entering) - 1)
		}
		afterBranch := len(c.entering) == 1 && f.Terminator(f.Edges[c.entering[0]].From).Op != ir.OpJump
		for i, param := range params {
			c.setInside[param] = c.common[i] || afterBranch
		}
		for _, e := range c.entering {
			c.gatherEdge(params, e, false)
		}
	}
}

func (c *Context) findEntering(b ir.Block) {
	entering := c.entering[:0]
	for _, e := range c.f.In(b) {
		if c.plan.Blocks[c.f.Edges[e].From].Reachable {
			entering = append(entering, e)
		}
	}
	c.entering = entering
}

// same is Func.Same for what two values stand for.
func (c *Context) same(a, b ir.Value) bool { return c.f.Same(c.plan.Origin(a), c.plan.Origin(b)) }

// needsMove reports whether arg has to be brought into dst.
func (c *Context) needsMove(dst coalesce.Reg, arg ir.Value) bool {
	return dst != coalesce.NoReg && c.plan.RegOf[arg] != dst && !c.f.IsUndef(c.plan.Origin(arg))
}

// gatherEdge lists and counts the moves of edge e that are common to all edges into its target, or else the others.
func (c *Context) gatherEdge(params []ir.Value, e int32, common bool) int {
	regOf, edge := c.plan.RegOf, &c.f.Edges[e]
	start, args := len(c.pending), c.f.EdgeArgs(edge)
	for i, param := range params {
		switch dst, arg := regOf[param], c.plan.Origin(args[i]); {
		case c.common[i] != common || !c.needsMove(dst, arg):
		case !common && c.alreadyHolds(dst, arg, edge.From):
			c.plan.Totals.Dropped++
		default:
			c.pending = scratch.Append(c.pending, move{Dst: dst, Src: regOf[arg], Tag: int32(arg)})
		}
	}
	if common {
		e = everyEdge
	}
	if len(c.pending) > start {
		c.parallels = append(c.parallels, parallelMove{edge.To, e, len(c.entering) == 1, ir.Span{Start: int32(start), End: int32(len(c.pending))}})
	}
	return len(c.pending) - start
}

// findCommon marks the parameters whose move can wait until their block is entered. It reports false only if there is none.
func (c *Context) findCommon(params []ir.Value) (found bool) {
	f, regOf := c.f, c.plan.RegOf
	c.common = scratch.Sized(c.common, len(params))
	first := f.EdgeArgs(&f.Edges[c.entering[0]])
	for i, param := range params {
		c.common[i] = len(c.entering) > 1 && c.allPass(first[i], int32(i)) && c.needsMove(regOf[param], first[i])
		found = found || c.common[i]
	}
	if found {
		c.dropOverwritten(params, first)
	}
	return found
}

// allPass reports whether the later edges into the block at hand take argument i from the same place as arg.
func (c *Context) allPass(arg ir.Value, i int32) bool {
	f, regOf := c.f, c.plan.RegOf
	for _, e := range c.entering[1:] {
		other := f.EdgeArgs(&f.Edges[e])[i]
		if regOf[other] != regOf[arg] || regOf[arg] == coalesce.NoReg && !c.same(arg, other) {
			return false
		}
	}
	return true
}

// dropOverwritten unmarks each common move whose source an edge's own moves may overwrite first.
func (c *Context) dropOverwritten(params, args []ir.Value) {
	regOf := c.plan.RegOf
	c.stamp++
	c.readers, c.nextRead = scratch.Filled(c.readers, len(params), -1), scratch.Sized(c.nextRead, len(params))
	c.stack = c.stack[:0]
	for i, param := range params {
		if r := regOf[param]; r != coalesce.NoReg {
			c.marks[r], c.paramOf[r] = c.stamp, int32(i)
			if !c.common[i] && slices.ContainsFunc(c.entering, func(e int32) bool { return c.needsMove(r, c.f.EdgeArgs(&c.f.Edges[e])[i]) }) {
				c.stack = append(c.stack, int32(i))
			}
		}
	}
	for i, arg := range args {
		if r := regOf[arg]; c.common[i] && r != coalesce.NoReg && c.marks[r] == c.stamp {
			c.nextRead[i], c.readers[c.paramOf[r]] = c.readers[c.paramOf[r]], int32(i)
		}
	}
	for len(c.stack) > 0 {
		for i := c.readers[scratch.Pop(&c.stack)]; i >= 0; i = c.nextRead[i] {
			c.common[i] = false
			c.stack = append(c.stack, i)
		}
	}
}
