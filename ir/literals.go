package ir

import "slices"

// Const returns the literal of scalar or vector type t whose every lane holds bits.
func (b *Builder) Const(t Type, bits uint64) Value {
	v, def := b.newValue()
	def.Type, def.Kind, def.Bits = t, Const, Truncate(t, bits)
	return v
}

// Int returns the literal n, wrapped to the integer type t.
func (b *Builder) Int(t Type, n int64) Value {
	if !t.IsInt() {
		b.fail("Int needs an integer type")
	}
	return b.Const(t, uint64(n))
}

// Float returns the literal x, rounded to the float type t.
func (b *Builder) Float(t Type, x float64) Value {
	if !t.IsFloat() {
		b.fail("Float needs a float type")
	}
	return b.Const(t, FloatBits(t, x))
}

// Bool returns the literal true or false.
func (b *Builder) Bool(x bool) Value {
	if x {
		return b.Const(Bool, 1)
	}
	return b.Const(Bool, 0)
}

// Zero returns the literal of type t with all bits zero.
func (b *Builder) Zero(t Type) Value {
	if t.IsScalar() {
		return b.Const(t, 0)
	}
	return b.add(ValueDef{Type: t, Kind: Zero})
}

// Undef returns a literal of type t whose contents do not matter.
func (b *Builder) Undef(t Type) Value { return b.add(ValueDef{Type: t, Kind: Undef}) }

// Composite returns the literal of type t with one literal for each of its parts.
func (b *Builder) Composite(t Type, parts ...Value) Value {
	if !b.isOpen() {
		return None
	}
	return b.add(ValueDef{Type: t, Kind: Composite, Index: b.store(parts).Start, Bits: uint64(len(parts))})
}

// Global returns the address of Module.Globals[index].
func (b *Builder) Global(index int) Value {
	if !b.isOpen() {
		return None
	}
	m := b.f.Module
	if index < 0 || index >= len(m.Globals) {
		b.fail("there is no global %d", index)
		return None
	}
	t, err := m.Types.Pointer(m.Globals[index].Type)
	if err != nil {
		b.fail("global @%s: %v", m.Globals[index].Name, err)
	}
	return b.add(ValueDef{Type: t, Kind: GlobalRef, Index: int32(index)})
}

// CopyLiteral returns the literal v of another function of the same module.
func (b *Builder) CopyLiteral(from *Func, v Value) Value {
	if !b.isOpen() || !b.isSibling(from) || v <= None || int(v) >= len(from.Values) || !from.Values[v].IsLiteral() {
		b.fail("value %d is not a literal of a function of this module", v)
		return None
	}
	def := from.Values[v]
	if def.Kind == Composite {
		parts := slices.Clone(from.Elements(v))
		for i, part := range parts {
			parts[i] = b.CopyLiteral(from, part)
		}
		def.Index = b.store(parts).Start
	}
	def.Hint, def.Name = 0, 0
	return b.add(def)
}
