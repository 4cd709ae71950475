package simplify

import (
	"iter"

	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// cfg is what has become of the input's control flow. A run of blocks that always
// follow each other is merged into the first, its leader, and ends as the last does.
type cfg struct {
	blocks []block // by block of the input
	edges  []edge  // by edge of the input
	lists  []value // of parameters and arguments
}

type block struct {
	live    bool
	open    bool // edges may come in after it has been read
	exit    ir.Op
	operand value   // of the terminator
	out     ir.Span // of edges
	params  ir.Span // of lists
	first   int32   // of the chain of edges into it
	leader  ir.Block
	last    ir.Block
	cost    int    // of running the run speculatively, for a leader
	version uint32 // of memory at its end
}

// edge passes one argument for each column: each leaf of each of the input's parameters.
type edge struct {
	from, to ir.Block
	args     int32 // where they start in lists
	next     int32 // into the same block
}

const noEdge = -1

func (g *cfg) clear(f *ir.Func) {
	g.blocks = scratch.Filled(g.blocks, len(f.Blocks), block{first: noEdge})
	g.edges, g.lists = scratch.Sized(g.edges, len(f.Edges)), g.lists[:0]
}

func (g *cfg) leaderOf(b ir.Block) ir.Block {
	for g.blocks[b].leader != b {
		up := &g.blocks[b].leader
		*up = g.blocks[*up].leader
		b = *up
	}
	return b
}

// ending returns the last block of a leader's run.
func (g *cfg) ending(leader ir.Block) *block { return &g.blocks[g.blocks[leader].last] }

// merge appends the run of b to that of into, which then ends with last.
func (g *cfg) merge(b, into, last ir.Block) {
	leader := g.leaderOf(into)
	g.blocks[b].leader, g.blocks[leader].last = leader, last
	g.addCost(leader, g.blocks[b].cost)
}

func (g *cfg) addCost(leader ir.Block, cost int) {
	g.blocks[leader].cost = min(gvn.Never, g.blocks[leader].cost+cost)
}

func (g *cfg) params(b *block) []value { return g.lists[b.params.Start:b.params.End] }

// into yields the edges that lead to b.
func (g *cfg) into(b *block) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for e := b.first; e != noEdge && yield(e); {
			e = g.edges[e].next
		}
	}
}

func (g *cfg) hasOneEdge(b *block) bool { return b.first != noEdge && g.edges[b.first].next == noEdge }

func (g *cfg) link(e int32, to *block) {
	g.edges[e].next = to.first
	to.first = e
}

func (g *cfg) passed(e int32, column int) value { return g.lists[int(g.edges[e].args)+column] }

// agreed returns the value that all of b's edges pass in a column, or none.
func (g *cfg) agreed(b *block, column int) value {
	first := g.passed(b.first, column)
	for e := range g.into(b) {
		if g.passed(e, column) != first {
			return none
		}
	}
	return first
}
