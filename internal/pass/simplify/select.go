package simplify

import (
	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/ir"
)

// maxSpeculation is how many instructions may run in vain to get rid of a branch.
const maxSpeculation = gvn.Slow

// arm is one way from a branch to a join.
type arm struct {
	decision, arrival int32    // its first and last edge
	between           ir.Block // or NoBlock
	cost              int
}

func (g *cfg) armEndingIn(e int32) arm {
	from := g.edges[e].from
	leader := g.leaderOf(from)
	if b := &g.blocks[leader]; g.blocks[from].exit == ir.OpJump && !b.open && g.hasOneEdge(b) {
		return arm{b.first, e, leader, b.cost}
	}
	return arm{e, e, ir.NoBlock, 0}
}

// convertToSelects is if-conversion: it replaces a branch whose two short arms meet at b.
func (fl *flow) convertToSelects(b *block) {
	second := fl.edges[b.first].next
	if fl.edges[second].next != noEdge {
		return
	}
	yes, no := fl.armEndingIn(b.first), fl.armEndingIn(second)
	head := fl.edges[yes.decision].from
	if head != fl.edges[no.decision].from || fl.blocks[head].exit != ir.OpBr {
		return
	}
	params, cost := fl.params(b), yes.cost+no.cost
	for _, param := range params {
		cost += selectCost(fl.b.Type(param))
	}
	if cost > maxSpeculation || len(params) > 0 && fl.onlyTests() {
		return
	}
	if yes.decision > no.decision {
		yes, no = no, yes
	}
	for _, merged := range [...]ir.Block{yes.between, no.between, fl.b.Block} {
		if merged != ir.NoBlock {
			fl.merge(merged, head, fl.b.Block)
		}
	}
	b.params.End = b.params.Start
	for _, param := range params {
		column := int(fl.b.Nodes[param].Bits)
		fl.columns[column] = fl.b.Select(fl.blocks[head].operand, fl.passed(yes.arrival, column), fl.passed(no.arrival, column))
	}
}

func selectCost(t ir.Type) int {
	switch {
	case t.IsScalar():
		return 1
	case t.IsVector():
		return 3
	}
	return gvn.Never
}
