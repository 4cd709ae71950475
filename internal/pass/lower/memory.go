package lower

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

func (r *rewriter) pointee(pointer val) *ir.TypeInfo {
	return r.types.Info(r.types.Info(r.typeOf(pointer)).Elem)
}

// pointerTo cannot fail for a part of a type that has a pointer already.
func pointerTo(types *ir.Types, t ir.Type) ir.Type {
	pointer, _ := types.Pointer(t)
	return pointer
}

// access ends a chain at each index that is not a literal, so that the address
// up to there can be shared and hoisted, and joins chains of literals.
func (r *rewriter) access(pointer val, indices ...val) val {
	isVariable := func(v val) bool { return !r.isLiteral(v) }
	for len(indices) > 0 {
		n, mark, readOnly := len(indices), len(r.stack), r.nodes[pointer].readOnly
		if i := slices.IndexFunc(indices, isVariable); i >= 0 {
			n = i + 1
		}
		if args := r.args(pointer); r.nodes[pointer].op == ir.OpAccess && !isVariable(args[len(args)-1]) {
			r.stack = append(r.stack, args...)
		} else {
			r.push(pointer)
		}
		part := r.pushPath(r.types.Info(r.typeOf(pointer)).Elem, indices[:n])
		facts := r.factsOf(part)
		if facts.pointer == ir.Invalid {
			facts.pointer = pointerTo(r.types, part)
		}
		pointer = r.number(ir.OpAccess, ir.Result, facts.pointer, 0, r.stack[mark:])
		r.nodes[pointer].readOnly, r.stack, indices = readOnly, r.stack[:mark], indices[n:]
	}
	return pointer
}

func (r *rewriter) load(t ir.Type, pointer val) val {
	switch pointee := r.pointee(pointer); {
	case pointee.MemoryOnly || r.isSplit(t):
		return r.build(t, func(i int) val { return r.load(r.partType(t, i), r.access(pointer, r.index(i))) })
	case pointee.IsComposite() && !t.IsVector():
		return r.fixed(ir.OpLoad, t, pointer)
	case r.nodes[pointer].readOnly:
		return r.pure(ir.OpLoad, t, pointer)
	}
	return r.number(ir.OpLoad, ir.Result, t, uint64(r.epoch), []val{pointer})
}

func (r *rewriter) store(pointer, v val) {
	pointee := r.pointee(pointer)
	if !pointee.MemoryOnly && !r.isSplit(r.typeOf(v)) {
		r.effect(ir.OpStore, ir.Invalid, pointer, v)
		return
	}
	for i := range pointee.Parts() {
		r.store(r.access(pointer, r.index(i)), r.part(v, i))
	}
}

// loadEach is atomic.load of any type: each scalar is read once, in order.
func (r *rewriter) loadEach(t ir.Type, pointer val) val {
	switch {
	case t.IsScalar():
		return r.effect(ir.OpAtomicLoad, t, pointer)
	case !r.pointee(pointer).IsComposite():
		return r.effect(ir.OpLoad, t, pointer)
	}
	return r.build(t, func(i int) val { return r.loadEach(r.partType(t, i), r.access(pointer, r.index(i))) })
}

func (r *rewriter) storeEach(pointer, v val) {
	pointee := r.pointee(pointer)
	switch {
	case r.typeOf(v).IsScalar():
		r.effect(ir.OpAtomicStore, ir.Invalid, pointer, v)
	case !pointee.IsComposite():
		r.store(pointer, v)
	}
	for i := range pointee.Parts() {
		r.storeEach(r.access(pointer, r.index(i)), r.part(v, i))
	}
}
