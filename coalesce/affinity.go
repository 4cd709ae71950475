package coalesce

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Affinity is a copy that remains unless Src and Dst share a register.
type Affinity struct {
	Src, Dst ir.Value // an argument and its parameter, or the base and the result of an update
	Edge     int32    // index in the function's Edges; -1 for an update
	Cost     int64
}

// BlockWeight is how often the reachable block b is taken to run: its
// frequency if the function has those, else 8 to the power of its loop depth, up to four.
func (c *Context) BlockWeight(b ir.Block) int64 {
	if c.frequencies {
		return max(1, int64(c.f.Blocks[b].Frequency))
	}
	return 1 << (3 * c.Tree.WeightedDepth(b, b))
}

// EdgeWeight is BlockWeight for an edge, which is in the loops that hold both
// its ends. With frequencies it is the most that those of the blocks allow.
func (c *Context) EdgeWeight(edge *ir.Edge) int64 {
	if !c.frequencies {
		return 1 << (3 * c.Tree.WeightedDepth(edge.From, edge.To))
	}
	remaining := c.BlockWeight(edge.From)
	if out := c.f.Out(edge.From); len(out) == 2 {
		for _, other := range out {
			if other.To != edge.To && len(c.f.In(other.To)) == 1 {
				remaining -= c.BlockWeight(other.To)
			}
		}
	}
	return max(1, min(remaining, c.BlockWeight(edge.To)))
}

func hasFrequencies(f *ir.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b ir.BlockDef) bool { return b.Frequency != 0 })
}

// collect lists the values that get registers and the affinities between them.
func (c *Context) collect() {
	f := c.f
	c.nodeOf = scratch.Sized(c.nodeOf, len(f.Values))
	c.order, c.Affinities = scratch.Empty(c.order, len(f.Values)), scratch.Empty(c.Affinities, len(f.Edges))
	for _, b := range c.Tree.Order {
		for _, param := range f.Params(b) {
			if c.wanted[param] && c.Live.Read(param) {
				c.addNode(param)
			}
		}
		code := f.Code(b)
		for i := range code {
			in := &code[i]
			if !c.wanted[in.Result] {
				continue
			}
			c.addNode(in.Result)
			if in.Op == ir.OpUpdate {
				c.addAffinity(f.Args(in)[0], in.Result, -1, c.BlockWeight(b))
			}
		}
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			edge := &f.Edges[e]
			if edge.Args.Len() == 0 {
				continue
			}
			weight, args := c.EdgeWeight(edge), f.EdgeArgs(edge)
			for i, param := range f.Params(edge.To) {
				if c.wanted[param] && c.Live.Read(param) {
					c.addAffinity(args[i], param, e, weight)
				}
			}
		}
	}
}

func (c *Context) addNode(v ir.Value) {
	c.nodeOf[v] = int32(len(c.order))
	c.order = append(c.order, v)
}

func (c *Context) addAffinity(src, dst ir.Value, edge int32, weight int64) {
	if c.wanted[src] && src != dst {
		c.Affinities = append(c.Affinities, Affinity{src, dst, edge, weight * int64(c.f.Info(dst).Words)})
	}
}
