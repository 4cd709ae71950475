package multicut

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

const (
	maxChosen = 256 // bounds the recursion: a cluster that needs more edges is left unsolved
	sweeps    = 3   // of repricing, for each bound
)

// hitter finds the lightest set of edges that hits every path, by branch and
// bound. Paths that share edges form a cluster, and each cluster is solved alone.
type hitter struct {
	chosen []bool // by edge

	edges    []Edge
	paths    *graph.Lists
	steps    *int
	solved   int32   // paths before this one were there at the last call
	cluster  []int32 // union-find over edges
	keys     []int32
	clusters graph.Lists

	unit      int64   // divides every weight; the search counts in it
	fine      int64   // prices and slacks count in this fraction of the unit
	prices    []int64 // by path
	seen      []int32 // by edge: stamp
	stamp     int32
	touched   []int32
	banned    []bool
	slack     []int64
	stack     []int32 // lists of paths and of edges, one of each per level
	picked    []int32
	best      []int32
	weight    int64 // of best
	exhausted bool
}

func (h *hitter) reset(edges []Edge, paths *graph.Lists, steps *int) {
	h.edges, h.paths, h.steps, h.solved = edges, paths, steps, 0
	h.chosen, h.banned = scratch.Zeroed(h.chosen, len(edges)), scratch.Zeroed(h.banned, len(edges))
	h.slack, h.cluster = scratch.Sized(h.slack, len(edges)), graph.Singletons(h.cluster, len(edges))
	h.prices, h.seen, h.stamp = h.prices[:0], scratch.Zeroed(h.seen, len(edges)), 0
	h.unit, h.fine = 0, 1<<10
	for _, e := range edges {
		for other := e.Weight; other != 0; {
			h.unit, other = other, h.unit%other
		}
		if e.Weight > math.MaxInt32 {
			h.fine = 1
		}
	}
}

// solve updates chosen for the paths added since the last call and returns its
// weight, or false if the budget ran out first. The forest is a solution, whose
// cut hits every path and is the answer to beat.
func (h *hitter) solve(forest []int32) (weight int64, ok bool) {
	count := int32(len(h.paths.Start) - 1)
	for path := h.solved; path < count; path++ {
		edges := h.paths.Of(path)
		h.prices = append(h.prices, 0)
		for _, e := range edges[1:] {
			h.cluster[graph.Find(h.cluster, e)] = graph.Find(h.cluster, edges[0])
		}
	}
	h.keys = h.keys[:0]
	for path := range count {
		h.keys = append(h.keys, graph.Find(h.cluster, h.paths.Of(path)[0]))
	}
	h.clusters.Group(len(h.edges), h.keys)
	for root := range int32(len(h.edges)) {
		if paths := h.clusters.Of(root); len(paths) > 0 && paths[len(paths)-1] >= h.solved && !h.solveCluster(paths, forest) {
			return 0, false
		}
	}
	h.solved = count
	for e, chosen := range h.chosen {
		if chosen {
			weight += h.edges[e].Weight
		}
	}
	return weight, true
}

func (h *hitter) solveCluster(paths, forest []int32) bool {
	slices.SortFunc(paths, func(a, b int32) int { return cmp.Or(len(h.paths.Of(a))-len(h.paths.Of(b)), int(a-b)) })
	h.weight, h.best, h.exhausted = 0, h.best[:0], false
	h.stamp++
	for _, path := range paths {
		for _, e := range h.paths.Of(path) {
			if edge := &h.edges[e]; h.seen[e] != h.stamp && graph.Find(forest, edge.A) != graph.Find(forest, edge.B) {
				h.weight, h.best = h.weight+edge.Weight/h.unit, append(h.best, e)
			}
			h.chosen[e], h.seen[e] = false, h.stamp
		}
	}
	h.branch(paths, 0)
	for _, e := range h.best {
		h.chosen[e] = true
	}
	return !h.exhausted
}

