package gvn

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// Costs are in instructions.
const (
	Slow  = 5       // of a division, a root or a derived operation
	Never = 1 << 10 // of what must not run speculatively
)

const maxHoistDepth = 4

// place moves a new instruction before the loops in which its operands do not change, or adds it to Cost.
func (g *Graph) place(n *Node, args []Value) {
	if n.Op == ir.OpLoad && n.Bits != 0 {
		g.Cost += Never
		return
	}
	loop := g.tree.LoopOf(g.Block)
	for depth := 0; depth < maxHoistDepth && loop != dom.NoLoop; depth++ {
		before := g.tree.Loops[loop].Idom
		if !g.availableIn(before, args) {
			break
		}
		// The dominator may lie in another loop, where the code would run even more often.
		loop = g.tree.Loops[loop].Parent
		if g.tree.LoopOf(before) == loop && !g.Bypassed[before] {
			n.Block = before
		}
	}
	switch {
	case n.Block != g.Block:
	case n.Op == ir.OpSDiv, n.Op == ir.OpUDiv, n.Op == ir.OpFDiv, n.Op == ir.OpSqrt, n.Op.Is(ir.Derived):
		g.Cost += Slow
	default:
		g.Cost++
	}
}

func (g *Graph) availableIn(b ir.Block, args []Value) bool {
	for _, arg := range args {
		if !g.tree.Dominates(g.Nodes[arg].Block, b) {
			return false
		}
	}
	return true
}
