package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// demands holds the lanes of each value that a side effect depends on. An
// instruction without effects of which no lane is wanted is dead.
type demands struct {
	*model
	tree     *dom.Tree
	wanted   []uint64 // by value
	swept    []bool   // by value: its definition has passed on what was wanted at the time
	stale    []ir.Value
	computed int // at least the number of wanted lanes that are not renamed
}

// find sweeps backwards, so that it meets all uses of a value before its
// definition, except those round a loop. These make the value stale.
func (d *demands) find(m *model, tree *dom.Tree) {
	d.model, d.tree = m, tree
	f := m.f
	d.wanted, d.swept = scratch.Zeroed(d.wanted, len(f.Values)), scratch.Zeroed(d.swept, len(f.Values))
	d.stale, d.computed = d.stale[:0], 0
	for _, b := range slices.Backward(tree.Order) {
		code := f.Code(b)
		for j := len(code) - 1; j >= 0; j-- {
			in := &code[j]
			d.swept[in.Result] = true
			if d.runs(in) {
				d.wantOperands(in)
			}
		}
		for _, param := range f.Params(b) {
			d.swept[param] = true
			if d.wanted[param] != 0 {
				d.wantArguments(param)
			}
		}
	}
	for len(d.stale) > 0 {
		v := scratch.Pop(&d.stale)
		d.swept[v] = true
		if f.Def(v) != nil {
			d.wantOperands(f.Def(v))
		} else {
			d.wantArguments(v)
		}
	}
}

func (d *demands) runs(in *ir.Instr) bool {
	return d.wanted[in.Result] != 0 || in.Op.HasEffects() && !opaque.IsNonSemantic(d.f, in)
}

func (d *demands) want(v ir.Value, lanes uint64) {
	if lanes&^d.wanted[v] == 0 {
		return
	}
	d.wanted[v] |= lanes
	if d.swept[v] {
		d.swept[v] = false
		d.stale = append(d.stale, v)
	}
}

func (d *demands) wantOperands(in *ir.Instr) {
	written := d.wanted[in.Result]
	if pieces := d.renames(in); pieces != nil {
		for _, p := range pieces {
			d.want(p.arg, written>>p.to&laneMask(0, p.n)<<p.from)
		}
		return
	}
	d.computed += bits.OnesCount64(written)
	for _, arg := range d.f.Args(in) {
		d.want(arg, d.reads(in, arg, written))
	}
}

func (d *demands) wantArguments(param ir.Value) {
	f, lanes := d.f, d.wanted[param]
	d.computed += bits.OnesCount64(lanes)
	def := &f.Values[param]
	for _, e := range f.In(def.Block) {
		if edge := &f.Edges[e]; d.tree.Reachable(edge.From) {
			d.want(f.EdgeArgs(edge)[def.Index], lanes)
		}
	}
}
