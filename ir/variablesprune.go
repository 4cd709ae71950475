package ir

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// maxTrivialSweeps keeps the search for trivial parameters linear. One that is
// missed has only itself and one value for arguments, and coalesces for free.
const maxTrivialSweeps = 4

// bind makes parameters of the phis that are neither trivial nor dead. Aliases must be resolved.
func (p *phiPlacer) bind() {
	keys := make([]int32, len(p.phis))
	for i, phi := range p.phis {
		keys[i] = p.dominators.Nodes[phi.block].Post
	}
	var lists graph.Lists
	lists.Group(len(p.f.Blocks), keys)
	for sweep, dropped := 0, true; dropped && sweep < maxTrivialSweeps; sweep++ {
		slices.Reverse(lists.Items)
		dropped = false
		for _, i := range lists.Items {
			dropped = p.dropIfTrivial(&p.phis[i]) || dropped
		}
	}
	p.findLive(keys)
	lists.Group(len(p.f.Blocks), keys)
	p.params, p.paramBlock = slices.Grow(p.params, len(lists.Items)), slices.Grow(p.paramBlock, len(lists.Items))
	for block := range Block(len(p.f.Blocks)) {
		if phis := lists.Of(int32(block)); len(phis) > 0 {
			p.bindBlock(block, phis)
		}
	}
}

// dropIfTrivial replaces a phi that can only ever hold one value by that value.
func (p *phiPlacer) dropIfTrivial(phi *phi) bool {
	if p.Actual(phi.value) != phi.value {
		return false
	}
	only := None
	for i, pred := range p.dominators.Preds.Of(int32(phi.block)) {
		switch arg := p.Actual(p.args[int(phi.args.Start)+i]); {
		case arg == only || arg == phi.value || !p.reachable(Block(pred)):
		case only != None:
			return false
		default:
			only = arg
		}
	}
	p.actual[phi.value] = int32(only)
	return true
}

// findLive sets blocks[i] to the block of phi i if an operand depends on it, and else to -1.
// It puts the actual values in the operands and in the arguments of those phis.
func (p *phiPlacer) findLive(blocks []int32) {
	unseen := make([]int32, len(p.f.Values)) // by value: its phi, plus one
	for i, phi := range p.phis {
		unseen[phi.value], blocks[i] = int32(i)+1, -1
	}
	var stack []int32
	use := func(values []Value) {
		for i, v := range values {
			v = p.Actual(v)
			if values[i] = v; unseen[v] != 0 {
				stack, unseen[v] = append(stack, unseen[v]-1), 0
			}
		}
	}
	for use(p.f.Operands); len(stack) > 0; {
		i := scratch.Pop(&stack)
		phi := &p.phis[i]
		blocks[i] = int32(phi.block)
		use(p.args[phi.args.Start:phi.args.End])
	}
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
