package regalloc

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
)

// chooser picks among free registers. A group returns to the register that it had last, and
// claims the one in which an edge ahead will want it, so that others keep out of that.
type chooser struct {
	*cursor
	regs    *registers
	hazards *hazards

	last       []place // by group
	member     []part  // by group: its latest member that the walk is known to have defined
	claim      []part  // by register: a group
	claimed    set     // the registers with a claim
	headerHeld set     // those that the header of the loop at hand claims
	unsaved    set     // the callee-saved registers that are still unwritten, and so cost a save and a restore
	unclaimed  set
}

func (c *chooser) reset(s *side) {
	c.cursor, c.regs, c.hazards = &s.cursor, &s.regs, &s.hazards
	c.last, c.member = scratch.Zeroed(c.last, len(s.parts)), scratch.Zeroed(c.member, len(s.parts))
	c.claim = scratch.Zeroed(c.claim, len(s.layout.locs))
	c.claimed, c.headerHeld, c.unclaimed = s.sets.empty(), s.sets.empty(), s.sets.empty()
	c.unsaved = s.sets.clone(s.layout.calleeSaved)
}

// assign binds p to a register that has been chosen for it.
func (c *chooser) assign(p part, r place) {
	c.regs.bind(p, r)
	c.unsaved.remove(r)
	if g := c.parts[p].group; g != noPart && c.claim[c.last[g]] != g {
		c.last[g] = r
	}
}

// claimAll has each group of a state claim the register that it has there.
func (c *chooser) claimAll(state []binding, ofHeader bool) {
	if ofHeader {
		clear(c.headerHeld)
	}
	for _, b := range state {
		if g := c.parts[b.part].group; g != noPart {
			c.claim[b.reg], c.last[g] = g, b.reg
			c.claimed.add(b.reg)
			if ofHeader {
				c.headerHeld.add(b.reg)
			}
		}
	}
}

// hazard returns the registers that p had better keep out of, or nil.
func (c *chooser) hazard(p part) set {
	if id := c.groups[c.parts[p].group].hazard; id != 0 {
		return c.hazards.sets[id]
	}
	return nil
}

// hint returns the register among the given ones that would save p a move, or nowhere.
func (c *chooser) hint(p part, among set) place {
	info := &c.parts[p]
	if tuning.On(tuning.ClassHints) {
		if last := c.last[info.group]; among.has(last) {
			return last
		}
		if last := c.last[c.parts[info.feeds].group]; among.has(last) {
			return last
		}
	}
	if among.has(info.wish) && tuning.On(tuning.FixedHints) {
		return info.wish
	}
	return nowhere
}

// choose returns the best for p of some free registers, and uses the set up.
func (c *chooser) choose(p part, free set) place {
	if hazard := c.hazard(p); hazard != nil {
		free.avoid(hazard)
	}
	if r := c.hint(p, free); r != nowhere {
		return r
	}
	free.avoid(c.unsaved)
	file := &c.layout.files[c.parts[p].file]
	if !free.meets(c.claimed) || !tuning.On(tuning.Claims) {
		return file.best(free)
	}
	return c.tightestFit(p, free, file)
}

// tightestFit returns the claimed register that p leaves just before it is wanted, so that the others stay free for longer lives.
func (c *chooser) tightestFit(p part, free set, file *fileLayout) place {
	life := distance(c.end(p) - c.now)
	best, bestWait := nowhere, never
	if c.unclaimed.difference(free, c.claimed) {
		best = file.best(c.unclaimed)
	}
	free.removeAll(c.unclaimed)
	for r := range free.all {
		wait := c.wantedIn(r)
		if best == nowhere || bestWait < life && wait > bestWait || wait >= life && wait < bestWait {
			best, bestWait = r, wait
		}
	}
	return best
}

// end returns when p and the parts that will follow it into its register are last used.
func (c *chooser) end(p part) moment {
	switch info := &c.parts[p]; {
	case info.group != noPart:
		return c.groups[info.group].end
	case info.uses.Len() > 0:
		return c.uses.uses[info.uses.End-1].at
	}
	return c.now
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
		c.claim[r] = noPart
		c.claimed.remove(r)
		return never
	}
	return wait
}
