package spirv

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
)

// markAddressed flags the values that Write needs in a variable, because they are indexed at run time.
func (r *funcReader) markAddressed() {
	f := r.f
	var seen []bool // by value
	for _, v := range r.extracts {
		args := f.Args(f.Def(v))
		if r.isDirect(f, args) {
			continue
		}
		if seen == nil {
			seen = make([]bool, len(f.Values))
		}
		address(f, args[0], seen)
	}
}

// address flags the first variable that v is assigned from, as the others can then share its
// register. A constant needs none, since it gets a table.
func address(f *ir.Func, v ir.Value, seen []bool) {
	for ; !seen[v]; v = f.Args(f.Def(v))[0] {
		seen[v] = true
		def := &f.Values[v]
		if in := f.Def(v); in != nil && f.IsAssignment(in) {
			from := &f.Values[f.Args(in)[0]]
			if from.IsLiteral() {
				return
			}
			if from.Variable != 0 && coalesce.KeyOf(from) == coalesce.KeyOf(def) {
				continue
			}
		}
		if !def.IsLiteral() && def.Flags&ir.Pinned == 0 {
			def.Flags |= ir.Addressed
		}
		return
	}
}
