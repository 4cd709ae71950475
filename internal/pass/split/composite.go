package split

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// lookBack bounds the search through updates and shuffles for the source of a part.
const lookBack = 8

// maxRetyped is the size in bytes of the largest literal that is made again in another type.
const maxRetyped = 1 << 16

// Construct returns the composite of the parts. Those of a vector may be vectors.
func (b *Builder) Construct(t ir.Type, parts ...value) value {
	literal := !slices.ContainsFunc(parts, func(v value) bool { return !b.IsLiteral(v) })
	var lanes [4]value
	if t.IsVector() && len(parts) < t.Lanes() && (literal || len(parts) == 1 || b.IsSplit(t) || slices.ContainsFunc(parts, b.isConstruct)) {
		n := 0
		for _, part := range parts {
			for i := range b.Type(part).Lanes() {
				lanes[n] = b.Lane(part, i)
				n++
			}
		}
		parts = lanes[:n]
	}
	switch {
	case literal && t.IsVector() && b.Nodes[parts[0]].Kind == ir.Const && slices.Min(parts) == slices.Max(parts):
		return b.Const(t, b.Nodes[parts[0]].Bits)
	case literal:
		return b.Literal(ir.Composite, t, 0, parts...)
	case b.IsSplit(t):
		return b.Add(ir.OpConstruct, ir.Result, t, 0, parts)
	}
	if source := b.sourceOfLanes(t, parts); source != none {
		return source
	}
	return b.Pure(ir.OpConstruct, t, parts...)
}

func (b *Builder) isConstruct(v value) bool { return b.Op(v) == ir.OpConstruct }

// IsBuiltOfLanes reports whether v is a vector whose operands are its lanes.
func (b *Builder) IsBuiltOfLanes(v value) bool {
	return b.isConstruct(v) && len(b.Args(v)) == b.Type(v).Lanes()
}

// sourceOfLanes returns the vector of type t whose lanes these are, in order, or none.
func (b *Builder) sourceOfLanes(t ir.Type, lanes []value) value {
	source := none
	for i, lane := range lanes {
		if b.Op(lane) != ir.OpExtract || b.Type(b.Arg(lane, 0)) != t || !t.IsVector() || i > 0 && b.Arg(lane, 0) != source {
			return none
		}
		if index, known := b.ConstBits(b.Arg(lane, 1)); !known || index != uint64(i) {
			return none
		}
		source = b.Arg(lane, 0)
	}
	return source
}

// Splat returns the scalar v in every lane of a t.
func (b *Builder) Splat(t ir.Type, v value) value {
	if t.IsScalar() {
		return v
	}
	lanes := [4]value{v, v, v, v}
	return b.Construct(t, lanes[:t.Lanes()]...)
}

// Lane is Part for a vector, and the identity for a scalar or none.
func (b *Builder) Lane(v value, i int) value {
	if !b.Type(v).IsVector() {
		return v
	}
	return b.Part(v, i)
}

// Part returns part i of a composite.
func (b *Builder) Part(v value, i int) value {
	known, from, at := b.trace(v, i)
	if known != none {
		return known
	}
	return b.Pure(ir.OpExtract, b.PartType(b.Type(v), i), from, b.Index(at))
}

// trace returns part i of v if that takes no instruction, and else where best to extract it.
// That is never the base of an update, which would then have to be copied.
func (b *Builder) trace(v value, i int) (known, from value, at int) {
	from, at = v, i
	for range lookBack {
		switch n, args := &b.Nodes[v], b.Args(v); {
		case n.Kind == ir.Const:
			return b.Const(n.Type.Scalar(), n.Bits), none, 0
		case n.Kind == ir.Zero:
			return b.Zero(b.PartType(n.Type, i)), none, 0
		case n.Kind == ir.Undef:
			return b.Undef(b.PartType(n.Type, i)), none, 0
		case n.Op == ir.OpShuffle, n.Op == ir.OpConstruct && len(args) < n.Type.Lanes():
			if n.Op == ir.OpShuffle {
				i = int(b.Nodes[args[2+i]].Bits)
			}
			v, i = b.among(args, i)
			if b.Type(v).IsScalar() {
				return v, none, 0
			}
			from, at = v, i
		case n.Kind == ir.Composite, n.Op == ir.OpConstruct:
			return args[i], none, 0
		case n.Op != ir.OpUpdate:
			return none, from, at
		default:
			switch written, constant := b.clamped(n.Type, args[1]); {
			case !constant, written == i && len(args) > 3:
				return none, from, at
			case written == i:
				return args[2], none, 0
			}
			v = args[0]
		}
	}
	return none, from, at
}

