package multicut

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// pathFinder finds paths between conflicting nodes. It may overlook some: that
// weakens the bound and the guidance, and nothing else.
type pathFinder struct {
	slack []int64     // by edge: the weight that no path has taken
	paths graph.Lists // the edges of each path found

	rivals    graph.Lists // by node: earlier nodes that it conflicts with
	ends      []int32     // the two nodes of each edge
	incident  graph.Lists // by node: indices in ends
	active    []Span
	visits    []visit
	queue     []int32
	sources   []int32
	island    []int32       // union-find over nodes
	labelOf   []islandLabel // by root of an island
	stamp     int32
	maxVisits int
}

// islandLabel is the one label among some nodes, 0 if they have none, or severalLabels.
type islandLabel int32

const severalLabels islandLabel = -1

func (l *islandLabel) add(label int32) {
	if LabelsClash(int32(*l), label) {
		*l = severalLabels
	} else {
		*l = islandLabel(label)
	}
}

type visit struct {
	seen, rival int32 // stamps
	end, depth  int32 // the edge end by which the search left for here
}

func (s *Solver) indexGraph(exact bool) {
	maxRivals := min(16, 2+fastRivals/len(s.Labels))
	s.maxVisits = 64
	if exact {
		maxRivals, s.maxVisits = max(maxRivals, exactSteps/8/len(s.Labels)), max(s.maxVisits, exactSteps/8/len(s.Labels))
	}
	s.findRivals(maxRivals)
	s.ends = scratch.Empty(s.ends, 2*len(s.Edges))
	for _, e := range s.Edges {
		s.ends = append(s.ends, e.A, e.B)
	}
	s.incident.Group(len(s.Labels), s.ends)
	s.visits, s.stamp = scratch.Zeroed(s.visits, len(s.Labels)), 0
	s.paths.Reset()
}

// findRivals lists, up to the limit, the earlier nodes that are active where each node starts.
func (s *Solver) findRivals(limit int) {
	s.rivals.Start = scratch.Empty(s.rivals.Start, len(s.Labels)+1)
	s.rivals.Reset()
	active, next := s.active[:0], int32(0)
	for _, span := range s.Spans {
		if span.Node == next {
			next++
			for at, found := len(active)-1, 0; at >= 0 && found < limit; at-- {
				if last := len(active) - 1; active[at].To <= span.From {
					active[at], active = active[last], active[:last]
					continue
				}
				found++
				if s.contents(active[at].Node) != s.contents(span.Node) {
					s.rivals.Add(active[at].Node)
				}
			}
			s.rivals.Close()
		}
		active = scratch.Append(active, span)
	}
	s.active = active
}

// pack takes conflict paths out of the slack until none is left, short ones
// first since they use up less. It returns the weight that they took.
func (s *Solver) pack() (total int64) {
	s.sources = scratch.Empty(s.sources, len(s.Labels))
	for node := range int32(len(s.Labels)) {
		if len(s.rivals.Of(node)) > 0 || s.endsLabel(node) {
			s.sources = append(s.sources, node)
		}
	}
	for pass, depth := range [...]int32{2, 4, math.MaxInt32} {
		if pass > 0 {
			s.dropCutOff()
		}
		unfinished := s.sources[:0]
		for _, source := range s.sources {
			rival, more := s.nearestRival(source, depth)
			for ; rival >= 0; rival, more = s.nearestRival(source, depth) {
				total += s.take(source, rival)
			}
			if more {
				unfinished = append(unfinished, source)
			}
		}
		s.sources = unfinished
	}
	return total
}

// endsLabel reports whether a node has a label and a neighbour without that one. A path to another label has to pass such a node.
func (s *Solver) endsLabel(node int32) bool {
	label := s.Labels[node]
	return label != 0 && slices.ContainsFunc(s.incident.Of(node), func(end int32) bool { return s.Labels[s.ends[end^1]] != label })
}

// dropCutOff drops the sources that no edges with slack connect to a rival any
// more. One pass over the edges saves a fruitless search from each.
func (s *Solver) dropCutOff() {
	s.island = graph.Singletons(s.island, len(s.Labels))
	for e, edge := range s.Edges {
		if s.slack[e] > 0 {
			s.island[graph.Find(s.island, edge.B)] = graph.Find(s.island, edge.A)
		}
	}
	s.labelOf = scratch.Zeroed(s.labelOf, len(s.Labels))
	for node, label := range s.Labels {
		if label != 0 {
			s.labelOf[graph.Find(s.island, int32(node))].add(label)
		}
	}
	s.sources = slices.DeleteFunc(s.sources, func(source int32) bool {
		own := graph.Find(s.island, source)
		if s.Labels[source] != 0 && s.labelOf[own] == severalLabels {
			return false
		}
		return !slices.ContainsFunc(s.rivals.Of(source), func(rival int32) bool { return graph.Find(s.island, rival) == own })
	})
}

// nearestRival searches the edges with slack breadth first. If it finds no
// rival it returns -1, and whether a deeper search might.
func (s *Solver) nearestRival(source, maxDepth int32) (rival int32, more bool) {
	s.stamp++
	stamp, visits, label := s.stamp, s.visits, s.Labels[source]
	for _, node := range s.rivals.Of(source) {
		visits[node].rival = stamp
	}
	visits[source].seen, visits[source].depth = stamp, 0
	s.queue = append(s.queue[:0], source)
	for i, left := 0, s.maxVisits; i < len(s.queue); i++ {
		depth := visits[s.queue[i]].depth
		if depth == maxDepth {
			return -1, true
		}
		incident := s.incident.Of(s.queue[i])
		left -= len(incident)
		if left < 0 {
			break
		}
		s.steps -= len(incident)
		for _, end := range incident {
			node := s.ends[end^1]
			v := &visits[node]
			if v.seen == stamp || s.slack[end/2] == 0 {
				continue
			}
			v.seen, v.end, v.depth = stamp, end, depth+1
			if v.rival == stamp || label != 0 && LabelsClash(label, s.Labels[node]) {
				return node, false
			}
			s.queue = append(s.queue, node)
		}
	}
	return -1, false
}

// take records the path just found, and takes from its edges as much slack as all of them have.
func (s *Solver) take(source, rival int32) int64 {
	start, amount := len(s.paths.Items), int64(math.MaxInt64)
	for node := rival; node != source; node = s.ends[s.visits[node].end] {
		edge := s.visits[node].end / 2
		s.paths.Add(edge)
		amount = min(amount, s.slack[edge])
	}
	for _, edge := range s.paths.Items[start:] {
		s.slack[edge] -= amount
	}
	s.paths.Close()
	return amount
}
