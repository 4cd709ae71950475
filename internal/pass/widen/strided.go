package widen

import (
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// Where an index steps with the lane, one test shows that all lanes are in range, and one address serves them all.

// maxSpan bounds the bytes from the first lane to the last.
const maxSpan = 1 << 20

// isStrided reports whether the lanes of an address of a t are evenly spaced, if they are all in range.
func (w *widener) isStrided(a address, t ir.Type) bool {
	if a.array.Kind != ir.ArrayKind || t.Lanes() == 0 || a.isUniform() || a.indices[0].Kind != uniform.Affine || !isUniform(a.indices[1:]) {
		return false
	}
	reach := int64(a.indices[0].Stride) * (lanes - 1)
	return reach*int64(max(1, a.array.Stride)) <= maxSpan && (a.array.Len == 0 || int64(a.array.Len) > reach)
}

// isConsecutive reports whether those of a strided address are neighbours, and fill a vector.
func isConsecutive(a address, t ir.Type) bool {
	return len(a.indices) == 1 && a.indices[0].Stride == 1 && t.IsScalar() && (t.Bits() == 16 || t.Bits() == 32) && 8*a.array.Stride == t.Bits()
}

// window returns the part of the array that a strided address spans. If the lanes are consecutive, that is a vector.
func (w *widener) window(a address, t ir.Type) ir.Value {
	index, part := a.indices[0], across(t)
	switch {
	case !isConsecutive(a, t):
		part = w.must(w.types.Intern(ir.TypeDef{Kind: ir.ArrayKind, Elem: a.array.Elem, Len: int(index.Stride)*(lanes-1) + 1, Stride: a.array.Stride}))
	case isSmall(t):
		part = packed
	}
	return w.element(a.base, index.parts[0], part)
}

// inRange returns whether all lanes of a strided address are, or None if they must be.
func (w *widener) inRange(a address) ir.Value {
	index := a.indices[0]
	if int64(index.Max) < int64(a.array.Len) {
		return ir.None
	}
	reach := int(index.Stride) * (lanes - 1)
	if a.array.Len > 0 {
		return w.op(ir.OpULt, ir.Bool, index.parts[0], w.number(a.array.Len-reach))
	}
	length := w.b.Op(ir.OpUMax, ir.I32, w.b.Op(ir.OpArrayLen, ir.I32, a.base), w.number(reach))
	return w.op(ir.OpULt, ir.Bool, index.parts[0], w.b.Op(ir.OpSub, ir.I32, length, w.number(reach)))
}

// inWindow returns the address of each lane of a strided address that is not consecutive.
func (w *widener) inWindow(a address, t ir.Type) (each parts) {
	window, rest := w.window(a, t), w.lanesOf(a.indices[1:], 0)
	for lane := range each {
		each[lane] = w.follow(window, w.prepended(w.number(lane*int(a.indices[0].Stride)), rest)...)
	}
	return each
}

// either runs usual if a condition holds or is None, and else rare, which is taken with the given likelihood.
// Both give the parts of a varying t, or nothing if that is Invalid.
func (w *widener) either(condition ir.Value, likelihood float32, t ir.Type, usual, rare func() parts) (result parts) {
	if condition == ir.None {
		return usual()
	}
	before := w.weight
	arm := func(share float32) ir.Block {
		w.weight = before * share
		return w.newBlock("")
	}
	yes, no, after := arm(1-likelihood), arm(likelihood), arm(1)
	for c := range t.Lanes() {
		result[c] = w.b.AddParam(after, across(t))
	}
	write := func(block ir.Block, share float32, body func() parts) {
		w.b.SetBlock(block)
		w.weight = before * share
		all := body()
		w.b.Jump(after, all[:t.Lanes()]...)
	}
	w.count(1)
	w.b.Branch(condition, ir.To(yes), ir.To(no))
	write(yes, 1-likelihood, usual)
	write(no, likelihood, rare)
	w.b.SetBlock(after)
	w.weight = before
	return result
}

func (w *widener) loadStrided(a address, t ir.Type) value {
	usual := func() parts {
		if isConsecutive(a, t) {
			return parts{w.loadVector(w.window(a, t), t)}
		}
		return w.loadEach(t, w.inWindow(a, t)).parts
	}
	return varying(t, w.either(w.inRange(a), rarity, t, usual, func() parts { return w.loadInLoop(a, t) }))
}

// loadInLoop is less code than gather. Each round fills the first lane, and turns the vectors by one.
func (w *widener) loadInLoop(a address, t ir.Type) (all parts) {
	first, stride, n := a.indices[0].parts[0], int(a.indices[0].Stride), t.Lanes()
	end, loop, done := w.b.Op(ir.OpAdd, ir.I32, first, w.number(lanes*stride)), w.newBlock(""), w.newBlock("")
	undefined := w.b.Undef(across(t))
	w.b.Jump(loop, []ir.Value{first, undefined, undefined, undefined, undefined}[:1+n]...)
	w.b.SetBlock(loop)
	index := w.b.AddParam(loop, ir.I32)
	loaded := w.loadOne(a, index, t)
	for c := range n {
		filled := w.b.Op(ir.OpUpdate, across(t), w.b.AddParam(loop, across(t)), w.number(0), w.toLane(w.scalarOf(loaded, c)))
		all[c] = w.rotate(filled, 1)
	}
	next := w.b.Op(ir.OpAdd, ir.I32, index, w.number(stride))
	w.b.Branch(w.b.Op(ir.OpNe, ir.Bool, next, end), ir.To(loop, w.prepended(next, all[:n])...), ir.To(done))
	w.b.SetBlock(done)
	return all
}

// loadOne loads through an address with another first index. It needs no branch.
func (w *widener) loadOne(a address, index ir.Value, t ir.Type) ir.Value {
	if a.array.Len > 0 {
		return w.b.Op(ir.OpLoad, t, w.access(w.follow(a.base, index), a.indices[1:]))
	}
	inside := w.b.Op(ir.OpULt, ir.Bool, index, w.b.Op(ir.OpArrayLen, ir.I32, a.base))
	element := w.element(a.base, w.b.Op(ir.OpSelect, ir.I32, inside, index, w.number(0)), a.array.Elem)
	return w.b.Op(ir.OpSelect, t, inside, w.b.Op(ir.OpLoad, t, w.access(element, a.indices[1:])), w.b.Zero(t))
}

func (w *widener) storeStrided(a address, v value) {
	t, condition, likelihood := v.typ, w.inRange(a), float32(rarity)
	blends := isConsecutive(a, t) && a.shared
	if w.mask != nil && !blends {
		if all := w.allRun(w.mask); condition == ir.None {
			condition = all
		} else {
			condition = w.op(ir.OpAnd, ir.Bool, all, condition)
		}
		likelihood = max(rarity, w.partial())
	}
	usual := func() (none parts) {
		switch {
		case blends:
			w.storeMasked(w.window(a, t), w.component(v, 0), t)
		case isConsecutive(a, t):
			w.storeVector(w.window(a, t), w.component(v, 0), t)
		default:
			pointers := w.inWindow(a, t)
			for lane, each := range w.eachOf(v) {
				w.op(ir.OpStore, ir.Void, pointers[lane], each)
			}
		}
		return none
	}
	w.either(condition, likelihood, ir.Invalid, usual, func() (none parts) {
		w.scatter(a, v)
		return none
	})
}
