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

func (a address) isUniform() bool { return isUniform(a.indices) }

func isUniform(values []value) bool {
	return !slices.ContainsFunc(values, func(v value) bool { return v.Kind != uniform.Uniform })
}

func (w *widener) pointerTo(t ir.Type) ir.Type {
	pointer, known := w.pointerTypes[t]
	if !known {
		pointer = w.must(w.types.Pointer(t))
		w.pointerTypes[t] = pointer
	}
	return pointer
}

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

func (w *widener) partType(t ir.Type, index ir.Value) ir.Type {
	info := w.types.Info(t)
	if info.Kind == ir.StructKind {
		return info.Fields[w.b.Def(index).Bits]
	}
	return info.Elem
}

func (w *widener) access(pointer ir.Value, indices ...ir.Value) ir.Value {
	if len(indices) == 0 {
		return pointer
	}
	t := w.pointee(pointer)
	for _, index := range indices {
		t = w.partType(t, index)
	}
	w.countAccess(indices)
	return w.b.Op(ir.OpAccess, w.pointerTo(t), slices.Insert(indices, 0, pointer)...)
}

// element returns the address of an array's element, as that of a t. Nothing checks the index after this.
func (w *widener) element(array, index ir.Value, t ir.Type) ir.Value {
	return w.b.Opaque(opaque.Cast, w.pointerTo(t), array, index)
}

// pointer returns an address in one lane. In a local, it leads to the place of all lanes.
func (w *widener) pointer(a address, lane int) ir.Value {
	return w.access(a.root, w.lanesOf(a.indices, lane)...)
}

// firstVarying returns the first index of an address that is not uniform, and the array that it goes into.
// The array is nil if there is none, or the index is no i32.
func (w *widener) firstVarying(a address) (int, *ir.TypeInfo) {
	t := w.pointee(a.root)
	for at, index := range a.indices {
		if index.Kind == uniform.Uniform {
			t = w.partType(t, index.parts[0])
		} else if info := w.types.Info(t); info.Kind == ir.ArrayKind && index.typ == ir.I32 {
			return at, info
		} else {
			break
		}
	}
	return 0, nil
}

// pointers returns an address in each lane. It keeps the first index that varies in range for all lanes at once. If that goes
// into an array sized at run time, which has at least one element, it also returns which lanes were in range.
func (w *widener) pointers(a address) (each parts, inRange ir.Value) {
	at, info := w.firstVarying(a)
	if info == nil {
		for lane := range each {
			if lane > 0 && a.isUniform() {
				each[lane] = each[0]
			} else {
				each[lane] = w.pointer(a, lane)
			}
		}
		return each, ir.None
	}
	array, index, ints := w.access(a.root, w.lanesOf(a.indices[:at], 0)...), a.indices[at], across(ir.I32)
	switch {
	case info.Len == 0:
		all, last := w.component(index, 0), w.splat(w.b.Op(ir.OpSub, ir.I32, w.b.Op(ir.OpArrayLen, ir.I32, array), w.number(1)))
		index, inRange = varying(ir.I32, parts{w.op(ir.OpUMin, ints, all, last)}), w.op(ir.OpULe, bools, all, last)
	case index.Kind != uniform.Affine || int64(index.Max) >= int64(info.Len):
		natural := w.op(ir.OpSMax, ints, w.component(index, 0), w.b.Zero(ints))
		index = varying(ir.I32, parts{w.op(ir.OpSMin, ints, natural, w.b.Int(ints, int64(info.Len-1)))})
	}
	for lane := range each {
		each[lane] = w.access(w.element(array, w.lane(index, lane), info.Elem), w.lanesOf(a.indices[at+1:], lane)...)
	}
	return each, inRange
}
