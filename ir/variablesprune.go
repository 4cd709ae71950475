package ir

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/scratch"
)

// bind makes parameters of the phis that are neither trivial nor dead. Aliases must be resolved.
func (p *phiPlacer) bind() {
	keys := make([]int32, len(p.phis))
	for i, phi := range p.phis {
		keys[i] = p.dominators.Nodes[phi.block].Post
	}
	var lists graph.Lists
	lists.Group(len(p.f.Blocks), keys)
	p.dropTrivial(lists.Items)
	for i, live := range p.findLive() {
		keys[i] = -1
		if live {
			keys[i] = int32(p.phis[i].block)
		}
	}
	lists.Group(len(p.f.Blocks), keys)
	p.params, p.paramBlock = slices.Grow(p.params, len(lists.Items)), slices.Grow(p.paramBlock, len(lists.Items))
	for block := range Block(len(p.f.Blocks)) {
		if phis := lists.Of(int32(block)); len(phis) > 0 {
			p.bindBlock(block, phis)
		}
	}
}

// dropTrivial is given the phis in postorder. What an unreachable block passes does not count.
func (p *phiPlacer) dropTrivial(postorder []int32) {
	phis, args := make([]prune.Phi[Value], 0, len(p.phis)), make([]Value, 0, len(p.args))
	for _, i := range slices.Backward(postorder) {
		phi, start := &p.phis[i], len(args)
		for n, pred := range p.dominators.Preds.Of(int32(phi.block)) {
			if p.reachable(Block(pred)) {
				args = append(args, p.args[int(phi.args.Start)+n])
			}
		}
		phis = append(phis, prune.Phi[Value]{Value: phi.value, Args: args[start:]})
	}
	prune.TrivialPhis(phis, p.actual)
}

// findLive returns, by phi, whether an operand depends on it.
// It puts the actual values in the operands and in the arguments of those phis.
func (p *phiPlacer) findLive() []bool {
	phiOf := scratch.Filled([]int32(nil), len(p.f.Values), -1)
	for i, phi := range p.phis {
		phiOf[phi.value] = int32(i)
	}
	var used prune.Marker[int32]
	used.Reset(len(p.phis))
	use := func(values []Value) {
		for i := range values {
			values[i] = p.Actual(values[i])
			if phi := phiOf[values[i]]; phi >= 0 {
				used.Mark(phi)
			}
		}
	}
	use(p.f.Operands)
	for i := range used.Pending() {
		use(p.args[p.phis[i].args.Start:p.phis[i].args.End])
	}
	return used.Live
}

func (p *phiPlacer) bindBlock(block Block, phis []int32) {
	f := p.f
	for _, i := range phis {
		p.BindParam(block, p.phis[i].value)
	}
	for n, e := range p.incoming.Of(int32(block)) {
		edge, start := &f.Edges[e], int32(len(f.Operands))
		f.Operands = append(f.Operands, f.EdgeArgs(edge)...)
		for _, i := range phis {
			f.Operands = append(f.Operands, p.args[int(p.phis[i].args.Start)+n])
		}
		edge.Args = Span{start, int32(len(f.Operands))}
	}
}
