package spirv

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// markAddressed flags the values that Write needs in a variable.
func (r *funcReader) markAddressed() {
	f := r.f
	for _, v := range r.stored {
		address(&f.Values[r.b.Actual(v)])
	}
	for _, v := range r.extracts {
		if args := f.Args(f.Def(v)); !r.isDirect(f, args) {
			address(&f.Values[args[0]])
		}
	}
	if len(r.locals) > r.firstLocal {
		r.addressArguments()
	}
}

// addressArguments keeps "x += y" in a loop from becoming "t = x + y" and later "x = t".
// That happens to an argument of a local's parameter that has no register, unless its edge alone uses it, at once.
func (r *funcReader) addressArguments() {
	f := r.f
	r.uses = scratch.Zeroed(r.uses, len(f.Values))
	for _, v := range f.Operands {
		r.uses[v] = min(r.uses[v]+1, 2)
	}
	for b := ir.Entry + 1; int(b) < len(f.Blocks); b++ {
		for _, p := range f.Params(b) {
			param := &f.Values[p]
			if param.ID != 0 {
				continue
			}
			for _, e := range f.In(b) {
				v := f.EdgeArgs(&f.Edges[e])[param.Index]
				if def := &f.Values[v]; def.Kind == ir.Result && (r.uses[v] > 1 || def.Block != f.Edges[e].From) && coalesce.KeyOf(def) == coalesce.KeyOf(param) {
					address(def)
				}
			}
		}
	}
}

func address(def *ir.ValueDef) {
	if (def.Kind == ir.Result || def.Kind == ir.Param) && def.Flags&ir.Pinned == 0 {
		def.Flags |= ir.Addressed
	}
}
