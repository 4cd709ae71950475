package machgen

import (
	"github.com/coalesce/coalesce/internal/graph"
)

type block struct {
	succs     []int
	divergent bool
	// With divergence, a block sees the uniform values of this one, which is not inside a construct that ends between them.
	scope int
	// together says that all lanes enter by one edge at once, so that it may have uniform parameters.
	together bool
}

// anyGraph has irreducible loops, repeated edges and unreachable blocks.
func (g *generator) anyGraph() {
	n := 1 + g.IntN(g.Blocks)
	g.blocks = make([]block, n)
	for b := range n - 1 {
		ahead := func() int { return b + 1 + g.IntN(min(n-1-b, 4)) }
		succs := []int{b + 1}
		switch roll := g.IntN(12); {
		case roll < 3 && b > 0:
			succs = append(succs, b-g.IntN(min(b, 6)))
		case roll < 7:
			succs = append(succs, ahead())
		case roll < 8:
			succs = append(succs, ahead(), ahead())
		case roll < 10:
			succs[0] = ahead()
		}
		g.blocks[b].succs = succs
	}
}

// loop collects the blocks that leave the body of a loop, until their targets exist.
type loop struct{ breaks, continues []int }

func (g *generator) structuredGraph() {
	g.blocks = []block{{scope: -1}}
	for end := 0; len(g.blocks) < g.Blocks; {
		end = g.construct(end, nil, 3)
	}
	g.blocks[0].divergent = true // also where no branch is, so that lanes run side by side
}

func (g *generator) newBlock(scope int, together bool, preds ...int) int {
	for _, pred := range preds {
		g.blocks[pred].succs = append(g.blocks[pred].succs, len(g.blocks))
	}
	g.blocks = append(g.blocks, block{scope: scope, together: together})
	return len(g.blocks) - 1
}

// sequence continues a block with a few constructs, and returns the block in which they end.
func (g *generator) sequence(at int, in *loop, depth int) int {
	for n := g.IntN(3); n > 0 && depth > 0 && len(g.blocks) < g.Blocks; n-- {
		at = g.construct(at, in, depth-1)
	}
	return at
}

func (g *generator) construct(at int, in *loop, depth int) int {
	if g.oneIn(3) {
		return g.loop(at, depth)
	}
	divergent := at == 0 || !g.oneIn(3)
	g.blocks[at].divergent = divergent
	var ends []int
	arms := 1 + g.IntN(2) + g.IntN(5)/4
	if arms == 1 {
		ends = append(ends, at)
	}
	for range arms {
		end := g.sequence(g.newBlock(at, false, at), in, depth)
		switch roll := g.IntN(12); {
		case len(ends) == 0 || roll > 4:
			ends = append(ends, end)
		case in != nil && roll < 3:
			in.breaks = append(in.breaks, end)
		case in != nil && roll < 4:
			in.continues = append(in.continues, end)
		}
	}
	return g.newBlock(at, !divergent, ends...)
}

func (g *generator) loop(at, depth int) int {
	var body loop
	header := g.newBlock(at, true, at)
	end := g.sequence(header, &body, depth)
	latch := g.newBlock(header, false, append(body.continues, end)...)
	g.blocks[latch].succs = []int{header}
	if len(body.breaks) == 0 || g.oneIn(2) {
		g.blocks[latch].divergent = g.oneIn(2)
		body.breaks = append(body.breaks, latch)
	}
	return g.newBlock(at, false, body.breaks...)
}

func (g *generator) dominators() *graph.Dominators {
	var d graph.Dominators
	var from, to []int32
	d.Succs.Reset()
	for b := range g.blocks {
		for _, succ := range g.blocks[b].succs {
			d.Succs.Add(int32(succ))
			from, to = append(from, int32(b)), append(to, int32(succ))
		}
		d.Succs.Close()
	}
	d.Preds.Group(len(g.blocks), to)
	for i, edge := range d.Preds.Items {
		d.Preds.Items[i] = from[edge]
	}
	d.Compute()
	return &d
}
