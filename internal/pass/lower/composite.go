package lower

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// lookBack bounds the search through updates and shuffles for the source of a part.
const lookBack = 8

func (r *rewriter) constructFrom(t ir.Type, mark int) val {
	v := r.construct(t, r.stack[mark:]...)
	r.stack = r.stack[:mark]
	return v
}

func (r *rewriter) construct(t ir.Type, parts ...val) val {
	literal := !slices.ContainsFunc(parts, func(v val) bool { return !r.isLiteral(v) })
	var lanes [4]val
	if t.IsVector() && len(parts) < t.Lanes() && (literal || len(parts) == 1 || r.isSplit(t) || slices.ContainsFunc(parts, r.isConstruct)) {
		n := 0
		for _, part := range parts {
			for i := range r.typeOf(part).Lanes() {
				lanes[n] = r.lane(part, i)
				n++
			}
		}
		parts = lanes[:n]
	}
	switch {
	case literal && t.IsVector() && r.nodes[parts[0]].kind == ir.Const && slices.Min(parts) == slices.Max(parts):
		return r.constant(t, r.nodes[parts[0]].bits)
	case literal:
		return r.number(noOp, ir.Composite, t, 0, parts)
	case r.isSplit(t):
		return r.addNode(ir.OpConstruct, ir.Result, t, 0, parts)
	}
	if source := r.sourceOfLanes(t, parts); source != none {
		return source
	}
	return r.pure(ir.OpConstruct, t, parts...)
}

func (r *rewriter) isConstruct(v val) bool { return r.nodes[v].op == ir.OpConstruct }

// sourceOfLanes returns the vector of type t whose lanes these are, in order, or none.
func (r *rewriter) sourceOfLanes(t ir.Type, lanes []val) val {
	source := none
	for i, lane := range lanes {
		if r.nodes[lane].op != ir.OpExtract || r.typeOf(r.arg(lane, 0)) != t || !t.IsVector() || i > 0 && r.arg(lane, 0) != source {
			return none
		}
		if index, known := r.constantBits(r.arg(lane, 1)); !known || index != uint64(i) {
			return none
		}
		source = r.arg(lane, 0)
	}
	return source
}

func (r *rewriter) splat(t ir.Type, v val) val {
	if t.IsScalar() {
		return v
	}
	lanes := [4]val{v, v, v, v}
	return r.construct(t, lanes[:t.Lanes()]...)
}

// lane is part for a vector, and the identity for a scalar or none.
func (r *rewriter) lane(v val, i int) val {
	if !r.typeOf(v).IsVector() {
		return v
	}
	return r.part(v, i)
}

// part returns part i of a composite.
func (r *rewriter) part(v val, i int) val {
	known, from, at := r.trace(v, i)
	if known != none {
		return known
	}
	return r.pure(ir.OpExtract, r.partType(r.typeOf(v), i), from, r.index(at))
}