// among finds lane i of scalars and vectors laid end to end.
func (b *Builder) among(pieces []value, i int) (value, int) {
	for b.Type(pieces[0]).Lanes() <= i {
		i -= b.Type(pieces[0]).Lanes()
		pieces = pieces[1:]
	}
	return pieces[0], i
}

// clamped returns the part of a t that an index selects, if it is a literal.
func (b *Builder) clamped(t ir.Type, index value) (int, bool) {
	n := &b.Nodes[index]
	if n.Kind < ir.Const {
		return 0, false
	}
	return int(max(0, min(ir.SignExtend(n.Type, n.Bits), int64(b.Types.Info(t).Parts()-1)))), true
}

// AppendPath appends indices into a t, the literals in one spelling, and returns the type that they select.
func (b *Builder) AppendPath(path []value, t ir.Type, indices []value) ([]value, ir.Type) {
	for _, index := range indices {
		i, known := b.clamped(t, index)
		if known && b.Types.Info(t).Parts() > 0 {
			index = b.Index(i)
		}
		path = append(path, index)
		t = b.PartType(t, i)
	}
	return path, t
}

// pushPath pushes a composite and the indices into it, and returns where they start and the type that they select.
func (b *Builder) pushPath(v value, indices []value) (mark int, part ir.Type) {
	mark = len(b.stack)
	b.stack, part = b.AppendPath(append(b.stack, v), b.Type(v), indices)
	return mark, part
}

// Extract returns the part of v that the indices select.
func (b *Builder) Extract(v value, indices []value) value {
	for ; len(indices) > 0; indices = indices[1:] {
		i, known := b.clamped(b.Type(v), indices[0])
		part := none
		if known && b.Type(v).IsVector() {
			part = b.Part(v, i)
		} else if known {
			part, _, _ = b.trace(v, i)
		}
		if part == none {
			mark, t := b.pushPath(v, indices)
			v = b.extractLeaves(t, mark)
			b.stack = b.stack[:mark]
			break
		}
		v = part
	}
	return v
}

// Update returns base with v in the part that the indices select.
func (b *Builder) Update(base value, indices []value, v value) value {
	if len(indices) == 0 {
		return v
	}
	t := b.Type(base)
	inParts := b.IsSplit(t) || t.IsVector() && (b.IsLiteral(base) && b.IsLiteral(v) || b.Nodes[base].Kind == ir.Undef)
	if at, known := b.clamped(t, indices[0]); known && inParts {
		return b.Build(t, func(i int) value {
			if i == at {
				return b.Update(b.Part(base, i), indices[1:], v)
			}
			return b.Part(base, i)
		})
	}
	mark, _ := b.pushPath(base, indices)
	b.updateLeaves(v, mark)
	updated := b.stack[mark]
	b.stack = b.stack[:mark]
	return updated
}

// Shuffle takes the operands of that operation.
func (b *Builder) Shuffle(t ir.Type, args []value) value {
	left, right, picks := args[0], args[1], args[2:]
	width := b.Type(left).Lanes()
	inOrder, usesLeft, usesRight := true, false, false
	for i, pick := range picks {
		lane := int(b.Nodes[pick].Bits)
		inOrder = inOrder && lane == i
		usesLeft = usesLeft || lane < width
		usesRight = usesRight || lane >= width
	}
	inParts := func(v value) bool { return b.IsLiteral(v) || b.IsBuiltOfLanes(v) }
	switch {
	case inOrder && t == b.Type(left):
		return left
	case (!usesLeft || inParts(left)) && (!usesRight || inParts(right)),
		b.IsSplit(t), b.IsSplit(b.Type(left)), b.IsSplit(b.Type(right)), !b.Target.IsNative(ir.OpShuffle, t, b.Type(left)):
		return b.Build(t, func(i int) value { return b.Part(b.among(args, int(b.Nodes[picks[i]].Bits))) })
	}
	return b.Pure(ir.OpShuffle, t, args...)
}

// Retype returns v as the type t of the same shape.
func (b *Builder) Retype(t ir.Type, v value) value {
	switch {
	case b.Type(v) == t:
		return v
	case b.Nodes[v].Kind == ir.Zero:
		return b.Zero(t)
	case b.IsSplit(t), b.Nodes[v].Kind == ir.Composite && b.Types.Info(t).Size <= maxRetyped:
		return b.Build(t, func(i int) value { return b.Retype(b.PartType(t, i), b.Part(v, i)) })
	}
	return b.Pure(ir.OpCopy, t, v)
}
