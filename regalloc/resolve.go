package regalloc

import "cmp"

// resolver completes the trace once stores and slots are decided. Each edge gets
// the parallel move from the state at its start to that at its end.
type resolver struct {
	*spiller
	mover *mover
	slots *slotter
	exit  state // at the start of the edge at hand
	kept  set
}

func (r *resolver) resolve(s *side) {
	r.spiller, r.mover, r.slots, r.kept = &s.spiller, &s.mover, &s.slots, s.sets.empty()
	trace, stores := &r.trace, &s.stores
	trace.walked = trace.here()
	for i := range trace.steps {
		if step := &trace.steps[i]; step.kind == siteStep && !r.storesAtSites(step.from) {
			step.kind = droppedStep
		}
	}
	for b, hasStores := range stores.storesAtStart {
		if hasStores {
			r.storeAtStart(Block(b))
		}
	}
	for _, change := range stores.changes {
		r.exit = r.regs.exit[r.graph.Edges[change.edge].From]
		for _, p := range slice(stores.departures, change.departures) {
			if r.storesAtSites(p) {
				r.add(r.home(p), p, p)
			}
		}
		r.gatherEdge(change.edge, slice(stores.arrivals, change.arrivals))
		if !r.mover.isEmpty() {
			r.flush(change.edge)
		}
	}
}

func (r *resolver) flush(e int32) {
	r.regs.heldIn(r.kept, r.regs.entry[r.graph.Edges[e].To])
	r.trace.onEdge[e].Start, r.trace.instr = r.trace.here(), ^r.edges[e].source
	r.mover.flush(r.kept)
	r.trace.onEdge[e].End = r.trace.here()
}

func (r *resolver) storeAtStart(b Block) {
	r.trace.atStart[b].Start, r.trace.instr = r.trace.here(), r.f.Blocks[b].Instrs.Start
	for p, reg := range r.regs.bindings(r.regs.entry[b], r.regs.none) {
		if r.spills[p].storeIn == refTo(b) {
			r.trace.move(r.home(p), reg, p, p)
		}
	}
	r.trace.atStart[b].End = r.trace.here()
}

func (r *resolver) add(dst place, from, to part) {
	src := nowhere
	if info := &r.parts[from]; info.uses > 0 {
		src = r.regs.find(r.exit, from, r.trace.births[from])
	}
	r.mover.add(r.slots.actual(dst), r.slots.actual(cmp.Or(src, r.home(from))), from, to)
}

func (r *resolver) gatherEdge(e int32, arrivals []binding) {
	edge := &r.graph.Edges[e]
	for _, pass := range slice(r.passes, r.passesOf[e]) {
		switch {
		case pass.arg == noPart || !r.spills[pass.param].atHome:
		case r.parts[pass.arg].group != r.parts[pass.param].group:
			r.add(r.home(pass.param), pass.arg, pass.param)
		case r.storesAtSites(pass.arg) && r.endsUnstored(pass.arg, edge.From):
			r.add(r.home(pass.param), pass.arg, pass.param)
		}
	}
	for _, held := range arrivals {
		from := held.part
		if r.parts[from].block == edge.To {
			from = r.argument(e, held.part)
		}
		if from != noPart {
			r.add(held.reg, from, held.part)
		}
	}
}
