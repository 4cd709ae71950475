package place

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// registerFile is the state of the walk.
type registerFile struct {
	holder      [asm.ZR]ir.Value
	claim       [asm.ZR]int32 // 1 + the virtual register that an edge ahead wants here
	held        mach.Set
	wantedRound mach.Set // by the header of the loop
	claimed     mach.Set // those with a claim
	touched     mach.Set // ever written

	block ir.Block
	loop  *loop // innermost around block, or nil
	now   moment

	bindings []binding
}

// binding is a value in a register at the start or the end of a block.
type binding struct {
	value  ir.Value // None once it has been withdrawn
	reg    int8
	stored bool // at the end: its home is known to hold it too
}

func (p *Placer) state(s ir.Span) []binding { return p.bindings[s.Start:s.End] }

func (p *Placer) bind(v ir.Value, r mach.Loc) {
	p.holder[r], p.values[v].reg = v, r
	p.held |= mach.Only(r)
}

// assign binds v to a register that has been chosen for it.
func (p *Placer) assign(v ir.Value, r mach.Loc) {
	p.bind(v, r)
	p.touched |= mach.Only(r)
	if id := p.values[v].virtual; id >= 0 {
		if last := &p.virtuals[id].last; *last == mach.Nowhere || p.claim[*last] != id+1 {
			*last = r
		}
	}
}

func (p *Placer) release(v ir.Value) {
	p.held &^= mach.Only(p.values[v].reg)
	p.values[v].reg = mach.Nowhere
}

func (p *Placer) releaseAll() {
	for r := range p.held.All {
		p.values[p.holder[r]].reg = mach.Nowhere
	}
	p.held = 0
}

// restore binds what a state holds.
func (p *Placer) restore(s ir.Span) {
	for _, b := range p.state(s) {
		if b.value != ir.None {
			p.bind(b.value, mach.Loc(b.reg))
		}
	}
}

func (p *Placer) snapshot(atEnd bool) ir.Span {
	start := len(p.bindings)
	for r := range p.held.All {
		p.bindings = append(p.bindings, binding{p.holder[r], int8(r), atEnd && p.isStored(p.holder[r])})
	}
	return ir.Span{Start: int32(start), End: int32(len(p.bindings))}
}

// stake has each virtual register of a state claim the register that it has there.
func (p *Placer) stake(s ir.Span) (claimed mach.Set) {
	for _, b := range p.state(s) {
		if id := p.values[b.value].virtual; id >= 0 {
			p.claim[b.reg], p.virtuals[id].last = id+1, mach.Loc(b.reg)
			claimed |= mach.Only(mach.Loc(b.reg))
		}
	}
	p.claimed |= claimed
	return claimed
}

// hint returns the register among the given ones that would save v a move, or Nowhere.
func (p *Placer) hint(v ir.Value, among mach.Set) mach.Loc {
	info := &p.values[v]
	if info.virtual >= 0 && p.on(tuning.ClassHints) {
		if last := p.virtuals[info.virtual].last; among.Has(last) {
			return last
		}
		if info.feeds != ir.None {
			if last := p.virtuals[p.values[info.feeds].virtual].last; among.Has(last) {
				return last
			}
		}
	}
	if among.Has(info.wish) && p.on(tuning.FixedHints) {
		return info.wish
	}
	return mach.Nowhere
}

// choose returns the best for v of some free registers. Lacking a hint, that is the
// claimed one that v fits most tightly before it is wanted, so that the others stay free for longer lives.
func (p *Placer) choose(v ir.Value, free mach.Set) mach.Loc {
	free = free.Prefer(p.lasting(v))
	if r := p.hint(v, free); r != mach.Nowhere {
		return r
	}
	// A callee-saved register costs a save and a restore the first time.
	free = free.Prefer(^mach.CalleeSaved | p.touched)
	if free&(free-1) == 0 || free&p.claimed == 0 || !p.on(tuning.Claims) {
		return free.First()
	}
	life := distance(p.end(v) - p.now)
	best, bestWait := mach.Nowhere, never
	if unclaimed := free &^ p.claimed; unclaimed != 0 {
		best = unclaimed.First()
	}
	for r := range (free & p.claimed).All {
		wait := p.wantedIn(r)
		if best == mach.Nowhere || bestWait < life && wait > bestWait || wait >= life && wait < bestWait {
			best, bestWait = r, wait
		}
	}
	return best
}

// end returns when v and the values that will follow it into its register are last used.
func (p *Placer) end(v ir.Value) moment {
	info := &p.values[v]
	switch {
	case info.virtual >= 0:
		return p.virtuals[info.virtual].end
	case info.uses.Len() > 0:
		return p.uses[info.uses.End-1].at
	}
	return p.now
}

// wantedIn returns how soon the virtual register that claims r will come back for it.
func (p *Placer) wantedIn(r mach.Loc) distance {
	id := p.claim[r] - 1
	info, members := &p.virtuals[id], p.allocation.Registers[id].Members
	for int(info.cursor) < len(members) && p.values[members[info.cursor]].defined <= p.now {
		info.cursor++
	}
	wait := never
	if info.cursor > 0 {
		wait = p.nextUse(members[info.cursor-1])
	}
	if int(info.cursor) < len(members) {
		wait = min(wait, distance(p.values[members[info.cursor]].defined-p.now))
	}
	if l := p.loop; l != nil && p.wantedRound.Has(r) {
		wait = min(wait, distance(l.end-p.now)-2) // sooner than anything that the back edge passes ends
	}
	if wait >= loopExit || info.last != r {
		p.claim[r], p.claimed = 0, p.claimed&^mach.Only(r)
		return never
	}
	return wait
}

// acquire returns a free register for v that is not blocked, evicting a value if it must.
func (p *Placer) acquire(v ir.Value, blocked mach.Set) mach.Loc {
	usable := p.allocatable.Of(p.f.Classes[v]) &^ blocked
	if lasting := usable & p.lasting(v); p.loop != nil && lasting != usable && lasting != 0 && lasting&^p.held == 0 && !p.needsNoStore(v) {
		// Anywhere else, v would cost a store and a reload on each turn.
		if r, _ := p.victim(lasting); p.needsNoStore(p.holder[r]) && p.on(tuning.CallingLoops) {
			p.evict(p.holder[r])
		}
	}
	if free := usable &^ p.held; free != 0 {
		return p.choose(v, free)
	}
	r, _ := p.victim(usable)
	p.evict(p.holder[r])
	return r
}

// victim returns the register among the given ones that is best emptied.
func (p *Placer) victim(among mach.Set) (victim mach.Loc, most distance) {
	most = -never
	for r := range among.All {
		if d := p.expendability(p.holder[r]); d > most {
			victim, most = r, d
		}
	}
	return victim, most
}
