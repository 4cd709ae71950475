package coalesce

import (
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

	order []ir.Value // the values that get registers, in pre-order
	// The nodes are those of them that may share a register for a reason: an affinity, or a variable that stays.
	nodes      []ir.Value
	nodeOf     []int32    // by value: its node, or noNode
	valuesOf   []int32    // by variable that stays: how many it has
	affinities []Affinity // those of one edge are next to each other
}

const noNode = -1

func (p *problem) def(node int32) *ir.ValueDef { return &p.f.Values[p.nodes[node]] }

func (p *problem) findLiveness() error {
	p.live.Unmeasured = p.settled
	p.live.Scan(p.f, p.tree, p.wanted)
	if len(p.kept) > 0 {
		p.keepLoneDeadStores()
	}
	return p.live.Finish()
}

// collect lists the values that get registers and the affinities between them.
func (p *problem) collect() {
	f := p.f
	p.order, p.affinities = p.live.Values, p.affinities[:0]
	if p.variables > 0 {
		p.countVariables()
	}
	for _, b := range p.tree.Order[1:] {
		if f.Blocks[b].Params.Len() > 0 {
			p.collectEdges(b)
		}
	}
	for _, results := range [...][]ir.Value{p.updates, p.copies} {
		for _, v := range results {
			if p.wanted[v] && p.tree.Reachable(f.Values[v].Block) && (p.live.Read(v) || !f.IsAssignment(f.Def(v))) {
				p.addAffinity(p.operand(v), v, -1, p.tree.BlockWeight(f.Values[v].Block))
			}
		}
	}
	p.number()
}

// countVariables also drops the dead stores.
func (p *problem) countVariables() {
	p.valuesOf = scratch.Zeroed(p.valuesOf, int(p.variables)+1)
	live := p.order[:0]
	for _, v := range p.order {
		if p.options.Scope != ScopeAll && p.isDeadStore(v) {
			continue
		}
		if def := &p.f.Values[v]; p.keeps(def) && !p.isSettled(def) {
			p.valuesOf[def.Variable]++
		}
		live = append(live, v)
	}
	p.order, p.live.Values = live, live
}

func (p *problem) number() {
	p.nodeOf, p.nodes = scratch.Filled(p.nodeOf, len(p.f.Values), noNode), p.nodes[:0]
	nodeOf := p.nodeOf
	for _, a := range p.affinities {
		nodeOf[a.Src], nodeOf[a.Dst] = 0, 0
	}
	if p.variables > 0 {
		for _, v := range p.order {
			if p.valuesOf[p.f.Values[v].Variable] > 1 {
				nodeOf[v] = 0
			}
		}
	} else if len(p.affinities) == 0 {
		return
	}
	for _, v := range p.order {
		if nodeOf[v] != noNode {
			nodeOf[v], p.nodes = int32(len(p.nodes)), scratch.Append(p.nodes, v)
		}
	}
}

// exactCopyOf returns the value in a register that v is a copy of, if the two may then share it while both are live.
func (p *problem) exactCopyOf(v ir.Value) (from ir.Value, ok bool) {
	if len(p.copies) == 0 || p.options.KeepGroups || p.f.Def(v) == nil || p.f.Def(v).Op != ir.OpCopy {
		return ir.None, false
	}
	from = p.operand(v)
	return from, p.wanted[from] && p.nodeOf[from] != noNode && p.key(from) == p.key(v)
}

func (p *problem) collectEdges(b ir.Block) {
	f := p.f
	for _, e := range f.In(b) {
		edge := &f.Edges[e]
		if !p.tree.Reachable(edge.From) {
			continue
		}
		weight, params := int64(0), f.Params(b)
		for i, arg := range f.EdgeArgs(edge) {
			if !p.wanted[arg] {
				continue
			}
			if param := params[i]; p.wanted[param] && p.live.Read(param) && !p.isSettled(&f.Values[param]) {
				if weight == 0 {
					weight = p.tree.EdgeWeight(edge)
				}
				p.addAffinity(arg, param, e, weight)
			}
		}
	}
}

func (p *problem) addAffinity(src, dst ir.Value, edge int32, weight int64) {
	from, to := &p.f.Values[src], &p.f.Values[dst]
	if p.wanted[src] && src != dst && (from.Variable != to.Variable || !p.isSettled(to)) {
		p.affinities = scratch.Append(p.affinities, Affinity{src, dst, edge, weight * int64(p.f.Info(dst).Words)})
	}
}
