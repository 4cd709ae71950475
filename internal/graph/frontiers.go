package graph

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
)

// Frontiers finds iterated dominance frontiers in time that depends on the size
// of the answer, not of the graph.
//
// An edge u → v puts v in the frontier of the nodes from u up the dominator tree
// to just below v's immediate dominator (Sreedhar and Gao 1995). With the edges
// sorted by u's pre-order, the frontier of x is thus the edges in one range that
// reach up to x's level, and a tree of minima lists those without visiting the rest.
// In structured code most frontiers have a single edge, which needs no search.
type Frontiers struct {
	d       *Dominators
	first   []int32   // by pre-order number: the first edge from that node or a later one
	targets []int32   // by edge
	levels  []int32   // by edge: that of its target
	tops    []int32   // by edge: the least level whose frontier it adds to
	least   []int32   // the tree of minima, with tops as its leaves
	byLevel Lists     // the edges, by the level of their targets
	floor   int32     // edges whose targets are at this level or above are not in the tree yet
	sums    []edgeSum // by pre-order number: of the edges in its frontier
	taken   []int32   // the edges that the current search has used up
	found   []bool    // by node
	stack   []int32

	byPre, latest []int32 // for Compute
}

// edgeSum counts edges and adds up their indices, which names the edge if there is one.
type edgeSum struct{ count, indices int32 }

func (s *edgeSum) add(count, indices int32) {
	s.count += count
	s.indices += indices
}

// Compute prepares for searches in the graph whose dominators d holds. It reuses the memory of the graph before.
func (f *Frontiers) Compute(d *Dominators) {
	f.d, f.byPre = d, scratch.Sized(f.byPre, len(d.ByDFS))
	for _, node := range d.ByDFS {
		f.byPre[d.Nodes[node].Pre] = node
	}
	f.first, f.found = append(scratch.Empty(f.first, len(f.byPre)+1), 0), scratch.Zeroed(f.found, len(d.Nodes))
	f.targets, f.tops, f.levels = f.targets[:0], f.tops[:0], f.levels[:0]
	f.latest = scratch.Filled(f.latest, len(d.Nodes), -1) // by target: the pre-order number of its last source
	f.sums = scratch.Zeroed(f.sums, len(f.byPre))
	path := f.stack
	for pre, u := range f.byPre {
		path = append(path[:d.Nodes[u].Level], int32(pre))
		for _, v := range d.Succs.Of(u) {
			target := &d.Nodes[v]
			if target.Idom == u || target.Idom < 0 {
				continue
			}
			// The nodes that dominate an earlier edge into v have it in their frontier already.
			covered, _ := slices.BinarySearch(path[target.Level:], f.latest[v]+1)
			edge, top := int32(len(f.targets)), target.Level+int32(covered)
			f.sums[pre].add(1, edge)
			f.sums[path[top-1]].add(-1, -edge)
			f.targets, f.tops = scratch.Append(f.targets, v), scratch.Append(f.tops, top)
			f.levels = scratch.Append(f.levels, target.Level)
			f.latest[v] = int32(pre)
		}
		f.first = append(f.first, int32(len(f.targets)))
	}
	f.stack = path[:0]
	for pre := len(f.byPre) - 1; pre > 0; pre-- {
		sum, idom := f.sums[pre], d.Nodes[f.byPre[pre]].Idom
		f.sums[d.Nodes[idom].Pre].add(sum.count, sum.indices)
	}
	f.byLevel.Group(len(f.byPre), f.levels)
	f.least, f.floor = scratch.Filled(f.least, 2*len(f.tops), math.MaxInt32), int32(len(f.byPre))-1
}

// Iterated appends to nodes their iterated frontier, as far as it lies deeper than
// the given level, which may only fall from call to call. The nodes must be reachable.
func (f *Frontiers) Iterated(nodes []int32, level int32) []int32 {
	for ; f.floor > level; f.floor-- {
		f.insert(f.byLevel.Of(f.floor))
	}
	given := len(nodes)
	f.taken = f.taken[:0]
	for i := 0; i < len(nodes); i++ {
		switch sum := f.sums[f.d.Nodes[nodes[i]].Pre]; {
		case sum.count > 1:
			start := len(f.taken)
			f.takeFrontier(nodes[i])
			for _, edge := range f.taken[start:] {
				nodes = f.appendTarget(nodes, edge)
			}
		case sum.count == 1 && f.levels[sum.indices] > f.floor:
			nodes = f.appendTarget(nodes, sum.indices)
		}
	}
	f.insert(f.taken)
	for _, v := range nodes[given:] {
		f.found[v] = false
	}
	return nodes
}

func (f *Frontiers) appendTarget(nodes []int32, edge int32) []int32 {
	if v := f.targets[edge]; !f.found[v] {
		f.found[v] = true
		return append(nodes, v)
	}
	return nodes
}

func (f *Frontiers) takeFrontier(x int32) {
	node, leaves := &f.d.Nodes[x], int32(len(f.tops))
	for from, to := leaves+f.first[node.Pre], leaves+f.first[node.Pre+node.Size]; from < to; from, to = (from+1)/2, to/2 {
		if from%2 == 1 {
			f.stack = append(f.stack, from)
		}
		if to%2 == 1 {
			f.stack = append(f.stack, to-1)
		}
	}
	for len(f.stack) > 0 {
		switch i := scratch.Pop(&f.stack); {
		case f.least[i] > node.Level:
		case i < leaves:
			f.stack = append(f.stack, 2*i, 2*i+1)
		default:
			f.taken = append(f.taken, i-leaves)
			f.setLeaf(i-leaves, math.MaxInt32)
		}
	}
}

func (f *Frontiers) insert(edges []int32) {
	for _, edge := range edges {
		f.setLeaf(edge, f.tops[edge])
	}
}

func (f *Frontiers) setLeaf(edge, top int32) {
	for i := int32(len(f.tops)) + edge; i > 0 && f.least[i] != top; i /= 2 {
		f.least[i] = top
		top = min(top, f.least[i^1])
	}
}
