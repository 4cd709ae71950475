package reach

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
)

// walker walks backwards from a variable's uses to its definition.
//
// Done block by block, that costs variables × blocks. But a variable that is
// live on entry to b is live in b's approach, whichever variable it is: b's
// immediate dominator and the blocks that reach b without passing it. Where the
// approach is one run of the pre-order, as it nearly always is, b is linked to
// its dominator with the run's end, and path compression (Tarjan 1979) crosses
// any number of linked blocks in one step. Blocks are named by pre-order index.
type walker struct {
	sets  *Sets
	nodes []node

	stamp    int32
	queue    []int32
	next     int // in queue
	found    []Interval
	widest   struct{ from, to int32 } // blocks strictly inside have had their predecessors found
	furthest int32                    // the end of the last block covered
	credit   int                      // steps that summaries may still spend beyond their share
	path     []int32
	sorter   radix.Sorter
	approach []Interval
	delayed  []delayedLink
}

// delayedLink is that of a block whose approach has gaps, all of them in a loop around
// it, as after a loop with a break. It holds for the variables from outside that loop.
type delayedLink struct {
	block, end int32
	next       int32 // of the same loop header; 0 ends the list
}

type node struct {
	idom int32
	end  int32 // the approach is [idom, end); 0 if the block is not linked

	delayed int32 // of a loop header: the list of links that wait for it

	seen, covered int32 // stamps: the variable is live on entry, and throughout

	// A summary of the links from this block up to the ancestor above.
	above  int32
	maxEnd int32 // the furthest end of an approach
	gap    int32 // the lowest block that no approach from above comes up to; 0 if none
}

func (w *walker) begin(s *Sets) {
	w.sets, w.stamp = s, 0
	w.nodes = scratch.Zeroed(w.nodes, len(s.tree.Order))
	w.delayed = append(w.delayed[:0], delayedLink{})
	w.credit = 4 * len(s.f.Edges)
}

// start begins a walk that stops at the block top.
func (w *walker) start(top int32) {
	w.stamp++
	w.nodes[top].seen = w.stamp
	w.queue, w.next, w.found = w.queue[:0], 0, w.found[:0]
	w.widest.from, w.widest.to, w.furthest = 0, 0, 0
}

// push notes that the variable is live on entry to b.
func (w *walker) push(b int32) {
	if w.nodes[b].seen != w.stamp {
		w.nodes[b].seen = w.stamp
		w.queue = append(w.queue, b)
	}
}

func (w *walker) add(live Interval) {
	if n := len(w.found) - 1; n >= 0 && live.From <= w.found[n].To && w.found[n].From <= live.To {
		w.found[n] = Interval{min(live.From, w.found[n].From), max(live.To, w.found[n].To)}
	} else {
		w.found = append(w.found, live)
	}
}

// hasFound reports whether the latest interval holds the given one.
func (w *walker) hasFound(live Interval) bool {
	n := len(w.found) - 1
	return n >= 0 && w.found[n].From <= live.From && live.From < w.found[n].To && live.To <= w.found[n].To
}

// appendFound appends what the walk found, ascending and with intervals that touch made one.
func (w *walker) appendFound(out []Interval) []Interval {
	if len(w.found) == 1 {
		return append(out, w.found[0])
	}
	for _, live := range w.found {
		w.sorter.Add(uint32(live.From))
	}
	order := w.sorter.Sort()
	open := w.found[order[0]]
	for _, i := range order[1:] {
		if live := w.found[i]; live.From <= open.To {
			open.To = max(open.To, live.To)
		} else {
			out, open = append(out, open), live
		}
	}
	return append(out, open)
}

// cover notes that the variable is live through the blocks [from, to), and that
// of their predecessors only those of the first remain to be found.
func (w *walker) cover(from, to int32) {
	w.add(Interval{w.sets.start[from], w.sets.start[to]})
	w.furthest = max(w.furthest, to)
	if to-from > w.widest.to-w.widest.from {
		w.widest.from, w.widest.to = from, to
	}
	w.push(from)
}

