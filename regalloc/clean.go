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
	for rest := c.order; len(rest) > 0; {
		first := int32(len(rest) - 1)
		switch l := c.loopOf(rest[first]); {
		case c.tangled:
			first = 0
			c.settle(rest)
		case l != nil:
			first = l.outermost.first
			c.settle(rest[first:])
		default:
			c.scanBlock(rest[first])
		}
		rest = rest[:first]
	}
	if tuning.On(tuning.DeadMoves) {
		c.dropUnread()
	}
}

// settle finds what is read at the start of each block of an outermost loop. It goes in rounds, so that a
// block with many edges waits for all that they lead to, and is not scanned again for each.
func (c *cleaner) settle(blocks []Block) {
	c.next = append(c.next[:0], blocks...)
	slices.Reverse(c.next)
	for _, b := range c.next {
		c.queued[b] = true
	}
	for len(c.next) > 0 {
		c.round, c.next = c.next, c.round[:0]
		for _, b := range c.round {
			c.queued[b] = false
			if c.scanBlock(b) {
				c.queueSources(b, c.blocks[blocks[0]].index)
			}
		}
	}
}

func (c *cleaner) queueSources(b Block, first int32) {
	for _, e := range c.graph.In(b) {
		if from := c.graph.Edges[e].From; !c.queued[from] && c.blocks[from].index >= first {
			c.queued[from] = true
			c.next = append(c.next, from)
		}
	}
}

func (c *cleaner) readAt(b Block) set { return c.readIn[int(b)*c.layout.words:][:c.layout.words] }

// scanBlock reports whether more is read at the start of b than was known.
func (c *cleaner) scanBlock(b Block) bool {
	trace, read, edges := c.trace, c.read, c.graph.Blocks[b].Edges
	for e := edges.Start; e < edges.End; e++ {
		after := c.readAt(c.graph.Edges[e].To)
		if steps := trace.onEdge[e]; steps.Len() > 0 {
			copy(c.onEdge, after)
			after = c.onEdge
			c.scan(steps, after)
		}
		read.addAll(after)
	}
	c.scan(trace.inBlock[b], read)
	if steps := trace.atStart[b]; steps.Len() > 0 {
		c.scan(steps, read)
	}
	var more uint64
	known := c.readAt(b)
	for i, word := range read {
		more |= word &^ known[i]
		known[i], read[i] = known[i]|word, 0
	}
	return more != 0
}

// scan carries the registers that will be read from the end of some steps to their start, and marks the transfers that are.
func (c *cleaner) scan(span Span, read set) {
	steps := slice(c.trace.steps, span)
	for i := len(steps) - 1; i >= 0; i-- {
		switch s := &steps[i]; s.kind {
		case runStep:
			for w, e := range c.trace.runs[s.instr:][:len(read)] {
				read[w] = read[w]&^e.written | e.read
			}
		case exchangeStep:
			s.isDstRead, s.isSrcRead = read.has(s.dst), read.has(s.src)
			read.put(s.src, s.isDstRead)
			read.put(s.dst, s.isSrcRead)
		case moveStep, siteStep:
			s.isDstRead = !c.layout.isRegister(s.dst) || read.has(s.dst)
			if !s.isDstRead {
				continue
			}
			if c.layout.isRegister(s.dst) {
				read.remove(s.dst)
			}
			if c.layout.isRegister(s.src) {
				read.add(s.src)
			}
		}
	}
}

func (c *cleaner) dropUnread() {
	for i := range c.trace.steps {
		switch s := &c.trace.steps[i]; {
		case s.kind != moveStep && s.kind != exchangeStep:
		case !s.isDstRead && !s.isSrcRead:
			s.kind = droppedStep
		case !s.isDstRead:
			s.keepBackward()
		case !s.isSrcRead && s.kind == exchangeStep:
			s.keepForward()
		}
	}
}
