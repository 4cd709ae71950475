package widen

import "github.com/coalesce/coalesce/ir"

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
	pointers, conditions := w.targets(a)
	for lane, pointer := range pointers {
		for c := range t.Lanes() {
			w.storeIf(conditions[lane], w.laneAt(pointer, t, c, lane), w.fromLane(all[c], lane, stored))
		}
	}
}

// local does any instruction on a local. No other thread has it, so an atomic load or store is a plain one.
func (w *widener) local(in *ir.Instr, a address, args []value, t ir.Type) value {
	switch in.Op {
	case ir.OpLoad, ir.OpAtomicLoad:
		return w.loadLocal(a, t)
	case ir.OpStore, ir.OpAtomicStore:
		running := w.mask
		if w.othersHaveEnded(w.at) {
			w.mask = nil // they have no use for their locals
		}
		w.storeLocal(a, args[0])
		w.mask = running
		return value{}
	}
	return w.eachRunningLane(t, func(lane int) ir.Value {
		return w.likeAt(in, w.element(w.pointer(a, lane), w.number(lane), t), args, lane)
	})
}
