package promote

import "github.com/coalesce/coalesce/ir"

// Escapes holds the variables whose address is put to any use but loading, storing and indexing.
type Escapes struct {
	module  *ir.Module
	values  [][]bool // by function and value; nil for a function that Find has not seen
	globals []bool   // in any function so far
}

// NewEscapes returns the analysis for a module, with no function seen.
func NewEscapes(m *ir.Module) Escapes {
	return Escapes{module: m, values: make([][]bool, len(m.Funcs)), globals: make([]bool, len(m.Globals))}
}

// Value reports whether a local or a parameter of the function with this index escapes.
func (e *Escapes) Value(f int32, v ir.Value) bool { return e.values[f] == nil || e.values[f][v] }

// Global reports whether a global escapes from any function that Find has seen.
func (e *Escapes) Global(index int32) bool { return e.globals[index] }

// Find looks at f. It follows an address into the calls that are inlined, whose callees it must have seen.
func (e *Escapes) Find(f *ir.Func, inlined func(instr int32) bool) {
	e.values[f.Index] = make([]bool, len(f.Values))
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if in.Op.IsArithmetic() && f.Type(in.Result).Scalar() != ir.Invalid {
			continue
		}
		for at, arg := range f.Args(in) {
			switch {
			case f.Type(arg).Scalar() != ir.Invalid:
			case at == 0 && (in.Op == ir.OpAccess || in.Op == ir.OpLoad || in.Op == ir.OpStore):
			case in.Op != ir.OpCall || !inlined(int32(i)) || e.Value(in.Sym, e.module.Funcs[in.Sym].Params(ir.Entry)[at]):
				e.escape(f, arg)
			}
		}
	}
	for i := range f.Edges {
		e.escape(f, f.EdgeArgs(&f.Edges[i])...)
	}
	for v := range f.Values {
		if def := &f.Values[v]; def.Kind == ir.Composite && def.Type.Scalar() == ir.Invalid {
			e.escape(f, f.Elements(ir.Value(v))...)
		}
	}
}

// escape marks values, and what the accesses among them lead into.
func (e *Escapes) escape(f *ir.Func, values ...ir.Value) {
	escaped := e.values[f.Index]
	for _, v := range values {
		for !escaped[v] {
			escaped[v] = true
			if def := &f.Values[v]; def.Kind == ir.GlobalRef {
				e.globals[def.Index] = true
			} else if in := f.Def(v); in != nil && in.Op == ir.OpAccess {
				v = f.Args(in)[0]
			}
		}
	}
}
