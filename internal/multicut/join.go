package multicut

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// longRefusal is the size of a part from which a refused join is worth remembering.
const longRefusal = 16

// joiner turns an order of the edges into parts.
type joiner struct {
	sets    spanSets
	parent  []int32
	parts   []part
	refused map[[2]int32]bool // pairs of roots; parts only grow, so a refusal stands
}

type part struct{ set, size, label int32 }

// tryGiven makes the known solution, if there is one, the answer to beat.
func (s *Solver) tryGiven() {
	s.Given = s.Given[:0]
	if !slices.ContainsFunc(s.Edges, func(e Edge) bool { return e.Given }) {
		return
	}
	for _, edge := range s.Edges {
		key := magnitude(edge.Weight)
		if edge.Given {
			key |= 1 << 16
		}
		s.sorter.Add(^key)
	}
	s.joinInOrder(s.sorter.Sort())
	s.Given = append(s.Given, s.best...)
}

// try joins along the edges with the most slack first.
func (s *Solver) try() {
	for e, edge := range s.Edges {
		key := magnitude(s.slack[e])<<17 | magnitude(edge.Weight)<<1
		if edge.Favour {
			key |= 1
		}
		s.sorter.Add(^key)
	}
	s.joinInOrder(s.sorter.Sort())
}

// joinInOrder keeps its result if that is the best so far.
func (s *Solver) joinInOrder(edges []int32) {
	s.separate()
	cost := int64(0)
	for _, e := range edges {
		if edge := &s.Edges[e]; !s.join(edge.A, edge.B) {
			cost += edge.Weight
		}
	}
	s.steps -= 8 * (len(s.Spans) + len(s.Edges))
	if s.cost < 0 || cost < s.cost {
		s.cost = cost
		s.best, s.parent = s.parent, s.best
	}
}

// magnitude keeps the order of weights in 15 bits, except between those less than 1% apart.
func magnitude(weight int64) uint32 { return math.Float32bits(float32(weight)) >> 16 }

// separate makes each node a part.
func (s *Solver) separate() {
	s.parent, s.parts = graph.Singletons(s.parent, len(s.Labels)), scratch.Zeroed(s.parts, len(s.Labels))
	s.sets.nodes = scratch.Sized(s.sets.nodes, len(s.Spans)+1)
	for i, span := range s.Spans {
		s.sets.nodes[i+1] = treapNode{from: span.From, to: span.To, contents: s.contents(span.Node)}
		p := &s.parts[span.Node]
		*p = part{s.sets.union(p.set, int32(i+1)), p.size + 1, s.Labels[span.Node]}
	}
	if s.refused == nil {
		s.refused = map[[2]int32]bool{}
	}
	clear(s.refused)
}

// join unites the parts of two nodes unless they conflict, and reports whether they are one now.
func (s *Solver) join(x, y int32) bool {
	a, b := graph.Find(s.parent, x), graph.Find(s.parent, y)
	if a == b {
		return true
	}
	if s.parts[a].size < s.parts[b].size {
		a, b = b, a
	}
	large, small, pair := &s.parts[a], s.parts[b], [2]int32{min(a, b), max(a, b)}
	if LabelsClash(large.label, small.label) || small.size >= longRefusal && s.refused[pair] {
		return false
	}
	switch s.sets.compare(small.set, large.set) {
	case conflicting:
		if small.size >= longRefusal {
			s.refused[pair] = true
		}
		return false
	case overlapping:
		large.set = s.sets.absorb(large.set, small.set)
	case apart:
		large.set = s.sets.union(large.set, small.set)
	}
	large.size += small.size
	large.label = max(large.label, small.label)
	s.parent[b] = a
	return true
}
