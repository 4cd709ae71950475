package regalloc

import (
	"math"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
)

// distance is how soon a part is needed, in instructions.
type distance int64

const (
	loopExit     distance = 1 << 32 // leaving a loop is further than anything in it (Braun and Hack 2009)
	never        distance = math.MaxInt64 >> 8
	maxLoopsSeen          = 4 // loops around the walk that a search looks through
	maxHops               = 3 // parameters that a search for a use follows
)

// useLists holds each part's uses in the order of the walk.
type useLists struct {
	uses     []use
	unsorted []useOf
}

type use struct {
	at    moment
	param part // that it is the argument of, or noPart for an operand
}

type useOf struct {
	use
	part part
}

func (u *useLists) reset(expected int) { u.unsorted = scratch.Empty(u.unsorted, expected) }

// add counts the use in the end of the part's span, until sortUses.
func (u *useLists) add(info *partInfo, p part, at use) {
	info.uses.End++
	u.unsorted = append(u.unsorted, useOf{at, p})
}

// sortUses needs the groups. It leaves out what is passed to dead parameters.
func (fn *function) sortUses() {
	total := int32(0)
	for p := range fn.parts {
		if info := &fn.parts[p]; fn.concerns(info.file) {
			count := info.uses.End
			info.uses = Span{Start: total, End: total}
			total += count
		}
	}
	uses := scratch.Sized(fn.uses.uses, int(total))
	for _, u := range fn.uses.unsorted {
		info := &fn.parts[fn.parts[u.part].alias]
		if u.param != noPart {
			group := fn.parts[u.param].group
			if group == noPart {
				continue
			}
			if group != info.group {
				info.feeds = u.param
			}
		}
		uses[info.uses.End] = u.use
		info.uses.End++
		fn.groups[info.group].end = u.at
	}
	fn.uses.uses = uses
}

// firstFrom returns the index of the first use in the span that is not before at, or the span's end.
func (u *useLists) firstFrom(uses Span, at moment) int32 {
	low, high := uses.Start, uses.End
	for low < high {
		if middle := low + (high-low)/2; u.uses[middle].at < at {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// usedIn reports whether the loop holds a use of p.
func (fn *function) usedIn(p part, l *loop) bool {
	uses := fn.parts[p].uses
	first := fn.uses.firstFrom(uses, l.start)
	return first < uses.End && fn.uses.uses[first].at < l.end
}

// due returns when a use needs a register. For an argument, that is when its parameter does.
func (fn *function) due(u use) distance {
	due := distance(u.at)
	for hops := 0; u.param != noPart && hops < maxHops; hops++ {
		param := &fn.parts[u.param]
		if param.uses.Len() == 0 {
			break
		}
		u = fn.uses.uses[param.uses.Start]
		due += distance(u.at - param.defined)
	}
	return due
}

// cursor is where the walk is. It tells how far off uses are.
type cursor struct {
	*function
	block  Block
	loop   *loop // innermost around block, or nil
	now    moment
	passed []int32 // by part: how many of its uses are known to be behind
}

func (c *cursor) reset(fn *function) {
	c.function, c.passed = fn, scratch.Zeroed(c.passed, len(fn.parts))
}

func (c *cursor) enter(b Block) { c.block, c.loop, c.now = b, c.loopOf(b), c.blocks[b].start }

// nextUse returns how far off the next use of p is, after the instruction at hand.
func (c *cursor) nextUse(p part) distance {
	info, uses := &c.parts[p], c.uses.uses
	next := info.uses.Start + c.passed[p]
	for next < info.uses.End && uses[next].at < c.now {
		next++
	}
	c.passed[p] = next - info.uses.Start
	for next < info.uses.End && uses[next].at == c.now && uses[next].param == noPart {
		next++
	}
	far, id := -distance(c.now), c.tree.LoopOf(c.block)
	for seen := 0; id != dom.NoLoop && seen < maxLoopsSeen && tuning.On(tuning.LoopDistance); seen++ {
		l := &c.loops[id]
		if next < info.uses.End && uses[next].at < l.end {
			break
		}
		if info.defined < l.start && next > info.uses.Start && uses[next-1].at >= l.start {
			first := c.uses.firstFrom(Span{Start: info.uses.Start, End: next}, l.start)
			return far + distance(l.end-l.start) + c.due(uses[first])
		}
		far += loopExit
		id = c.tree.Loops[id].Parent
	}
	if next == info.uses.End {
		return never
	}
	return far + c.due(uses[next])
}

// isWanted reports whether a remade part is read again.
func (c *cursor) isWanted(p part) bool {
	info := &c.parts[p]
	if info.uses.Len() == 0 || info.kind == Undefined {
		return false
	}
	return c.uses.uses[info.uses.End-1].at > c.now || c.loop != nil && c.nextUse(p) < never
}

// worthKeeping reports whether a part that a predecessor holds is of use in the block at hand.
func (c *cursor) worthKeeping(p part) bool {
	if c.parts[p].defined < 0 {
		return c.isWanted(p)
	}
	return c.liveInto(p, c.block)
}
