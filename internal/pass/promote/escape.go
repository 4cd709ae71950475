package promote

import (
	"cmp"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Escapes holds the variables whose address is put to any use but loading, storing and indexing.
type Escapes struct {
	module  *ir.Module
	values  [][]bool   // by function and value; nil for a function that Find has not seen
	globals []bool     // in any function so far
	roots   []ir.Value // by value of the function at hand: what an access leads into
}

// NewEscapes returns the analysis for a module, with no function seen.
func NewEscapes(m *ir.Module) *Escapes {
	return &Escapes{module: m, values: make([][]bool, len(m.Funcs)), globals: make([]bool, len(m.Globals))}
}

// Value reports whether a local or a parameter of the function with this index escapes.
func (e *Escapes) Value(f int32, v ir.Value) bool { return e.values[f] == nil || e.values[f][v] }

// Global reports whether a global escapes from any function that Find has seen.
func (e *Escapes) Global(index int32) bool { return e.globals[index] }

// Find looks at the blocks of f, each of which comes after its dominators. It
// follows an address into the calls that are inlined, whose callees it must have seen.
func (e *Escapes) Find(f *ir.Func, order []ir.Block, inlined func(instr int32) bool) {
	e.values[f.Index], e.roots = make([]bool, len(f.Values)), scratch.Zeroed(e.roots, len(f.Values))
	for _, b := range order {
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			in := &f.Instrs[i]
			for at, arg := range f.Args(in) {
				switch {
				case f.Type(arg).Scalar() != ir.Invalid:
				case at == 0 && in.Op == ir.OpAccess:
					e.roots[in.Result] = cmp.Or(e.roots[arg], arg)
				case at == 0 && (in.Op == ir.OpLoad || in.Op == ir.OpStore):
				case !inlined(i) || e.Value(in.Sym, e.module.Funcs[in.Sym].Params(ir.Entry)[at]):
					e.escape(f, arg)
				}
			}
		}
		for _, edge := range f.Out(b) {
			e.escape(f, f.EdgeArgs(&edge)...)
		}
	}
	for v := range f.Values {
		if f.Values[v].Kind == ir.Composite {
			e.escape(f, f.Elements(ir.Value(v))...)
		}
	}
}

func (e *Escapes) escape(f *ir.Func, values ...ir.Value) {
	for _, v := range values {
		root := cmp.Or(e.roots[v], v)
		e.values[f.Index][root] = true
		if def := &f.Values[root]; def.Kind == ir.GlobalRef {
			e.globals[def.Index] = true
		}
	}
}
