package multicut

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// maxChosen bounds the recursion: a cluster that needs more edges is left unsolved.
const maxChosen = 256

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
}

// solve updates chosen for the paths added since the last call and returns its
// weight. It reports false if the budget ran out first.
func (h *hitter) solve() (weight int64, ok bool) {
	count := int32(len(h.paths.Start) - 1)
	for path := h.solved; path < count; path++ {
		edges := h.paths.Of(path)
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
		if paths := h.clusters.Of(root); len(paths) > 0 && paths[len(paths)-1] >= h.solved && !h.solveCluster(paths) {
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

func (h *hitter) solveCluster(paths []int32) bool {
	slices.SortFunc(paths, func(a, b int32) int { return cmp.Or(len(h.paths.Of(a))-len(h.paths.Of(b)), int(a-b)) })
	for _, path := range paths {
		for _, e := range h.paths.Of(path) {
			h.chosen[e] = false
		}
	}
	h.weight, h.best, h.exhausted = math.MaxInt64, h.best[:0], false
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
	if h.exhausted = h.exhausted || *h.steps < 0 || len(h.picked) == maxChosen; h.exhausted {
		return
	}
	bound := h.lowerBound(paths)
	if bound >= h.weight-spent {
		return
	}
	base := len(h.stack)
	// Picking an edge raises the bound by its slack, which rules some edges out.
	tightest := h.banAndNarrow(paths, h.weight-spent-bound)
	ruledOut := len(h.stack)
	for _, e := range h.paths.Of(tightest) {
		if !h.banned[e] {
			h.stack = append(h.stack, e)
		}
	}
	choices := len(h.stack)
	slices.SortFunc(h.stack[ruledOut:], func(a, b int32) int { return cmp.Or(cmp.Compare(h.slack[a], h.slack[b]), int(a-b)) })
	for i := ruledOut; i < choices && bound < h.weight-spent; i++ {
		e := h.stack[i]
		for _, path := range paths {
			if !slices.Contains(h.paths.Of(path), e) {
				h.stack = append(h.stack, path)
			}
		}
		h.picked = append(h.picked, e)
		h.branch(h.stack[choices:], spent+h.edges[e].Weight)
		h.picked, h.stack, h.banned[e] = h.picked[:len(h.picked)-1], h.stack[:choices], true
	}
	for _, e := range h.stack[base:] {
		h.banned[e] = false
	}
	h.stack = h.stack[:base]
}

// lowerBound packs the paths into the weights of the edges that are not banned.
func (h *hitter) lowerBound(paths []int32) (bound int64) {
	for _, path := range paths {
		edges := h.paths.Of(path)
		*h.steps -= len(edges)
		for _, e := range edges {
			h.slack[e] = h.edges[e].Weight
		}
	}
	for _, path := range paths {
		amount := int64(math.MaxInt64)
		for _, e := range h.paths.Of(path) {
			if !h.banned[e] {
				amount = min(amount, h.slack[e])
			}
		}
		if amount == math.MaxInt64 {
			return amount
		}
		for _, e := range h.paths.Of(path) {
			h.slack[e] -= amount
		}
		bound += amount
	}
	return bound
}

// banAndNarrow bans, and pushes, the edges whose slack reaches the gap. It returns the path with the fewest edges left.
func (h *hitter) banAndNarrow(paths []int32, gap int64) (tightest int32) {
	fewest := math.MaxInt
	for _, path := range paths {
		left := 0
		for _, e := range h.paths.Of(path) {
			switch {
			case h.banned[e]:
			case h.slack[e] >= gap:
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
