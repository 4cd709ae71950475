package widen

import (
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

func (w *widener) memory(in *ir.Instr, result value) value {
	a, args := w.addressOf(w.f.Args(in)[0]), w.operands(w.f.Args(in)[1:])
	switch {
	case a.local:
		return w.local(in, a, args, result.typ)
	case a.isUniform() && (in.Op == ir.OpStore && isUniform(args) || result.Kind == uniform.Uniform):
		result.parts[0] = w.likeAt(in, a.base, args, 0)
	case a.isUniform() && in.Op == ir.OpLoad:
		return varying(result.typ, w.spread(value{Shape: uniform.Unknown, typ: result.typ, parts: parts{w.like(in, a.base)}}))
	case a.isUniform() && combining[in.Op] != ir.OpInvalid && result.typ == ir.I32 && (!a.guarded || !w.isRead[in.Result]):
		return w.combine(in, a.base, args[0])
	case in.Op == ir.OpLoad && w.isStrided(a, result.typ):
		return w.loadStrided(a, result.typ)
	case in.Op == ir.OpLoad:
		return w.gather(a, result.typ)
	case in.Op == ir.OpStore && w.isStrided(a, args[0].typ) && (w.mask == nil || w.mask.isScalar() || isConsecutive(a, args[0].typ)):
		w.storeStrided(a, args[0])
	case in.Op == ir.OpStore && args[0].typ.Lanes() > 0 && a.isUniform():
		w.op(ir.OpStore, ir.Void, a.base, w.lastRunning(args[0]))
	case in.Op == ir.OpStore && args[0].typ.Lanes() > 0:
		w.scatter(a, args[0])
	default:
		return w.inOrder(a, result.typ, func(pointer ir.Value, lane int) ir.Value { return w.likeAt(in, pointer, args, lane) })
	}
	return result
}

// likeAt emits an instruction such as in, on an address and one lane of its other operands.
func (w *widener) likeAt(in *ir.Instr, pointer ir.Value, args []value, lane int) ir.Value {
	return w.like(in, w.prepended(pointer, w.lanesOf(args, lane))...)
}

// loadVector loads all lanes of a t from where they are neighbours.
func (w *widener) loadVector(pointer ir.Value, t ir.Type) ir.Value {
	if isSmall(t) {
		return w.unpack(w.op(ir.OpLoad, packed, pointer))
	}
	return w.op(ir.OpLoad, across(t), pointer)
}

func (w *widener) storeVector(pointer, all ir.Value, t ir.Type) {
	if isSmall(t) {
		all = w.pack(all)
	}
	w.op(ir.OpStore, ir.Void, pointer, all)
}

// storeMasked writes the other lanes back as they were, so no other thread may have that memory.
func (w *widener) storeMasked(pointer, all ir.Value, t ir.Type) {
	if w.mask != nil {
		all = w.op(ir.OpSelect, across(t), w.vector(w.mask), all, w.loadVector(pointer, t))
	}
	w.storeVector(pointer, all, t)
}

// loadEach loads a t for each lane.
func (w *widener) loadEach(t ir.Type, pointers parts) value {
	loaded := t
	if t == ir.F16 {
		loaded = ir.I16 // which needs no move to become a lane
	}
	v := w.eachLane(loaded, func(lane int) ir.Value {
		if loaded != t {
			pointers[lane] = w.element(pointers[lane], w.number(0), loaded)
		}
		return w.op(ir.OpLoad, loaded, pointers[lane])
	})
	v.typ = t
	return v
}

// gather needs no mask: no index leads out of its array.
func (w *widener) gather(a address, t ir.Type) value {
	pointers, inRange := w.pointers(a)
	v := w.loadEach(t, pointers)
	if inRange != ir.None {
		_, part := partTypes(uniform.Varying, t)
		zero := w.b.Zero(part)
		v.parts = w.blend(inRange, v, parts{zero, zero, zero, zero})
	}
	return v
}

// lastRunning returns the last lane of a scalar or vector that runs. Each lane takes from those before it, unless it has what they have.
func (w *widener) lastRunning(v value) ir.Value {
	if w.mask == nil {
		return w.lane(v, lanes-1)
	}
	v, has := varying(v.typ, w.spread(v)), w.vector(w.mask)
	for by := 1; by < lanes; by *= 2 {
		var before parts
		for c := range v.typ.Lanes() {
			before[c] = w.rotate(v.parts[c], lanes-by)
		}
		v.parts = w.blend(has, v, before)
		has = w.op(ir.OpOr, bools, has, w.rotate(has, lanes-by))
	}
	return w.lane(v, lanes-1)
}

// rotate returns a vector that starts with the given lane of another.
func (w *widener) rotate(all ir.Value, first int) ir.Value {
	lane := func(i int) ir.Value { return w.number((first + i) % lanes) }
	return w.op(ir.OpShuffle, w.typeOf(all), all, all, lane(0), lane(1), lane(2), lane(3))
}

// scatter stores a scalar or vector from each running lane, in order.
func (w *widener) scatter(a address, v value) {
	each := w.eachOf(v)
	if a.guarded && a.array.Len > 0 {
		w.inOrder(a, ir.Invalid, func(pointer ir.Value, lane int) ir.Value { return w.op(ir.OpStore, ir.Void, pointer, each[lane]) })
		return
	}
	pointers, conditions := w.targets(a)
	for lane, pointer := range pointers {
		w.storeIf(conditions[lane], pointer, each[lane])
	}
}

// targets returns an address in each lane, and whether to store there, or None if that is certain.
func (w *widener) targets(a address) (pointers, conditions parts) {
	index, length := a.indices[0], w.number(a.array.Len)
	if a.array.Len > 0 {
		index = w.clamp(index, a.array.Len)
	} else {
		length = w.b.Op(ir.OpArrayLen, ir.I32, a.base)
	}
	if w.mask != nil {
		index = w.unlessIdle(index, -1) // so one test serves for both
	}
	indices := w.eachOf(index)
	if w.mask != nil || a.array.Len == 0 {
		for lane := range conditions {
			conditions[lane] = w.op(ir.OpULt, ir.Bool, indices[lane], length)
		}
	}
	return w.pointersFrom(a, indices), conditions
}

func (w *widener) storeIf(condition, pointer, v ir.Value) {
	if condition == ir.None {
		w.op(ir.OpStore, ir.Void, pointer, v)
		return
	}
	w.count(1 + w.occupancy)
	w.b.Opaque(opaque.StoreIf, ir.Void, pointer, v, condition)
}

// unlessIdle returns an i32 in the lanes that run, and a constant in the rest.
func (w *widener) unlessIdle(v value, other int) value {
	return varying(ir.I32, parts{w.op(ir.OpSelect, ints, w.vector(w.mask), w.component(v, 0), w.b.Int(ints, int64(other)))})
}

// inOrder does an access in each running lane.
func (w *widener) inOrder(a address, t ir.Type, do func(pointer ir.Value, lane int) ir.Value) value {
	switch {
	case a.isUniform():
		return w.eachRunningLane(t, func(lane int) ir.Value { return do(a.base, lane) })
	case a.array.Len > 0:
		pointers, _ := w.pointers(a)
		return w.eachRunningLane(t, func(lane int) ir.Value { return do(pointers[lane], lane) })
	case w.mask != nil:
		// An access out of range is dropped anyway.
		a.indices = slices.Concat([]value{w.unlessIdle(a.indices[0], -1)}, a.indices[1:])
	}
	return w.eachLane(t, func(lane int) ir.Value {
		w.count(guardCost)
		return do(w.pointer(a, lane), lane)
	})
}

// combining gives the operation by which several of an atomic become one.
var combining = [ir.NumOps]ir.Op{
	ir.OpAtomicAdd: ir.OpAdd, ir.OpAtomicAnd: ir.OpAnd, ir.OpAtomicOr: ir.OpOr, ir.OpAtomicXor: ir.OpXor,
	ir.OpAtomicSMin: ir.OpSMin, ir.OpAtomicSMax: ir.OpSMax, ir.OpAtomicUMin: ir.OpUMin, ir.OpAtomicUMax: ir.OpUMax,
}

// combine does one atomic for all lanes. Each gets the old value that it would have if they went in order,
// unless the address is out of range.
func (w *widener) combine(in *ir.Instr, pointer ir.Value, operand value) value {
	op := combining[in.Op]
	if w.mask != nil {
		operand = w.unlessIdle(operand, int(subgroup.Identity(op, ir.I32)))
	}
	sums := parts{w.lane(operand, 0)}
	for lane := 1; lane < lanes; lane++ {
		sums[lane] = w.op(op, ir.I32, sums[lane-1], w.lane(operand, lane))
	}
	old := w.like(in, pointer, sums[lanes-1])
	return w.eachLane(ir.I32, func(lane int) ir.Value {
		if lane == 0 {
			return old
		}
		return w.b.Op(op, ir.I32, old, sums[lane-1])
	})
}
