package edit

import (
	"cmp"

	"github.com/coalesce/coalesce/ir"
)

// Add returns a new value of Out.
func (e *Editor) Add(def ir.ValueDef) ir.Value {
	e.Out.Values = append(e.Out.Values, def)
	return ir.Value(len(e.Out.Values) - 1)
}

// Reserve returns a value for Open to make a parameter of, or Emit a result.
func (e *Editor) Reserve(t ir.Type) ir.Value { return e.Add(ir.ValueDef{Type: t}) }

// Const returns the literal of scalar or vector type t whose every lane holds bits.
func (e *Editor) Const(t ir.Type, bits uint64) ir.Value {
	return e.Add(ir.ValueDef{Type: t, Kind: ir.Const, Bits: ir.Truncate(t, bits)})
}

// Int returns the literal n, wrapped to the integer type t.
func (e *Editor) Int(t ir.Type, n int64) ir.Value { return e.Const(t, uint64(n)) }

// Zero returns the literal of type t with all bits zero.
func (e *Editor) Zero(t ir.Type) ir.Value {
	if t.IsScalar() {
		return e.Const(t, 0)
	}
	return e.Add(ir.ValueDef{Type: t, Kind: ir.Zero})
}

// Composite returns the literal of type t with one literal for each of its parts.
func (e *Editor) Composite(t ir.Type, parts ...ir.Value) ir.Value {
	return e.Add(ir.ValueDef{Type: t, Kind: ir.Composite, Index: e.list(parts).Start, Bits: uint64(len(parts))})
}

// Name adds a hint, a label or the name of an opaque operation to those of Out.
func (e *Editor) Name(text string) ir.Name {
	e.Out.Names = append(e.Out.Names, text)
	return ir.Name(len(e.Out.Names) - 1)
}

// PointerTo returns the type ptr<t>. If there can be none, that becomes Err.
func (e *Editor) PointerTo(t ir.Type) ir.Type { return e.Must(e.In.Module.Types.Pointer(t)) }

// Must returns a type that the pass has asked for. If there can be none, as it is past a limit, that becomes Err.
func (e *Editor) Must(t ir.Type, err error) ir.Type {
	if err != nil && e.Err == nil {
		e.Err = RefuseType(e.In, e.Pos, err)
	}
	return t
}

// RefuseType returns the error for a function of which a pass needs a type that the table has refused.
func RefuseType(f *ir.Func, pos ir.Pos, err error) error {
	return f.Errorf(cmp.Or(pos, f.Pos), "lowering needs a type that cannot be made: %v", err)
}
