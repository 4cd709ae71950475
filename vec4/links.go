package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// pull says how much an atom gains from the place that it wishes for. Within
// each class it grows with the weight of the copy.
type pull uint8

const (
	pullCut     pull = 1 + 64*iota // of a copy that the coalescer had to leave
	pullNear                       // towards the register of those it is gathered with; the lane is a suggestion
	pullGrouped                    // of a copy within one of the coalescer's groups
)

// link joins the two atoms of a copy on an edge, or leads from an atom to one that gathers it.
type link struct {
	other int32
	next  int32
	pull  pull
}

// lookAhead is how many links and intervals are weighed when a lane is chosen.
const lookAhead = 48

func (c *Context) link(from, to int32, p pull) {
	c.links = append(c.links, link{to, c.atoms[from].links, p})
	c.atoms[from].links = int32(len(c.links) - 1)
}

// linkAtoms turns the coalescer's affinities, and the gathers, into links between atoms.
func (c *Context) linkAtoms() {
	c.links = append(slices.Grow(c.links[:0], 2*len(c.core.Affinities)), link{})
	for _, g := range c.gathers {
		gathered := &c.bundles[g]
		if c.placed(gathered) {
			continue
		}
		for i, a := range c.atomsOf(gathered) {
			if a.source < 0 {
				continue
			}
			c.link(int32(a.source), gathered.first+int32(i), pullNear)
			if b := &c.bundles[c.atoms[a.source].bundle]; b.feeds == 0 || c.bundles[b.feeds-1].n < gathered.n {
				b.feeds = g + 1
			}
		}
	}
	for _, a := range c.core.Affinities {
		if a.Edge < 0 || c.wanted[a.Dst] == 0 || c.isConstant(a.Src) || c.layout(a.Dst).block {
			continue
		}
		p := pullCut
		if c.together(a.Dst, a.Src) {
			p = pullGrouped
		}
		p += pull(bits.Len64(uint64(a.Cost)))
		sources := c.lanesOf(a.Src)
		for i, dst := range c.lanesOf(a.Dst) {
			if src := sources[i]; dst >= 0 && src >= 0 && src != dst {
				c.link(int32(src), int32(dst), p)
				c.link(int32(dst), int32(src), p)
				c.bundles[c.atoms[src].bundle].linked, c.bundles[c.atoms[dst].bundle].linked = true, true
			}
		}
	}
	c.seen = scratch.Zeroed(c.seen, len(c.atoms))
	c.stamp = 0
}

// spread tells the atoms linked to a, which has just been placed, where they would best be.
func (c *Context) spread(a int32) {
	lane := c.atoms[a].lane
	for at := c.atoms[a].links; at != 0; at = c.links[at].next {
		l := &c.links[at]
		if l.pull != pullNear {
			c.offer(l.other, lane, l.pull)
			continue
		}
		gathered := c.atoms[l.other].bundle
		c.nearby = append(c.nearby, gathered)
		for _, mate := range c.atomsOf(&c.bundles[gathered]) {
			if mate.source >= 0 {
				c.offer(int32(mate.source), lane, pullNear)
			}
		}
	}
}

func (c *Context) offer(to int32, lane Lane, p pull) {
	a := &c.atoms[to]
	if a.lane != NoLane || p <= a.pull {
		return
	}
	a.wish, a.pull = lane, p
	if p >= pullGrouped {
		c.grouped = append(c.grouped, a.bundle)
	} else if p == pullNear {
		c.nearby = append(c.nearby, a.bundle)
	}
}

// intervals returns where an atom is live. For a gathered one, entry i of a request is the scratch to use.
func (c *Context) intervals(a int32, i int) []reach.Interval {
	if int(a) < c.computed {
		return c.live.Intervals(a)
	}
	at := c.bundles[c.atoms[a].bundle].at
	c.instant[i][0] = reach.Interval{From: at - 1, To: at}
	return c.instant[i][:]
}

// ask fills r with what b itself needs.
func (c *Context) ask(r *request, b *bundle) {
	r.n, r.paired = int(b.n), b.paired
	for i := range r.n {
		r.live[i] = c.intervals(b.first+int32(i), i)
	}
}

// askAhead widens each lane of r to the atoms that would follow it there.
func (c *Context) askAhead(r *request, atoms []int32) {
	for i, a := range atoms {
		c.stamp++
		c.seen[a] = c.stamp
		live, queue, budget := c.ahead[i][:0], c.queue[:0], lookAhead
		live, queue = append(live, c.intervals(a, i)...), append(queue, a)
		for next := 0; next < len(queue); next++ {
			for at := c.atoms[queue[next]].links; at != 0 && budget > 0; at = c.links[at].next {
				l := &c.links[at]
				if budget--; l.pull < pullGrouped || c.seen[l.other] == c.stamp || c.atoms[l.other].lane != NoLane {
					continue
				}
				more := c.live.Intervals(l.other)
				if budget -= len(more); budget >= 0 {
					c.seen[l.other], live, queue = c.stamp, appendIntervals(live, more), append(queue, l.other)
				}
			}
		}
		c.ahead[i], c.queue, r.live[i] = live, queue, live
	}
	r.n = len(atoms)
}

// company returns the atoms of b, and as many as fit beside them of those that it is gathered with.
func (c *Context) company(atoms []int32, b *bundle, mates bool) []int32 {
	add := func(first int32, n int8) {
		if len(atoms)+int(n) <= 4 && c.atoms[first].lane == NoLane && !slices.Contains(atoms, first) {
			for i := range int32(n) {
				atoms = append(atoms, first+i)
			}
		}
	}
	add(b.first, b.n)
	if !mates || b.feeds == 0 {
		return atoms
	}
	gathered := &c.bundles[b.feeds-1]
	step := int8(1)
	if b.paired {
		step = 2
	}
	for a := gathered.first; a < gathered.first+int32(gathered.n); a += int32(step) {
		if source := c.atoms[a].source; source < 0 {
			add(a, step)
		} else {
			mate := &c.bundles[c.atoms[source].bundle]
			add(mate.first, mate.n)
		}
	}
	return atoms
}
