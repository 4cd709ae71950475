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

// costOf returns that of running an instruction in vain.
func costOf(op ir.Op) int {
	if op == ir.OpSDiv || op == ir.OpUDiv || op == ir.OpFDiv || op == ir.OpSqrt || op.Is(ir.Derived) {
		return Slow
	}
	return 1
}

// hoist moves a new instruction before the loops in which its operands do not change, and reports whether there are any.
func (g *Graph) hoist(n *Node, args []Value) bool {
	loop := g.loop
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
	return n.Block != g.Block
}

func (g *Graph) availableIn(b ir.Block, args []Value) bool {
	for _, arg := range args {
		if !g.tree.Dominates(g.Nodes[arg].Block, b) {
			return false
		}
	}
	return true
}
