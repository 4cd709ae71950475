package phielim

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
)

// declare finds for each register the common dominator of all that writes it.
// That dominates the reads too, since definitions dominate their uses. And the
// register holds nothing on entry to that block, so a declaration that forgets
// the old contents each time round a loop does no harm.
func (c *Context) declare() {
	f, plan, tree := c.f, c.plan, &c.Coalescer.Tree
	plan.Declare = make([]ir.Block, len(plan.Registers), len(plan.Registers)+len(c.temps))
	for r := range plan.Registers {
		block := ir.NoBlock
		for _, v := range plan.Registers[r].Members {
			def := &f.Values[v]
			written := def.Block
			if def.Kind == ir.Param && written != ir.Entry && !c.setInside[v] {
				written = tree.Idom(written)
			}
			if in := f.Def(v); in != nil && in.Op == ir.OpUpdate && c.needsMove(coalesce.Reg(r), f.Args(in)[0]) {
				plan.Totals.Moves++
			}
			if block == ir.NoBlock {
				block = written
			}
			block = tree.Common(block, written)
		}
		plan.Declare[r] = block
	}
	for _, t := range c.temps {
		plan.Registers = append(plan.Registers, coalesce.Register{Key: t.key})
		plan.Declare = append(plan.Declare, t.block)
	}
}
