package coalesce

import (
	"context"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/radix"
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
	nodeOf    []int32 // by variable: 1 + its node; all zero between calls
	met       []int32 // the variables that have links
	variables []int32 // the same by node
	sorter    radix.Sorter
	webs      webs
	parts     graph.Lists
}

// Group joins variables along the links so that the members of a group are never live together, and the links
// that are left weigh little. It yields each group of several, in the order of their definitions. It ignores the scope.
func (g *Grouper) Group(ctx context.Context, live *reach.Sets, links []Link, options Options, yield func(members []int32)) error {
	if err := options.validate(); err != nil || len(links) == 0 {
		return err
	}
	g.webs.live = live
	g.number(live, links)
	g.link(links, options.Names)
	for _, variable := range g.variables {
		g.nodeOf[variable] = 0
	}
	if _, err := g.webs.split(ctx, options.Effort); err != nil {
		return err
	}
	g.parts.Group(len(g.variables), g.webs.part)
	for part := range int32(len(g.variables)) {
		if members := g.parts.Of(part); len(members) > 1 {
			for i, node := range members {
				members[i] = g.variables[node]
			}
			yield(members)
		}
	}
	return nil
}

func (g *Grouper) number(live *reach.Sets, links []Link) {
	g.met = g.met[:0]
	for _, l := range links {
		for _, variable := range [...]int32{l.A, l.B} {
			if missing := int(variable) + 1 - len(g.nodeOf); missing > 0 {
				scratch.Extend(&g.nodeOf, missing)
			}
			if g.nodeOf[variable] == 0 {
				g.nodeOf[variable], g.met = 1, append(g.met, variable)
				g.sorter.Add(uint32(live.Intervals(variable)[0].From))
			}
		}
	}
	g.variables, g.webs.nodes = scratch.Sized(g.variables, len(g.met)), scratch.Sized(g.webs.nodes, len(g.met))
	for node, i := range g.sorter.Sort() {
		variable := g.met[i]
		g.variables[node], g.nodeOf[variable] = variable, int32(node)+1
		g.webs.nodes[node] = webNode{variable: variable, contents: int32(node)}
	}
}

func (g *Grouper) link(links []Link, names NamePolicy) {
	w := &g.webs
	w.links = w.links[:0]
	for _, l := range links {
		a, b := g.nodeOf[l.A]-1, g.nodeOf[l.B]-1
		if names == NamesSeparate {
			w.nodes[a].label, w.nodes[b].label = l.NameA, l.NameB
		}
		if a != b && !w.conflict(a, b) {
			w.links = append(w.links, webLink{a: a, b: b, cost: max(1, l.Weight), favour: names != NamesIgnore && l.NameA == l.NameB})
		}
	}
}
