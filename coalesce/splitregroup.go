package coalesce

import (
	"cmp"
	"context"
	"slices"

	"github.com/coalesce/coalesce/internal/multicut"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// regroup turns to f, which apply has made. Only the copies, their sources and their destinations have
// other live ranges or affinities there, so only the webs that hold one of them are cut again.
func (c *Context) regroup(ctx context.Context, f *ir.Func) error {
	p, s, w := &c.problem, &c.splitter, &c.webs
	if err := p.live.AddCopies(f); err != nil {
		return err
	}
	p.order = p.live.Values
	p.addCopies(f)
	s.addNodes(w)
	s.relink(w)
	c.Affinities, c.Copies = p.affinities, p.copies
	if err := w.splitAgain(ctx, p.options.Effort, s.changed); err != nil {
		return err
	}
	c.formGroups()
	return nil
}

// addNodes puts a node for each copy between its source and its destinations.
func (s *splitter) addNodes(w *webs) {
	s.changed = scratch.Zeroed(s.changed, len(s.nodes)+len(s.splits))
	for _, c := range s.splits {
		result, node := ir.Value(len(s.nodeOf)), int32(len(s.nodes))
		src, dst := s.nodeOf[c.value], s.nodeOf[s.affinities[c.cuts[0]].Dst]
		s.nodeOf, s.nodes = append(s.nodeOf, node), append(s.nodes, result)
		s.changed[src], s.changed[node] = true, true
		w.nodes = append(w.nodes, s.webNode(w, node, w.nodes[dst].label))
		for _, cut := range c.cuts {
			a := &s.affinities[cut]
			a.Src = result
			s.changed[s.nodeOf[a.Dst]] = true
		}
		s.addAffinity(c.value, result, -1, s.tree.BlockWeight(c.block))
	}
}

// relink tries the affinities of the changed nodes again. Their ties stay.
func (s *splitter) relink(w *webs) {
	changed := s.changed
	w.links = slices.DeleteFunc(w.links, func(l webLink) bool { return l.cost != 0 && (changed[l.a] || changed[l.b]) })
	for _, a := range s.affinities {
		if src, dst := s.nodeOf[a.Src], s.nodeOf[a.Dst]; changed[src] || changed[dst] {
			s.tryLink(w, src, dst, a.Cost)
		}
	}
}

// splitAgain is split for the webs that hold a changed node, and marks all their nodes so.
// The new nodes are among those, and need not be in order.
func (w *webs) splitAgain(ctx context.Context, effort Effort, changed []bool) error {
	w.part, w.earlier = w.earlier, w.part
	for node := range w.nodes {
		w.nodes[node].lastLink, w.nodes[node].next = 0, 0
	}
	w.findWebs()
	for node, root := range w.part {
		changed[root] = changed[root] || changed[node]
	}
	for node, root := range w.part {
		changed[node] = changed[root]
		if changed[node] {
			w.nodes[node].local = 0
		} else {
			w.part[node] = w.earlier[node]
		}
	}
	w.spans = slices.DeleteFunc(w.spans, func(span multicut.Span) bool { return changed[span.Node] })
	w.givenParts = slices.DeleteFunc(w.givenParts, func(g givenPart) bool { return changed[g.node] })
	w.roots = slices.DeleteFunc(w.roots, func(root int32) bool { return !changed[root] })
	_, err := w.solveWebs(ctx, effort, func(a, b int32) int {
		return cmp.Compare(w.live.Intervals(w.nodes[a].variable)[0].From, w.live.Intervals(w.nodes[b].variable)[0].From)
	})
	return err
}
