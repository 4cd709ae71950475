package coalesce

import (
	"math"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// groups holds the sets of values that go into one register whole.
type groups struct {
	list   []group // in the order of their first nodes
	ofNode []int32 // index in list
	links  []link  // the groups' live intervals; 0 ends a list, and comes after any other

	ofPart     []int32   // index in list, plus one
	mixedNames []ir.Name // by bit of a mixture
}

type group struct {
	head, tail int32 // in links
	variable   int32 // the variable that it is, if that stays
	name       ir.Name
	namedByPhi bool
	exclusive  bool
	mixture    mixture
	traffic    traffic
	reg        Reg // once it is placed
}

type link struct{ from, to, next int32 }

// traffic says on which edges with several copies a group is read and written, with a bit for each edge modulo 32.
type traffic struct {
	reads, writes uint32
	until         int32 // the last point at either end of those edges
}

func (t *traffic) add(other traffic) {
	t.reads |= other.reads
	t.writes |= other.writes
	t.until = max(t.until, other.until)
}

// expire forgets edges that no group from point on can be on. Otherwise their bits would fill up.
func (t *traffic) expire(point int32) {
	if t.until < point {
		*t = traffic{}
	}
}

// crosses reports whether one register for both could close a cycle of moves.
func (t traffic) crosses(other traffic) bool { return t.reads&other.writes|t.writes&other.reads != 0 }

// form makes a group of each part. The cuts are the affinities between them.
func (g *groups) form(p *problem, w *webs, part, cuts []int32) {
	n := len(p.nodes)
	g.list, g.ofNode = g.list[:0], scratch.Sized(g.ofNode, n)
	g.ofPart, g.mixedNames = scratch.Zeroed(g.ofPart, 2*n), g.mixedNames[:0]
	g.links = append(scratch.Empty(g.links, n+n/2), link{from: math.MaxInt32, to: math.MaxInt32})
	for node, v := range p.nodes {
		known := &g.ofPart[part[node]]
		if *known == 0 {
			g.list = scratch.Append(g.list, group{reg: NoReg})
			*known = int32(len(g.list))
		}
		g.ofNode[node] = *known - 1
		to := &g.list[*known-1]
		g.describe(p, to, &p.f.Values[v])
		if !w.isInWeb(int32(node)) && len(p.live.Of(v)) > 0 {
			g.occupy(to, p.live.Of(v))
		}
	}
	for _, span := range w.spans {
		g.extend(&g.list[g.ofNode[span.Node]], span.From, span.To)
	}
	g.noteTraffic(p, cuts)
}

// occupy gives a group of one value its intervals.
func (g *groups) occupy(to *group, intervals []reach.Interval) {
	g.links = scratch.Grown(g.links, len(intervals))
	to.head = int32(len(g.links))
	for _, live := range intervals {
		g.links = append(g.links, link{int32(live.From), int32(live.To), int32(len(g.links)) + 1})
	}
	g.links[len(g.links)-1].next = 0
}

// describe adds what a member tells of its group.
func (g *groups) describe(p *problem, to *group, def *ir.ValueDef) {
	switch {
	case to.variable != 0:
	case p.keeps(def):
		to.variable, to.name, to.mixture = def.Variable, def.Hint, 0
	case def.Hint != 0:
		g.addName(to, def)
	case def.Variable != 0 || def.Flags&ir.Exclusive != 0:
		to.exclusive = true
	}
}

// extend adds an interval that starts no earlier than those that the group has.
func (g *groups) extend(to *group, from, until int32) {
	if last := &g.links[to.tail]; to.tail != 0 && last.to >= from {
		last.to = max(last.to, until)
		return
	}
	added := int32(len(g.links))
	g.links = scratch.Append(g.links, link{from: from, to: until})
	if to.tail == 0 {
		to.head = added
	} else {
		g.links[to.tail].next = added
	}
	to.tail = added
}

// flatLists holds lists of links as slices, each made when it is first asked for.
type flatLists struct {
	spans     []ir.Span // by owner: of intervals
	intervals []reach.Interval
}

func (f *flatLists) reset(owners int) {
	f.spans, f.intervals = scratch.Zeroed(f.spans, owners), f.intervals[:0]
}

// of returns the intervals of an owner, whose list starts at head.
func (f *flatLists) of(owner int32, links []link, head int32) []reach.Interval {
	span := &f.spans[owner]
	if span.Len() == 0 {
		span.Start = int32(len(f.intervals))
		for at := head; at != 0; at = links[at].next {
			f.intervals = append(f.intervals, reach.Interval{From: reach.Point(links[at].from), To: reach.Point(links[at].to)})
		}
		span.End = int32(len(f.intervals))
	}
	return f.intervals[span.Start:span.End]
}

func (g *groups) noteTraffic(p *problem, cuts []int32) {
	edges := 0
	for cut := range p.together(cuts) {
		bit := uint32(1) << (edges % 32)
		edges++
		edge := &p.f.Edges[p.affinities[cut[0]].Edge]
		until := int32(max(p.live.End(edge.From), p.live.Start(edge.To)))
		for _, a := range cut {
			g.groupOf(p, p.affinities[a].Src).traffic.add(traffic{reads: bit, until: until})
			g.groupOf(p, p.affinities[a].Dst).traffic.add(traffic{writes: bit, until: until})
		}
	}
}

func (g *groups) groupOf(p *problem, v ir.Value) *group { return &g.list[g.ofNode[p.nodeOf[v]]] }
