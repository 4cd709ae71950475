package ir

import (
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// findDominators also lists the edges that enter each block. It takes them in any order, as a builder has them.
func (v *verifier) findDominators() {
	f, d, incoming := v.Func, &v.dominators, &v.incoming
	v.hasDominators = true
	ends := scratch.Sized(d.Preds.Items, len(f.Edges))
	for i := range f.Edges {
		ends[i] = int32(f.Edges[i].From)
	}
	d.Succs.Group(len(f.Blocks), ends)
	for i := range f.Edges {
		ends[i] = int32(f.Edges[i].To)
	}
	incoming.Group(len(f.Blocks), ends)
	d.Preds = graph.Lists{Start: incoming.Start, Items: ends}
	for i := range f.Edges {
		d.Succs.Items[i], d.Preds.Items[i] = int32(f.Edges[d.Succs.Items[i]].To), int32(f.Edges[incoming.Items[i]].From)
	}
	d.Compute()
}
