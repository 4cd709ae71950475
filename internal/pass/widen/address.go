package widen

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// address is a pointer as the part that all lanes share, and the indices that lead from there.
type address struct {
	base    ir.Value
	array   *ir.TypeInfo // what base leads to
	indices []value      // the first is not uniform, and those that are not are i32s
	local   bool         // it is interleaved
	guarded bool         // it goes into an array sized at run time, and may be out of range
	shared  bool         // it is the workgroup's, which no other thread touches
}

func (w *widener) addressOf(pointer ir.Value) (a address) {
	start := len(w.valueLists)
	for in := w.f.Def(pointer); in != nil && in.Op == ir.OpAccess; in = w.f.Def(pointer) {
		for _, index := range slices.Backward(w.f.Args(in)[1:]) {
			w.valueLists = append(w.valueLists, w.asIndex(w.operand(index)))
		}
		a.guarded = a.guarded || w.isGuarded(in)
		pointer = w.f.Args(in)[0]
	}
	indices, def := slices.Clip(w.valueLists[start:]), &w.f.Values[pointer]
	slices.Reverse(indices)
	n := leadingUniform(indices)
	a.base, a.indices = w.access(w.operand(pointer).parts[0], indices[:n]), indices[n:]
	a.array, a.local = w.types.Info(w.pointee(a.base)), w.isLocal(pointer)
	a.shared = def.Kind == ir.GlobalRef && w.f.Module.Globals[def.Index].Space == ir.Workgroup
	return a
}

// isGuarded reports whether an access goes into an array sized at run time, past the one element that it is sure to have.
func (w *widener) isGuarded(access *ir.Instr) bool {
	args := w.f.Args(access)
	info := w.types.Info(w.f.Info(args[0]).Elem)
	for _, index := range args[1:] {
		n, constant := w.f.Int(index)
		if info.Parts() == 0 && (!constant || n != 0) {
			return true
		}
		part, _ := info.Part(int(n))
		info = w.types.Info(part)
	}
	return false
}

// asIndex makes an i32 of an index that varies. One that does not fit stays out of range, on the same side.
func (w *widener) asIndex(index value) value {
	switch t := index.typ; {
	case t == ir.I32 || index.Kind == uniform.Uniform:
		return index
	case t == ir.I64:
		within := w.op(ir.OpSMin, across(t), index.parts[0], w.b.Int(across(t), math.MaxInt32))
		return varying(ir.I32, parts{w.op(ir.OpNarrow, ints, w.op(ir.OpSMax, across(t), within, w.b.Int(across(t), -1)))})
	}
	return varying(ir.I32, parts{w.resize(ir.OpSExt, index.parts[0], index.typ, ir.I32)})
}

func (w *widener) isLocal(v ir.Value) bool {
	in := w.f.Def(v)
	return in != nil && in.Op == ir.OpLocal
}

func (a address) isUniform() bool { return len(a.indices) == 0 }

func isUniform(values []value) bool { return leadingUniform(values) == len(values) }

func leadingUniform(values []value) (n int) {
	for n < len(values) && values[n].Kind == uniform.Uniform {
		n++
	}
	return n
}

func (w *widener) pointerTo(t ir.Type) ir.Type { return w.must(w.types.Pointer(t)) }

func (w *widener) pointee(pointer ir.Value) ir.Type { return w.types.Info(w.typeOf(pointer)).Elem }

// access follows uniform indices.
func (w *widener) access(pointer ir.Value, indices []value) ir.Value {
	return w.follow(pointer, w.lanesOf(indices, 0)...)
}

func (w *widener) follow(pointer ir.Value, indices ...ir.Value) ir.Value {
	if len(indices) == 0 {
		return pointer
	}
	t := w.pointee(pointer)
	for _, index := range indices {
		if info := w.types.Info(t); info.Kind == ir.StructKind {
			t = info.Fields[w.b.Def(index).Bits]
		} else {
			t = info.Elem
		}
	}
	w.countAccess(indices)
	return w.b.Op(ir.OpAccess, w.pointerTo(t), w.prepended(pointer, indices)...)
}

// element returns the address of an array's element, as that of a t. Nothing checks the index after this.
func (w *widener) element(array, index ir.Value, t ir.Type) ir.Value {
	return w.b.Opaque(opaque.Cast, w.pointerTo(t), array, index)
}

// pointer returns an address in one lane, with the checks of any other. In a local, it leads to the place of all lanes.
func (w *widener) pointer(a address, lane int) ir.Value {
	return w.follow(a.base, w.lanesOf(a.indices, lane)...)
}

// lastIndex returns that of the array sized at run time at an address's base, which has at least one element.
func (w *widener) lastIndex(a address) ir.Value {
	return w.b.Op(ir.OpSub, ir.I32, w.b.Op(ir.OpArrayLen, ir.I32, a.base), w.number(1))
}

// clamp keeps an index within a fixed length.
func (w *widener) clamp(index value, length int) value {
	if int64(index.Max) < int64(length) {
		return index
	}
	all := w.component(index, 0)
	if index.Max > math.MaxInt32 {
		all = w.with(ir.OpSMax, all, 0)
	}
	return varying(ir.I32, parts{w.with(ir.OpSMin, all, uint64(length-1))})
}

// pointers returns an address in each lane, with its indices brought into range for all lanes at once.
// If the first goes into an array sized at run time, it also returns which lanes were in range.
func (w *widener) pointers(a address) (each parts, inRange ir.Value) {
	first := a.indices[0]
	if a.array.Len > 0 {
		return w.pointersFrom(a, w.eachOf(w.clamp(first, a.array.Len))), ir.None
	}
	all, last := w.component(first, 0), w.splat(w.lastIndex(a))
	return w.pointersFrom(a, w.eachOf(varying(ir.I32, parts{w.op(ir.OpUMin, ints, all, last)}))), w.op(ir.OpULe, bools, all, last)
}

// pointersFrom is pointers with another first index, which it does not check.
func (w *widener) pointersFrom(a address, indices parts) parts {
	base, array, rest := a.base, a.array, a.indices[1:]
	if len(rest) == 0 {
		// With the array's own address in a register, an index needs no instruction.
		base = w.b.Opaque(opaque.Cast, w.typeOf(base), base)
	}
	each := parts{base, base, base, base}
	for {
		n := leadingUniform(rest)
		for lane := range each {
			each[lane] = w.access(w.element(each[lane], indices[lane], array.Elem), rest[:n])
		}
		if n == len(rest) {
			return each
		}
		array = w.types.Info(w.pointee(each[0]))
		indices, rest = w.eachOf(w.clamp(rest[n], array.Len)), rest[n+1:]
	}
}
