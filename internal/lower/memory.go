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

func (r *rewriter) access(t ir.Type, base val, indices []val) val {
	if len(indices) == 0 {
		return base
	}
	mark := len(r.stack)
	if r.nodes[base].op == ir.OpAccess && !slices.ContainsFunc(r.args(base)[1:], func(v val) bool { return !r.isLiteral(v) }) {
		r.stack = append(r.stack, r.args(base)...)
	} else {
		r.push(base)
	}
	r.pushPath(r.types.Info(r.typeOf(base)).Elem, indices)
	v := r.number(ir.OpAccess, ir.Result, t, 0, r.stack[mark:])
	r.nodes[v].readOnly, r.stack = r.nodes[base].readOnly, r.stack[:mark]
	return v
}

func (r *rewriter) accessPart(pointer val, i int) val {
	part, _ := r.pointee(pointer).Part(i)
	facts := r.factsOf(part)
	if facts.pointer == ir.Invalid {
		facts.pointer = pointerTo(r.types, part)
	}
	return r.access(facts.pointer, pointer, []val{r.index(i)})
}

func (r *rewriter) load(t ir.Type, pointer val) val {
	switch pointee := r.pointee(pointer); {
	case pointee.MemoryOnly || r.isSplit(t):
		return r.build(t, func(i int) val { return r.load(r.partType(t, i), r.accessPart(pointer, i)) })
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
		r.store(r.accessPart(pointer, i), r.part(v, i))
	}
}
