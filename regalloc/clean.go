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
	read, onEdge set      // the first is empty between blocks
	queued       []bool
	round, next  []Block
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

// settle finds what is read at the start of each block of an outermost loop. It goes in rounds, so that a
// block with many edges waits for all that they lead to, and is not scanned again for each.
func (c *cleaner) settle(l *loop) {
	c.next = append(c.next[:0], c.order[l.first:][:l.blocks]...)
	slices.Reverse(c.next)
	for _, b := range c.next {
		c.queued[b] = true
	}
	for len(c.next) > 0 {
		c.round, c.next = c.next, c.round[:0]
		for _, b := range c.round {
			c.queued[b] = false
			if c.scanBlock(b, false) {
				c.queueSources(b, l)
			}
		}
	}
}

func (c *cleaner) queueSources(b Block, l *loop) {
	for _, e := range c.graph.In(b) {
		if from := c.graph.Edges[e].From; !c.queued[from] && c.blocks[from].index >= l.first {
			c.queued[from] = true
			c.next = append(c.next, from)
		}
	}
}

func (c *cleaner) readAt(b Block) set { return c.readIn[int(b)*c.layout.words:][:c.layout.words] }

// scanBlock reports whether more is read at the start of b than was known.
func (c *cleaner) scanBlock(b Block, final bool) bool {
	trace, read, edges := c.trace, c.read, c.graph.Blocks[b].Edges
	for e := edges.Start; e < edges.End; e++ {
		after := c.readAt(c.graph.Edges[e].To)
		if steps := trace.onEdge[e]; steps.Len() > 0 {
			copy(c.onEdge, after)
			after = c.onEdge
			c.scan(steps, after, final)
		}
		read.addAll(after)
	}
	c.scan(trace.inBlock[b], read, final)
	if steps := trace.atStart[b]; steps.Len() > 0 {
		c.scan(steps, read, final)
	}
	var more uint64
	known := c.readAt(b)
	for i, word := range read {
		more |= word &^ known[i]
		known[i], read[i] = known[i]|word, 0
	}
	return more != 0
}

// scan carries the registers that will be read from the end of some steps to their start. The final scan drops what is unread.
func (c *cleaner) scan(span Span, read set, final bool) {
	for i := span.End - 1; i >= span.Start; i-- {
		s := &c.trace.steps[i]
		switch {
		case s.kind == droppedStep || s.kind == loadStep:
		case s.kind == runStep:
			for w := range read {
				e := &c.trace.runs[int(s.instr)+w]
				read[w] = read[w]&^e.written | e.read
			}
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
