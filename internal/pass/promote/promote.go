// Package promote turns memory into SSA values. It finds the variables whose
// address goes nowhere, and rewrites their loads and stores for an ir.Builder,
// which places the phis. It works while another pass or a front end builds the
// function, which saves building it twice.
package promote

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Place is a promoted variable or a part of one: what is left of a pointer.
type Place struct {
	variable ir.Variable
	typ      ir.Type
	path     []ir.Value
}

// Declare returns a new variable, whose name is only a hint for its values.
func Declare(b *ir.Builder, t ir.Type, name string, initial ir.Value) Place {
	p := Place{variable: b.Declare(t, name), typ: t}
	b.VariableDef(p.variable).Variable = 0 // the name is only a hint
	p.Store(b, initial)
	return p
}

// At returns the part of type t that a path selects in a variable of the builder, or all of it. The path is not copied.
func At(variable ir.Variable, t ir.Type, path ...ir.Value) Place { return Place{variable, t, path} }

// Part returns the part of type t that the indices select.
func (p Place) Part(t ir.Type, indices ...ir.Value) Place {
	return Place{p.variable, t, slices.Concat(p.path, indices)}
}

// Load returns what p holds, as the type t of the same shape.
func (p Place) Load(b *ir.Builder, t ir.Type) ir.Value {
	v := b.Get(p.variable)
	if len(p.path) > 0 {
		v = b.Op(ir.OpExtract, p.typ, p.appendOperands(make([]ir.Value, 0, fewOperands), v)...)
	}
	return retype(b, t, v)
}

// Store gives p a value of its shape, and returns what the whole variable then holds.
func (p Place) Store(b *ir.Builder, v ir.Value) ir.Value {
	v = retype(b, p.typ, v)
	if len(p.path) > 0 {
		old := b.Get(p.variable)
		v = b.Op(ir.OpUpdate, b.Def(old).Type, append(p.appendOperands(make([]ir.Value, 0, fewOperands), old), v)...)
	}
	b.Set(p.variable, v)
	return v
}

// fewOperands fit on the stack.
const fewOperands = 6

func (p Place) appendOperands(operands []ir.Value, whole ir.Value) []ir.Value {
	return append(append(operands, whole), p.path...)
}

func retype(b *ir.Builder, t ir.Type, v ir.Value) ir.Value {
	if b.Def(v).Type == t {
		return v
	}
	return b.Op(ir.OpCopy, t, v)
}
