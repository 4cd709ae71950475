// Package multicut splits a weighted graph into parts whose nodes do not
// conflict, cutting as little weight as it can.
//
// A path between two nodes that conflict must lose an edge, and a cut that hits
// every such path is a solution. So paths that share out the edges' weights
// among them prove a lower bound, and the edges that they use up are the likely
// cut (Lange, Karrenbauer and Andres 2018). Where bound and cut differ, a search
// solves the hitting-set problem for the paths met so far and adds the paths
// that its answer leaves whole, until there are none (Davies and Bacchus 2011).
//
// All of that only chooses an order for the edges. The parts come from joining
// them in that order, each join tested against the spans themselves, so no fault
// or shortcut in the search can put two conflicting nodes together.
package multicut

import (
	"slices"

	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Edge costs Weight if its ends land in different parts.
type Edge struct {
	A, B   int32
	Weight int64
	Favour bool // kept before other edges of its weight
	Given  bool // kept by a solution that is known already, and that stands unless another is cheaper
}

// Span is a stretch [From, To) that a node occupies. Nodes whose spans meet conflict, unless they are equal.
type Span struct{ From, To, Node int32 }

// LabelsClash reports whether nodes with these labels conflict.
func LabelsClash(a, b int32) bool { return a != b && a != 0 && b != 0 }

// Solver holds a problem and scratch memory. Fill Labels and Spans and call
// Prepare; if there is anything to solve, fill Edges and call Solve. Nodes are numbered
// in the order of their first spans, and as in SSA, where two nodes meet at all, they
// meet at the start of the later one.
type Solver struct {
	Labels []int32 // by node; two nodes with different non-zero labels conflict
	Equals []int32 // by node, or empty: nodes with the same number may overlap
	Spans  []Span  // node by node
	Edges  []Edge  // between nodes that do not conflict
	// Given is, after Solve, the forest that keeps the Given edges and then what else it can. It is empty if there are none.
	Given []int32

	joiner
	pathFinder
	hitter   hitter
	sorter   radix.Sorter
	unsorted []Span
	unmerged []Edge
	latest   []int32 // by node: the last edge of which it is end A
	best     []int32 // the forest of the best cut so far
	cost     int64   // its weight
	steps    int     // what is left of the budget
}

// Prepare sorts Spans by their starts and reports whether any two nodes conflict.
func (s *Solver) Prepare() (conflict bool) {
	if len(s.Spans) > len(s.Labels) { // first spans alone are in order already
		for _, span := range s.Spans {
			s.sorter.Add(uint32(span.From))
		}
		s.Spans, s.unsorted = scratch.Sized(s.unsorted, len(s.Spans)), s.Spans
		for at, i := range s.sorter.Sort() {
			s.Spans[at] = s.unsorted[i]
		}
	}
	var longest Span // all that reach as far as it does are equal
	for _, span := range s.Spans {
		if longest.To > span.From && s.contents(longest.Node) != s.contents(span.Node) {
			return true
		}
		if span.To > longest.To {
			longest = span
		}
	}
	some := slices.Max(s.Labels)
	return slices.ContainsFunc(s.Labels, func(label int32) bool { return LabelsClash(label, some) })
}

// contents returns a number that equal nodes have in common.
func (s *Solver) contents(node int32) int32 {
	if len(s.Equals) == 0 {
		return node
	}
	return s.Equals[node]
}

// Solve returns a union-find forest of the parts, and a lower bound on the
// weight of any cut. It takes time linear in the problem unless exact is set.
func (s *Solver) Solve(exact bool) (forest []int32, bound int64) {
	s.mergeParallel()
	s.indexGraph(exact)
	s.slack = scratch.Sized(s.slack, len(s.Edges))
	for e := range s.Edges {
		s.slack[e] = s.Edges[e].Weight
	}
	s.cost, s.steps = -1, fastSteps*len(s.Edges)
	if exact {
		s.steps = exactSteps
	}
	s.tryGiven()
	bound = s.pack()
	if bound != s.cost {
		s.try()
	}
	if bound < s.cost && (exact || len(s.Edges) <= fastEdges) {
		bound = max(bound, s.search())
	}
	return s.best, bound
}

// The budgets. A step is one look at an edge.
const (
	fastEdges  = 128     // a larger problem keeps the cut that the first packing suggests
	fastSteps  = 200     // per edge
	fastRivals = 1 << 21 // conflicts listed, beyond two for each node
	exactSteps = 50_000_000
)

// mergeParallel makes one edge of those between the same nodes.
func (s *Solver) mergeParallel() {
	for _, e := range s.Edges {
		s.sorter.Add(uint32(max(e.A, e.B)))
	}
	s.Edges, s.unmerged = scratch.Empty(s.unmerged, len(s.Edges)), s.Edges
	s.latest = scratch.Filled(s.latest, len(s.Labels), -1)
	for _, i := range s.sorter.Sort() {
		e := s.unmerged[i]
		e.A, e.B = min(e.A, e.B), max(e.A, e.B)
		if twin := s.latest[e.A]; twin >= 0 && s.Edges[twin].B == e.B {
			s.Edges[twin].Weight += e.Weight
			s.Edges[twin].Given = s.Edges[twin].Given || e.Given
		} else {
			s.latest[e.A], s.Edges = int32(len(s.Edges)), append(s.Edges, e)
		}
	}
}

// search closes the gap between bound and cut as far as the budget allows, and returns its bound.
func (s *Solver) search() (bound int64) {
	s.hitter.reset(s.Edges, &s.paths, &s.steps)
	for bound < s.cost {
		weight, solved := s.hitter.solve(s.best)
		bound = max(bound, weight)
		if !solved || bound >= s.cost {
			break
		}
		for e := range s.Edges {
			s.slack[e] = s.Edges[e].Weight
			if s.hitter.chosen[e] {
				s.slack[e] = 0
			}
		}
		missed := s.pack()
		s.try()
		if missed == 0 {
			break
		}
	}
	return bound
}
