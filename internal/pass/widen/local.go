package widen

import (
	"github.com/coalesce/coalesce/ir"
)

// A local is interleaved: it has the lanes of each scalar side by side. A bool takes 32 bits, as a small number does.

func (w *widener) interleaved(t ir.Type) ir.Type {
	switch info := w.types.Info(t); {
	case t == ir.Bool:
		return ints
	case t.IsScalar():
		return across(t)
	case info.Kind == ir.StructKind:
		fields := make([]ir.Type, len(info.Fields))
		for i, field := range info.Fields {
			fields[i] = w.interleaved(field)
		}
		return w.must(w.types.Struct("", fields...))
	case info.IsComposite():
		return w.must(w.types.Array(w.interleaved(info.Elem), info.Len))
	}
	return w.must(w.types.Array(t, lanes))
}

// newLocal gives an array its spare element.
func (w *widener) newLocal(t ir.Type) ir.Value {
	whole := w.interleaved(t)
	if w.types.Info(t).Kind != ir.ArrayKind {
		return w.b.Op(ir.OpLocal, w.pointerTo(whole))
	}
	info := w.types.Info(whole)
	return w.element(w.b.Op(ir.OpLocal, w.pointerTo(w.must(w.types.Array(info.Elem, info.Len+1)))), w.number(0), whole)
}

// componentAt returns the address of all lanes of one component of a t.
func (w *widener) componentAt(pointer ir.Value, t ir.Type, c int) ir.Value {
	if t.IsVector() {
		return w.follow(pointer, w.number(c))
	}
	return pointer
}

// laneAt returns the address of one lane there.
func (w *widener) laneAt(pointer ir.Value, t ir.Type, c, lane int) ir.Value {
	return w.follow(w.componentAt(pointer, t, c), w.number(lane))
}

func (w *widener) loadLocal(a address, t ir.Type) value {
	if t.Lanes() == 0 {
		return w.eachLane(t, func(lane int) ir.Value { return w.op(ir.OpLoad, t, w.laneAt(w.pointer(a, lane), t, 0, lane)) })
	}
	var all, pointers parts
	if !a.isUniform() {
		pointers, _ = w.pointers(a)
	}
	stored := w.interleaved(t.Scalar())
	for c := range t.Lanes() {
		if a.isUniform() {
			all[c] = w.op(ir.OpLoad, stored, w.componentAt(a.base, t, c))
		} else {
			all[c] = w.eachLane(stored.Scalar(), func(lane int) ir.Value {
				return w.op(ir.OpLoad, stored.Scalar(), w.laneAt(pointers[lane], t, c, lane))
			}).parts[0]
		}
		if t.Scalar() == ir.Bool {
			all[c] = w.op(ir.OpSGt, bools, all[c], w.b.Zero(ints))
		}
	}
	return varying(t, all)
}

func (w *widener) storeLocal(a address, v value) {
	t := v.typ
	if t.Lanes() == 0 {
		w.eachRunningLane(ir.Invalid, func(lane int) ir.Value {
			return w.op(ir.OpStore, ir.Void, w.laneAt(w.pointer(a, lane), t, 0, lane), w.lane(v, lane))
		})
		return
	}
	all, stored := w.spread(v), w.interleaved(t.Scalar()).Scalar()
	for c := range t.Lanes() {
		if t.Scalar() == ir.Bool {
			all[c] = w.op(ir.OpZExt, ints, all[c])
		}
		if a.isUniform() {
			w.storeMasked(w.componentAt(a.base, t, c), all[c], stored)
		}
	}
	if a.isUniform() {
		return
	}
	index, running := w.clamp(a.indices[0], a.array.Len), w.mask
	if a.spare && running != nil {
		index, running = w.unlessIdle(index, a.array.Len), nil
	}
	pointers := w.pointersFrom(a, index)
	w.eachLaneOf(running, ir.Invalid, func(lane int) ir.Value {
		for c := range t.Lanes() {
			w.op(ir.OpStore, ir.Void, w.laneAt(pointers[lane], t, c, lane), w.fromLane(all[c], lane, stored))
		}
		return ir.None
	})
}

// unlessIdle returns an index in the lanes that run, and another in the rest.
func (w *widener) unlessIdle(index value, other int) value {
	return varying(ir.I32, parts{w.op(ir.OpSelect, ints, w.vector(w.mask), w.component(index, 0), w.b.Int(ints, int64(other)))})
}

// local does any instruction on a local. No other thread has it, so an atomic load or store is a plain one.
func (w *widener) local(in *ir.Instr, a address, args []value, t ir.Type) value {
	switch in.Op {
	case ir.OpLoad, ir.OpAtomicLoad:
		return w.loadLocal(a, t)
	case ir.OpStore, ir.OpAtomicStore:
		w.storeLocal(a, args[0])
		return value{}
	}
	return w.eachRunningLane(t, func(lane int) ir.Value {
		return w.likeAt(in, w.element(w.pointer(a, lane), w.number(lane), t), args, lane)
	})
}
