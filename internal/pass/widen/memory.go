package widen

import (
	"slices"

	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

func (w *widener) memory(in *ir.Instr, result value) value {
	a, args := w.addressOf(w.f.Args(in)[0]), w.operands(w.f.Args(in)[1:])
	do := func(pointer ir.Value, lane int) ir.Value {
		return w.like(in, slices.Insert(w.lanesOf(args, lane), 0, pointer)...)
	}
	switch {
	case a.isUniform() && !a.local && (in.Op == ir.OpStore && isUniform(args) || result.Kind == uniform.Uniform):
		result.parts[0] = do(w.pointer(a, 0), 0)
	case a.local && in.Op == ir.OpLoad:
		return w.loadLocal(a, result.typ)
	case a.local && in.Op == ir.OpStore:
		w.storeLocal(a, args[0])
	case a.local:
		return w.eachRunningLane(result.typ, func(lane int) ir.Value { return do(w.access(w.pointer(a, lane), w.number(lane)), lane) })
	case in.Op == ir.OpLoad && w.isConsecutive(a, result.typ):
		return w.loadConsecutive(a, result.typ)
	case in.Op == ir.OpLoad:
		return w.gather(a, result.typ)
	case in.Op == ir.OpStore && w.isConsecutive(a, args[0].typ):
		w.storeConsecutive(a, args[0])
	default:
		return w.scatter(a, result.typ, do)
	}
	return result
}

// componentAt returns the address of all lanes of one component of a t in a local.
func (w *widener) componentAt(pointer ir.Value, t ir.Type, c int) ir.Value {
	if t.IsVector() {
		return w.access(pointer, w.number(c))
	}
	return pointer
}

func (w *widener) loadLocal(a address, t ir.Type) value {
	var all parts
	n, part := partTypes(uniform.Varying, t)
	pointers, _ := w.pointers(a)
	for i := range n {
		switch {
		case t.Lanes() == 0:
			all[i] = w.op(ir.OpLoad, t, w.access(pointers[i], w.number(i)))
		case a.isUniform():
			all[i] = w.op(ir.OpLoad, part, w.componentAt(pointers[0], t, i))
		default:
			all[i] = w.eachLane(t.Scalar(), func(lane int) ir.Value {
				return w.op(ir.OpLoad, t.Scalar(), w.access(w.componentAt(pointers[lane], t, i), w.number(lane)))
			}).parts[0]
		}
	}
	return varying(t, all)
}

func (w *widener) storeLocal(a address, v value) {
	pointers, _ := w.pointers(a)
	if v.typ.Lanes() > 0 && a.isUniform() {
		for c := range v.typ.Lanes() {
			w.storeMasked(w.componentAt(pointers[0], v.typ, c), w.component(v, c))
		}
		return
	}
	w.eachRunningLane(ir.Invalid, func(lane int) ir.Value {
		x := w.lane(v, lane)
		for c := range max(1, v.typ.Lanes()) {
			part := x
			if v.typ.IsVector() {
				part = w.b.Op(ir.OpExtract, v.typ.Scalar(), x, w.number(c))
			}
			w.op(ir.OpStore, ir.Void, w.access(w.componentAt(pointers[lane], v.typ, c), w.number(lane)), part)
		}
		return ir.None
	})
}

// storeMasked writes the other lanes back as they were, so no other thread may have that memory.
func (w *widener) storeMasked(pointer, vector ir.Value) {
	if t := w.b.Def(vector).Type; w.mask != nil {
		vector = w.op(ir.OpSelect, t, w.vector(w.mask), vector, w.op(ir.OpLoad, t, pointer))
	}
	w.op(ir.OpStore, ir.Void, pointer, vector)
}

// gather needs no mask: no index leads out of its array.
func (w *widener) gather(a address, t ir.Type) value {
	pointers, inRange := w.pointers(a)
	v := w.eachLane(t, func(lane int) ir.Value { return w.op(ir.OpLoad, t, pointers[lane]) })
	if inRange != ir.None {
		_, part := partTypes(uniform.Varying, t)
		zero := w.b.Zero(part)
		v.parts = w.blend(maskOf(inRange), v, parts{zero, zero, zero, zero})
	}
	return v
}

// scatter does a store or an atomic in each running lane, in order.
func (w *widener) scatter(a address, t ir.Type, do func(pointer ir.Value, lane int) ir.Value) value {
	at, array := w.firstVarying(a)
	switch {
	case array == nil:
		return w.eachRunningLane(t, func(lane int) ir.Value { return do(w.pointer(a, lane), lane) })
	case array.Len > 0:
		pointers, _ := w.pointers(a)
		return w.eachRunningLane(t, func(lane int) ir.Value { return do(pointers[lane], lane) })
	case w.mask != nil:
		// An access out of range is dropped anyway, so one test serves for both.
		outside := w.b.Int(across(ir.I32), -1)
		a.indices = slices.Clone(a.indices)
		a.indices[at] = varying(ir.I32, parts{w.op(ir.OpSelect, across(ir.I32), w.vector(w.mask), w.component(a.indices[at], 0), outside)})
	}
	return w.eachLane(t, func(lane int) ir.Value { return do(w.pointer(a, lane), lane) })
}

// isConsecutive reports whether the lanes of an address are neighbours, if they are all in range, and fill a vector.
func (w *widener) isConsecutive(a address, t ir.Type) bool {
	at, array := w.firstVarying(a)
	return array != nil && at == len(a.indices)-1 && a.indices[at].Kind == uniform.Affine && a.indices[at].Stride == 1 &&
		t.IsScalar() && t.Bits() == 32 && array.Stride == 4 && (array.Len == 0 || array.Len >= lanes)
}

// window returns the address of all lanes of a consecutive address, and whether they are in range, or None if they must be.
func (w *widener) window(a address, t ir.Type) (pointer, inRange ir.Value) {
	last := len(a.indices) - 1
	array, index := w.access(a.root, w.lanesOf(a.indices[:last], 0)...), a.indices[last]
	pointer = w.element(array, index.parts[0], across(t))
	length := w.types.Info(w.pointee(array)).Len
	if int64(index.Max) < int64(length) {
		return pointer, ir.None
	}
	room := w.number(length - (lanes - 1))
	if length == 0 {
		spare := w.number(lanes - 1)
		room = w.b.Op(ir.OpSub, ir.I32, w.b.Op(ir.OpUMax, ir.I32, w.b.Op(ir.OpArrayLen, ir.I32, array), spare), spare)
	}
	return pointer, w.op(ir.OpULt, ir.Bool, index.parts[0], room)
}

// either runs usual if a condition holds or is None, and else rare. Both give a vector of type t, or nothing if that is Invalid.
func (w *widener) either(condition ir.Value, t ir.Type, usual, rare func() ir.Value) (result ir.Value) {
	if condition == ir.None {
		return usual()
	}
	yes, no, after, results := w.b.NewBlock(""), w.b.NewBlock(""), w.b.NewBlock(""), 0
	if t != ir.Invalid {
		result, results = w.b.AddParam(after, t), 1
	}
	w.count(1)
	w.b.Branch(condition, ir.To(yes), ir.To(no))
	w.b.SetBlock(yes)
	w.b.Jump(after, []ir.Value{usual()}[:results]...)
	w.b.SetBlock(no)
	w.rarely(func() { w.b.Jump(after, []ir.Value{rare()}[:results]...) })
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

// consecutiveAt returns a consecutive address in a lane that is known only at run time.
func (w *widener) consecutiveAt(a address, lane ir.Value) ir.Value {
	indices := w.lanesOf(a.indices, 0)
	indices[len(indices)-1] = w.b.Op(ir.OpAdd, ir.I32, indices[len(indices)-1], lane)
	return w.access(a.root, indices...)
}

func (w *widener) loadConsecutive(a address, t ir.Type) value {
	window, inRange := w.window(a, t)
	whole := func() ir.Value { return w.op(ir.OpLoad, across(t), window) }
	return varying(t, parts{w.either(inRange, across(t), whole, func() ir.Value {
		return w.overLanes(across(t), func(lane, sofar ir.Value) ir.Value {
			return w.b.Op(ir.OpUpdate, across(t), sofar, lane, w.b.Op(ir.OpLoad, t, w.consecutiveAt(a, lane)))
		})
	})})
}

func (w *widener) storeConsecutive(a address, v value) {
	window, condition := w.window(a, v.typ)
	vector := w.component(v, 0)
	if w.mask != nil && !a.shared {
		if all := w.allRun(w.mask); condition == ir.None {
			condition = all
		} else {
			condition = w.op(ir.OpAnd, ir.Bool, all, condition)
		}
	}
	whole := func() ir.Value {
		if a.shared {
			w.storeMasked(window, vector)
			return ir.None
		}
		return w.op(ir.OpStore, ir.Void, window, vector)
	}
	w.either(condition, ir.Invalid, whole, func() ir.Value {
		if w.mask != nil && !a.shared && (!w.mask.isScalar() || w.mask == w.steps[0].mask) {
			w.weight *= partial / rarity // here it is not so rare that only some lanes run
			return w.scatter(a, ir.Invalid, func(pointer ir.Value, lane int) ir.Value {
				return w.op(ir.OpStore, ir.Void, pointer, w.lane(v, lane))
			}).parts[0]
		}
		return w.overLanes(ir.Invalid, func(lane, _ ir.Value) ir.Value {
			runs := ir.None
			if w.mask != nil {
				runs = w.b.Op(ir.OpExtract, ir.Bool, w.vector(w.mask), lane)
			}
			return w.either(runs, ir.Invalid, func() ir.Value {
				return w.b.Op(ir.OpStore, ir.Void, w.consecutiveAt(a, lane), w.b.Op(ir.OpExtract, v.typ, vector, lane))
			}, func() ir.Value { return ir.None })
		})
	})
}
