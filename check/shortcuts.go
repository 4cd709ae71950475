package check

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// shortcuts carry a claim past many blocks at once. Without them, many values
// that are live across many blocks would take the product of the two in time.
//
// The blocks are lined up, the entry first. Suppose that every edge into the
// places (g, r] comes from [g, r]. Then each path back from r stays there until
// it reaches the end of g, and a claim that nothing in (g, r] touches may go
// straight to it. That holds for any order; a good one only makes it apply more often.
type shortcuts struct {
	order  []int32 // the block at each place
	place  []int32 // by block
	gates  []gate  // by place
	writes graph.Lists
}

// gate gives two stretches that end at its place: the shortest that no edge
// enters from further back, and a skew-binary jump (Myers 1983) over many such.
type gate struct {
	near, far stretch
	depth     int32
}

// stretch says that the edges into the places after from, up to the gate's own, come from [from, to].
type stretch struct{ from, to int32 }

func newShortcuts(t *Trace) *shortcuts {
	s := new(shortcuts)
	var preds graph.Lists
	preds.Reset()
	for b := range t.blocks {
		for e := t.blocks[b].lastIn; e != 0; e = t.edges[e-1].previousIn {
			preds.Add(t.edges[e-1].from)
		}
		preds.Close()
	}
	s.lineUp(t, &preds)
	s.gates = make([]gate, len(s.order))
	for r := int32(1); int(r) < len(s.order); r++ {
		s.addGate(r, preds.Of(s.order[r]))
	}
	s.placeWrites(t)
	return s
}

// lineUp puts blocks after those that lead to them, which keeps each loop together.
func (s *shortcuts) lineUp(t *Trace, preds *graph.Lists) {
	s.order, s.place = append(make([]int32, 0, len(t.blocks)), t.entry), make([]int32, len(t.blocks))
	seen, leaves := make([]bool, len(t.blocks)), make([]bool, len(t.blocks))
	seen[t.entry] = true
	for _, edge := range t.edges {
		leaves[edge.from] = true
	}
	var stack []int32 // ^b once b's predecessors are on it
	for _, rootLeaves := range []bool{false, true} {
		for root := range int32(len(t.blocks)) {
			if leaves[root] == rootLeaves {
				stack = append(stack, root)
			}
			for len(stack) > 0 {
				if b := scratch.Pop(&stack); b < 0 {
					s.place[^b], s.order = int32(len(s.order)), append(s.order, ^b)
				} else if !seen[b] {
					seen[b], stack = true, append(append(stack, ^b), preds.Of(b)...)
				}
			}
		}
	}
}

func (s *shortcuts) addGate(r int32, preds []int32) {
	near := stretch{r - 1, r}
	for _, pred := range preds {
		near = near.with(stretch{s.place[pred], s.place[pred]})
	}
	for inner := r - 1; inner > near.from; inner = s.gates[inner].near.from {
		near = near.with(s.gates[inner].near)
	}
	parent := &s.gates[near.from]
	s.gates[r] = gate{near: near, far: near, depth: parent.depth + 1}
	if next := &s.gates[parent.far.from]; parent.depth-next.depth == next.depth-s.gates[next.far.from].depth {
		s.gates[r].far = near.with(parent.far).with(next.far)
	}
}

func (a stretch) with(b stretch) stretch { return stretch{min(a.from, b.from), max(a.to, b.to)} }

// placeWrites lists for each location the places that write it, in ascending order.
func (s *shortcuts) placeWrites(t *Trace) {
	places, locs := make([]int32, 0, len(t.events)), make([]int32, 0, len(t.events))
	for place, b := range s.order {
		for _, e := range t.events[t.blocks[b].start:t.blocks[b].end] {
			if e.kind != useEvent {
				places, locs = append(places, int32(place)), append(locs, int32(e.loc))
			}
		}
	}
	s.writes.Group(t.locs, locs)
	for i, write := range s.writes.Items {
		s.writes.Items[i] = places[write]
	}
}

// skip returns a block to whose end a claim about loc may go from the start of
// b, or b if there is none. The claim's value is made in block made.
func (s *shortcuts) skip(b int32, loc Loc, made int32) int32 {
	r, limit := s.place[b], int32(0)
	if s.place[made] <= r {
		limit = s.place[made]
	}
	if loc != Nowhere {
		writes := s.writes.Of(int32(loc))
		if i, _ := slices.BinarySearch(writes, r+1); i > 0 {
			limit = max(limit, writes[i-1])
		}
	}
	at := r
	for at > limit {
		if g := &s.gates[at]; g.far.from >= limit && g.far.to <= r {
			at = g.far.from
		} else if g.near.from >= limit && g.near.to <= r {
			at = g.near.from
		} else {
			break
		}
	}
	return s.order[at]
}
