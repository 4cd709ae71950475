package dom

import "github.com/coalesce/coalesce/ir"

// BlockWeight is how often the reachable block b is taken to run: its
// frequency if the function has those, else 8 to the power of its loop depth, up to four.
func (t *Tree) BlockWeight(b ir.Block) int64 {
	if t.frequencies {
		return max(1, int64(t.f.Blocks[b].Frequency))
	}
	return 1 << (3 * min(t.depth(t.loop[b]), MaxWeightedDepth))
}

// EdgeWeight is BlockWeight for an edge, which is in the loops that hold both
// its ends. With frequencies it is the most that those of the blocks allow.
func (t *Tree) EdgeWeight(edge *ir.Edge) int64 {
	if !t.frequencies {
		return 1 << (3 * t.WeightedDepth(edge.From, edge.To))
	}
	remaining := t.BlockWeight(edge.From)
	if out := t.f.Out(edge.From); len(out) == 2 {
		for _, other := range out {
			if other.To != edge.To && len(t.f.In(other.To)) == 1 {
				remaining -= t.BlockWeight(other.To)
			}
		}
	}
	return max(1, min(remaining, t.BlockWeight(edge.To)))
}

func hasFrequencies(f *ir.Func) bool {
	for b := range f.Blocks {
		if f.Blocks[b].Frequency != 0 {
			return true
		}
	}
	return false
}
