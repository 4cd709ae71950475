package emit

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// layout orders the code by Pettis and Hansen's greedy chaining (1990). Falling
// through saves a whole jump on an unconditional edge, so those are joined first.
// That puts a loop's latch just before its header, and so the test at the bottom.
//
// A node is a block, or, numbered after the blocks, an edge that has edits and
// leaves a block with several. A node's number is its label.
type layout struct {
	p        *mach.Func
	a        *regalloc.Result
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
func (l *layout) hasNode(edge int32) bool {
	return l.a.Edges[edge].Edits.Len() > 0 && l.p.Source.Terminator(l.p.Edges[edge].From).Op != ir.OpJump
}

// target returns the node to branch to for an edge.
func (l *layout) target(edge int32) int32 {
	if l.hasNode(edge) {
		return int32(len(l.p.Blocks)) + edge
	}
	return l.nodes[l.p.Edges[edge].To].forward
}

func (l *layout) isEmpty(b ir.Block) bool {
	def := &l.p.Blocks[b]
	return def.Instrs.Len() == 1 && l.p.Source.Terminator(b).Op == ir.OpJump && l.a.Instrs[def.Instrs.Start].Len() == 0 && l.a.Edges[def.Edges.Start].Edits.Len() == 0
}

func (l *layout) arrange(p *mach.Func, a *regalloc.Result) {
	l.p, l.a = p, a
	l.nodes = scratch.Sized(l.nodes, len(p.Blocks)+len(p.Edges))
	for n := range int32(len(l.nodes)) {
		l.nodes[n] = node{forward: n, prev: -1, next: -1, far: n}
	}
	for _, b := range slices.Backward(l.a.Order) {
		if l.isEmpty(b) {
			// An empty block that is not seen yet may be on a cycle of them.
			if to := p.Source.Out(b)[0].To; l.nodes[to].seen || !l.isEmpty(to) {
				l.nodes[b].forward = l.nodes[to].forward
			}
		}
		l.nodes[b].seen = true
	}
	if tuning.On(tuning.Layout) {
		l.chain()
	}
	l.sequence = l.sequence[:0]
	for _, b := range l.a.Order {
		l.nodes[b].seen = l.nodes[b].forward != int32(b)
	}
	for _, b := range l.a.Order {
		l.place(int32(b))
		for edge := p.Blocks[b].Edges.Start; edge < p.Blocks[b].Edges.End; edge++ {
			if l.hasNode(edge) {
				l.place(l.target(edge))
			}
		}
	}
}

// place appends the chain that holds n, unless it is there.
func (l *layout) place(n int32) {
	if l.nodes[n].seen {
		return
	}
	for l.nodes[n].prev >= 0 {
		n = l.nodes[n].prev
	}
	for ; n >= 0; n = l.nodes[n].next {
		l.sequence, l.nodes[n].seen = append(l.sequence, n), true
	}
}

func (l *layout) chain() {
	l.links, l.ranking = l.links[:0], l.ranking[:0]
	for _, b := range l.a.Order {
		if l.nodes[b].forward == int32(b) {
			l.proposeLinks(b)
		}
	}
	slices.Sort(l.ranking)
	for _, rank := range l.ranking {
		link := l.links[uint32(rank)]
		if from, to := &l.nodes[link.from], &l.nodes[link.to]; from.next < 0 && to.prev < 0 && from.far != link.to {
			head, tail := from.far, to.far
			from.next, to.prev = link.to, link.from
			l.nodes[head].far, l.nodes[tail].far = tail, head
		}
	}
}

func (l *layout) proposeLinks(b ir.Block) {
	p := l.p
	propose := func(from, to int32, saves float32) {
		l.ranking = append(l.ranking, uint64(^math.Float32bits(saves))<<32|uint64(len(l.links)))
		l.links = append(l.links, link{from, to})
	}
	edges, op := p.Blocks[b].Edges, p.Source.Terminator(b).Op
	for edge := edges.Start; edge < edges.End; edge++ {
		weight := l.a.Edges[edge].Weight
		if l.hasNode(edge) {
			propose(l.target(edge), l.nodes[p.Edges[edge].To].forward, weight*0.999) // on a tie, the arm with code falls through
		}
		switch {
		case op == ir.OpBr:
			// With neither side next, the less likely takes a jump. If either can be, the likelier is better.
			other := l.a.Edges[edges.Start+edges.End-1-edge].Weight
			if weight >= other {
				propose(int32(b), l.target(edge), other*0.99)
			} else {
				propose(int32(b), l.target(edge), weight*0.98)
			}
		case edge == edges.Start:
			propose(int32(b), l.target(edge), weight)
		}
	}
}
