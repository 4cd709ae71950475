package coalesce

import (
	"cmp"
	"context"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/multicut"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// Link is a copy between two variables of a reach.Sets, which costs Weight unless they are in one group.
type Link struct {
	A, B         int32
	NameA, NameB int32 // the source variables that they belong to, or 0
	Weight       int64
}

// Grouper makes groups of a back end's own variables, as Allocate does of a function's
// values. The zero Grouper is ready for use, and reuses its memory.
type Grouper struct {
	nodeOf  []int32 // by variable: 1 + its node; all zero between calls
	nodes   []linked
	edges   []multicut.Edge
	forest  []int32
	keys    []int32
	nodesOf graph.Lists // by the root of a web
	edgesOf graph.Lists
	parts   graph.Lists
	members []int32
	solver  multicut.Solver
}

// linked is a variable that has a link.
type linked struct {
	variable, label int32
	birth           reach.Point
	local           int32 // its number within its web
}

// Group joins variables along the links so that the members of a group are never live together, and the links
// that are left weigh little. It yields each group of several, in the order of their definitions. It ignores the scope.
func (g *Grouper) Group(ctx context.Context, live *reach.Sets, links []Link, options Options, yield func(members []int32)) error {
	if err := options.validate(); err != nil || len(links) == 0 {
		return err
	}
	g.findWebs(live, links, options.Names)
	for web := range int32(len(g.nodes)) {
		if nodes := g.nodesOf.Of(web); len(nodes) > 1 {
			g.splitWeb(live, nodes, g.edgesOf.Of(web), options.Effort, yield)
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// findWebs finds the connected sets of the links that could each be honoured alone.
func (g *Grouper) findWebs(live *reach.Sets, links []Link, names NamePolicy) {
	g.nodes, g.edges = g.nodes[:0], g.edges[:0]
	for _, l := range links {
		favour := names != NamesIgnore && l.NameA == l.NameB
		if names != NamesSeparate {
			l.NameA, l.NameB = 0, 0
		}
		if l.A != l.B && !multicut.LabelsClash(l.NameA, l.NameB) && !meet(live.Intervals(l.A), live.Intervals(l.B)) {
			g.edges = append(g.edges, multicut.Edge{A: g.node(live, l.A, l.NameA), B: g.node(live, l.B, l.NameB), Weight: l.Weight, Favour: favour})
		}
	}
	g.forest = graph.Singletons(g.forest, len(g.nodes))
	for _, e := range g.edges {
		a, b := graph.Find(g.forest, e.A), graph.Find(g.forest, e.B)
		g.forest[max(a, b)] = min(a, b)
	}
	g.keys = g.keys[:0]
	for i, n := range g.nodes {
		g.nodeOf[n.variable] = 0
		g.keys = append(g.keys, graph.Find(g.forest, int32(i)))
	}
	g.nodesOf.Group(len(g.nodes), g.keys)
	g.keys = g.keys[:0]
	for _, e := range g.edges {
		g.keys = append(g.keys, graph.Find(g.forest, e.A))
	}
	g.edgesOf.Group(len(g.nodes), g.keys)
}

// meet relies on SSA: if two variables are ever live together, one is live where the other is defined.
func meet(x, y []reach.Interval) bool {
	if x[0].From > y[0].From {
		x, y = y, x
	}
	return reach.Contains(x, y[0].From)
}

func (g *Grouper) node(live *reach.Sets, variable, label int32) int32 {
	if missing := int(variable) + 1 - len(g.nodeOf); missing > 0 {
		g.nodeOf = append(g.nodeOf, make([]int32, missing)...)
	}
	if g.nodeOf[variable] == 0 {
		g.nodes = append(g.nodes, linked{variable: variable, label: label, birth: live.Intervals(variable)[0].From})
		g.nodeOf[variable] = int32(len(g.nodes))
	}
	return g.nodeOf[variable] - 1
}

func (g *Grouper) splitWeb(live *reach.Sets, nodes, edges []int32, effort Effort, yield func([]int32)) {
	slices.SortFunc(nodes, func(a, b int32) int {
		return cmp.Or(cmp.Compare(g.nodes[a].birth, g.nodes[b].birth), cmp.Compare(a, b))
	})
	s := &g.solver
	s.Labels, s.Spans, s.Edges = s.Labels[:0], s.Spans[:0], s.Edges[:0]
	for i, node := range nodes {
		n := &g.nodes[node]
		n.local = int32(i)
		s.Labels = append(s.Labels, n.label)
		for _, span := range live.Intervals(n.variable) {
			s.Spans = append(s.Spans, multicut.Span{From: int32(span.From), To: int32(span.To), Node: n.local})
		}
	}
	g.keys = scratch.Zeroed(g.keys, len(nodes))
	if s.Prepare() {
		for _, i := range edges {
			e := g.edges[i]
			e.A, e.B = g.nodes[e.A].local, g.nodes[e.B].local
			s.Edges = append(s.Edges, e)
		}
		forest, _ := s.Solve(effort == EffortExact)
		for i := range g.keys {
			g.keys[i] = graph.Find(forest, int32(i))
		}
	}
	g.parts.Group(len(nodes), g.keys)
	for part := range int32(len(nodes)) {
		g.members = g.members[:0]
		for _, i := range g.parts.Of(part) {
			g.members = append(g.members, g.nodes[nodes[i]].variable)
		}
		if len(g.members) > 1 {
			yield(g.members)
		}
	}
}
