package coalesce

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Affinity is a copy that remains unless Src and Dst share a register.
type Affinity struct {
	Src, Dst ir.Value // an argument and its parameter, or the base and the result of an update
	Edge     int32    // index in the function's Edges; -1 for an update
	Cost     int64
}

// collect numbers the values that get registers and lists the affinities between them.
func (c *Context) collect() {
	f := c.f
	c.order, c.nodeOf = c.Live.Values, scratch.Sized(c.nodeOf, len(f.Values))
	args := 0
	for e := range f.Edges {
		args += f.Edges[e].Args.Len()
	}
	c.Affinities = scratch.Empty(c.Affinities, args+len(c.updates))
	for node, v := range c.order {
		c.nodeOf[v] = int32(node)
	}
	for _, b := range c.Tree.Order[1:] {
		if f.Blocks[b].Params.Len() > 0 {
			c.collectEdges(b)
		}
	}
	for _, v := range c.updates {
		if def := &f.Values[v]; c.wanted[v] && c.Tree.Reachable(def.Block) {
			c.addAffinity(f.Args(f.Def(v))[0], v, -1, c.Tree.BlockWeight(def.Block))
		}
	}
}

func (c *Context) collectEdges(b ir.Block) {
	f := c.f
	for _, e := range f.In(b) {
		edge := &f.Edges[e]
		if !c.Tree.Reachable(edge.From) {
			continue
		}
		weight, args := c.Tree.EdgeWeight(edge), f.EdgeArgs(edge)
		for i, param := range f.Params(b) {
			if c.wanted[param] && c.Live.Read(param) {
				c.addAffinity(args[i], param, e, weight)
			}
		}
	}
}

func (c *Context) addAffinity(src, dst ir.Value, edge int32, weight int64) {
	if c.wanted[src] && src != dst {
		c.Affinities = append(c.Affinities, Affinity{src, dst, edge, weight * int64(c.f.Info(dst).Words)})
	}
}
