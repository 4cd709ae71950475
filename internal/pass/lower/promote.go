package lower

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// maxPromoted is in bytes. A larger variable would only move from memory to a
// frame slot, unless the target has no memory for it and so inlines everything.
const maxPromoted, maxPromotedInAll = 256, 1 << 16

func (n *inliner) fitsVariable(t ir.Type) bool {
	info := n.module.Types.Info(t)
	return !info.MemoryOnly && (info.Size <= maxPromoted || n.Inline == InlineAll && info.Size <= maxPromotedInAll)
}

func (n *inliner) isPromoted(f *ir.Func, in *ir.Instr) bool {
	return in.Op == ir.OpLocal && !n.summaries[f.Index].escapes[in.Result] && n.fitsVariable(f.Info(in.Result).Elem)
}

// findEscapes returns, by value, the locals and parameters whose address is
// put to any use but loading, storing and indexing, here or in what is inlined.
// It marks such globals in n.escaped.
func (n *inliner) findEscapes(f *ir.Func, s *summary) []bool {
	escapes, roots := make([]bool, len(f.Values)), make([]ir.Value, len(f.Values))
	escape := func(v ir.Value) {
		v = cmp.Or(roots[v], v)
		if escapes[v] = true; f.Values[v].Kind == ir.GlobalRef {
			n.escaped[f.Values[v].Index] = true
		}
	}
	for _, b := range s.order {
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			in := &f.Instrs[i]
			for at, arg := range f.Args(in) {
				switch {
				case f.Type(arg).Scalar() != ir.Invalid:
				case at == 0 && in.Op == ir.OpAccess:
					roots[in.Result] = cmp.Or(roots[arg], arg)
				case at == 0 && (in.Op == ir.OpLoad || in.Op == ir.OpStore):
				case !s.inlines(i) || n.paramEscapes(in.Sym, at):
					escape(arg)
				}
			}
		}
		for _, e := range f.Out(b) {
			for _, arg := range f.EdgeArgs(&e) {
				escape(arg)
			}
		}
	}
	for v := range f.Values {
		if f.Values[v].Kind == ir.Composite {
			for _, part := range f.Elements(ir.Value(v)) {
				escape(part)
			}
		}
	}
	return escapes
}

func (n *inliner) paramEscapes(callee int32, i int) bool {
	escapes := n.summaries[callee].escapes
	return escapes == nil || escapes[n.module.Funcs[callee].Params(ir.Entry)[i]]
}

// path is a part of a variable.
type path struct {
	variable ir.Variable
	typ      ir.Type
	indices  []ir.Value
}

func (c *copier) declare(t ir.Type, name string, initial ir.Value) ir.Value {
	variable := c.b.Declare(t, name)
	c.b.Set(variable, initial)
	return c.pointTo(path{variable: variable, typ: t})
}

func (c *copier) pointTo(p path) ir.Value {
	c.paths = append(c.paths, p)
	return ^ir.Value(len(c.paths) - 1)
}

// useVariable does an access, load or store on a part of a promoted variable.
func (c *copier) useVariable(op ir.Op, t ir.Type, p path, args []ir.Value) ir.Value {
	if op == ir.OpAccess {
		return c.pointTo(path{p.variable, c.module.Types.Info(t).Elem, slices.Concat(p.indices, args)})
	}
	var few [6]ir.Value
	if op == ir.OpLoad {
		v := c.b.Get(p.variable)
		if len(p.indices) > 0 {
			v = c.b.Op(ir.OpExtract, p.typ, append(append(few[:0], v), p.indices...)...)
		}
		return c.retype(t, v)
	}
	v := c.retype(p.typ, args[0])
	if len(p.indices) > 0 {
		old := c.b.Get(p.variable)
		v = c.b.Op(ir.OpUpdate, c.b.Def(old).Type, append(append(append(few[:0], old), p.indices...), v)...)
	}
	c.b.Set(p.variable, v)
	return ir.None
}

func (c *copier) retype(t ir.Type, v ir.Value) ir.Value {
	if c.b.Def(v).Type == t {
		return v
	}
	return c.b.Op(ir.OpCopy, t, v)
}
