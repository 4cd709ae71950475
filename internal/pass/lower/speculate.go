package lower

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// No pure operation traps, so one may run where it is not needed: before a loop, or for a select.

// Costs are in instructions.
const (
	never          = 1 << 10
	maxSpeculation = 5 // to get rid of a branch
	maxHoistDepth  = 4
)

// place moves a new instruction before the loops in which its operands do not change.
func (r *rewriter) place(n *node, args []val) {
	if n.op == ir.OpLoad && n.bits != 0 {
		r.cost += never
		return
	}
	for loop, left := r.tree.LoopOf(r.block), maxHoistDepth; loop != dom.NoLoop && left > 0; left-- {
		l := &r.tree.Loops[loop]
		if !r.availableIn(l.Idom, args) {
			break
		}
		// The dominator may lie in another loop, where the code would run even more often.
		if loop = l.Parent; r.tree.LoopOf(l.Idom) == loop && !r.blocks[l.Idom].bypassed {
			n.block = l.Idom
		}
	}
	switch {
	case n.block != r.block:
	case n.op == ir.OpSDiv, n.op == ir.OpUDiv, n.op == ir.OpFDiv, n.op == ir.OpSqrt, n.op.Is(ir.Derived):
		r.cost += maxSpeculation
	default:
		r.cost++
	}
}

func (r *rewriter) availableIn(b ir.Block, args []val) bool {
	for _, arg := range args {
		if !r.tree.Dominates(r.nodes[arg].block, b) {
			return false
		}
	}
	return true
}

// arm returns the edge by which a branch decides to go along e, and the block between them, if any.
func (r *rewriter) arm(e int32) (decision int32, between ir.Block, cost int32) {
	from := r.edges[e].from
	leader := r.leaderOf(from)
	if b := &r.blocks[leader]; r.blocks[from].exit == ir.OpJump && !b.open && b.first != noEdge && r.edges[b.first].next == noEdge {
		return b.first, leader, b.cost
	}
	return e, ir.NoBlock, 0
}

// selectInstead replaces a branch whose short arms meet at b by selects.
func (r *rewriter) selectInstead(b *block, columns []val) {
	yes, no := b.first, r.edges[b.first].next
	yesDecision, yesArm, yesCost := r.arm(yes)
	noDecision, noArm, noCost := r.arm(no)
	head := r.edges[yesDecision].from
	if head != r.edges[noDecision].from || r.blocks[head].exit != ir.OpBr {
		return
	}
	params, cost := r.operands[b.params.Start:b.params.End], int(yesCost+noCost)
	for _, param := range params {
		cost += selectCost(r.typeOf(param))
	}
	if cost > maxSpeculation || len(params) > 0 && r.onlyTests() {
		return
	}
	if yesDecision > noDecision {
		yes, no = no, yes
	}
	for _, merged := range [...]ir.Block{yesArm, noArm, r.block} {
		if merged != ir.NoBlock {
			r.merge(merged, head)
		}
	}
	b.params.End = b.params.Start
	mark := len(r.stack) - len(columns)
	for _, param := range params {
		column := int(r.nodes[param].bits)
		chosen := r.choose(r.blocks[head].operand, r.passed(yes, column), r.passed(no, column))
		r.stack[mark+column] = chosen
	}
}

func selectCost(t ir.Type) int {
	switch {
	case t.IsScalar():
		return 1
	case t.IsVector():
		return 3
	}
	return never
}
