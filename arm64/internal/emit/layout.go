package emit

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// layout orders the code by Pettis and Hansen's greedy chaining (1990). Falling
// through saves a whole jump on an unconditional edge, so those are joined first.
// That puts a loop's latch just before its header, and so the test at the bottom.
//
// A node is a block, or, numbered after the blocks, an edge that has edits and
// leaves a block with several. A node's number is its label.
type layout struct {
	nodes    []node
	links    []link
	ranking  []uint64
	sequence []int32
}

type node struct {
	forward    int32 // the node that an empty block only jumps to; else itself
	prev, next int32 // in its chain, or -1
	far        int32 // at either end of a chain: the other end
	seen       bool
}

type link struct{ from, to int32 }

// hasNode reports whether an edge needs a block of its own.
func (e *Emitter) hasNode(edge int32) bool {
	return e.a.Edges[edge].Edits.Len() > 0 && e.p.Source.Terminator(e.p.Edges[edge].From).Op != ir.OpJump
}

// target returns the node to branch to for an edge.
func (e *Emitter) target(edge int32) int32 {
	if e.hasNode(edge) {
		return int32(len(e.p.Blocks)) + edge
	}
	return e.nodes[e.p.Edges[edge].To].forward
}

func (e *Emitter) isEmpty(b ir.Block) bool {
	def := &e.p.Blocks[b]
	return def.Instrs.Len() == 1 && e.p.Source.Terminator(b).Op == ir.OpJump && e.a.Instrs[def.Instrs.Start].Len() == 0 && e.a.Edges[def.Edges.Start].Edits.Len() == 0
}

func (e *Emitter) arrange() {
	p := e.p
	e.nodes = scratch.Sized(e.nodes, len(p.Blocks)+len(p.Edges))
	for n := range int32(len(e.nodes)) {
		e.nodes[n] = node{forward: n, prev: -1, next: -1, far: n}
	}
	for _, b := range slices.Backward(e.a.Order) {
		if e.isEmpty(b) {
			// An empty block that is not seen yet may be on a cycle of them.
			if to := p.Source.Out(b)[0].To; e.nodes[to].seen || !e.isEmpty(to) {
				e.nodes[b].forward = e.nodes[to].forward
			}
		}
		e.nodes[b].seen = true
	}
	if tuning.On(tuning.Layout) {
		e.chain()
	}
	e.sequence = e.sequence[:0]
	for _, b := range e.a.Order {
		e.nodes[b].seen = e.nodes[b].forward != int32(b)
	}
	for _, b := range e.a.Order {
		e.place(int32(b))
		for edge := p.Blocks[b].Edges.Start; edge < p.Blocks[b].Edges.End; edge++ {
			if e.hasNode(edge) {
				e.place(e.target(edge))
			}
		}
	}
}

// place appends the chain that holds n, unless it is there.
func (e *Emitter) place(n int32) {
	if e.nodes[n].seen {
		return
	}
	for e.nodes[n].prev >= 0 {
		n = e.nodes[n].prev
	}
	for ; n >= 0; n = e.nodes[n].next {
		e.sequence, e.nodes[n].seen = append(e.sequence, n), true
	}
}

func (e *Emitter) chain() {
	e.links, e.ranking = e.links[:0], e.ranking[:0]
	for _, b := range e.a.Order {
		if e.nodes[b].forward == int32(b) {
			e.proposeLinks(b)
		}
	}
	slices.Sort(e.ranking)
	for _, rank := range e.ranking {
		l := e.links[uint32(rank)]
		if from, to := &e.nodes[l.from], &e.nodes[l.to]; from.next < 0 && to.prev < 0 && from.far != l.to {
			head, tail := from.far, to.far
			from.next, to.prev = l.to, l.from
			e.nodes[head].far, e.nodes[tail].far = tail, head
		}
	}
}

func (e *Emitter) proposeLinks(b ir.Block) {
	p := e.p
	propose := func(from, to int32, saves float32) {
		e.ranking = append(e.ranking, uint64(^math.Float32bits(saves))<<32|uint64(len(e.links)))
		e.links = append(e.links, link{from, to})
	}
	edges, op := p.Blocks[b].Edges, p.Source.Terminator(b).Op
	for edge := edges.Start; edge < edges.End; edge++ {
		weight := e.a.Edges[edge].Weight
		if e.hasNode(edge) {
			propose(e.target(edge), e.nodes[p.Edges[edge].To].forward, weight*0.999) // on a tie, the arm with code falls through
		}
		switch {
		case op == ir.OpBr:
			// With neither side next, the less likely takes a jump. If either can be, the likelier is better.
			other := e.a.Edges[edges.Start+edges.End-1-edge].Weight
			if weight >= other {
				propose(int32(b), e.target(edge), other*0.99)
			} else {
				propose(int32(b), e.target(edge), weight*0.98)
			}
		case edge == edges.Start:
			propose(int32(b), e.target(edge), weight)
		}
	}
}
