package dispatch

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/literal"
	"github.com/coalesce/coalesce/ir"
)

// globalOf returns the global whose address v is, or nil.
func globalOf(f *ir.Func, v ir.Value) *ir.Global {
	if def := &f.Values[v]; def.Kind == ir.GlobalRef {
		return &f.Module.Globals[def.Index]
	}
	return nil
}

// canBeLocal reports whether a local can take the place of a global.
func canBeLocal(types *ir.Types, g *ir.Global) bool {
	info := types.Info(g.Type)
	return !info.MemoryOnly && info.Size <= ir.MaxValueSize && literal.Exists(types, g.Type, g.Init)
}

// localise makes a local of each global of a space, and returns those values.
func localise(e *edit.Editor, space ir.Space) (locals []ir.Value) {
	known := map[*ir.Global]ir.Value{}
	for v := range ir.Value(len(e.In.Values)) {
		g := globalOf(e.In, v)
		if g == nil || g.Space != space {
			continue
		}
		e.Out.Values[v] = ir.ValueDef{Type: e.In.Type(v), Hint: e.Name(g.Name)}
		if local := known[g]; local != ir.None {
			e.Emit(ir.Instr{Op: ir.OpCopy, Result: v, Pos: e.Pos}, local)
			continue
		}
		e.Emit(ir.Instr{Op: ir.OpLocal, Result: v, Pos: e.Pos})
		known[g], locals = v, append(locals, v)
	}
	return locals
}

// initialise gives such locals the contents of their globals, and returns their size in all.
func initialise(e *edit.Editor, locals []ir.Value) (bytes int) {
	types := e.In.Module.Types
	for _, local := range locals {
		g := globalOf(e.In, local)
		e.Op(ir.OpStore, ir.Void, local, literal.Make(e, types, g.Type, g.Init))
		bytes += types.Info(g.Type).Size
	}
	return bytes
}

// withoutPrivates makes locals of the private globals that the inliner could not promote.
func withoutPrivates(e *edit.Editor) {
	f := e.In
	if !slices.ContainsFunc(f.Values, func(def ir.ValueDef) bool {
		return def.Kind == ir.GlobalRef && f.Module.Globals[def.Index].Space == ir.Private
	}) {
		return
	}
	e.Begin(8)
	e.Open(ir.Entry, f.Params(ir.Entry)...)
	initialise(e, localise(e, ir.Private))
	for in := range e.Instrs() {
		e.Copy(in)
	}
	e.Read(e.Finish())
}
