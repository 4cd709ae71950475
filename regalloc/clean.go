package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
)

// cleaner drops the transfers to registers that no instruction then reads.
type cleaner struct {
	*function
	trace *trace

	readIn       []uint64 // by block, a set: the registers that are read before they are written
	read, onEdge set
	queued       []bool
	work         []Block
}

// clean revisits a block only when a set grows, so at most once for each register and edge.
func (c *cleaner) clean(s *side) {
	c.function, c.trace = &s.function, &s.trace
	c.readIn = scratch.Zeroed(c.readIn, len(c.blocks)*c.layout.words)
	c.read, c.onEdge = s.sets.empty(), s.sets.empty()
	c.queued = scratch.Zeroed(c.queued, len(c.blocks))
	settled := int32(len(c.order))
	if c.tangled {
		c.settle(&loop{blocks: settled})
		settled = 0
	}
	for i, b := range slices.Backward(c.order) {
		if l := c.loopOf(b); l != nil && int32(i) < settled {
			c.settle(l.outermost)
			settled = l.outermost.first
		}
		c.scanBlock(b, tuning.On(tuning.DeadMoves))
	}
}

// settle finds what is read at the start of each block of an outermost loop.
func (c *cleaner) settle(l *loop) {
	c.work = append(c.work[:0], c.order[l.first:][:l.blocks]...)
	for _, b := range c.work {
		c.queued[b] = true
	}
	for len(c.work) > 0 {
		b := scratch.Pop(&c.work)
		c.queued[b] = false
		if !c.scanBlock(b, false) {
			continue
		}
		for _, e := range c.graph.In(b) {
			if from := c.graph.Edges[e].From; !c.queued[from] && c.blocks[from].index >= l.first {
				c.queued[from] = true
				c.work = append(c.work, from)
			}
		}
	}
}

func (c *cleaner) readAt(b Block) set { return c.readIn[int(b)*c.layout.words:][:c.layout.words] }

// scanBlock reports whether more is read at the start of b than was known.
func (c *cleaner) scanBlock(b Block, final bool) bool {
	clear(c.read)
	for e := c.graph.Blocks[b].Edges.Start; e < c.graph.Blocks[b].Edges.End; e++ {
		read := c.readAt(c.graph.Edges[e].To)
		if c.trace.onEdge[e].Len() > 0 {
			copy(c.onEdge, read)
			read = c.onEdge
			c.scan(c.trace.onEdge[e], read, final)
		}
		c.read.addAll(read)
	}
	c.scan(c.trace.inBlock[b], c.read, final)
	if c.trace.atStart[b].Len() > 0 {
		c.scan(c.trace.atStart[b], c.read, final)
	}
	grew := !c.read.within(c.readAt(b))
	c.readAt(b).addAll(c.read)
	return grew
}

// scan carries the registers that will be read from the end of some steps to their start. The final scan drops what is unread.
func (c *cleaner) scan(span Span, read set, final bool) {
	for i := span.End - 1; i >= span.Start; i-- {
		s := &c.trace.steps[i]
		switch {
		case s.kind == droppedStep || s.kind == loadStep:
		case s.kind == runStep:
			reads, writes := c.trace.setsOf(s)
			read.removeAll(writes)
			read.addAll(reads)
		case s.kind == exchangeStep && read.has(s.src):
			if !read.has(s.dst) {
				read.remove(s.src)
				read.add(s.dst)
				if final {
					s.keepBackward()
				}
			}
		case c.layout.isRegister(s.dst) && !read.has(s.dst):
			if final {
				s.kind = droppedStep
			}
		default:
			if c.layout.isRegister(s.dst) {
				read.remove(s.dst)
			}
			if c.layout.isRegister(s.src) {
				read.add(s.src)
			}
			if final && s.kind == exchangeStep {
				s.keepForward()
			}
		}
	}
}
