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
	edgeSites     []edgeSite // in the order of the walk
	arrivals      []binding  // what each edge has to bring to a register
	arrivalsOf    []Span     // by edge
	storesAtStart []bool     // by block
	leaving       []binding
	work          []part
}

// edgeSite is an edge that takes a live part out of the registers.
type edgeSite struct {
	edge int32
	part part
}

func (s *storePlanner) plan(spiller *spiller) {
	s.spiller, s.edgeSites, s.arrivals = spiller, s.edgeSites[:0], s.arrivals[:0]
	s.arrivalsOf, s.storesAtStart = scratch.Sized(s.arrivalsOf, len(s.edges)), scratch.Zeroed(s.storesAtStart, len(s.blocks))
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
	edge := &s.graph.Edges[e]
	entry, exit := s.regs.entryOf(edge.To), s.regs.exitOf(edge.From)
	start, i := int32(len(s.arrivals)), 0
	s.leaving = s.leaving[:0]
	backward := s.blocks[edge.To].index <= s.blocks[edge.From].index // only then can both states have a parameter
	for _, after := range entry {
		if !backward && i < len(exit) && exit[i].reg == after.reg && exit[i].part == after.part {
			i++
			continue
		}
		for ; i < len(exit) && exit[i].reg < after.reg; i++ {
			s.leaving = append(s.leaving, exit[i])
		}
		stays := i < len(exit) && exit[i].reg == after.reg && exit[i].part == after.part
		if stays {
			i++
		}
		if after.part != noPart && (!stays || s.parts[after.part].block == edge.To) {
			s.arrivals = append(s.arrivals, after)
		}
	}
	s.leaving = append(s.leaving, exit[i:]...)
	s.arrivalsOf[e] = Span{Start: start, End: int32(len(s.arrivals))}
	arrivals := s.arrivals[start:]
	s.regs.index(arrivals)
	for _, b := range s.leaving {
		if !b.stored && s.liveInto(b.part, edge.To) && s.regs.find(arrivals, b.part) == nowhere {
			s.addSite(b.part, edge.From, s.edges[e].weight)
			s.edgeSites = append(s.edgeSites, edgeSite{e, b.part})
		}
	}
}

// endsUnstored reports whether a block ends with p in a register, and not known to be stored.
func (s *spiller) endsUnstored(p part, b Block) bool {
	for _, held := range s.regs.exitOf(b) {
		if held.part == p {
			return !held.stored
		}
	}
	return false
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
