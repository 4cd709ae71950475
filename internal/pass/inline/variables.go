package inline

import (
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/literal"
	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/ir"
)

// variables writes what is done with those that are promoted. A pointer into one is no value of the
// output: it is ^i for places[i]. Most are steady, and simply stand for the value that was stored last.
// A varying one becomes a local that is only loaded and stored whole, which is left to the joiner.
type variables struct {
	edit.Editor
	all     []variable
	places  []place
	paths   []ir.Value
	varying []ir.Value
	joiner  joiner
	parts   []ir.Value
}

type variable struct {
	typ   ir.Type
	name  ir.Name
	value ir.Value // of a steady one; None for zero
	local ir.Value // of a varying one
}

type place struct {
	variable int
	typ      ir.Type
	path     ir.Span // of paths
}

func (w *variables) begin(f *ir.Func) {
	if w.Out != nil {
		w.Recycle(w.Out)
	}
	w.Read(f)
	w.BeginEmpty(edit.Size{})
	w.Out.Names = make([]string, 1, min(4*len(f.Names), len(f.Names)+32))
	w.all, w.places, w.paths, w.varying = w.all[:0], w.places[:0], w.paths[:0], w.varying[:0]
}

func (w *variables) finish() (*ir.Func, error) {
	switch f := w.Out; {
	case w.Err != nil:
		return nil, w.Err
	case len(f.Values) > ir.MaxValues || len(f.Blocks) > ir.MaxBlocks:
		return nil, f.Errorf(f.Pos, "with its callees, the function is past the limit of %d values or %d blocks", ir.MaxValues, ir.MaxBlocks)
	case len(w.varying) > 0:
		return w.joiner.promote(w.Finish(), w.varying)
	}
	return w.Finish(), nil
}

// declare returns the address of a new variable, whose name is only a hint for its values.
func (w *variables) declare(t ir.Type, name ir.Name, fate promote.Fate, contents []byte) ir.Value {
	x := variable{typ: t, name: name}
	if fate >= promote.Varying { // a private global may escape from another entry point
		x.local = w.Op(ir.OpLocal, w.PointerTo(t))
		w.suggest(x.local, name)
		w.varying = append(w.varying, x.local)
	}
	if len(contents) > 0 {
		w.set(&x, w.retype(t, literal.Make(w, w.In.Module.Types, t, contents)))
	}
	w.all = append(w.all, x)
	return w.pointTo(place{variable: len(w.all) - 1, typ: t})
}

func (w *variables) pointTo(p place) ir.Value {
	w.places = append(w.places, p)
	return ^ir.Value(len(w.places) - 1)
}

// suggest gives v a hint, unless it has one.
func (w *variables) suggest(v ir.Value, hint ir.Name) {
	if def := &w.Out.Values[v]; def.Hint == 0 {
		def.Hint = hint
	}
}

func (w *variables) get(x *variable) ir.Value {
	switch {
	case x.local != ir.None:
		x.value = w.Op(ir.OpLoad, x.typ, x.local)
		w.suggest(x.value, x.name)
	case x.value == ir.None:
		x.value = w.Zero(x.typ)
	}
	return x.value
}

func (w *variables) set(x *variable, v ir.Value) {
	x.value = v
	w.suggest(v, x.name)
	if x.local != ir.None {
		w.Op(ir.OpStore, ir.Void, x.local, v)
	}
}

// usePlace does an access, a load or a store: any other use would have been an escape.
func (w *variables) usePlace(op ir.Op, t ir.Type, args []ir.Value) ir.Value {
	p := w.places[^args[0]]
	x, path := &w.all[p.variable], w.paths[p.path.Start:p.path.End]
	switch {
	case op == ir.OpAccess:
		start := int32(len(w.paths))
		w.paths = append(append(w.paths, path...), args[1:]...)
		return w.pointTo(place{p.variable, w.In.Module.Types.Info(t).Elem, ir.Span{Start: start, End: int32(len(w.paths))}})
	case op == ir.OpLoad && len(path) == 0:
		return w.retype(t, w.get(x))
	case op == ir.OpLoad:
		w.parts = append(append(w.parts[:0], w.get(x)), path...)
		return w.retype(t, w.Op(ir.OpExtract, p.typ, w.parts...))
	}
	v := w.retype(p.typ, args[1])
	if len(path) > 0 {
		w.parts = append(append(append(w.parts[:0], w.get(x)), path...), v)
		v = w.Op(ir.OpUpdate, x.typ, w.parts...)
	}
	w.set(x, v)
	return ir.None
}

func (w *variables) retype(t ir.Type, v ir.Value) ir.Value {
	if w.Out.Type(v) == t {
		return v
	}
	return w.Op(ir.OpCopy, t, v)
}
