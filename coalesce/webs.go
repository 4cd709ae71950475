package coalesce

import (
	"context"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/multicut"
	"github.com/coalesce/coalesce/internal/scratch"
)

// hugeWeb is the number of intervals past which the solver's memory is worth more than its reuse.
const hugeWeb = 1 << 18

// webs joins values along their affinities into parts that do not interfere.
//
// A web is a connected set of the affinities that could each be honoured alone.
// Most webs hold no conflict and become one part. The rest go to the solver.
type webs struct {
	*problem
	part  []int32         // by node: a number, below that of the nodes, that its part alone has
	given []int32         // the same if the source's own variables are kept; empty where that is no other answer
	spans []multicut.Span // of the nodes that are in webs, ascending within each
	inWeb []bool          // by node

	labeller
	links       []webLink
	forest      []int32 // union-find over nodes; a root is the first node of its web
	roots       []int32 // of the webs that have links
	lastLink    []int32 // by root: list of the web's links, from 1
	nextNode    []int32 // by node: list, from the root, of the web's nodes in order; 0 ends it
	lastOf      []int32 // by variable: its latest node, plus one
	nodes       []int32 // of the web at hand
	local       []int32 // by node: its number within its web
	givenParts  []givenPart
	firstOfPart []int32
	solver      multicut.Solver
}

// webLink is an affinity that could be honoured, or with no cost, what ties two values of a variable that stays.
type webLink struct {
	a, b  int32
	prior int32
	cost  int64
}

type givenPart struct{ node, part int32 }

// split fills the parts, and returns a lower bound on the cost of any allocation.
func (w *webs) split(ctx context.Context, p *problem) (bound int64, err error) {
	n := len(p.order)
	w.problem, w.part, w.inWeb = p, graph.Singletons(w.part, n), scratch.Zeroed(w.inWeb, n)
	w.spans, w.givenParts, w.given = w.spans[:0], w.givenParts[:0], w.given[:0]
	if len(p.affinities) == 0 && p.variables == 0 {
		return 0, nil
	}
	w.label(p)
	bound = w.link()
	w.findWebs()
	for _, root := range w.roots {
		w.describe(root)
		if w.solver.Prepare() {
			bound += w.solve(root)
			if err := ctx.Err(); err != nil {
				return 0, err
			}
		}
		w.spans = scratch.Grown(w.spans, len(w.solver.Spans))
		for _, span := range w.solver.Spans {
			span.Node = w.nodes[span.Node]
			w.spans = append(w.spans, span)
		}
	}
	if len(w.givenParts) > 0 {
		w.given = append(w.given, w.part...)
		for _, g := range w.givenParts {
			w.given[g.node] = g.part
		}
	}
	if cap(w.solver.Spans) > hugeWeb {
		w.solver = multicut.Solver{}
	}
	return bound, nil
}

// link lists the links, and returns the cost of the affinities that no allocation can honour.
func (w *webs) link() (forced int64) {
	w.links = scratch.Empty(w.links, len(w.affinities))
	for _, a := range w.affinities {
		if src, dst := w.nodeOf[a.Src], w.nodeOf[a.Dst]; w.conflict(src, dst) {
			forced += a.Cost
		} else {
			w.links = append(w.links, webLink{a: src, b: dst, cost: a.Cost})
		}
	}
	if w.variables == 0 {
		return forced
	}
	w.lastOf = scratch.Zeroed(w.lastOf, int(w.variables)+1)
	for node := range int32(len(w.order)) {
		def := w.def(node)
		if !w.keeps(def) {
			continue
		}
		if last := w.lastOf[def.Variable] - 1; last >= 0 && !w.conflict(last, node) {
			w.links = append(w.links, webLink{a: last, b: node})
		}
		w.lastOf[def.Variable] = node + 1
	}
	return forced
}

func (w *webs) conflict(a, b int32) bool {
	return w.key(w.order[a]) != w.key(w.order[b]) || multicut.LabelsClash(w.labels[a], w.labels[b]) ||
		w.contents[a] != w.contents[b] && w.live.Interfere(w.order[a], w.order[b])
}

