package proof

import (
	"iter"
	"slices"
)

// The library has a package for dominators, but promotion relies on it, so a fault in it would be on both sides.

// dominance is a node's place in the dominator tree.
type dominance struct {
	idom, level int32
	post        int32 // its number in a depth-first post-order
	pre, size   int32 // it dominates the nodes whose pre is in [pre, pre+size)
}

func (f *flow) dominates(a, b int32) bool {
	return uint32(f.nodes[b].pre-f.nodes[a].pre) < uint32(f.nodes[a].size)
}

// edgesInto yields the latest edge first.
func (f *flow) edgesInto(n int32) iter.Seq[*edge] {
	return func(yield func(*edge) bool) {
		for e := f.nodes[n].lastIn; e != 0; e = f.edges[e-1].previousIn {
			if !yield(&f.edges[e-1]) {
				return
			}
		}
	}
}

// findDominators is the algorithm of Cooper, Harvey and Kennedy (2001).
func (f *flow) findDominators() {
	sorted := f.reversePostOrder()
	f.nodes[0].idom = 0
	var parents []int32
	for changed := true; changed; {
		changed = false
		for _, n := range sorted[1:] {
			parents = parents[:0]
			for e := range f.edgesInto(n) {
				if f.nodes[e.from].idom >= 0 {
					parents = append(parents, e.from)
				}
			}
			// Deepest first, so that many exits from one long chain climb it only once.
			slices.SortFunc(parents, func(a, b int32) int { return int(f.nodes[b].level - f.nodes[a].level) })
			idom := parents[0]
			for _, parent := range parents[1:] {
				idom = f.commonDominator(idom, parent)
			}
			changed = changed || idom != f.nodes[n].idom
			f.nodes[n].idom, f.nodes[n].level = idom, f.nodes[idom].level+1
		}
	}
	f.numberTree(sorted)
}

func (f *flow) commonDominator(a, b int32) int32 {
	for a != b {
		if f.nodes[a].post < f.nodes[b].post {
			a = f.nodes[a].idom
		} else {
			b = f.nodes[b].idom
		}
	}
	return a
}

func (f *flow) reversePostOrder() []int32 {
	type visit struct{ node, edge int32 }
	sorted, stack := make([]int32, 0, len(f.nodes)), []visit{{0, f.nodes[0].edges.start}}
	f.nodes[0].size = 1
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if n := &f.nodes[top.node]; top.edge == n.edges.end {
			n.idom, n.post = -1, int32(len(sorted))
			sorted, stack = append(sorted, top.node), stack[:len(stack)-1]
			continue
		}
		next := f.edges[top.edge].to
		top.edge++
		if f.nodes[next].size == 0 {
			f.nodes[next].size = 1
			stack = append(stack, visit{next, f.nodes[next].edges.start})
		}
	}
	slices.Reverse(sorted)
	return sorted
}

// numberTree relies on a node coming after its dominators in sorted.
func (f *flow) numberTree(sorted []int32) {
	for _, n := range slices.Backward(sorted[1:]) {
		f.nodes[f.nodes[n].idom].size += f.nodes[n].size
	}
	f.order = make([]int32, len(sorted))
	taken := make([]int32, len(sorted)) // by node: the numbers given to its descendants so far
	for _, n := range sorted[1:] {
		child := &f.nodes[n]
		child.pre = f.nodes[child.idom].pre + 1 + taken[child.idom]
		taken[child.idom] += child.size
		f.order[child.pre] = n
	}
}

// frontiers returns each node's dominance frontier.
func (f *flow) frontiers() lists {
	frontier := newLists(len(f.nodes))
	for join := range int32(len(f.nodes)) {
		for e := range f.edgesInto(join) {
			for n := e.from; n != f.nodes[join].idom && !frontier.endsWith(n, join); n = f.nodes[n].idom {
				frontier.add(n, join)
			}
		}
	}
	return frontier
}
