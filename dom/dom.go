// Package dom computes a function's dominator tree and loop nesting, and weighs its blocks.
//
// The tree is numbered in pre-order, so a block dominates exactly the blocks in
// one interval of numbers and dominance is one comparison. In
//
//	entry: br %c, left, right     entry [0,4)
//	left:  jump join              ├─ left  [1,2)
//	right: jump join              ├─ right [2,3)
//	join:  ret                    └─ join  [3,4)
//
// entry dominates join because 3 lies in [0,4). Dominators come from Semi-NCA
// (Georgiadis 2005); loops, irreducible ones too, follow Sreedhar, Gao and Lee (1996).
package dom

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Tree is the dominator tree and loop nest of one function. The zero Tree is
// ready for Compute, which reuses the memory of the function before.
type Tree struct {
	// Order lists the reachable blocks in pre-order. Among a block's children,
	// those that stay in its loop come first, and joins follow what leads to them.
	Order []ir.Block
	// Loops lists the loops, each before the loop that holds it.
	Loops []Loop

	f           *ir.Func
	frequencies bool // its blocks state them
	graph       graph.Dominators
	loop        []LoopID // by block
	finder      loopFinder
	children    graph.Lists
	keys        []int32
	ranks       []uint64
}

// New returns the tree of f, which must be valid. It is empty if f has no body.
func New(f *ir.Func) *Tree {
	t := new(Tree)
	t.Compute(f)
	return t
}

// Compute makes t the tree of f, which must be valid. It is empty if f has no body.
func (t *Tree) Compute(f *ir.Func) {
	if f == nil || len(f.Blocks) == 0 {
		t.Order, t.Loops = t.Order[:0], t.Loops[:0]
		return
	}
	t.f, t.frequencies = f, hasFrequencies(f)
	if len(f.Blocks) == 1 && len(t.loop) == 1 && len(t.Order) == 1 && len(f.Edges) == 0 && len(t.Loops) == 0 {
		return // every function of one block has the same tree
	}
	findDominators(f, &t.graph)
	t.findLoops()
	t.arrange()
}

// Reachable reports whether a path leads from the entry to b.
func (t *Tree) Reachable(b ir.Block) bool { return t.graph.Nodes[b].Pre >= 0 }

// Idom returns b's immediate dominator, or ir.NoBlock for the entry and unreachable blocks.
func (t *Tree) Idom(b ir.Block) ir.Block { return ir.Block(t.graph.Nodes[b].Idom) }

// Index returns b's place in Order, or -1 if it is unreachable.
func (t *Tree) Index(b ir.Block) int32 { return t.graph.Nodes[b].Pre }

// Dominated returns the blocks that the reachable block b dominates, b first.
func (t *Tree) Dominated(b ir.Block) []ir.Block {
	node := &t.graph.Nodes[b]
	return t.Order[node.Pre : node.Pre+node.Size]
}

// Size returns the number of blocks that the reachable block b dominates.
func (t *Tree) Size(b ir.Block) int32 { return t.graph.Nodes[b].Size }

// Dominates reports whether b is reachable and every path to it passes a. A block dominates itself.
func (t *Tree) Dominates(a, b ir.Block) bool {
	return t.Reachable(b) && t.graph.Dominates(int32(a), int32(b))
}

// Common returns the innermost block that dominates both reachable blocks.
func (t *Tree) Common(a, b ir.Block) ir.Block { return ir.Block(t.graph.Common(int32(a), int32(b))) }

// ReversePostorder returns a reachable block's place in an order in which only
// the edges that close a cycle lead backwards.
func (t *Tree) ReversePostorder(b ir.Block) int32 {
	return int32(len(t.graph.ByDFS)) - 1 - t.graph.Nodes[b].Post
}

// arrange renumbers the tree with each block's children in the order that keeps
// live ranges in few pieces. Any order would be correct.
func (t *Tree) arrange() {
	nodes := t.graph.Nodes
	t.keys, t.ranks = scratch.Sized(t.keys, len(nodes)), scratch.Sized(t.ranks, len(nodes))
	for b := range nodes {
		t.keys[b] = nodes[b].Idom
	}
	t.children.Group(len(nodes), t.keys)
	t.Order = scratch.Sized(t.Order, len(t.graph.ByDFS))
	for _, b := range t.graph.ByDFS {
		node := &nodes[b]
		t.Order[node.Pre] = ir.Block(b)
		if node.Size == 1 {
			continue
		}
		children, next := t.children.Of(b), node.Pre+1
		if len(children) > 1 {
			t.sortChildren(children, b)
		}
		for _, child := range children {
			nodes[child].Pre = next
			next += nodes[child].Size
		}
	}
}

// sortChildren is given them by id, which is mostly their order already.
func (t *Tree) sortChildren(children []int32, parent int32) {
	sorted, last := true, uint64(0)
	for _, child := range children {
		rank := t.rank(child, parent)
		sorted = sorted && rank >= last
		t.ranks[child], last = rank, rank
	}
	if !sorted {
		slices.SortFunc(children, func(x, y int32) int { return cmp.Or(cmp.Compare(t.ranks[x], t.ranks[y]), cmp.Compare(x, y)) })
	}
}

// rank sorts children by the loop they are in, deepest first. Within one loop
// come the arms, the largest first so that dead ends trail, and then the joins.
func (t *Tree) rank(child, parent int32) uint64 {
	loop := t.loop[child]
	for loop != NoLoop && t.Loops[loop].Idom == ir.Block(parent) {
		loop = t.Loops[loop].Parent
	}
	const field = 1<<24 - 1
	rank := uint64(field-t.depth(loop)) << 25
	for _, pred := range t.graph.Preds.Of(child) {
		if pred != parent && t.Reachable(ir.Block(pred)) && !t.descends(pred, child) {
			return rank | 1<<24 | uint64(t.ReversePostorder(ir.Block(child)))
		}
	}
	return rank | uint64(field-t.graph.Nodes[child].Size)
}

// descends reports whether b is ancestor or lies below it in the depth-first tree.
func (t *Tree) descends(b, ancestor int32) bool {
	nodes := t.graph.Nodes
	return nodes[b].DFS >= nodes[ancestor].DFS && nodes[b].DFS <= nodes[ancestor].Last
}
