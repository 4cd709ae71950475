package coalesce

import (
	"iter"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// cycles counts what the solver cannot see. If the copies of an edge go round in a
// cycle, a = b and b = a, it takes one more move to make them.
type cycles struct {
	*problem
	members []int32 // the affinities that are in cycles, each cycle ending in -1

	places []cyclePlace // by part; all zero between edges
	cuts   []int32      // the affinities that are copies, ascending
	held   []int64      // by node: the cost of the affinities that tie it to its part
	trial  []int32
}

type cyclePlace struct {
	writer  int32 // the affinity whose copy writes it, plus one
	readers int32
	walk    int32 // the walk that met it
}

// settle returns the parts whose moves cost the least: the solver's, the solver's less some values that
// close cycles, or those of the source, which win a tie. It returns their cost too, and leaves their copies in cuts.
func (c *cycles) settle(p *problem, part, given []int32) ([]int32, int64) {
	c.problem = p
	cost := c.moveCost(part)
	if len(c.members) == 0 {
		return part, cost
	}
	if c.detach(part) {
		if less := c.moveCost(c.trial); less < cost {
			part, cost = c.trial, less
		}
	}
	if len(given) > 0 && c.moveCost(given) <= cost {
		part = given
	}
	return part, c.moveCost(part)
}

// moveCost returns the cost of the copies between the parts and of the moves that break their cycles.
func (c *cycles) moveCost(part []int32) (cost int64) {
	c.members, c.places, c.cuts = c.members[:0], c.places[:0], c.cuts[:0]
	nodeOf := c.nodeOf
	for i, a := range c.affinities {
		if part[nodeOf[a.Src]] != part[nodeOf[a.Dst]] {
			c.cuts = scratch.Append(c.cuts, int32(i))
			cost += a.Cost
		}
	}
	for cut := range c.together(c.cuts) {
		cost += c.findOnEdge(part, cut)
	}
	return cost
}

// findOnEdge lists the cycles among the copies in cut, and returns their cost.
func (c *cycles) findOnEdge(part, cut []int32) (cost int64) {
	if len(c.places) == 0 {
		c.places = scratch.Zeroed(c.places, 2*len(part))
	}
	source := func(a int32) *cyclePlace { return &c.places[part[c.nodeOf[c.affinities[a].Src]]] }
	target := func(a int32) *cyclePlace { return &c.places[part[c.nodeOf[c.affinities[a].Dst]]] }
	for _, a := range cut {
		target(a).writer = a + 1
		source(a).readers++
	}
	for _, first := range cut {
		at := target(first)
		for at.walk == 0 && at.writer != 0 {
			at.walk = first + 1
			at = source(at.writer - 1)
		}
		if at.walk != first+1 {
			continue
		}
		start := len(c.members)
		for a := at.writer - 1; len(c.members) == start || a != c.members[start]; a = source(a).writer - 1 {
			c.members = append(c.members, a)
		}
		// A value that is copied out of the cycle as well can be read back from there.
		if slices.ContainsFunc(c.members[start:], func(a int32) bool { return source(a).readers > 1 }) {
			c.members = c.members[:start]
			continue
		}
		cost += c.affinities[c.members[start]].Cost
		c.members = append(c.members, -1)
	}
	for _, a := range cut {
		*source(a), *target(a) = cyclePlace{}, cyclePlace{}
	}
	return cost
}

// detach makes trial the parts with one source of each cycle on its own, where
// the copies that this adds are cheaper than the move that it saves. It reports whether there is any.
func (c *cycles) detach(part []int32) (changed bool) {
	c.held = scratch.Zeroed(c.held, len(part))
	for _, a := range c.affinities {
		if src, dst := c.nodeOf[a.Src], c.nodeOf[a.Dst]; part[src] == part[dst] {
			c.held[src] += a.Cost
			c.held[dst] += a.Cost
		}
	}
	c.trial = append(c.trial[:0], part...)
	broken := false
	for _, i := range c.members {
		if i < 0 || broken {
			broken = i >= 0
			continue
		}
		a := &c.affinities[i]
		src, def := c.nodeOf[a.Src], &c.f.Values[a.Src]
		isTarget := def.Kind == ir.Param && def.Block == c.f.Edges[a.Edge].To
		if !isTarget && !c.keeps(def) && c.held[src] < a.Cost {
			c.trial[src] = int32(len(part)) + src
			broken, changed = true, true
		}
	}
	return changed
}

// together yields each run of several of the given affinities that are on one edge.
func (p *problem) together(cuts []int32) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for start, end := 0, 1; start < len(cuts); start, end = end, end+1 {
			edge := p.affinities[cuts[start]].Edge
			for edge >= 0 && end < len(cuts) && p.affinities[cuts[end]].Edge == edge {
				end++
			}
			if end-start > 1 && !yield(cuts[start:end]) {
				return
			}
		}
	}
}
