package vec4

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// placeExports puts into the export register what is computed only to leave,
// and the exported vectors that have to be gathered anyway.
func (c *Context) placeExports() {
	for _, e := range c.exports {
		var sources [4]Lane
		lanes := part(c.lanes, e.lanes)
		for i, a := range lanes {
			if sources[i] = a; int(a) >= c.computed {
				sources[i], c.atoms[a].lane = c.atoms[a].source, At(Out, i)
			}
		}
		for i, a := range sources[:len(lanes)] {
			if a >= 0 && c.onlyExported(&c.bundles[c.atoms[a].bundle], sources[:len(lanes)], e) {
				c.atoms[a].lane = At(Out, i)
			}
		}
	}
}

func (c *Context) onlyExported(b *bundle, sources []Lane, e export) bool {
	for i, a := range c.atomsOf(b) {
		if a.reads != 1 || !slices.Contains(sources, Lane(b.first)+Lane(i)) {
			return false
		}
	}
	return b.at >= e.fence
}

// checkInputs refuses pinned inputs that the file cannot hold as they are given.
func (c *Context) checkInputs(inputs []Lane, file int) error {
	f, params := c.f, c.f.Params(ir.Entry)
	if len(inputs) > len(params) {
		return f.Errorf(f.Pos, "%d inputs are pinned, but the function has only %d", len(inputs), len(params))
	}
	var pinned []int
	for i, first := range inputs {
		lay := c.layout(params[i])
		switch {
		case first == NoLane:
			continue
		case first < 0 || int(first)+int(lay.size) > 4*file:
			return f.Errorf(f.Pos, "input %s is pinned outside the file of %d registers", f.Describe(params[i]), file)
		case first.Index() != 0 && (!lay.isVector() || first.Index()+int(lay.size) > 4 || lay.paired != 0 && first.Index() != 2):
			return f.Errorf(f.Pos, "input %s cannot start at %s: only a vector may start within a register, and not so that it or a 64-bit scalar is split", f.Describe(params[i]), first)
		}
		pinned = append(pinned, i)
	}
	slices.SortFunc(pinned, func(i, j int) int { return cmp.Or(cmp.Compare(inputs[i], inputs[j]), i-j) })
	for k := 1; k < len(pinned); k++ {
		if i, j := pinned[k-1], pinned[k]; inputs[i]+Lane(c.layout(params[i]).size) > inputs[j] {
			return f.Errorf(f.Pos, "inputs %s and %s are both pinned to %s", f.Describe(params[i]), f.Describe(params[j]), inputs[j])
		}
	}
	return nil
}

// placeInputs comes before all other placement, so nothing is in its way.
func (c *Context) placeInputs(inputs []Lane) {
	for i, first := range inputs {
		if first == NoLane {
			continue
		}
		param := c.f.Params(ir.Entry)[i]
		lay := c.layout(param)
		c.top = max(c.top, (int32(first)+lay.size+3)/4)
		if lay.block && c.wanted[param] != 0 {
			c.settleBlock(param, first)
			continue
		}
		var r request
		for k, a := range c.lanesOf(param) {
			if a == NoLane {
				continue
			}
			b := &c.bundles[c.atoms[a].bundle]
			if r.lanes[int32(a)-b.first] = first + Lane(k); int32(a)-b.first == int32(b.n)-1 {
				c.ask(&r, b)
				c.settleBundle(b, &r)
			}
		}
	}
}
