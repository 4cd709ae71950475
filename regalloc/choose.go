package regalloc

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
)

// chooser picks among free registers. A group returns to the register that it had last, and
// claims the one in which an edge ahead will want it, so that others keep out of that.
type chooser struct {
	*progress
	hazards *hazards
	planner *planner

	last       []place // by group; a part on its own has none until it has had a second register
	member     []part  // by group: its latest member that the walk is known to have defined
	claim      []part  // by register: a group
	claimed    set     // the registers with a claim
	headerHeld set     // those that the header of the loop at hand claims
	claimant   *loop   // whose claims all still stand
	unsaved    set     // the callee-saved registers that are still unwritten, and so cost a save and a restore
	firm       set     // the registers of the files with a plan to keep to, which needs no claims
	spare      set
}

func (c *chooser) reset(s *side) {
	c.progress, c.hazards, c.planner = &s.progress, &s.lowerer.hazards, &s.planner
	c.last, c.member = scratch.Zeroed(c.last, len(s.parts)), scratch.Zeroed(c.member, len(s.parts))
	c.claim, c.claimant = scratch.Zeroed(c.claim, len(s.layout.locs)), nil
	c.claimed, c.headerHeld, c.spare, c.firm = s.sets.empty(), s.sets.empty(), s.sets.empty(), s.sets.empty()
	c.unsaved = s.sets.clone(s.layout.calleeSaved)
	for _, limit := range c.limits.files {
		if limit.fits {
			c.firm.addAll(limit.usable)
		}
	}
}

// assign binds p to a register that has been chosen for it.
func (c *chooser) assign(p part, r place) {
	c.regs.bind(p, r)
	c.unsaved.remove(r)
	if g := c.parts[p].group; g != noPart {
		c.regs.stored.add(r)
		c.remember(g, r)
	}
}

// lastOf returns the register that a group had last, or nowhere.
func (c *chooser) lastOf(group part) place {
	if r := c.last[group]; r != nowhere {
		return r
	}
	return c.trace.births[group]
}

func (c *chooser) remember(group part, r place) {
	if last := &c.last[group]; c.claim[*last] != group {
		*last = r
	}
}

// claimAll has each group of a state claim the register that it has there.
func (c *chooser) claimAll(s state) {
	for p, r := range c.regs.bindings(s, c.firm) {
		if g := c.parts[p].group; g != noPart && (c.claim[r] != g || c.last[g] != r) {
			c.claim[r], c.last[g], c.claimant = g, r, nil
			c.claimed.add(r)
		}
	}
}

// claimForLoop renews the claims of the header of the loop at hand.
func (c *chooser) claimForLoop() {
	if c.claimant == c.loop {
		return
	}
	header := c.regs.entry[c.order[c.loop.first]]
	c.claimAll(header)
	clear(c.headerHeld)
	for p, r := range c.regs.bindings(header, c.firm) {
		if c.parts[p].group != noPart {
			c.headerHeld.add(r)
		}
	}
	c.claimant = c.loop
}

// hazard returns the registers that p had better keep out of, or nil.
func (c *chooser) hazard(p part) set {
	if start := c.groups[c.parts[p].group].hazard; start != 0 {
		return c.hazards.sets[start:][:c.layout.words]
	}
	return nil
}

// hint returns the register among the given ones that would save p a move, or nowhere.
func (c *chooser) hint(p part, among set) place {
	info := &c.parts[p]
	if planned := c.planner.of(p); among.has(planned) {
		return planned
	}
	if tuning.On(tuning.ClassHints) {
		if last := c.lastOf(info.group); among.has(last) {
			return last
		}
		if last := c.last[c.parts[c.groups[p].feeds].group]; among.has(last) {
			return last
		}
	}
	if among.has(info.wish) && tuning.On(tuning.FixedHints) {
		return info.wish
	}
	return nowhere
}

