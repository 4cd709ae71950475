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
	families    []family // by block
	children    []child  // of the block at hand
}

// family links the children of each block by ascending id. The entry, which is no child, ends a list.
type family struct{ firstChild, nextSibling int32 }

type child struct {
	rank  uint64
	block int32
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
	t.families, t.Order = scratch.Zeroed(t.families, len(nodes)), scratch.Sized(t.Order, len(t.graph.ByDFS))
	families := t.families[:len(nodes)]
	for b := len(nodes) - 1; b > 0; b-- {
		if idom := nodes[b].Idom; idom >= 0 {
			families[b].nextSibling = families[idom].firstChild
			families[idom].firstChild = int32(b)
		}
	}
	for _, b := range t.graph.ByDFS {
		pre := nodes[b].Pre
		t.Order[pre] = ir.Block(b)
		switch first := families[b].firstChild; {
		case first == 0:
		case families[first].nextSibling == 0:
			nodes[first].Pre = pre + 1
		default:
			t.arrangeChildren(b)
		}
	}
}

func (t *Tree) arrangeChildren(parent int32) {
	children, sorted, last := t.children[:0], true, uint64(0)
	for b := t.families[parent].firstChild; b != 0; b = t.families[b].nextSibling {
		rank := t.rank(b, parent)
		children = append(children, child{rank, b})
		sorted = sorted && rank >= last
		last = rank
	}
	if !sorted {
		slices.SortFunc(children, func(x, y child) int { return cmp.Or(cmp.Compare(x.rank, y.rank), cmp.Compare(x.block, y.block)) })
	}
	next := t.graph.Nodes[parent].Pre + 1
	for _, c := range children {
		node := &t.graph.Nodes[c.block]
		node.Pre = next
		next += node.Size
	}
	t.children = children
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
