package regalloc

import (
	"math"
	"sort"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/internal/victim"
	"github.com/coalesce/coalesce/reach"
)

type distance = victim.Distance

const (
	loopExit, never, maxLoopsSeen = victim.LoopExit, victim.Never, victim.MaxLoops

	maxHops = 3 // parameters that a search for a use follows
)

type use struct {
	at    moment
	param part // that it is the argument of, or noPart for an operand
}

// cursor is where the walk is. It tells how far off uses are.
type cursor struct {
	function
	block Block
	loop  *loop // innermost around block, or nil
	now   moment
	round moment // the start of the outermost loop around block, from which on all may run again

	uses  []use     // part by part; empty until the walk first asks, which it need not if it has room
	spans []useSpan // by part
}

// useSpan says which uses are those of a part, and from where on they may not be behind the walk.
type useSpan struct{ first, next int32 }

func (c *cursor) rewind() { c.uses = c.uses[:0] }

func (c *cursor) enter(b Block) {
	c.block, c.loop, c.now, c.round = b, c.loopOf(b), c.blocks[b].start, math.MaxInt32
	if c.loop != nil {
		c.round = c.loop.outermost.start
	}
}

// point returns the point before the instruction at hand, or that of the block's parameters.
func (c *cursor) point() reach.Point {
	b := &c.blocks[c.block]
	return b.point + reach.Point(max(0, pointsPerInstr*(c.now-b.start-1)+1))
}

// listUses sorts the reads by their parts, and leaves out what is passed to dead parameters.
func (c *cursor) listUses() {
	parts, total := c.parts, int32(0)
	spans, uses := scratch.Sized(c.spans, len(parts)), scratch.Sized(c.uses, len(c.reads))
	for p := range spans {
		if info := &parts[p]; !info.is(c.foreign) {
			total += info.uses
			spans[p].first = total
		}
	}
	for i := len(c.reads) - 1; i >= 0; i-- {
		if r := &c.reads[i]; r.param == noPart || parts[r.param].group != noPart {
			span := &spans[r.part]
			span.first--
			span.next, uses[span.first] = span.first, r.use
		}
	}
	c.spans, c.uses = spans, uses
}

// usesOf returns those of p in the order of the walk.
func (c *cursor) usesOf(p part) []use {
	if len(c.uses) == 0 {
		c.listUses()
	}
	return c.uses[c.spans[p].first:][:c.parts[p].uses]
}

// firstFrom returns the first of some uses that is not before a moment. There must be one.
func firstFrom(uses []use, at moment) use {
	return uses[sort.Search(len(uses)-1, func(i int) bool { return uses[i].at >= at })]
}

// usedIn reports whether the loop holds a use of p, which is from outside it.
func (c *cursor) usedIn(p part, l *loop) bool {
	last := c.parts[p].lastUse
	return last >= l.start && (last < l.end || firstFrom(c.usesOf(p), l.start).at < l.end)
}

// due returns when a use needs a register. For an argument, that is when its parameter does.
func (c *cursor) due(u use) distance {
	due := distance(u.at)
	for hops := 0; u.param != noPart && hops < maxHops; hops++ {
		defined := c.parts[u.param].defined
		u = c.uses[c.spans[u.param].first]
		due += distance(u.at - defined)
	}
	return due
}

// nextUse returns how far off the next use of p is, after the instruction at hand.
func (c *cursor) nextUse(p part) distance {
	info, now := &c.parts[p], c.now
	if info.uses == 0 || info.lastUse < min(now, c.round) {
		return never
	}
	if len(c.uses) == 0 {
		c.listUses()
	}
	span, uses := &c.spans[p], c.uses
	next, end := span.next, span.first+info.uses
	for next < end && uses[next].at < now {
		next++
	}
	span.next = next
	for next < end && uses[next].at == now && uses[next].param == noPart {
		next++
	}
	far := -distance(now)
	for l, seen := c.loop, 0; l != nil && seen < maxLoopsSeen && tuning.On(tuning.LoopDistance); l, seen = l.parent, seen+1 {
		if next < end && uses[next].at < l.end {
			break
		}
		if info.defined < l.start && next > span.first && uses[next-1].at >= l.start {
			return far + distance(l.end-l.start) + c.due(firstFrom(uses[span.first:next], l.start))
		}
		far += loopExit
	}
	if next == end {
		return never
	}
	return far + c.due(uses[next])
}

// isWanted reports whether a remade part is read again.
func (c *cursor) isWanted(info *partInfo) bool {
	return (info.lastUse > c.now || info.lastUse >= c.round) && info.kind != Undefined
}

// worthKeeping reports whether a part that a predecessor holds is of use in the block at hand.
func (c *cursor) worthKeeping(p part) bool {
	if info := &c.parts[p]; info.defined < 0 {
		return c.isWanted(info)
	}
	return c.liveInto(p, c.block)
}