// obvious is a short cut for choose. It returns the register for a new result, or nowhere if that takes thought.
func (c *chooser) obvious(p part, info *partInfo) place {
	limit := &c.limits.files[info.file]
	if !limit.planned {
		return c.firstFree(info)
	}
	if r := c.planner.of(p); limit.fits && !info.is(isDirect) && limit.usable.has(r) && !c.regs.held.has(r) {
		return r
	}
	return nowhere
}

// firstFree returns the lowest free register for a part that has had none yet, or nowhere if that might not be the choice.
func (c *chooser) firstFree(info *partInfo) place {
	if info.is(isChoosy) {
		return nowhere
	}
	for i, word := range c.limits.files[info.file].usable {
		word &^= c.regs.held[i] | c.unsaved[i]
		if word&c.claimed[i] != 0 {
			break
		}
		if word != 0 {
			return place(64*i + bits.TrailingZeros64(word))
		}
	}
	return nowhere
}

// choose returns the best for p of some free registers, and uses the set up.
func (c *chooser) choose(p part, free set) place {
	id := c.parts[p].file
	file := &c.layout.files[id]
	if hazard := c.hazard(p); hazard != nil && !c.planner.isFirm(p) {
		free.avoid(hazard)
	}
	if planned := c.planner.of(p); free.has(planned) {
		return planned
	}
	if file.scale == 2 {
		c.keepBesideOtherHalf(p, free)
	}
	if c.limits.files[id].planned {
		c.planner.keepLongestFree(free, p, c.point())
	}
	if r := c.hint(p, free); r != nowhere {
		return r
	}
	free.avoid(c.unsaved)
	if !free.meets(c.claimed) || !tuning.On(tuning.Claims) {
		return file.best(free)
	}
	return c.tightestFit(p, free, file)
}

// keepBesideOtherHalf narrows down the free places for a part that is half a register of its value, so that the two need not move one by one.
func (c *chooser) keepBesideOtherHalf(p part, free set) {
	info := &c.parts[p]
	towards := 1 - 2*place(info.offset%2)
	other := p + part(towards)
	if _, end := c.partsOf(info.value); other >= end {
		return
	}
	copy(c.spare, free)
	for r := range free.all {
		beside := c.regs.at[other] == r+towards || c.regs.at[other] == nowhere && free.has(r+towards)
		if beside && c.layout.locs[r].IsUpper() == (towards < 0) {
			c.spare.remove(r)
		}
	}
	free.avoid(c.spare)
}

// tightestFit returns the claimed register that p leaves just before it is wanted, so that the others stay free for longer lives.
func (c *chooser) tightestFit(p part, free set, file *fileLayout) place {
	life := distance(max(c.parts[p].lastUse, c.now) - c.now)
	if g := c.parts[p].group; g != noPart {
		life = max(life, distance(c.groups[g].end-c.now))
	}
	best, bestWait := nowhere, never
	if c.spare.difference(free, c.claimed) {
		best = file.best(c.spare)
	}
	free.removeAll(c.spare)
	for r := range free.all {
		wait := c.wantedIn(r)
		if best == nowhere || bestWait < life && wait > bestWait || wait >= life && wait < bestWait {
			best, bestWait = r, wait
		}
	}
	return best
}

// wantedIn returns how soon the group that claims r will come back for it.
func (c *chooser) wantedIn(r place) distance {
	g := c.claim[r]
	next := g
	if c.member[g] != noPart {
		next = c.groups[c.member[g]].next
	}
	for next != noPart && c.parts[next].defined <= c.now {
		c.member[g] = next
		next = c.groups[next].next
	}
	wait := never
	if c.member[g] != noPart {
		wait = c.nextUse(c.member[g])
	}
	if next != noPart {
		wait = min(wait, distance(c.parts[next].defined-c.now))
	}
	if c.loop != nil && c.headerHeld.has(r) {
		wait = min(wait, distance(c.loop.end-c.now)-2) // sooner than anything that the back edge passes ends
	}
	if wait >= loopExit || c.last[g] != r {
		c.claim[r], c.claimant = noPart, nil
		c.claimed.remove(r)
		return never
	}
	return wait
}