// branch hits the paths with edges that are not banned, having spent so much on picked.
func (h *hitter) branch(paths []int32, spent int64) {
	if len(paths) == 0 {
		if spent < h.weight {
			h.weight, h.best = spent, append(h.best[:0], h.picked...)
		}
		return
	}
	h.exhausted = h.exhausted || *h.steps < 0 || len(h.picked) == maxChosen
	if h.exhausted {
		return
	}
	gap, feasible := h.gap(paths, spent)
	if !feasible {
		return
	}
	base, before := len(h.stack), h.weight
	// Picking an edge raises the bound by its slack, which rules some edges out.
	tightest := h.banAndNarrow(paths, gap)
	ruledOut := len(h.stack)
	for _, e := range h.paths.Of(tightest) {
		if !h.banned[e] {
			h.stack = append(h.stack, e)
		}
	}
	choices := len(h.stack)
	slices.SortFunc(h.stack[ruledOut:], func(a, b int32) int { return cmp.Or(cmp.Compare(h.slack[a], h.slack[b]), int(a-b)) })
	for i := ruledOut; i < choices && gap >= (before-h.weight)*h.fine; i++ {
		e := h.stack[i]
		for _, path := range paths {
			if !slices.Contains(h.paths.Of(path), e) {
				h.stack = append(h.stack, path)
			}
		}
		h.picked = append(h.picked, e)
		h.branch(h.stack[choices:], spent+h.edges[e].Weight/h.unit)
		h.picked, h.stack = h.picked[:len(h.picked)-1], h.stack[:choices]
		h.banned[e] = true
	}
	for _, e := range h.stack[base:] {
		h.banned[e] = false
	}
	h.stack = h.stack[:base]
}

// gap returns how far the lower bound for the paths may rise before it rules
// out a better answer than best, or false if it does so already.
//
// Give each path any price, and call an edge's weight less the prices of its paths
// its slack. The prices plus the negative slacks are a lower bound. Each path in
// turn takes the price that leaves its two tightest edges equally far either side
// of zero (Wedelin 1995). Prices carry over from call to call.
func (h *hitter) gap(paths []int32, spent int64) (gap int64, feasible bool) {
	h.touched = h.touched[:0]
	h.stamp++
	bound := int64(0)
	for _, path := range paths {
		for _, e := range h.paths.Of(path) {
			if h.seen[e] != h.stamp && !h.banned[e] {
				h.seen[e] = h.stamp
				h.slack[e] = h.edges[e].Weight / h.unit * h.fine
				h.touched = append(h.touched, e)
			}
			h.slack[e] -= h.prices[path]
		}
		bound += h.prices[path]
	}
	for range sweeps {
		for _, path := range paths {
			rise, ok := h.reprice(path)
			if !ok {
				return 0, false
			}
			bound += rise
		}
		// Weights are whole, so a better answer is better by one at least.
		gap = (h.weight-1-spent)*h.fine - bound
		for _, e := range h.touched {
			gap -= min(0, h.slack[e])
		}
		if gap < 0 {
			return 0, false
		}
	}
	return gap, true
}

// reprice returns by how much it raised the price of a path, or false if all its edges are banned.
func (h *hitter) reprice(path int32) (rise int64, ok bool) {
	edges := h.paths.Of(path)
	*h.steps -= len(edges)
	least, second := int64(math.MaxInt64), int64(math.MaxInt64)
	for _, e := range edges {
		if !h.banned[e] {
			least, second = min(least, h.slack[e]), min(second, max(least, h.slack[e]))
		}
	}
	if least == math.MaxInt64 {
		return 0, false
	}
	if second == math.MaxInt64 {
		second = least + 64*h.fine // the one edge left must be picked, so any price is fair
	}
	rise = max(-h.prices[path], (least+second)/2)
	h.prices[path] += rise
	for _, e := range edges {
		h.slack[e] -= rise
	}
	return rise, true
}

// banAndNarrow bans, and pushes, the edges whose slack exceeds the gap. It returns the path with the fewest edges left.
func (h *hitter) banAndNarrow(paths []int32, gap int64) (tightest int32) {
	fewest := math.MaxInt
	for _, path := range paths {
		left := 0
		for _, e := range h.paths.Of(path) {
			switch {
			case h.banned[e]:
			case h.slack[e] > gap:
				h.banned[e], h.stack = true, append(h.stack, e)
			default:
				left++
			}
		}
		if left < fewest {
			fewest, tightest = left, path
		}
	}
	return tightest
}
