package graph

import "github.com/coalesce/coalesce/internal/scratch"

// Node is what Dominators finds out about one node. Both numberings are -1 for
// a node that the root does not reach.
type Node struct {
	Idom      int32 // immediate dominator; -1 for the root and unreachable nodes
	Pre, Size int32 // the node dominates those whose Pre is in [Pre, Pre+Size)
	DFS, Last int32 // its depth-first descendants are those whose DFS is in [DFS, Last]
	Post      int32 // depth-first post-order number
	Level     int32 // its depth in the dominator tree
	jump      int32 // a skew-binary jump pointer (Myers 1983), by which any dominator is logarithmically near
}

// Dominators computes dominator trees by Semi-NCA (Georgiadis 2005), without recursion. Jump pointers
// bound its search for common ancestors, which is quadratic at worst. Fill Succs and Preds, then call Compute.
type Dominators struct {
	Succs, Preds Lists
	Nodes        []Node
	ByDFS        []int32 // the reachable nodes in depth-first pre-order
	Cyclic       bool    // the root reaches a cycle

	work []vertex // indexed by depth-first number
	path []int32
}

type vertex struct {
	parent, semi    int32
	ancestor, least int32 // a shortcut up the depth-first tree, and the least semidominator that it passes
	cursor          int32 // its next edge to search
}

// Dominates reports whether every path from the root to b passes a. Both must be reachable.
func (d *Dominators) Dominates(a, b int32) bool {
	return uint32(d.Nodes[b].Pre-d.Nodes[a].Pre) < uint32(d.Nodes[a].Size)
}

// Common returns the innermost node that dominates both reachable nodes.
func (d *Dominators) Common(a, b int32) int32 {
	for !d.Dominates(a, b) {
		if node := &d.Nodes[a]; d.Dominates(node.jump, b) {
			a = node.Idom
		} else {
			a = node.jump
		}
	}
	return a
}

// Compute finds the dominators of the graph rooted at node 0.
func (d *Dominators) Compute() {
	d.search()
	d.findSemidominators()
	d.findIdoms()
	d.numberTree()
}

func (d *Dominators) search() {
	starts, succs, n := d.Succs.Start, d.Succs.Items, len(d.Succs.Start)-1
	d.Nodes, d.work = scratch.Filled(d.Nodes, n, Node{Idom: -1, Pre: -1, Size: 1, DFS: -1, Post: -1}), scratch.Sized(d.work, n)
	d.ByDFS, d.Cyclic = scratch.Sized(d.ByDFS, n), false
	nodes, work, order := d.Nodes[:n], d.work[:n], d.ByDFS[:n]
	nodes[0].DFS, order[0] = 0, 0
	work[0] = vertex{parent: -1}
	count, post := int32(1), int32(0)
	for at := int32(0); at >= 0; {
		v, node := &work[at], order[at]
		if v.cursor == starts[node+1] {
			nodes[node].Last, nodes[node].Post = count-1, post
			post++
			at = v.parent
			continue
		}
		to := succs[v.cursor]
		v.cursor++
		if next := &nodes[to]; next.DFS < 0 {
			next.DFS, order[count] = count, to
			work[count].parent, work[count].cursor = at, starts[to]
			at = count
			count++
		} else if next.Post < 0 {
			d.Cyclic = true
		}
	}
	d.ByDFS, d.work = order[:count], work[:count]
}

func (d *Dominators) findSemidominators() {
	for w := int32(len(d.work)) - 1; w > 0; w-- {
		own := &d.work[w]
		semi := own.parent
		if preds := d.Preds.Of(d.ByDFS[w]); len(preds) > 1 {
			for _, pred := range preds {
				if v := d.Nodes[pred].DFS; v > w {
					semi = min(semi, d.leastAbove(v, w))
				} else if v >= 0 {
					semi = min(semi, v)
				}
			}
		}
		own.semi, own.least, own.ancestor = semi, semi, own.parent
	}
}

// leastAbove returns the least semidominator of v and those of its depth-first ancestors that come after w.
func (d *Dominators) leastAbove(v, w int32) int32 {
	work, path := d.work, d.path[:0]
	for u := v; work[u].ancestor > w; u = work[u].ancestor {
		path = append(path, u)
	}
	for i := len(path) - 1; i >= 0; i-- {
		u := &work[path[i]]
		above := &work[u.ancestor]
		u.least, u.ancestor = min(u.least, above.least), above.ancestor
	}
	d.path = path
	return work[v].least
}

// findIdoms climbs from each node's parent to the first dominator that does not come after its semidominator.
func (d *Dominators) findIdoms() {
	nodes := d.Nodes
	for w := 1; w < len(d.work); w++ {
		idom, semi := d.ByDFS[d.work[w].parent], d.work[w].semi
		above := &nodes[idom]
		for above.DFS > semi {
			idom = above.Idom
			if nodes[above.jump].DFS > semi {
				idom = above.jump
			}
			above = &nodes[idom]
		}
		node, up := &nodes[d.ByDFS[w]], &nodes[above.jump]
		node.Idom, node.Level, node.jump = idom, above.Level+1, idom
		if above.Level-up.Level == up.Level-nodes[up.jump].Level {
			node.jump = up.jump
		}
	}
}

// numberTree relies on a dominator preceding, in depth-first order, all it dominates. Going backwards, it
// first gives each node its distance from the end of its dominator's interval.
func (d *Dominators) numberTree() {
	nodes, order := d.Nodes, d.ByDFS[1:]
	for i := len(order) - 1; i >= 0; i-- {
		node := &nodes[order[i]]
		above := &nodes[node.Idom]
		above.Size += node.Size
		node.Pre = above.Size - 1
	}
	nodes[0].Pre = 0
	for _, n := range order {
		node := &nodes[n]
		above := &nodes[node.Idom]
		node.Pre = above.Pre + above.Size - node.Pre
	}
}
