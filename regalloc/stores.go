package regalloc

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
)

// storePlanner decides, once the walk has found all sites, where each spilled part is stored.
//
// A part is live at a store that dominates its sites, so that spoils no other member
// of its group. And it is in a register there, or a site would lie before it.
type storePlanner struct {
	*spiller
	changes       []change // in the order of the walk
	departures    []part
	arrivals      []binding
	storesAtStart []bool // by block
	same          set
	work          []part
}

// change is an edge between two states, with the live parts that it takes out of the registers and those that it has to bring to one.
type change struct {
	edge                 int32
	departures, arrivals Span
}

func (s *storePlanner) plan(spiller *spiller, sets *setArena) {
	s.same = sets.empty()
	s.spiller, s.changes, s.departures, s.arrivals = spiller, s.changes[:0], s.departures[:0], s.arrivals[:0]
	s.storesAtStart = scratch.Zeroed(s.storesAtStart, len(s.blocks))
	for _, b := range s.order {
		for e := s.graph.Blocks[b].Edges.Start; e < s.graph.Blocks[b].Edges.End; e++ {
			if !s.inherits(s.graph.Edges[e].To) {
				s.compareStates(e)
			}
		}
	}
	for _, p := range s.params {
		if s.spills[p].atHome {
			s.work = append(s.work, p)
		} else {
			s.reconsider(p)
		}
	}
	for len(s.work) > 0 {
		s.deliverHome(scratch.Pop(&s.work))
	}
	for _, p := range s.homed {
		if info := &s.spills[p]; info.cost > 0 && !info.atHome {
			info.storeIn = s.cheapestStore(p)
			if info.storeIn != 0 {
				s.storesAtStart[info.storeIn.block()] = true
			}
		}
	}
}

// storesAtSites reports whether each site of p has a store of its own.
func (s *spiller) storesAtSites(p part) bool { return !s.spills[p].atHome && s.spills[p].storeIn == 0 }

// compareStates finds what an edge takes out of the registers and what it brings to them. Mostly the two states agree.
func (s *storePlanner) compareStates(e int32) {
	regs, edge := &s.regs, &s.graph.Edges[e]
	entry, exit := regs.entry[edge.To], regs.exit[edge.From]
	c := change{e, Span{Start: int32(len(s.departures))}, Span{Start: int32(len(s.arrivals))}}
	copy(s.same, s.layout.every)
	regs.agree(s.same, exit, entry)
	for _, pass := range slice(s.passes, s.passesOf[e]) {
		if s.parts[pass.param].group != noPart {
			s.same.remove(s.trace.births[pass.param]) // the edge may find its old value there
		}
	}
	for p, r := range regs.bindings(entry, s.same) {
		if s.parts[p].block != edge.To || regs.holderIn(exit, r) != s.argument(e, p) {
			s.arrivals = append(s.arrivals, binding{p, r})
		}
	}
	for p, r := range regs.bindings(exit, s.same) {
		if s.liveInto(p, edge.To) && !regs.isStoredIn(exit, r) && regs.find(entry, p, nowhere) == nowhere {
			s.addSite(p, edge.From, s.edges[e].weight)
			s.departures = append(s.departures, p)
		}
	}
	c.departures.End, c.arrivals.End = int32(len(s.departures)), int32(len(s.arrivals))
	s.changes = append(s.changes, c)
}

// endsUnstored reports whether a block ends with p in a register, and not known to be stored.
func (s *spiller) endsUnstored(p part, b Block) bool {
	r := s.regs.find(s.regs.exit[b], p, nowhere)
	return r != nowhere && !s.regs.isStoredIn(s.regs.exit[b], r)
}

// reconsider has the edges store a parameter that would be stored at the start of
// its block. That costs no more, and nothing on an edge whose argument is stored already.
func (s *storePlanner) reconsider(p part) {
	info, spill := &s.parts[p], &s.spills[p]
	if spill.cost > 0 && !spill.atHome && info.is(isParam) && tuning.On(tuning.StoreOnEdges) && s.cheapestStore(p) == refTo(info.block) {
		spill.atHome = true
		s.work = append(s.work, p)
	}
}

// deliverHome makes each edge a site of its argument for a parameter that starts at home.
func (s *storePlanner) deliverHome(param part) {
	info := &s.parts[param]
	s.homed = append(s.homed, param)
	for _, e := range s.graph.In(info.block) {
		from := s.graph.Edges[e].From
		if !s.reaches(from) {
			continue
		}
		if arg := s.argument(e, param); s.parts[arg].group == info.group && s.endsUnstored(arg, from) {
			s.addSite(arg, from, s.edges[e].weight)
			s.reconsider(arg)
		}
	}
}

// cheapestStore returns the block for one store of p, or none if its sites run less often.
func (s *storePlanner) cheapestStore(p part) (best blockRef) {
	if !tuning.On(tuning.StoreOnce) {
		return 0
	}
	const slack = 1.001 // weights are rounded, and a tie goes to the single store
	info, least := &s.parts[p], s.spills[p].cost
	consider := func(b Block) {
		if s.weight(b) <= least*slack && (b != info.block || !info.is(isTerminal)) {
			best, least = refTo(b), s.weight(b)
		}
	}
	b := s.spills[p].above.block()
	for range maxLoopsSeen {
		consider(b)
		id := s.tree.LoopOf(b)
		if id == dom.NoLoop || info.defined >= s.loops[id].start {
			break
		}
		b = s.tree.Loops[id].Idom
	}
	consider(info.block)
	return best
}
