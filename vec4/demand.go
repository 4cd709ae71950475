package vec4

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// demands holds the lanes of each value that a side effect depends on. An
// instruction without effects of which no lane is wanted is dead.
type demands struct {
	wanted   []uint64 // by value
	swept    []bool   // by value: its definition has passed on what was wanted at the time
	stale    []ir.Value
	computed int // at least the number of wanted lanes that are not renamed
}

// findDemands sweeps backwards, so that it meets all uses of a value before its
// definition, except those round a loop. These make the value stale.
func (c *Context) findDemands() {
	f, order := c.f, c.core.Tree.Order
	c.wanted, c.swept = scratch.Zeroed(c.wanted, len(f.Values)), scratch.Zeroed(c.swept, len(f.Values))
	c.stale, c.computed = c.stale[:0], 0
	for i := len(order) - 1; i >= 0; i-- {
		code := f.Code(order[i])
		for j := len(code) - 1; j >= 0; j-- {
			in := &code[j]
			if c.swept[in.Result] = true; c.runs(in) {
				c.wantOperands(in)
			}
		}
		for _, param := range f.Params(order[i]) {
			if c.swept[param] = true; c.wanted[param] != 0 {
				c.wantArguments(param)
			}
		}
	}
	for len(c.stale) > 0 {
		v := scratch.Pop(&c.stale)
		if c.swept[v] = true; f.Def(v) != nil {
			c.wantOperands(f.Def(v))
		} else {
			c.wantArguments(v)
		}
	}
}

func (c *Context) runs(in *ir.Instr) bool {
	return c.wanted[in.Result] != 0 || in.Op.HasEffects() && !opaque.IsNonSemantic(c.f, in)
}

func (c *Context) want(v ir.Value, lanes uint64) {
	if lanes&^c.wanted[v] == 0 {
		return
	}
	if c.wanted[v] |= lanes; c.swept[v] {
		c.swept[v], c.stale = false, append(c.stale, v)
	}
}

func (c *Context) wantOperands(in *ir.Instr) {
	written := c.wanted[in.Result]
	if pieces := c.renames(in); pieces != nil {
		for _, p := range pieces {
			c.want(p.arg, written>>p.to&laneMask(0, p.n)<<p.from)
		}
		return
	}
	c.computed += bits.OnesCount64(written)
	for _, arg := range c.f.Args(in) {
		c.want(arg, c.reads(in, arg, written))
	}
}

func (c *Context) wantArguments(param ir.Value) {
	f, lanes := c.f, c.wanted[param]
	c.computed += bits.OnesCount64(lanes)
	def := &f.Values[param]
	for _, e := range f.In(def.Block) {
		if edge := &f.Edges[e]; c.core.Tree.Reachable(edge.From) {
			c.want(f.EdgeArgs(edge)[def.Index], lanes)
		}
	}
}
