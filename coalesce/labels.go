package coalesce

import (
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// labeller says which values the name policy keeps apart: those with different labels other than 0.
//
// A variable that stays has a label of its own. The other values are joined along their
// affinities into clusters. A cluster that only feeds one such variable may be computed
// in it, as in x = c ? a : b. One that holds only copies may read any. The rest keep out.
type labeller struct {
	labels   []int32 // by node
	forest   []int32 // union-find over nodes
	clusters []cluster
	passed   []bool // by node: it is the source of an affinity
}

type cluster struct {
	feeds  int32 // the label of the variable that it is assigned to; apart if there are several or it leads elsewhere too
	writes bool  // it has a phi or an update, and so not one value throughout
}

func (l *labeller) label(p *problem) {
	f, n := p.f, len(p.nodes)
	l.labels = scratch.Zeroed(l.labels, n)
	if p.variables == 0 && p.options.Names != NamesSeparate {
		return
	}
	// Hints come first among the labels, then apart, then the variables.
	apart, kept := int32(len(f.Names)), 0
	for node, v := range p.nodes {
		switch def := &f.Values[v]; {
		case p.keeps(def):
			l.labels[node] = apart + def.Variable
			kept++
		case p.options.Names == NamesSeparate:
			l.labels[node] = int32(def.Hint)
		}
	}
	if kept > 0 && kept < n {
		l.findClusters(p)
		l.labelClusters(p, apart)
	}
}

func (l *labeller) findClusters(p *problem) {
	l.forest, l.passed = graph.Singletons(l.forest, len(p.nodes)), scratch.Zeroed(l.passed, len(p.nodes))
	for _, a := range p.affinities {
		src, dst := p.nodeOf[a.Src], p.nodeOf[a.Dst]
		l.passed[src] = true
		if l.labels[src] == 0 && l.labels[dst] == 0 {
			l.forest[graph.Find(l.forest, src)] = graph.Find(l.forest, dst)
		}
	}
}

func (l *labeller) labelClusters(p *problem, apart int32) {
	l.clusters = scratch.Zeroed(l.clusters, len(p.nodes))
	for _, a := range p.affinities {
		c, label := &l.clusters[graph.Find(l.forest, p.nodeOf[a.Src])], l.labels[p.nodeOf[a.Dst]]
		switch {
		case label == 0:
		case c.feeds == 0 || c.feeds == label:
			c.feeds = label
		default:
			c.feeds = apart
		}
	}
	for node, v := range p.nodes {
		if in := p.f.Def(v); in == nil && p.f.Values[v].Block != ir.Entry || in != nil && in.Op == ir.OpUpdate {
			c := &l.clusters[graph.Find(l.forest, int32(node))]
			c.writes = true
			if !l.passed[node] || c.feeds == 0 {
				c.feeds = apart
			}
		}
	}
	for node := range int32(len(p.nodes)) {
		if c := l.clusters[graph.Find(l.forest, node)]; l.labels[node] == 0 && c.writes {
			l.labels[node] = c.feeds
		}
	}
}
