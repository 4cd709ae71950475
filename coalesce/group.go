package coalesce

import (
	"context"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/multicut"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// hugeWeb is the number of intervals past which the solver's memory is worth more than its reuse.
const hugeWeb = 1 << 18

// grouper joins values along their affinities into groups that do not interfere.
//
// A web is a connected set of the affinities that could each be honoured alone.
// Most webs hold no conflict and become one group. The rest go to the solver.
type grouper struct {
	groups     []group   // by node; meaningful for the first node of each group
	leader     []int32   // by node: the first node of its group
	mixedNames []ir.Name // by bit of a mixture
	links      []link    // the groups' live intervals; 0 ends a list

	web         []int32 // union-find over nodes; a root is the first node of its web
	webs        []int32 // the roots of the webs that have affinities
	lastEdge    []int32 // by root: list of the web's affinities, from 1
	priorEdge   []int32 // by affinity
	nextNode    []int32 // by node: list, from the root, of the web's nodes in order; 0 ends it
	nodes       []int32 // of the web at hand
	local       []int32 // by node: its number within its web
	firstOfPart []int32
	solver      multicut.Solver
}

type group struct {
	head, tail int32 // in links
	name       ir.Name
	namedByPhi bool
	mixture    mixture
}

type link struct{ from, to, next int32 }

// group fills groups and leader, and returns a lower bound on the cost of any allocation.
func (c *Context) group(ctx context.Context) (bound int64, err error) {
	n := len(c.order)
	c.groups, c.leader = scratch.Zeroed(c.groups, n), scratch.Filled(c.leader, n, -1)
	c.mixedNames = c.mixedNames[:0]
	c.links = append(scratch.Empty(c.links, n+n/2), link{})
	if len(c.Affinities) > 0 {
		bound = c.findWebs()
		for _, web := range c.webs {
			cut, err := c.splitWeb(ctx, web)
			if err != nil {
				return 0, err
			}
			bound += cut
		}
		if cap(c.solver.Spans) > hugeWeb {
			c.solver = multicut.Solver{}
		}
	}
	for node, v := range c.order {
		if c.leader[node] < 0 {
			c.leader[node] = int32(node)
			for _, live := range c.Live.Of(v) {
				c.extend(&c.groups[node], int32(live.From), int32(live.To))
			}
		}
		if def := &c.f.Values[v]; def.Hint != 0 {
			c.addName(&c.groups[c.leader[node]], def)
		}
	}
	return bound, nil
}

// findWebs returns the cost of the affinities that no allocation can honour.
func (c *Context) findWebs() (forced int64) {
	n := len(c.order)
	c.web, c.local = graph.Singletons(c.web, n), scratch.Sized(c.local, n)
	c.priorEdge = scratch.Zeroed(c.priorEdge, len(c.Affinities))
	for i, a := range c.Affinities {
		src, dst := &c.f.Values[a.Src], &c.f.Values[a.Dst]
		if KeyOf(src) != KeyOf(dst) || multicut.LabelsClash(c.label(src), c.label(dst)) || c.Live.Interfere(a.Src, a.Dst) {
			c.priorEdge[i] = -1
			forced += a.Cost
			continue
		}
		x, y := graph.Find(c.web, c.nodeOf[a.Src]), graph.Find(c.web, c.nodeOf[a.Dst])
		c.web[max(x, y)] = min(x, y)
	}
	c.webs, c.lastEdge, c.nextNode = c.webs[:0], scratch.Zeroed(c.lastEdge, n), scratch.Zeroed(c.nextNode, n)
	for i, a := range c.Affinities {
		if c.priorEdge[i] == 0 {
			root := graph.Find(c.web, c.nodeOf[a.Dst])
			if c.lastEdge[root] == 0 {
				c.webs = append(c.webs, root)
			}
			c.priorEdge[i], c.lastEdge[root] = c.lastEdge[root], int32(i)+1
		}
	}
	for node := int32(n) - 1; node > 0; node-- {
		if c.web[node] != node {
			root := graph.Find(c.web, node)
			c.nextNode[node], c.nextNode[root] = c.nextNode[root], node
		}
	}
	return forced
}

// label is the name that keeps a value apart from others, if the policy has one.
func (c *Context) label(def *ir.ValueDef) int32 {
	if c.options.Names == NamesSeparate {
		return int32(def.Hint)
	}
	return 0
}

// splitWeb makes the groups of one web and returns a lower bound on the cost that it leaves.
func (c *Context) splitWeb(ctx context.Context, web int32) (bound int64, err error) {
	c.nodes = append(scratch.Empty(c.nodes, len(c.order)), web)
	for node := c.nextNode[web]; node != 0; node = c.nextNode[node] {
		c.nodes = append(c.nodes, node)
	}
	nodes, s := c.nodes, &c.solver
	if c.describeWeb(nodes); !s.Prepare() {
		for _, node := range nodes {
			c.leader[node] = web
		}
	} else {
		s.Edges = scratch.Empty(s.Edges, len(c.Affinities))
		for i := c.lastEdge[web]; i != 0; i = c.priorEdge[i-1] {
			a := &c.Affinities[i-1]
			favour := c.options.Names != NamesIgnore && c.f.Values[a.Src].Hint == c.f.Values[a.Dst].Hint
			s.Edges = append(s.Edges, multicut.Edge{A: c.local[c.nodeOf[a.Src]], B: c.local[c.nodeOf[a.Dst]], Weight: a.Cost, Favour: favour})
		}
		var forest []int32
		forest, bound = s.Solve(c.options.Effort == EffortExact)
		c.firstOfPart = scratch.Filled(c.firstOfPart, len(nodes), -1)
		for i, node := range nodes {
			first := &c.firstOfPart[graph.Find(forest, int32(i))]
			if *first < 0 {
				*first = node
			}
			c.leader[node] = *first
		}
		err = ctx.Err()
	}
	for _, span := range s.Spans {
		c.extend(&c.groups[c.leader[nodes[span.Node]]], span.From, span.To)
	}
	return bound, err
}

// describeWeb gives the solver the web's labels and spans.
func (c *Context) describeWeb(nodes []int32) {
	s, spans := &c.solver, 0
	for _, node := range nodes {
		spans += len(c.Live.Of(c.order[node]))
	}
	s.Labels, s.Spans = scratch.Sized(s.Labels, len(nodes)), scratch.Empty(s.Spans, spans)
	for i, node := range nodes {
		v := c.order[node]
		c.local[node], s.Labels[i] = int32(i), c.label(&c.f.Values[v])
		for _, live := range c.Live.Of(v) {
			s.Spans = append(s.Spans, multicut.Span{From: int32(live.From), To: int32(live.To), Node: int32(i)})
		}
	}
}

// extend adds an interval after those that g has.
func (c *Context) extend(g *group, from, to int32) {
	if g.tail != 0 && c.links[g.tail].to == from {
		c.links[g.tail].to = to
		return
	}
	added := int32(len(c.links))
	c.links = append(c.links, link{from: from, to: to})
	if g.tail == 0 {
		g.head = added
	} else {
		c.links[g.tail].next = added
	}
	g.tail = added
}
