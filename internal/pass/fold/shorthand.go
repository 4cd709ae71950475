package fold

import "github.com/coalesce/coalesce/ir"

// Unary applies an operation whose result has the type of its operand.
func (b *Builder) Unary(op ir.Op, x value) value { return b.Apply(op, b.Type(x), x, none, none) }

// Binary applies one whose result has the type of x.
func (b *Builder) Binary(op ir.Op, x, y value) value { return b.Apply(op, b.Type(x), x, y, none) }

// Convert applies one whose result is a t.
func (b *Builder) Convert(op ir.Op, t ir.Type, x value) value { return b.Apply(op, t, x, none, none) }

// Compare applies a comparison.
func (b *Builder) Compare(op ir.Op, x, y value) value {
	return b.Apply(op, ir.Vec(ir.Bool, b.Type(x).Lanes()), x, y, none)
}

// Select chooses by a bool, or lane by lane.
func (b *Builder) Select(condition, yes, no value) value {
	return b.Apply(ir.OpSelect, b.Type(yes), condition, yes, no)
}

// Not inverts the bits of x.
func (b *Builder) Not(x value) value { return b.Unary(ir.OpNot, x) }

// With applies an integer operation to x and the constant n.
func (b *Builder) With(op ir.Op, x value, n int) value {
	return b.Binary(op, x, b.Int(b.Type(x), n))
}

// Resize converts an integer to the type t, by extend if that is wider.
func (b *Builder) Resize(extend ir.Op, t ir.Type, x value) value {
	switch have := b.Type(x).Bits(); {
	case have < t.Bits():
		return b.Convert(extend, t, x)
	case have > t.Bits():
		return b.Convert(ir.OpNarrow, t, x)
	}
	return x
}

// Reduce joins the lanes of x from first to last.
func (b *Builder) Reduce(op ir.Op, x value) value {
	total := b.Lane(x, 0)
	for i := 1; i < b.Type(x).Lanes(); i++ {
		total = b.Binary(op, total, b.Lane(x, i))
	}
	return total
}

// IntsLike returns the integers with the width and the lanes of t.
func IntsLike(t ir.Type) ir.Type {
	if t.IsInt() {
		return t
	}
	return ir.Vec(ir.I16+t.Scalar()-ir.F16, t.Lanes())
}
