package dom

import (
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// findDominators relies on a finished function having its edges sorted both ways already.
func findDominators(f *ir.Func, d *graph.Dominators) {
	succs, preds := &d.Succs, &d.Preds
	succs.Start, succs.Items = scratch.Sized(succs.Start, len(f.Blocks)+1), scratch.Sized(succs.Items, len(f.Edges))
	preds.Start, preds.Items = scratch.Sized(preds.Start, len(f.Blocks)+1), scratch.Sized(preds.Items, len(f.Edges))
	succs.Start[0], preds.Start[0] = 0, 0
	for b := range f.Blocks {
		succs.Start[b+1], preds.Start[b+1] = f.Blocks[b].Edges.End, f.Blocks[b].Incoming.End
	}
	for e := range f.Edges {
		succs.Items[e], preds.Items[e] = int32(f.Edges[e].To), int32(f.Edges[f.Incoming[e]].From)
	}
	d.Compute()
}
