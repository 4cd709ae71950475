package phielim

import (
	"slices"
	"sort"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
)

// maxProofEdges bounds the search for each move, which keeps the pass linear.
const maxProofEdges = 12

// fact claims that the register in question holds value at the end of block.
type fact struct {
	block ir.Block
	value ir.Value
}

// alreadyHolds reports whether r holds v at the end of b on every path.
//
// The proof is about the program with no move dropped. Dropping a move that
// changes nothing leaves every register as it was, so proofs cannot spoil each
// other. A fact met again round a loop may be assumed, by induction on the run.
func (c *Context) alreadyHolds(r coalesce.Reg, v ir.Value, b ir.Block) bool {
	if !c.mayHold(r, v, b) {
		return false
	}
	c.facts = append(c.facts[:0], fact{b, v})
	budget := maxProofEdges
	for i := 0; i < len(c.facts); i++ {
		if !c.reduce(r, c.facts[i], &budget) {
			return false
		}
	}
	for _, fact := range c.facts {
		c.pinned[fact.block] = true
	}
	return true
}

// mayHold is a quick guess that spares most moves the search. It asks that the
// nearest member of the register that dominates b is a phi that is given v, or a value that v is given.
func (c *Context) mayHold(r coalesce.Reg, v ir.Value, b ir.Block) bool {
	if def := &c.f.Values[v]; def.Kind == ir.Result && def.Block == b {
		return false // it is new
	}
	members := c.membersUpTo(r, b)
	for _, member := range slices.Backward(members[max(0, len(members)-maxProofEdges):]) {
		if c.Coalescer.Tree.Dominates(c.f.Values[member].Block, b) {
			return c.isGiven(member, v) || c.isGiven(v, member)
		}
	}
	return false
}

func (c *Context) isGiven(phi, arg ir.Value) bool {
	f, def := c.f, &c.f.Values[phi]
	if def.Kind != ir.Param {
		return false
	}
	in := f.In(def.Block)
	return len(in) <= maxProofEdges && slices.ContainsFunc(in, func(e int32) bool { return c.same(f.EdgeArgs(&f.Edges[e])[def.Index], arg) })
}

// reduce replaces a fact by facts about its block's predecessors, or reports that it cannot.
func (c *Context) reduce(r coalesce.Reg, claim fact, budget *int) bool {
	f, def := c.f, &c.f.Values[claim.value]
	local := !def.IsLiteral() && def.Block == claim.block
	if local && def.Kind == ir.Result && c.plan.RegOf[claim.value] != r {
		return false
	}
	last := ir.None
	if members := c.membersUpTo(r, claim.block); len(members) > 0 && f.Values[members[len(members)-1]].Block == claim.block {
		last = members[len(members)-1]
	}
	if last == claim.value {
		return true
	}
	*budget -= len(f.In(claim.block))
	if f.Values[last].Kind == ir.Result || claim.block == ir.Entry || *budget < 0 {
		return false
	}
	for _, e := range f.In(claim.block) {
		edge := &f.Edges[e]
		if !c.plan.Blocks[edge.From].Reachable {
			continue
		}
		before := fact{edge.From, claim.value}
		if local {
			before.value = c.plan.Origin(f.EdgeArgs(edge)[def.Index])
		}
		if last != ir.None {
			arg := f.EdgeArgs(edge)[f.Values[last].Index]
			if c.same(arg, before.value) {
				continue
			}
			if c.plan.RegOf[arg] != r {
				return false
			}
		}
		if !slices.Contains(c.facts, before) {
			c.facts = append(c.facts, before)
		}
	}
	return true
}

// membersUpTo returns the members of r that are defined in b or before it in pre-order.
func (c *Context) membersUpTo(r coalesce.Reg, b ir.Block) []ir.Value {
	members, tree, values := c.plan.Registers[r].Members, &c.Coalescer.Tree, c.f.Values
	index := tree.Index(b)
	return members[:sort.Search(len(members), func(i int) bool { return tree.Index(values[members[i]].Block) > index })]
}
