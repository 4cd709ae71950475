package graph

import "github.com/coalesce/coalesce/internal/scratch"

// Node is what Dominators finds out about one node. Both numberings are -1 for
// a node that the root does not reach.
type Node struct {
	Idom      int32 // immediate dominator; -1 for the root and unreachable nodes
	Pre, Size int32 // the node dominates those whose Pre is in [Pre, Pre+Size)
	DFS, Last int32 // its depth-first descendants are those whose DFS is in [DFS, Last]
	Post      int32 // depth-first post-order number
}

// Dominators computes dominator trees by Lengauer and Tarjan's simple
// algorithm (1979), without recursion. Fill Succs and Preds, then call Compute.
type Dominators struct {
	Succs, Preds Lists
	Nodes        []Node
	ByDFS        []int32 // the reachable nodes in depth-first pre-order

	work  []vertex // indexed by depth-first number
	stack []int32
}

type vertex struct {
	parent, semi, idom int32
	ancestor, best     int32
	bucket, next       int32
	cursor             int32
}

// Dominates reports whether every path from the root to b passes a. Both must be reachable.
func (d *Dominators) Dominates(a, b int32) bool {
	return uint32(d.Nodes[b].Pre-d.Nodes[a].Pre) < uint32(d.Nodes[a].Size)
}

// Compute finds the dominators of the graph rooted at node 0.
func (d *Dominators) Compute() {
	d.search()
	work := d.work
	for w := int32(len(work)) - 1; w > 0; w-- {
		semi := work[w].parent
		for _, pred := range d.Preds.Of(d.ByDFS[w]) {
			v := d.Nodes[pred].DFS
			if v > w {
				v = work[d.eval(v)].semi
			}
			if v >= 0 {
				semi = min(semi, v)
			}
		}
		parent := work[w].parent
		work[w].semi, work[w].ancestor = semi, parent
		work[w].next, work[semi].bucket = work[semi].bucket, w
		for v := work[parent].bucket; v != 0; v = work[v].next {
			work[v].idom = parent
			if u := d.eval(v); work[u].semi < work[v].semi {
				work[v].idom = u
			}
		}
		work[parent].bucket = 0
	}
	for w := 1; w < len(work); w++ {
		if work[w].idom != work[w].semi {
			work[w].idom = work[work[w].idom].idom
		}
		d.Nodes[d.ByDFS[w]].Idom = d.ByDFS[work[w].idom]
	}
	d.numberTree()
}

func (d *Dominators) search() {
	n := len(d.Succs.Start) - 1
	d.Nodes = scratch.Filled(d.Nodes, n, Node{Idom: -1, Pre: -1, DFS: -1})
	order, work := scratch.Empty(d.ByDFS, n), scratch.Empty(d.work, n)
	post := int32(0)
	for at, next := int32(-1), int32(0); ; {
		if next >= 0 {
			number := int32(len(order))
			d.Nodes[next].DFS, d.Nodes[next].Size = number, 1
			order = append(order, next)
			work = append(work, vertex{parent: at, semi: number, ancestor: -1, best: number, cursor: d.Succs.Start[next]})
			at, next = number, -1
		}
		node := order[at]
		for v, end := &work[at], d.Succs.Start[node+1]; v.cursor < end && next < 0; v.cursor++ {
			if to := d.Succs.Items[v.cursor]; d.Nodes[to].DFS < 0 {
				next = to
			}
		}
		if next < 0 {
			d.Nodes[node].Last, d.Nodes[node].Post = int32(len(order))-1, post
			post++
			if at = work[at].parent; at < 0 {
				break
			}
		}
	}
	d.ByDFS, d.work = order, work
}

// eval returns the vertex of least semidominator on the linked path above v.
func (d *Dominators) eval(v int32) int32 {
	work, path := d.work, d.stack[:0]
	for u := v; work[u].ancestor >= 0 && work[work[u].ancestor].ancestor >= 0; u = work[u].ancestor {
		path = append(path, u)
	}
	for i := len(path) - 1; i >= 0; i-- {
		u := &work[path[i]]
		above := &work[u.ancestor]
		if work[above.best].semi < work[u.best].semi {
			u.best = above.best
		}
		u.ancestor = above.ancestor
	}
	d.stack = path
	return work[v].best
}

// numberTree relies on a dominator preceding, in depth-first order, all it dominates.
func (d *Dominators) numberTree() {
	for w := len(d.ByDFS) - 1; w > 0; w-- {
		node := &d.Nodes[d.ByDFS[w]]
		d.Nodes[node.Idom].Size += node.Size
	}
	d.Nodes[0].Pre, d.work[0].cursor = 0, 1
	for w := 1; w < len(d.ByDFS); w++ {
		node, above := &d.Nodes[d.ByDFS[w]], &d.work[d.work[w].idom]
		node.Pre, d.work[w].cursor = above.cursor, above.cursor+1
		above.cursor += node.Size
	}
}
