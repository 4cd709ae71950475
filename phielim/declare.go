package phielim

import (
	"github.com/coalesce/coalesce/coalesce"
)

// declare finds for each register the common dominator of all that writes it.
// That dominates the reads too, since definitions dominate their uses. And the
// register holds nothing on entry to that block, so a declaration that forgets
// the old contents each time round a loop does no harm.
func (c *Context) declare() {
	f, plan, tree := c.f, c.plan, &c.Coalescer.Tree
	plan.Declare = c.results.declare.Take(len(plan.Registers)+len(c.temps), c.Reuse)[:len(plan.Registers)]
	for r := range plan.Registers {
		// Members are in pre-order, so what dominates the first and the last dominates them all.
		members := plan.Registers[r].Members
		plan.Declare[r] = f.Values[members[0]].Block
		if len(members) > 1 {
			plan.Declare[r] = tree.Common(plan.Declare[r], f.Values[members[len(members)-1]].Block)
		}
	}
	for _, b := range c.phiBlocks {
		for _, param := range f.Params(b) {
			if r := plan.RegOf[param]; r != coalesce.NoReg && !c.setInside[param] {
				plan.Declare[r] = tree.Common(plan.Declare[r], tree.Idom(b))
			}
		}
	}
	for _, t := range c.temps {
		plan.Registers = append(plan.Registers, coalesce.Register{Key: t.key})
		plan.Declare = append(plan.Declare, t.block)
	}
}
