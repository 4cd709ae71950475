package coalesce

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// Affinity is a copy that remains unless Src and Dst share a register.
type Affinity struct {
	Src, Dst ir.Value // an argument and its parameter, or the operand and the result of an update or a copy
	Edge     int32    // index in the function's Edges; -1 for an instruction
	Cost     int64
}

// problem is what every step knows of the function.
type problem struct {
	scope
	tree *dom.Tree
	live *reach.Liveness

	order      []ir.Value // the values that get registers, in pre-order; a node is an index here
	nodeOf     []int32    // by value, for those
	contents   []int32    // by node: the node that it is a copy of, through any number of copies, or else itself
	affinities []Affinity // those of one edge are next to each other
}

func (p *problem) def(node int32) *ir.ValueDef { return &p.f.Values[p.order[node]] }

func (p *problem) findLiveness() error {
	if err := p.live.Compute(p.f, p.tree, p.wanted); err != nil || p.variables == 0 {
		return err
	}
	if stores := p.loneDeadStores(); len(stores) > 0 {
		return p.live.Compute(p.f, p.tree, p.wanted, stores...)
	}
	return nil
}

// collect numbers the values that get registers and lists the affinities between them.
func (p *problem) collect() {
	f := p.f
	p.number()
	args := 0
	for e := range f.Edges {
		args += f.Edges[e].Args.Len()
	}
	p.affinities = scratch.Empty(p.affinities, args+len(p.updates)+len(p.copies))
	for _, b := range p.tree.Order[1:] {
		if f.Blocks[b].Params.Len() > 0 {
			p.collectEdges(b)
		}
	}
	for _, results := range [...][]ir.Value{p.updates, p.copies} {
		for _, v := range results {
			if p.hasNode(v) {
				p.addAffinity(p.operand(v), v, -1, p.tree.BlockWeight(f.Values[v].Block))
			}
		}
	}
}

func (p *problem) number() {
	p.order = p.live.Values
	if p.variables > 0 && p.options.Scope != ScopeAll {
		p.order = slices.DeleteFunc(p.order, p.isDeadStore)
		p.live.Values = p.order
	}
	p.nodeOf, p.contents = scratch.Sized(p.nodeOf, len(p.f.Values)), scratch.Sized(p.contents, len(p.order))
	for node, v := range p.order {
		p.nodeOf[v], p.contents[node] = int32(node), int32(node)
	}
	if len(p.copies) == 0 || p.options.KeepGroups {
		return
	}
	for node, v := range p.order {
		if in := p.f.Def(v); in != nil && in.Op == ir.OpCopy {
			if from := p.operand(v); p.hasNode(from) && p.key(from) == p.key(v) {
				p.contents[node] = p.contents[p.nodeOf[from]]
			}
		}
	}
}

// hasNode reports whether v gets a register. What nodeOf holds for other values is left from earlier functions.
func (p *problem) hasNode(v ir.Value) bool {
	node := int(p.nodeOf[v])
	return node < len(p.order) && p.order[node] == v
}

func (p *problem) collectEdges(b ir.Block) {
	f := p.f
	for _, e := range f.In(b) {
		edge := &f.Edges[e]
		if !p.tree.Reachable(edge.From) {
			continue
		}
		weight, args := p.tree.EdgeWeight(edge), f.EdgeArgs(edge)
		for i, param := range f.Params(b) {
			if p.wanted[param] && p.live.Read(param) {
				p.addAffinity(args[i], param, e, weight)
			}
		}
	}
}

func (p *problem) addAffinity(src, dst ir.Value, edge int32, weight int64) {
	if p.wanted[src] && src != dst {
		p.affinities = append(p.affinities, Affinity{src, dst, edge, weight * int64(p.f.Info(dst).Words)})
	}
}
