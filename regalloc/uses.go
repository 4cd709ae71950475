package regalloc

import (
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

// listUses lists each part's uses in the order of the walk. It needs the groups, and leaves out what is passed to dead parameters.
func (fn *function) listUses() {
	total, parts := int32(0), fn.parts
	for p := range parts {
		if info := &parts[p]; fn.concerns(info.file) {
			count := info.uses.End
			info.uses = Span{Start: total, End: total}
			total += count
		}
	}
	uses := scratch.Sized(fn.uses, int(total))
	add := func(info *partInfo, u use) {
		uses[info.uses.End] = u
		info.uses.End++
	}
	for _, b := range fn.order {
		now := fn.blocks[b].start
		for _, in := range slice(fn.instrs, fn.f.Blocks[b].Instrs) {
			now++
			operands := fn.operands[in.operands.Start:in.operands.End]
			for i := range operands {
				switch o := &operands[i]; {
				case o.read == noPart:
				case in.kind == plain:
					add(&parts[o.read], use{at: now})
				default:
					for k := range o.size {
						if info := &parts[fn.reading(o, k)]; o.constraint != Fixed || info.defined > 0 {
							add(info, use{at: now})
						}
					}
				}
			}
		}
		for _, passes := range slice(fn.passesOf, fn.graph.Blocks[b].Edges) {
			for _, pass := range slice(fn.passes, passes) {
				if arg, group := &parts[pass.arg], parts[pass.param].group; arg.defined > 0 && group != noPart {
					add(arg, use{now, pass.param})
					if group != arg.group {
						arg.feeds = pass.param
					}
				}
			}
		}
	}
	fn.uses = uses
}

// lastUse returns the moment of p's last use, or 0.
func (fn *function) lastUse(p part) moment {
	if uses := fn.parts[p].uses; uses.Len() > 0 {
		return fn.uses[uses.End-1].at
	}
	return 0
}

// firstUseFrom returns the index of the first use in the span that is not before at, or the span's end.
func (fn *function) firstUseFrom(uses Span, at moment) int32 {
	low, high := uses.Start, uses.End
	for low < high {
		if middle := low + (high-low)/2; fn.uses[middle].at < at {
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
	first := fn.firstUseFrom(uses, l.start)
	return first < uses.End && fn.uses[first].at < l.end
}

// due returns when a use needs a register. For an argument, that is when its parameter does.
func (fn *function) due(u use) distance {
	due := distance(u.at)
	for hops := 0; u.param != noPart && hops < maxHops; hops++ {
		param := &fn.parts[u.param]
		if param.uses.Len() == 0 {
			break
		}
		u = fn.uses[param.uses.Start]
		due += distance(u.at - param.defined)
	}
	return due
}

// cursor is where the walk is. It tells how far off uses are.
type cursor struct {
	function
	block  Block
	loop   *loop // innermost around block, or nil
	now    moment
	passed []int32 // by part: how many of its uses are known to be behind
}

func (c *cursor) rewind() { c.passed = scratch.Zeroed(c.passed, len(c.parts)) }

func (c *cursor) enter(b Block) { c.block, c.loop, c.now = b, c.loopOf(b), c.blocks[b].start }

// point returns the point before the instruction at hand, or that of the block's parameters.
func (c *cursor) point() reach.Point {
	b := &c.blocks[c.block]
	return b.point + reach.Point(max(0, pointsPerInstr*(c.now-b.start-1)+1))
}

// nextUse returns how far off the next use of p is, after the instruction at hand.
func (c *cursor) nextUse(p part) distance {
	info, uses := &c.parts[p], c.uses
	next := info.uses.Start + c.passed[p]
	for next < info.uses.End && uses[next].at < c.now {
		next++
	}
	c.passed[p] = next - info.uses.Start
	for next < info.uses.End && uses[next].at == c.now && uses[next].param == noPart {
		next++
	}
	far := -distance(c.now)
	for l, seen := c.loop, 0; l != nil && seen < maxLoopsSeen && tuning.On(tuning.LoopDistance); l, seen = l.parent, seen+1 {
		if next < info.uses.End && uses[next].at < l.end {
			break
		}
		if info.defined < l.start && next > info.uses.Start && uses[next-1].at >= l.start {
			first := c.firstUseFrom(Span{Start: info.uses.Start, End: next}, l.start)
			return far + distance(l.end-l.start) + c.due(uses[first])
		}
		far += loopExit
	}
	if next == info.uses.End {
		return never
	}
	return far + c.due(uses[next])
}

// isWanted reports whether a remade part is read again.
func (c *cursor) isWanted(p part) bool {
	return c.parts[p].kind != Undefined && (c.lastUse(p) > c.now || c.loop != nil && c.nextUse(p) < never)
}

// worthKeeping reports whether a part that a predecessor holds is of use in the block at hand.
func (c *cursor) worthKeeping(p part) bool {
	if c.parts[p].defined < 0 {
		return c.isWanted(p)
	}
	return c.liveInto(p, c.block)
}
