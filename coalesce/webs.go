package coalesce

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/multicut"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// hugeWeb is the number of intervals past which the solver's memory is worth more than its reuse.
const hugeWeb = 1 << 18

// webs joins nodes along their links into parts that do not interfere. Fill live, nodes and links, and call split.
//
// A web is a connected set of the links that could each be honoured alone.
// Most webs hold no conflict and become one part. The rest go to the solver.
type webs struct {
	live  *reach.Sets
	nodes []webNode // in the order of their definitions
	links []webLink

	part  []int32         // by node: the first node of its part
	given []int32         // the same if the given links are kept; empty where that is no other answer
	spans []multicut.Span // of the nodes that have links, ascending within each web

	roots       []int32 // of the webs, each its first node
	members     []int32 // of the web at hand
	earlier     []int32 // part, before splitAgain
	givenParts  []givenPart
	firstOfPart []int32
	solver      multicut.Solver
}

type webNode struct {
	variable int32 // in live
	label    int32 // nodes with different labels other than 0 stay apart
	contents int32 // nodes that agree on it are equal

	lastLink int32 // of a root: list of the web's links, from 1
	next     int32 // list, from the root, of the web's nodes in order; 0 ends it
	local    int32 // its number within its web, from 1; 0 if it has no link
}

// webLink is a copy that could be saved or, with no cost, a tie that outweighs them all.
type webLink struct {
	a, b          int32
	cost          int64
	favour, given bool
	prior         int32
}

type givenPart struct{ node, part int32 }

// conflict reports whether two nodes can never be in one part.
func (w *webs) conflict(a, b int32) bool {
	x, y := &w.nodes[a], &w.nodes[b]
	return multicut.LabelsClash(x.label, y.label) || x.contents != y.contents && reach.Meet(w.live.Intervals(x.variable), w.live.Intervals(y.variable))
}

// split fills the parts, and returns a lower bound on the cost of the links between them.
func (w *webs) split(ctx context.Context, effort Effort) (bound int64, err error) {
	w.spans, w.givenParts = w.spans[:0], w.givenParts[:0]
	w.findWebs()
	return w.solveWebs(ctx, effort, nil)
}

// solveWebs splits the webs in roots. If their nodes are not in the order of their definitions, compare gives that.
func (w *webs) solveWebs(ctx context.Context, effort Effort, compare func(a, b int32) int) (bound int64, err error) {
	w.given = w.given[:0]
	for _, root := range w.roots {
		w.members = w.members[:0]
		for at := root; len(w.members) == 0 || at != 0; at = w.nodes[at].next {
			w.members = scratch.Append(w.members, at)
		}
		if compare != nil {
			slices.SortStableFunc(w.members, compare)
		}
		w.describe()
		if w.solver.Prepare() {
			bound += w.solve(root, effort)
			if err := ctx.Err(); err != nil {
				return 0, err
			}
		}
		w.spans = scratch.Grown(w.spans, len(w.solver.Spans))
		for _, span := range w.solver.Spans {
			span.Node = w.members[span.Node]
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

// isInWeb reports whether a node has a link, once split has run.
func (w *webs) isInWeb(node int32) bool { return w.nodes[node].local > 0 }

// findWebs makes each web one part.
func (w *webs) findWebs() {
	w.part, w.roots = graph.Singletons(w.part, len(w.nodes)), w.roots[:0]
	part, nodes := w.part, w.nodes
	for i := range w.links {
		x, y := graph.Find(part, w.links[i].a), graph.Find(part, w.links[i].b)
		part[max(x, y)] = min(x, y)
	}
	for node, parent := range part {
		part[node] = part[parent] // a parent comes earlier, so it names its root already
	}
	for i := range w.links {
		link := &w.links[i]
		root := part[link.b]
		if nodes[root].lastLink == 0 {
			w.roots = append(w.roots, root)
		}
		link.prior = nodes[root].lastLink
		nodes[root].lastLink = int32(i) + 1
	}
	for node := int32(len(nodes)) - 1; node >= 0; node-- {
		if root := part[node]; root != node {
			nodes[node].next = nodes[root].next
			nodes[root].next = node
		}
	}
}

// describe gives the solver the nodes of the web at hand.
func (w *webs) describe() {
	s := &w.solver
	s.Labels, s.Equals, s.Spans = s.Labels[:0], s.Equals[:0], s.Spans[:0]
	for i, member := range w.members {
		node := &w.nodes[member]
		node.local = int32(i) + 1
		s.Labels, s.Equals = scratch.Append(s.Labels, node.label), scratch.Append(s.Equals, node.contents)
		intervals := w.live.Intervals(node.variable)
		s.Spans = scratch.Grown(s.Spans, len(intervals))
		for _, live := range intervals {
			s.Spans = append(s.Spans, multicut.Span{From: int32(live.From), To: int32(live.To), Node: int32(i)})
		}
	}
}

// solve splits the web at hand, and returns a lower bound on the cost that it leaves.
func (w *webs) solve(root int32, effort Effort) int64 {
	s, last, total, links := &w.solver, w.nodes[root].lastLink, int64(0), 0
	for i := last; i != 0; i = w.links[i-1].prior {
		total += w.links[i-1].cost
		links++
	}
	s.Edges = scratch.Empty(s.Edges, links)
	for i := last; i != 0; i = w.links[i-1].prior {
		l := &w.links[i-1]
		edge := multicut.Edge{A: w.nodes[l.a].local - 1, B: w.nodes[l.b].local - 1, Weight: l.cost, Favour: l.favour, Given: l.given}
		if l.cost == 0 {
			edge.Weight = max(1, 3*total)
		}
		s.Edges = append(s.Edges, edge)
	}
	forest, bound := s.Solve(effort == EffortExact)
	w.eachPart(forest, func(node, part int32) { w.part[node] = part })
	if len(s.Given) > 0 {
		w.eachPart(s.Given, func(node, part int32) { w.givenParts = append(w.givenParts, givenPart{node, part}) })
	}
	for i := last; i != 0; i = w.links[i-1].prior {
		if l := &w.links[i-1]; l.cost == 0 && w.part[l.a] != w.part[l.b] {
			return 0 // the bound counts the weight of that tie
		}
	}
	return bound
}

// eachPart gives each node of the web at hand, and the first node of its tree in the solver's forest.
func (w *webs) eachPart(forest []int32, yield func(node, part int32)) {
	w.firstOfPart = scratch.Filled(w.firstOfPart, len(w.members), -1)
	for i, node := range w.members {
		first := &w.firstOfPart[graph.Find(forest, int32(i))]
		if *first < 0 {
			*first = node
		}
		yield(node, *first)
	}
}
