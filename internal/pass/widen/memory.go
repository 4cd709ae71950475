package widen

import (
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// address is a pointer as a root and the indices that lead from there.
type address struct {
	root    ir.Value
	indices []value
	local   bool // the root is interleaved
	shared  bool // it is the workgroup's, which no other thread touches
}

func (w *widener) addressOf(pointer ir.Value) (a address) {
	for in := w.f.Def(pointer); in != nil && in.Op == ir.OpAccess; in = w.f.Def(pointer) {
		a.indices = append(w.operands(w.f.Args(in)[1:]), a.indices...)
		pointer = w.f.Args(in)[0]
	}
	def := &w.f.Values[pointer]
	a.root, a.local = w.operand(pointer).parts[0], w.isLocal(pointer)
	a.shared = def.Kind == ir.GlobalRef && w.f.Module.Globals[def.Index].Space == ir.Workgroup
	return a
}

func (w *widener) isLocal(v ir.Value) bool {
	in := w.f.Def(v)
	return in != nil && in.Op == ir.OpLocal
}

func isUniform(values []value) bool {
	return !slices.ContainsFunc(values, func(v value) bool { return v.Kind != uniform.Uniform })
}

func (w *widener) pointerTo(t ir.Type) ir.Type { return w.must(w.types.Pointer(t)) }

// interleaved returns the type that holds a t for each lane, with the lanes of each scalar side by side.
func (w *widener) interleaved(t ir.Type) ir.Type {
	switch info := w.types.Info(t); {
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

func (w *widener) pointee(pointer ir.Value) ir.Type { return w.types.Info(w.b.Def(pointer).Type).Elem }

func (w *widener) access(pointer ir.Value, indices ...ir.Value) ir.Value {
	if len(indices) == 0 {
		return pointer
	}
	t := w.pointee(pointer)
	for _, index := range indices {
		info, field := w.types.Info(t), 0
		if info.Kind == ir.StructKind {
			field = int(w.b.Def(index).Bits)
		}
		t, _ = info.Part(field)
	}
	w.countAccess(indices)
	return w.b.Op(ir.OpAccess, w.pointerTo(t), slices.Insert(indices, 0, pointer)...)
}

// pointer returns an address in one lane. In a local, it leads to the place of all lanes.
func (w *widener) pointer(a address, lane int) ir.Value {
	return w.access(a.root, w.lanesOf(a.indices, lane)...)
}

// componentAt returns the address of all lanes of one component of a t in a local.
func (w *widener) componentAt(pointer ir.Value, t ir.Type, c int) ir.Value {
	if t.IsVector() {
		return w.access(pointer, w.number(c))
	}
	return pointer
}

func (w *widener) memory(in *ir.Instr, result value) value {
	a, args := w.addressOf(w.f.Args(in)[0]), w.operands(w.f.Args(in)[1:])
	once := isUniform(a.indices) && !a.local && (in.Op == ir.OpStore && isUniform(args) || result.Kind == uniform.Uniform)
	switch {
	case once:
		result.parts[0] = w.like(in, slices.Insert(w.lanesOf(args, 0), 0, w.pointer(a, 0))...)
		return result
	case a.local && in.Op == ir.OpLoad:
		return w.loadLocal(a, result.typ)
	case a.local && in.Op == ir.OpStore:
		w.storeLocal(a, args[0])
		return result
	case in.Op == ir.OpLoad || in.Op == ir.OpArrayLen:
		return w.load(in, a, result.typ)
	case in.Op == ir.OpStore && w.isConsecutive(a, args[0].typ):
		w.storeConsecutive(in, a, args[0])
		return result
	}
	return w.eachRunningLane(result.typ, func(lane int) ir.Value {
		pointer := w.pointer(a, lane)
		if a.local {
			pointer = w.access(pointer, w.number(lane))
		}
		return w.like(in, slices.Insert(w.lanesOf(args, lane), 0, pointer)...)
	})
}

func (w *widener) loadLocal(a address, t ir.Type) value {
	var all parts
	n, part := partTypes(uniform.Varying, t)
	for i := range n {
		switch {
		case t.Lanes() == 0:
			all[i] = w.op(ir.OpLoad, t, w.access(w.pointer(a, i), w.number(i)))
		case isUniform(a.indices):
			all[i] = w.op(ir.OpLoad, part, w.componentAt(w.pointer(a, 0), t, i))
		default:
			all[i] = w.eachLane(t.Scalar(), func(lane int) ir.Value {
				return w.op(ir.OpLoad, t.Scalar(), w.access(w.componentAt(w.pointer(a, lane), t, i), w.number(lane)))
			}).parts[0]
		}
	}
	return varying(t, all)
}

func (w *widener) storeLocal(a address, v value) {
	if v.typ.Lanes() > 0 && isUniform(a.indices) {
		for c := range v.typ.Lanes() {
			w.storeMasked(w.componentAt(w.pointer(a, 0), v.typ, c), w.component(v, c))
		}
		return
	}
	w.eachRunningLane(ir.Invalid, func(lane int) ir.Value {
		pointer, x := w.pointer(a, lane), w.lane(v, lane)
		for c := range max(1, v.typ.Lanes()) {
			part := x
			if v.typ.IsVector() {
				part = w.b.Op(ir.OpExtract, v.typ.Scalar(), x, w.number(c))
			}
			w.op(ir.OpStore, ir.Void, w.access(w.componentAt(pointer, v.typ, c), w.number(lane)), part)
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

// isConsecutive reports whether the lanes of an address are neighbours, if they are all in range, and fill a vector.
func (w *widener) isConsecutive(a address, t ir.Type) bool {
	last := len(a.indices) - 1
	if last < 0 || !t.IsScalar() || t.Bits() != 32 || a.indices[last].Kind != uniform.Affine || a.indices[last].Stride != 1 || !isUniform(a.indices[:last]) {
		return false
	}
	info := w.types.Info(w.pointee(a.root))
	for _, index := range a.indices[:last] {
		field := 0
		if info.Kind == ir.StructKind {
			field = int(w.b.Def(index.parts[0]).Bits)
		}
		part, _ := info.Part(field)
		info = w.types.Info(part)
	}
	return info.Kind == ir.ArrayKind && info.Stride == 4 && (info.Len == 0 || info.Len >= lanes)
}

// inRange returns whether all lanes of a consecutive address are in its array, or None if they must be.
func (w *widener) inRange(a address) ir.Value {
	last := len(a.indices) - 1
	array, index := w.access(a.root, w.lanesOf(a.indices[:last], 0)...), a.indices[last]
	length := w.types.Info(w.pointee(array)).Len
	if int64(index.Max) < int64(length) {
		return ir.None
	}
	room := w.number(length - (lanes - 1))
	if length == 0 {
		spare := w.number(lanes - 1)
		room = w.b.Op(ir.OpSub, ir.I32, w.b.Op(ir.OpUMax, ir.I32, w.b.Op(ir.OpArrayLen, ir.I32, array), spare), spare)
	}
	return w.op(ir.OpULt, ir.Bool, index.parts[0], room)
}

// window returns the address of all lanes of a consecutive address that is in range.
func (w *widener) window(a address, t ir.Type) ir.Value {
	return w.b.Opaque(opaque.Cast, w.pointerTo(across(t)), w.pointer(a, 0))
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

// load needs no mask: no index leads out of its array.
func (w *widener) load(in *ir.Instr, a address, t ir.Type) value {
	gather := func() value {
		return w.eachLane(t, func(lane int) ir.Value { return w.like(in, w.pointer(a, lane)) })
	}
	if in.Op != ir.OpLoad || !w.isConsecutive(a, t) {
		return gather()
	}
	whole := func() ir.Value { return w.op(ir.OpLoad, across(t), w.window(a, t)) }
	return varying(t, parts{w.either(w.inRange(a), across(t), whole, func() ir.Value { return gather().parts[0] })})
}

func (w *widener) storeConsecutive(in *ir.Instr, a address, v value) {
	condition := w.inRange(a)
	if w.mask != nil && !a.shared {
		if all := w.allRun(w.mask); condition == ir.None {
			condition = all
		} else {
			condition = w.op(ir.OpAnd, ir.Bool, all, condition)
		}
	}
	whole := func() ir.Value {
		if a.shared {
			w.storeMasked(w.window(a, v.typ), w.component(v, 0))
			return ir.None
		}
		return w.op(ir.OpStore, ir.Void, w.window(a, v.typ), w.component(v, 0))
	}
	w.either(condition, ir.Invalid, whole, func() ir.Value {
		w.eachRunningLane(ir.Invalid, func(lane int) ir.Value { return w.like(in, w.pointer(a, lane), w.lane(v, lane)) })
		return ir.None
	})
}
