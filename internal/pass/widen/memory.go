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
	case in.Op == ir.OpLoad && w.isStrided(a, result.typ):
		return w.loadStrided(a, result.typ)
	case in.Op == ir.OpLoad:
		return w.gather(a, result.typ)
	case in.Op == ir.OpStore && w.isStrided(a, args[0].typ) && (w.mask == nil || w.mask.isScalar() || w.isConsecutive(a, args[0].typ)):
		w.storeStrided(a, args[0])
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
