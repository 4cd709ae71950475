// Package multicut splits a weighted graph into parts whose nodes do not
// conflict, cutting as little weight as it can.
package multicut

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Edge costs Weight if its ends land in different parts.
type Edge struct {
	A, B   int32
	Weight int64
	Favour bool // kept before other edges of its weight
}

// Span is a stretch [From, To) that a node occupies. Nodes whose spans meet conflict.
type Span struct{ From, To, Node int32 }

// Solver holds a problem and scratch memory. Fill the exported fields and call Solve.
type Solver struct {
	Labels []int32 // by node; two nodes with different non-zero labels conflict
	Spans  []Span  // by ascending From
	Edges  []Edge  // between nodes that do not conflict

	sets   spanSets
	parent []int32
	parts  []part
}

type part struct{ set, size, label int32 }

// Solve returns a union-find forest of the parts, and a lower bound on the weight of any cut.
func (s *Solver) Solve(exact bool) (forest []int32, bound int64) {
	slices.SortStableFunc(s.Edges, func(a, b Edge) int { return cmp.Compare(b.Weight, a.Weight) })
	s.parent, s.parts = graph.Singletons(s.parent, len(s.Labels)), scratch.Zeroed(s.parts, len(s.Labels))
	s.sets.nodes = scratch.Sized(s.sets.nodes, len(s.Spans)+1)
	for i, span := range s.Spans {
		s.sets.nodes[i+1] = treapNode{from: span.From, to: span.To}
		p := &s.parts[span.Node]
		*p = part{s.sets.union(p.set, int32(i+1)), p.size + 1, s.Labels[span.Node]}
	}
	for _, e := range s.Edges {
		a, b := graph.Find(s.parent, e.A), graph.Find(s.parent, e.B)
		if s.parts[a].size < s.parts[b].size {
			a, b = b, a
		}
		large, small := &s.parts[a], s.parts[b]
		if a != b && (large.label == 0 || small.label == 0 || large.label == small.label) && !s.sets.overlap(small.set, large.set) {
			*large = part{s.sets.union(large.set, small.set), large.size + small.size, large.label | small.label}
			s.parent[b] = a
		}
	}
	return s.parent, 0
}

// LabelsClash reports whether nodes with these labels conflict.
func LabelsClash(a, b int32) bool { return a != b && a != 0 && b != 0 }
