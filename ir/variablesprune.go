package ir

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/scratch"
)

// phiPruner is the memory for leaving out phis.
type phiPruner struct {
	lists graph.Lists
	phis  []prune.Phi[Value]
	args  []Value
	phiOf []int32 // by value: its index in phis, plus one
	used  prune.Marker[int32]
}

// bind makes parameters of the phis that are neither trivial nor dead. Aliases must be resolved.
func (p *phiPlacer) bind() {
	p.keys = scratch.Sized(p.keys, len(p.phis))
	keys, lists := p.keys, &p.pruner.lists
	for i, phi := range p.phis {
		keys[i] = p.dominators.Nodes[phi.block].Post
	}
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
	phis, args := scratch.Empty(p.pruner.phis, len(p.phis)), scratch.Empty(p.pruner.args, len(p.args))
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
	p.pruner.phis, p.pruner.args = phis, args
}

// findLive returns, by phi, whether an operand depends on it.
// It puts the actual values in the operands and in the arguments of those phis.
func (p *phiPlacer) findLive() []bool {
	p.pruner.phiOf = scratch.Zeroed(p.pruner.phiOf, len(p.f.Values))
	phiOf, used := p.pruner.phiOf, &p.pruner.used
	for i, phi := range p.phis {
		phiOf[phi.value] = int32(i) + 1
	}
	used.Reset(len(p.phis))
	use := func(values []Value) {
		for i := range values {
			values[i] = p.Actual(values[i])
			if phi := phiOf[values[i]]; phi > 0 {
				used.Mark(phi - 1)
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
