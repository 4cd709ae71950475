package coalesce

import "github.com/coalesce/coalesce/internal/scratch"

// linker describes a function's nodes and affinities to webs.
type linker struct {
	labeller
	lastOf []int32 // by variable: its latest node, plus one
}

// link returns the cost of the affinities that no allocation can honour.
func (l *linker) link(p *problem, w *webs) (forced int64) {
	w.nodes, w.links = scratch.Sized(w.nodes, len(p.nodes)), scratch.Empty(w.links, len(p.affinities)+min(len(p.nodes), len(p.kept)))
	w.live = &p.live.Sets
	l.label(p)
	for node, label := range l.labels {
		w.nodes[node] = p.webNode(w, int32(node), label)
	}
	for _, a := range p.affinities {
		if !p.tryLink(w, p.nodeOf[a.Src], p.nodeOf[a.Dst], a.Cost) {
			forced += a.Cost
		}
	}
	if p.variables > 0 {
		l.tieVariables(p, w)
	}
	return forced
}

// webNode describes a node. If it is a copy, w must have its operand already.
func (p *problem) webNode(w *webs, node, label int32) webNode {
	described := webNode{variable: int32(p.nodes[node]), label: label, contents: node}
	if from, ok := p.exactCopyOf(p.nodes[node]); ok {
		described.contents = w.nodes[p.nodeOf[from]].contents
	}
	return described
}

// tieVariables ties each value of a variable that stays to the one before.
func (l *linker) tieVariables(p *problem, w *webs) {
	l.lastOf = scratch.Zeroed(l.lastOf, int(p.variables)+1)
	for node := range int32(len(p.nodes)) {
		def := p.def(node)
		if !p.keeps(def) || p.isSettled(def) {
			continue
		}
		if last := l.lastOf[def.Variable]; last != 0 {
			p.tryLink(w, last-1, node, 0)
		}
		l.lastOf[def.Variable] = node + 1
	}
}

func (p *problem) tryLink(w *webs, a, b int32, cost int64) bool {
	if p.key(p.nodes[a]) != p.key(p.nodes[b]) || w.conflict(a, b) {
		return false
	}
	x, y := p.def(a), p.def(b)
	w.links = append(w.links, webLink{
		a: a, b: b, cost: cost,
		favour: p.options.Names != NamesIgnore && x.Hint == y.Hint,
		given:  x.Variable != 0 && x.Variable == y.Variable,
	})
	return true
}
