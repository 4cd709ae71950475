package dom

import (
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// LoopID indexes Tree.Loops.
type LoopID int32

// NoLoop stands for the code outside every loop.
const NoLoop LoopID = -1

// MaxWeightedDepth is the depth past which further loops add nothing to a cost.
const MaxWeightedDepth = 4

// Loop is a natural loop, with all the back edges of its header, or an
// irreducible region: the blocks on cycles through siblings in the tree.
type Loop struct {
	Header      ir.Block // for an irreducible loop, one of its entries
	Idom        ir.Block // the immediate dominator of its entries
	Parent      LoopID
	Depth       int32 // 1 for an outermost loop
	Irreducible bool

	weighted LoopID // itself, or its ancestor at MaxWeightedDepth
}

// LoopOf returns the innermost loop that holds b.
func (t *Tree) LoopOf(b ir.Block) LoopID { return t.loop[b] }

// LoopDepth returns the number of loops that hold b.
func (t *Tree) LoopDepth(b ir.Block) int { return int(t.depth(t.loop[b])) }

// WeightedDepth returns the number of loops that hold both blocks, up to MaxWeightedDepth.
func (t *Tree) WeightedDepth(a, b ir.Block) int {
	x, y := t.loop[a], t.loop[b]
	if x == NoLoop || y == NoLoop {
		return 0
	}
	for x, y = t.Loops[x].weighted, t.Loops[y].weighted; x != y; {
		if t.depth(x) < t.depth(y) {
			x, y = y, x
		}
		x = t.Loops[x].Parent
	}
	return int(t.depth(x))
}

func (t *Tree) depth(loop LoopID) int32 {
	if loop == NoLoop {
		return 0
	}
	return t.Loops[loop].Depth
}

// loopFinder collapses each loop it finds into its header, innermost first, so
// that every edge is followed a constant number of times.
type loopFinder struct {
	header    []int32  // union-find: the block that stands for the collapsed loop around this one
	outermost []LoopID // by standing block: the loop it stands for
	nextEntry []int32  // list, from a standing block, of its irreducible loop's other entries
	tangled   []int32  // by block: first child that a retreating edge enters from outside its subtree
	nextChild []int32
	stack     []int32
}

func (t *Tree) findLoops() {
	g, lf := &t.graph, &t.finder
	n := len(g.Nodes)
	t.Loops, t.loop = t.Loops[:0], scratch.Filled(t.loop, n, NoLoop)
	if !g.Cyclic {
		return
	}
	lf.header, lf.outermost = graph.Singletons(lf.header, n), scratch.Filled(lf.outermost, n, NoLoop)
	lf.nextEntry, lf.tangled = scratch.Filled(lf.nextEntry, n, -1), scratch.Filled(lf.tangled, n, -1)
	lf.nextChild = scratch.Sized(lf.nextChild, n)
	for i := len(g.ByDFS) - 1; i >= 0; i-- {
		b := g.ByDFS[i]
		natural, irreducible := false, false
		for _, pred := range g.Preds.Of(b) {
			if t.descends(pred, b) {
				back := g.Dominates(b, pred)
				natural, irreducible = natural || back, irreducible || !back
			}
		}
		// The list is in depth-first order, so each region is found whole from its first block.
		for child := lf.tangled[b]; child >= 0; child = lf.nextChild[child] {
			if lf.header[child] == child {
				t.collapse(child, true)
			}
		}
		if natural {
			t.collapse(b, false)
		}
		if idom := g.Nodes[b].Idom; irreducible {
			lf.nextChild[b], lf.tangled[idom] = lf.tangled[idom], b
		}
	}
	for id := LoopID(len(t.Loops)) - 1; id >= 0; id-- {
		loop := &t.Loops[id]
		loop.Depth, loop.weighted = t.depth(loop.Parent)+1, id
		if loop.Depth > MaxWeightedDepth {
			loop.weighted = t.Loops[loop.Parent].weighted
		}
	}
}

// collapse makes a loop of head and the blocks that reach it from within its
// subtree: of the dominator tree for a natural loop, else of the depth-first tree.
func (t *Tree) collapse(head int32, irreducible bool) {
	g, lf := &t.graph, &t.finder
	id, idom := LoopID(len(t.Loops)), g.Nodes[head].Idom
	t.Loops = append(t.Loops, Loop{Header: ir.Block(head), Idom: ir.Block(idom), Parent: NoLoop, Irreducible: irreducible})
	for lf.stack = append(lf.stack[:0], head); len(lf.stack) > 0; {
		member := scratch.Pop(&lf.stack)
		if inner := lf.outermost[member]; inner == NoLoop {
			t.loop[member] = id
		} else {
			t.Loops[inner].Parent = id
		}
		for entry := member; entry >= 0; entry = lf.nextEntry[entry] {
			for _, pred := range g.Preds.Of(entry) {
				if !t.descends(pred, head) || !irreducible && !g.Dominates(head, pred) {
					continue
				}
				if from := graph.Find(lf.header, pred); from != head {
					lf.header[from] = head
					lf.stack = append(lf.stack, from)
				}
			}
		}
		if member != head && g.Nodes[member].Idom == idom {
			lf.nextEntry[member], lf.nextEntry[head] = lf.nextEntry[head], member
		}
	}
	lf.outermost[head] = id
}