// trace returns part i of v if that takes no instruction, and else where best to extract it.
// That is never the base of an update, which would then have to be copied.
func (r *rewriter) trace(v val, i int) (known, from val, at int) {
	from, at = v, i
	for range lookBack {
		switch n, args := &r.nodes[v], r.args(v); {
		case n.kind == ir.Const:
			return r.constant(n.typ.Scalar(), n.bits), none, 0
		case n.kind == ir.Zero:
			return r.zero(r.partType(n.typ, i)), none, 0
		case n.kind == ir.Undef:
			return r.undef(r.partType(n.typ, i)), none, 0
		case n.op == ir.OpShuffle, n.op == ir.OpConstruct && len(args) < n.typ.Lanes():
			if n.op == ir.OpShuffle {
				i = int(r.nodes[args[2+i]].bits)
			}
			if v, i = r.among(args, i); r.typeOf(v).IsScalar() {
				return v, none, 0
			}
			from, at = v, i
		case n.kind == ir.Composite, n.op == ir.OpConstruct:
			return args[i], none, 0
		case n.op != ir.OpUpdate:
			return none, from, at
		default:
			switch written, constant := r.clamped(n.typ, args[1]); {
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
func (r *rewriter) among(pieces []val, i int) (val, int) {
	for r.typeOf(pieces[0]).Lanes() <= i {
		i, pieces = i-r.typeOf(pieces[0]).Lanes(), pieces[1:]
	}
	return pieces[0], i
}

// clamped returns the part of a t that an index selects, if it is a literal.
func (r *rewriter) clamped(t ir.Type, index val) (int, bool) {
	n := &r.nodes[index]
	if n.kind < ir.Const {
		return 0, false
	}
	return int(max(0, min(ir.SignExtend(n.typ, n.bits), int64(r.types.Info(t).Parts()-1)))), true
}

// pushPath pushes indices into a t, the literals in one spelling, and returns the type that they select.
func (r *rewriter) pushPath(t ir.Type, indices []val) ir.Type {
	for _, index := range indices {
		i, known := r.clamped(t, index)
		if known && r.types.Info(t).Parts() > 0 {
			index = r.index(i)
		}
		r.push(index)
		t = r.partType(t, i)
	}
	return t
}

func (r *rewriter) extract(v val, indices []val) val {
	for ; len(indices) > 0; indices = indices[1:] {
		i, known := r.clamped(r.typeOf(v), indices[0])
		part := none
		if known && r.typeOf(v).IsVector() {
			part = r.part(v, i)
		} else if known {
			part, _, _ = r.trace(v, i)
		}
		if part == none {
			mark := len(r.stack)
			r.push(v)
			v = r.extractLeaves(r.pushPath(r.typeOf(v), indices), mark)
			r.stack = r.stack[:mark]
			break
		}
		v = part
	}
	return v
}

func (r *rewriter) update(base val, indices []val, v val) val {
	if len(indices) == 0 {
		return v
	}
	t := r.typeOf(base)
	inParts := r.isSplit(t) || t.IsVector() && (r.isLiteral(base) && r.isLiteral(v) || r.nodes[base].kind == ir.Undef)
	if at, known := r.clamped(t, indices[0]); known && inParts {
		return r.build(t, func(i int) val {
			if i == at {
				return r.update(r.part(base, i), indices[1:], v)
			}
			return r.part(base, i)
		})
	}
	mark := len(r.stack)
	r.push(base)
	r.pushPath(t, indices)
	r.updateLeaves(v, mark)
	base, r.stack = r.stack[mark], r.stack[:mark]
	return base
}

func (r *rewriter) shuffle(t ir.Type, args []val) val {
	left, right, picks := args[0], args[1], args[2:]
	width, inOrder, usesLeft, usesRight := r.typeOf(left).Lanes(), true, false, false
	for i, pick := range picks {
		lane := int(r.nodes[pick].bits)
		inOrder, usesLeft, usesRight = inOrder && lane == i, usesLeft || lane < width, usesRight || lane >= width
	}
	inParts := func(v val) bool { return r.isLiteral(v) || r.isConstruct(v) && len(r.args(v)) == r.typeOf(v).Lanes() }
	switch {
	case inOrder && t == r.typeOf(left):
		return left
	case (!usesLeft || inParts(left)) && (!usesRight || inParts(right)),
		r.isSplit(t), r.isSplit(r.typeOf(left)), r.isSplit(r.typeOf(right)), !r.isNative(ir.OpShuffle, t, r.typeOf(left)):
		return r.build(t, func(i int) val { return r.part(r.among(args, int(r.nodes[picks[i]].bits))) })
	}
	return r.pure(ir.OpShuffle, t, args...)
}

// retype returns v as the type t of the same shape.
func (r *rewriter) retype(t ir.Type, v val) val {
	switch {
	case r.typeOf(v) == t:
		return v
	case r.nodes[v].kind == ir.Zero:
		return r.zero(t)
	case r.isSplit(t), r.nodes[v].kind == ir.Composite && r.types.Info(t).Size <= maxPromotedInAll:
		return r.build(t, func(i int) val { return r.retype(r.partType(t, i), r.part(v, i)) })
	}
	return r.pure(ir.OpCopy, t, v)
}
