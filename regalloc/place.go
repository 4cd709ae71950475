package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// edgePlacer has package phielim say where the edits of each edge go.
type edgePlacer struct {
	*Result
	hoister  *hoister // of the last side; it knows what is live
	incoming []int32  // by block: how many edges enter it
	written  set      // by the edits at hand
}

func (p *edgePlacer) place(r *Result, s *side) {
	f := r.Func
	p.Result, p.hoister, p.written = r, &s.hoister, s.sets.empty()
	p.incoming = scratch.Zeroed(p.incoming, len(f.Blocks))
	for i := range f.Edges {
		p.incoming[f.Edges[i].To]++
	}
	taken := ir.NoBlock // the last block that has had edits put before its terminator; its edges lie together
	for e := range r.Edges {
		out := &r.Edges[e]
		if out.Edits.Len() == 0 {
			continue
		}
		from := f.Edges[e].From
		edges, last := f.Blocks[from].Edges.Len(), &f.Instrs[f.terminator(from)]
		site := phielim.Site{
			Edges: edges, IsJump: edges == 1 && last.Operands.Len() == 0 && last.Clobber == NoClobber,
			IsSoleEntry: p.incoming[f.Edges[e].To] == 1, Share: float64(out.Weight / r.Blocks[from].Weight),
		}
		out.Place, _ = site.Place(func() bool { return taken != from && p.canPrecedeTerminator(e) })
		if out.Place == phielim.SourceEnd {
			taken = from
		}
	}
}

// canPrecedeTerminator reports whether neither the terminator nor its other edges could tell if the edits of an edge came first.
func (p *edgePlacer) canPrecedeTerminator(edge int) bool {
	f, h := p.Func, p.hoister
	from := f.Edges[edge].From
	last, edges := f.terminator(from), f.Blocks[from].Edges
	if f.Instrs[last].Clobber != NoClobber || edges.Len() > 1 && h.side != BothEdge || slices.ContainsFunc(p.LocsOf(last), Loc.IsSlot) {
		return false
	}
	clear(p.written)
	for _, edit := range p.OnEdge(edge) {
		if edit.Dst.IsSlot() {
			return false
		}
		for r := range h.layout.placesOf(edit.Src, edit.Half) {
			if h.names(p.Locs, last, r, edit.Kind != Exchange) {
				return false
			}
			if edit.Kind == Exchange {
				p.written.add(r)
			}
		}
		for r := range h.layout.placesOf(edit.Dst, edit.Half) {
			p.written.add(r)
		}
	}
	for r := range p.written.all {
		if h.names(p.Locs, last, r, false) {
			return false
		}
		for e := h.graph.Blocks[from].Edges.Start; e < h.graph.Blocks[from].Edges.End && edges.Len() > 1; e++ {
			if int(h.edges[e].source) != edge && h.isLiveOn(e, r) {
				return false
			}
		}
	}
	return true
}
