package regalloc

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/internal/victim"
)

// spiller takes parts out of the registers, the one whose next use is furthest first.
//
// A site is a place where a part leaves the registers while it is still needed. The walk only notes
// the sites. Afterwards, either each site stores the part, or one store dominates them all; see stores.go.
type spiller struct {
	*progress

	spills []spill // by part
	homed  []part  // the parts that are in their homes at some time; some are listed twice
}

type spill struct {
	cost      float32  // the weight of the sites
	above     blockRef // the nearest block that dominates them
	storeIn   blockRef // where the one store is: after the definition, or at the start
	storedIn  blockRef // a block that the walk has seen it stored or reloaded in
	relocated bool     // the walk has moved it out of the way of an instruction
	atHome    bool     // it starts in its home: a parameter that its edges put there, or a result
}

// blockRef is a block, or none if it is zero.
type blockRef int32

func refTo(b Block) blockRef    { return blockRef(b + 1) }
func (r blockRef) block() Block { return Block(r - 1) }

func (s *spiller) reset(side *side) {
	s.progress = &side.progress
	s.spills, s.homed = scratch.Zeroed(s.spills, len(s.parts)), s.homed[:0]
}

// isStored reports whether the walk can take p out of its register without a store.
func (s *spiller) isStored(p part) bool {
	info := &s.spills[p]
	return info.storedIn != 0 && s.tree.Dominates(info.storedIn.block(), s.block) || info.atHome || s.parts[p].group == noPart
}

// checkStored makes registers.stored exact, at the end of the block at hand.
func (s *spiller) checkStored() {
	regs := &s.regs
	regs.stored.intersection(regs.stored, regs.held)
	for r := range regs.stored.all {
		if p := regs.holder[r]; s.parts[p].group == noPart || !s.isStored(p) {
			regs.stored.remove(r)
		}
	}
}

// noteReload records that p's home has been read here.
func (s *spiller) noteReload(p part) { s.spills[p].storedIn = refTo(s.block) }

func (s *spiller) evict(p part) {
	from := s.regs.at[p]
	s.regs.release(p)
	s.leave(p, from)
}

// leave is evict for a part that has been released from a register that still holds it.
func (s *spiller) leave(p part, from place) {
	if !s.withdraw(p, from) {
		s.store(p, from)
	}
}

// store sees to it that p is in its home from here on.
func (s *spiller) store(p part, from place) {
	if !s.isStored(p) {
		s.trace.add(siteStep, s.home(p), from, p, p)
		s.addSite(p, s.block, s.weight(s.block))
		s.noteReload(p)
		s.regs.stored.add(from)
	}
}

// withdraw undoes the choice to keep p in a register through loops that do not
// read it, and reports whether there are any. The edges into them become its sites.
func (s *spiller) withdraw(p part, from place) bool {
	first := int32(-1)
	for l, seen := s.loop, 0; l != nil && seen < maxLoopsSeen && tuning.On(tuning.HoistSpills); l, seen = l.parent, seen+1 {
		if s.parts[p].defined >= l.start || s.usedIn(p, l) {
			break
		}
		first = l.first
	}
	if first < 0 {
		return false
	}
	s.regs.erase(s.regs.entry[s.order[first]], p, from)
	if s.spills[p].relocated {
		s.trace.forget(p, s.trace.inBlock[s.order[first]].Start)
	}
	return true
}

func (s *spiller) addSite(p part, b Block, weight float32) {
	info := &s.spills[p]
	if info.above == 0 {
		s.homed = append(s.homed, p)
	} else {
		b = s.tree.Common(b, info.above.block())
	}
	info.above = refTo(b)
	info.cost += weight
}

// victim returns the register among some that are held that is best emptied.
func (s *spiller) victim(among set) (best place, most distance) {
	most = -never
	for r := range among.all {
		if d := s.expendability(s.regs.holder[r]); d > most {
			best, most = r, d
		}
	}
	return best, most
}

// expendability is greatest for the part that it costs least to take out of its register.
func (s *spiller) expendability(p part) distance {
	info := &s.parts[p]
	if !tuning.On(tuning.NextUse) {
		return distance(s.now - info.defined)
	}
	ease := victim.NeedsStore
	switch {
	case !tuning.On(tuning.CheapVictims):
	case info.is(isCheap):
		ease = victim.Remade
	case s.needsNoStore(p):
		ease = victim.Stored
	}
	return victim.Rank(s.need(p), ease)
}

// needsNoStore reports whether evicting p would add no store here.
func (s *spiller) needsNoStore(p part) bool {
	info, spill := &s.parts[p], &s.spills[p]
	return info.group == noPart || spill.atHome || spill.cost > 0 || s.loop != nil && info.defined < s.loop.start
}

// need is nextUse, but puts an optional operand after all else that the loop
// reads, and whatever is remade after all else if nothing is meant to be stored.
func (s *spiller) need(p part) distance {
	switch info := &s.parts[p]; {
	case info.group != noPart:
	case s.limits.files[info.file].fits:
		return s.nextUse(p) + 2*never
	case info.onlyOptional():
		return s.nextUse(p) + loopExit/2
	}
	return s.nextUse(p)
}
