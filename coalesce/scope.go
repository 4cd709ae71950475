package coalesce

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// chooseValues marks the values in scope and reports whether there are any, or any phis.
func (c *Context) chooseValues(stats *Stats) (needed bool, err error) {
	f := c.f
	// These loops run for every function, so they are written to need few branches.
	var kinds [16]int32
	values, instrs, flags := f.Values, f.Instrs, ir.Flags(0)
	for v := range values {
		kinds[values[v].Kind%16]++
		flags |= values[v].Flags
	}
	if kinds[ir.Register] > 0 {
		return false, f.Errorf(f.Pos, "the function has registers: it is phi-free already, and coalescing needs SSA")
	}
	stats.Values, needed = int(kinds[ir.Param]+kinds[ir.Result]), int(kinds[ir.Param]) > len(f.ParamTypes)
	c.wanted, c.updates = scratch.Zeroed(c.wanted, len(f.Values)), c.updates[:0]
	if c.options.Scope == ScopeAll {
		wanted := c.wanted[:len(values)]
		for v := range values {
			wanted[v] = isVariable(values[v].Kind) && values[v].Flags&ir.Pinned == 0
		}
	} else if flags&ir.Addressed != 0 {
		for v := range values {
			if values[v].Flags&ir.Addressed != 0 && isVariable(values[v].Kind) {
				c.choosePhi(ir.Value(v))
			}
		}
		needed = true
	}
	for b := ir.Entry + 1; needed && c.options.Scope != ScopeAll && int(b) < len(f.Blocks); b++ {
		for _, param := range f.Params(b) {
			c.choosePhi(param)
		}
	}
	for i := range instrs {
		switch in := &instrs[i]; in.Op {
		case ir.OpUpdate:
			c.choosePhi(in.Result)
			needed, c.updates = true, append(c.updates, in.Result)
		case ir.OpUndef:
			c.wanted[in.Result] = false
		}
	}
	return needed, nil
}

func isVariable(kind ir.ValueKind) bool { return kind == ir.Param || kind == ir.Result }

// choosePhi marks a block parameter, an update or an addressed value, if the scope takes it.
func (c *Context) choosePhi(v ir.Value) {
	if c.f.Values[v].Flags&ir.Pinned == 0 && (c.options.Scope != ScopeComposite || c.f.Info(v).IsComposite()) {
		c.wanted[v] = true
	}
}