func (w *webs) findWebs() {
	n := len(w.order)
	w.forest, w.local = graph.Singletons(w.forest, n), scratch.Sized(w.local, n)
	for _, l := range w.links {
		x, y := graph.Find(w.forest, l.a), graph.Find(w.forest, l.b)
		w.forest[max(x, y)] = min(x, y)
	}
	w.roots, w.lastLink, w.nextNode = w.roots[:0], scratch.Zeroed(w.lastLink, n), scratch.Zeroed(w.nextNode, n)
	for i := range w.links {
		root := graph.Find(w.forest, w.links[i].b)
		if w.lastLink[root] == 0 {
			w.roots = append(w.roots, root)
		}
		w.links[i].prior = w.lastLink[root]
		w.lastLink[root] = int32(i) + 1
	}
	for node := int32(n) - 1; node > 0; node-- {
		if w.forest[node] != node {
			root := graph.Find(w.forest, node)
			w.nextNode[node] = w.nextNode[root]
			w.nextNode[root] = node
		}
	}
}

// describe gives the solver the web's nodes, and makes them one part.
func (w *webs) describe(root int32) {
	w.nodes = append(scratch.Empty(w.nodes, len(w.order)), root)
	spans := len(w.live.Of(w.order[root]))
	for node := w.nextNode[root]; node != 0; node = w.nextNode[node] {
		w.nodes = append(w.nodes, node)
		spans += len(w.live.Of(w.order[node]))
	}
	s := &w.solver
	s.Labels, s.Equals = scratch.Sized(s.Labels, len(w.nodes)), scratch.Sized(s.Equals, len(w.nodes))
	s.Spans = scratch.Empty(s.Spans, spans)
	for i, node := range w.nodes {
		w.local[node], w.part[node], w.inWeb[node] = int32(i), root, true
		s.Labels[i], s.Equals[i] = w.labels[node], w.contents[node]
		for _, live := range w.live.Of(w.order[node]) {
			s.Spans = append(s.Spans, multicut.Span{From: int32(live.From), To: int32(live.To), Node: int32(i)})
		}
	}
}

// solve splits the web at hand, and returns a lower bound on the cost that it leaves.
func (w *webs) solve(root int32) int64 {
	s, total := &w.solver, int64(0)
	for i := w.lastLink[root]; i != 0; i = w.links[i-1].prior {
		total += w.links[i-1].cost
	}
	s.Edges = scratch.Empty(s.Edges, len(w.links))
	for i := w.lastLink[root]; i != 0; i = w.links[i-1].prior {
		s.Edges = append(s.Edges, w.edge(&w.links[i-1], total))
	}
	forest, bound := s.Solve(w.options.Effort == EffortExact)
	w.eachPart(forest, func(node, part int32) { w.part[node] = part })
	if len(s.Given) > 0 {
		w.eachPart(s.Given, func(node, part int32) { w.givenParts = append(w.givenParts, givenPart{node, part}) })
	}
	for i := w.lastLink[root]; i != 0; i = w.links[i-1].prior {
		if l := &w.links[i-1]; l.cost == 0 && w.part[l.a] != w.part[l.b] {
			return 0 // a variable holds two values at once, and the bound counts its ties
		}
	}
	return bound
}

// edge describes a link of a web whose affinities cost total.
func (w *webs) edge(l *webLink, total int64) multicut.Edge {
	a, b := w.def(l.a), w.def(l.b)
	edge := multicut.Edge{A: w.local[l.a], B: w.local[l.b], Weight: l.cost}
	edge.Favour = w.options.Names != NamesIgnore && a.Hint == b.Hint
	edge.Given = a.Variable != 0 && a.Variable == b.Variable
	if l.cost == 0 {
		edge.Weight = max(1, 3*total)
	}
	return edge
}

// eachPart gives each node of the web at hand, and the first node of its tree in the solver's forest.
func (w *webs) eachPart(forest []int32, yield func(node, part int32)) {
	w.firstOfPart = scratch.Filled(w.firstOfPart, len(w.nodes), -1)
	for i, node := range w.nodes {
		first := &w.firstOfPart[graph.Find(forest, int32(i))]
		if *first < 0 {
			*first = node
		}
		yield(node, *first)
	}
}
