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
	at, array := w.firstVarying(a)
	if array == nil || t.Lanes() == 0 || a.indices[at].Kind != uniform.Affine || !isUniform(a.indices[at+1:]) {
		return false
	}
	reach := int64(a.indices[at].Stride) * (lanes - 1)
	return reach*int64(max(1, array.Stride)) <= maxSpan && (array.Len == 0 || int64(array.Len) > reach)
}

// isConsecutive reports whether those of a strided address are neighbours, and fill a vector.
func (w *widener) isConsecutive(a address, t ir.Type) bool {
	at, array := w.firstVarying(a)
	return at == len(a.indices)-1 && a.indices[at].Stride == 1 && array.Stride == 4 && isWord(t)
}

func isWord(t ir.Type) bool { return t == ir.I32 || t == ir.F32 }

// window returns the part of the array that a strided address spans, and whether that is in range, or None if it must be.
// If the lanes are consecutive, the part is a vector.
func (w *widener) window(a address, t ir.Type) (pointer, inRange ir.Value) {
	at, info := w.firstVarying(a)
	array, index := w.access(a.root, w.lanesOf(a.indices[:at], 0)...), a.indices[at]
	reach, part := int(index.Stride)*(lanes-1), across(t)
	if !w.isConsecutive(a, t) {
		part = w.must(w.types.Intern(ir.TypeDef{Kind: ir.ArrayKind, Elem: info.Elem, Len: reach + 1, Stride: info.Stride}))
	}
	pointer = w.element(array, index.parts[0], part)
	if int64(index.Max) < int64(info.Len) {
		return pointer, ir.None
	}
	room := w.number(info.Len - reach)
	if info.Len == 0 {
		length := w.b.Op(ir.OpArrayLen, ir.I32, array)
		room = w.b.Op(ir.OpSub, ir.I32, w.b.Op(ir.OpUMax, ir.I32, length, w.number(reach)), w.number(reach))
	}
	return pointer, w.op(ir.OpULt, ir.Bool, index.parts[0], room)
}

// inWindow returns the address of a lane in the window of an address that is not consecutive.
func (w *widener) inWindow(a address, window ir.Value, lane int) ir.Value {
	at, _ := w.firstVarying(a)
	return w.access(window, append([]ir.Value{w.number(lane * int(a.indices[at].Stride))}, w.lanesOf(a.indices[at+1:], 0)...)...)
}

// stridedAt returns a strided address in a lane that is known only at run time.
func (w *widener) stridedAt(a address, lane ir.Value) ir.Value {
	at, _ := w.firstVarying(a)
	indices := w.lanesOf(a.indices, 0)
	indices[at] = w.b.Op(ir.OpAdd, ir.I32, indices[at], w.b.Op(ir.OpMul, ir.I32, lane, w.number(int(a.indices[at].Stride))))
	return w.access(a.root, indices...)
}

// either runs usual if a condition holds or is None, and else rare. Both give the parts of a varying t, or nothing if that is Invalid.
func (w *widener) either(condition ir.Value, t ir.Type, usual, rare func() parts) (result parts) {
	if condition == ir.None {
		return usual()
	}
	yes, no, after := w.b.NewBlock(""), w.b.NewBlock(""), w.b.NewBlock("")
	for c := range t.Lanes() {
		result[c] = w.b.AddParam(after, across(t))
	}
	arm := func(block ir.Block, write func() parts) {
		w.b.SetBlock(block)
		all := write()
		w.b.Jump(after, all[:t.Lanes()]...)
	}
	w.count(1)
	w.b.Branch(condition, ir.To(yes), ir.To(no))
	arm(yes, usual)
	w.rarely(func() { arm(no, rare) })
	w.b.SetBlock(after)
	return result
}

// overLanes writes a loop, which is shorter than four copies of its body. That is given the lane and what it last returned, if t is not Invalid.
func (w *widener) overLanes(t ir.Type, body func(lane, sofar ir.Value) ir.Value) ir.Value {
	loop, done := w.b.NewBlock(""), w.b.NewBlock("")
	lane, sofar, args := w.b.AddParam(loop, ir.I32), ir.None, []ir.Value{w.number(0)}
	if t != ir.Invalid {
		sofar, args = w.b.AddParam(loop, t), append(args, w.b.Undef(t))
	}
	w.b.Jump(loop, args...)
	w.b.SetBlock(loop)
	result, next := body(lane, sofar), w.b.Op(ir.OpAdd, ir.I32, lane, w.number(1))
	w.b.Branch(w.b.Op(ir.OpSLt, ir.Bool, next, w.number(lanes)), ir.To(loop, []ir.Value{next, result}[:len(args)]...), ir.To(done))
	w.b.SetBlock(done)
	return result
}

func (w *widener) loadStrided(a address, t ir.Type) value {
	window, inRange := w.window(a, t)
	usual := func() parts {
		if w.isConsecutive(a, t) {
			return parts{w.op(ir.OpLoad, across(t), window)}
		}
		return w.eachLane(t, func(lane int) ir.Value { return w.op(ir.OpLoad, t, w.inWindow(a, window, lane)) }).parts
	}
	rare := func() parts {
		if !isWord(t) {
			return w.gather(a, t).parts
		}
		return parts{w.overLanes(across(t), func(lane, sofar ir.Value) ir.Value {
			return w.b.Op(ir.OpUpdate, across(t), sofar, lane, w.b.Op(ir.OpLoad, t, w.stridedAt(a, lane)))
		})}
	}
	return varying(t, w.either(inRange, t, usual, rare))
}

func (w *widener) storeStrided(a address, v value) {
	window, condition := w.window(a, v.typ)
	consecutive := w.isConsecutive(a, v.typ)
	blends := consecutive && a.shared
	if w.mask != nil && !blends {
		if all := w.allRun(w.mask); condition == ir.None {
			condition = all
		} else {
			condition = w.op(ir.OpAnd, ir.Bool, all, condition)
		}
	}
	usual := func() (none parts) {
		switch {
		case blends:
			w.storeMasked(window, w.component(v, 0))
		case consecutive:
			w.op(ir.OpStore, ir.Void, window, w.component(v, 0))
		default:
			w.eachLane(ir.Invalid, func(lane int) ir.Value {
				return w.op(ir.OpStore, ir.Void, w.inWindow(a, window, lane), w.lane(v, lane))
			})
		}
		return none
	}
	w.either(condition, ir.Invalid, usual, func() (none parts) {
		frequent := w.mask != nil && !blends && (!w.mask.isScalar() || w.mask == w.steps[0].mask)
		if frequent {
			w.weight *= partial / rarity
		}
		if frequent || !isWord(v.typ) {
			w.scatter(a, ir.Invalid, func(pointer ir.Value, lane int) ir.Value { return w.op(ir.OpStore, ir.Void, pointer, w.lane(v, lane)) })
		} else {
			w.storeInLoop(a, v)
		}
		return none
	})
}

func (w *widener) storeInLoop(a address, v value) {
	w.overLanes(ir.Invalid, func(lane, _ ir.Value) ir.Value {
		runs := ir.None
		if w.mask != nil {
			runs = w.b.Op(ir.OpExtract, ir.Bool, w.vector(w.mask), lane)
		}
		store := func() (none parts) {
			w.b.Op(ir.OpStore, ir.Void, w.stridedAt(a, lane), w.b.Op(ir.OpExtract, v.typ, w.component(v, 0), lane))
			return none
		}
		w.either(runs, ir.Invalid, store, func() (none parts) { return none })
		return ir.None
	})
}