// run finishes the walk and returns the steps it took, or gives up once they pass the limit.
func (w *walker) run(limit int) (steps int) {
	f, tree := w.sets.f, w.sets.tree
	for ; w.next < len(w.queue) && steps <= limit; w.next++ {
		b := w.queue[w.next]
		steps++
		switch {
		case b > w.widest.from && b < w.widest.to:
		case w.nodes[b].end != 0:
			w.climb(b)
		default:
			in := f.In(tree.Order[b])
			for _, e := range in {
				if pred := tree.Index(f.Edges[e].From); pred >= 0 && w.nodes[pred].covered != w.stamp {
					w.nodes[pred].covered = w.stamp
					w.cover(pred, pred+1)
				}
			}
			steps += len(in)
		}
	}
	return steps
}

// climb covers the approaches of the linked block b and its ancestors, as far up as they touch.
func (w *walker) climb(b int32) {
	n := &w.nodes[b]
	if w.nodes[n.above].end != 0 {
		w.compress(b)
	}
	switch n.gap {
	case 0:
		w.cover(n.above, n.maxEnd)
	case b:
		w.cover(n.idom, n.end)
	default:
		// No approach from above passes the gap, so maxEnd comes from below it.
		w.cover(n.gap, n.maxEnd)
	}
}

// compress extends b's summary up to the first ancestor that is not linked.
func (w *walker) compress(b int32) {
	path := w.path[:0]
	for ; w.nodes[w.nodes[b].above].end != 0; b = w.nodes[b].above {
		path = append(path, b)
	}
	for i := len(path) - 1; i >= 0; i-- {
		lower := &w.nodes[path[i]]
		upper := &w.nodes[lower.above]
		if lower.gap <= upper.maxEnd {
			lower.gap = upper.gap
		}
		lower.above, lower.maxEnd = upper.above, max(lower.maxEnd, upper.maxEnd)
	}
	w.path = path
}

// summarise links b if its approach is one run. The budget keeps all summaries
// together linear; a block left unlinked only makes walks slower. It returns b's dominator.
func (w *walker) summarise(b int32) int32 {
	s, block, n := w.sets, w.sets.tree.Order[b], &w.nodes[b]
	for at := n.delayed; at != 0; at = w.delayed[at].next {
		w.link(w.delayed[at].block, w.delayed[at].end)
	}
	n.idom = s.tree.Index(s.tree.Idom(block))
	preds := len(s.f.In(block))
	if preds == 1 {
		w.link(b, n.idom+1)
		return n.idom
	}
	w.start(n.idom)
	w.push(b)
	share := 16 + 8*preds
	limit := share + w.credit/2
	steps := w.run(limit)
	if steps <= limit {
		w.approach = w.appendFound(w.approach[:0])
		if len(w.approach) > 1 {
			steps += w.delayLink(b, limit-steps)
		} else {
			w.link(b, w.furthest)
		}
	}
	w.credit = max(0, w.credit+min(share-steps, 8))
	return n.idom
}

func (w *walker) link(b, end int32) {
	n := &w.nodes[b]
	n.end, n.above, n.maxEnd = end, n.idom, end
	if end < b {
		n.gap = b
	}
}

// delayLink looks for the innermost loop that holds b's dominator and the gaps
// of the approach just found. It returns the steps it took, and gives up past the limit.
func (w *walker) delayLink(b int32, limit int) (steps int) {
	f, tree := w.sets.f, w.sets.tree
	loop := tree.LoopOf(tree.Order[w.nodes[b].idom])
	for i, run := range w.approach[1:] {
		for gap := tree.Index(w.sets.BlockAt(w.approach[i].To)); w.sets.start[gap] < run.From; gap++ {
			for other := tree.LoopOf(tree.Order[gap]); other != loop; steps++ {
				if other == dom.NoLoop || loop == dom.NoLoop || steps > limit {
					return steps
				}
				if tree.Loops[other].Depth > tree.Loops[loop].Depth {
					other = tree.Loops[other].Parent
				} else {
					loop = tree.Loops[loop].Parent
				}
			}
			for _, e := range f.In(tree.Order[gap]) {
				steps++
				if tree.Index(f.Edges[e].From) >= w.furthest || steps > limit {
					return steps
				}
			}
		}
	}
	if loop != dom.NoLoop && !tree.Loops[loop].Irreducible {
		header := &w.nodes[tree.Index(tree.Loops[loop].Header)]
		w.delayed = append(w.delayed, delayedLink{b, w.furthest, header.delayed})
		header.delayed = int32(len(w.delayed) - 1)
	}
	return steps
}
