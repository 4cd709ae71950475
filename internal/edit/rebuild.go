package edit

import "github.com/coalesce/coalesce/ir"

// Rebuilder is for a pass that needs the SSA construction of an ir.Builder. It builds each function
// in the memory of the one before, so but for its Names, a result lasts only until the next Begin.
type Rebuilder struct {
	out     ir.Func
	builder *ir.Builder
}

// Begin returns a builder for a function with the name and the signature of f.
func (r *Rebuilder) Begin(f *ir.Func) *ir.Builder {
	out := &r.out
	if r.builder == nil {
		*out = *f.Blank()
		r.builder = ir.NewBuilder(out)
	}
	out.Module, out.Index, out.Name, out.File, out.Pos = f.Module, f.Index, f.Name, f.File, f.Pos
	// What was made of the function before still shares these.
	out.ParamTypes, out.Names = nil, make([]string, 0, min(4*len(f.Names), len(f.Names)+32))
	r.builder.Reset(f.Result, f.ParamTypes...)
	return r.builder
}
