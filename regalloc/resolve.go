package regalloc

// resolver completes the trace once stores and slots are decided. Each edge gets
// the parallel move from the state at its start to that at its end.
type resolver struct {
	*spiller
	mover *mover
	slots *slotter
	kept  set
}

func (r *resolver) resolve(s *side) {
	r.spiller, r.mover, r.slots, r.kept = &s.spiller, &s.mover, &s.slots, s.sets.empty()
	trace, sites := r.trace, s.stores.edgeSites
	for i := range trace.steps {
		if step := &trace.steps[i]; step.kind == siteStep && !r.storesAtSites(step.from) {
			step.kind = droppedStep
		}
	}
	for _, b := range r.order {
		if len(r.homed) > 0 {
			r.storeAtStart(b)
		}
		for e := r.graph.Blocks[b].Edges.Start; e < r.graph.Blocks[b].Edges.End; e++ {
			if r.inherits(r.graph.Edges[e].To) {
				continue
			}
			r.regs.restore(r.regs.exitOf(b))
			for ; len(sites) > 0 && sites[0].edge == e; sites = sites[1:] {
				if p := sites[0].part; r.storesAtSites(p) {
					r.add(r.home(p), p, p)
				}
			}
			r.gatherEdge(e)
			r.regs.releaseAll()
			trace.onEdge[e].Start = trace.here()
			r.mover.flush(r.kept)
			trace.onEdge[e].End = trace.here()
		}
	}
}

func (r *resolver) storeAtStart(b Block) {
	r.trace.atStart[b].Start, r.trace.instr = r.trace.here(), r.f.Blocks[b].Instrs.Start
	for _, held := range r.regs.entryOf(b) {
		if r.spills[held.part].storeIn == refTo(b) {
			r.trace.move(r.home(held.part), held.reg, held.part, held.part)
		}
	}
	r.trace.atStart[b].End = r.trace.here()
}

func (r *resolver) add(dst place, from, to part) {
	r.mover.add(r.slots.actual(dst), r.slots.actual(r.regs.locate(r.partTable, from)), from, to)
}

// gatherEdge expects the registers to be in the state at the start of the edge.
func (r *resolver) gatherEdge(e int32) {
	edge := &r.graph.Edges[e]
	for _, pass := range slice(r.passes, r.passesOf[e]) {
		switch {
		case pass.arg == noPart || !r.spills[pass.param].atHome:
		case r.parts[pass.arg].group != r.parts[pass.param].group,
			r.storesAtSites(pass.arg) && r.endsUnstored(pass.arg, edge.From):
			r.add(r.home(pass.param), pass.arg, pass.param)
		}
	}
	clear(r.kept)
	for _, held := range r.regs.entryOf(edge.To) {
		from := held.part
		if from != noPart && r.parts[from].block == edge.To {
			from = r.argument(e, held.part)
		}
		r.kept.add(held.reg)
		if from != noPart && r.regs.at[from] != held.reg {
			r.add(held.reg, from, held.part)
		}
	}
}
