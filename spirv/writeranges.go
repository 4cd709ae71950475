package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// indexedType returns the type that an instruction's run-time indices select from, and the word
// of the first index, which is 0 if it has none. The type is Invalid if the IR does not know it.
func (w *funcWriter) indexedType(in spv.Inst, def *ir.Instr) (t ir.Type, first int) {
	switch in.Op() {
	case spv.OpAccessChain, spv.OpInBoundsAccessChain:
		if def != nil && def.Op == ir.OpAccess {
			t = w.f.Info(w.f.Args(def)[0]).Elem
		}
		return t, 4
	case spv.OpVectorExtractDynamic, spv.OpVectorInsertDynamic:
		if def != nil && def.Op != ir.OpOpaque {
			t = w.f.Type(w.f.Args(def)[0])
		}
		return t, len(in) - 1
	case spv.OpPtrAccessChain, spv.OpInBoundsPtrAccessChain, spv.OpUntypedAccessChainKHR, spv.OpUntypedInBoundsAccessChainKHR:
		return t, 5
	case spv.OpUntypedPtrAccessChainKHR, spv.OpUntypedInBoundsPtrAccessChainKHR:
		return t, 6
	}
	return t, 0
}

// hideStrayIndices replaces each constant index into t that is out of range by a load. Promotion
// makes one of "i = -1; if (i >= 0) a[i]", which is valid only as long as the index is not a constant.
func (w *funcWriter) hideStrayIndices(indices []uint32, t ir.Type) {
	for i, id := range indices {
		info, n := w.IR.Types.Info(t), int64(0)
		if w.isFixed(id) {
			c := &w.constants[w.ids[id].index]
			n = ir.SignExtend(c.typ.value, c.bits)
			if n < 0 || info.Parts() > 0 && n >= int64(info.Parts()) {
				indices[i], n = w.hide(id), 0
			}
		}
		t = ir.Invalid
		if info.IsComposite() && (info.Kind != ir.StructKind || w.isFixed(id)) {
			t, _ = info.Part(int(n))
		}
	}
}

// setMeshOutputs keeps a count that was a variable from becoming a constant, which may not pass the stage's maximum.
func (w *funcWriter) setMeshOutputs(in spv.Inst) {
	out := w.readOperands(in)
	for i, id := range out {
		if id != in[i] && w.isFixed(id) {
			out[i] = w.hide(id)
		}
	}
	w.code = append(w.code, out...)
}

// hide returns the id of a load that yields a constant.
func (w *funcWriter) hide(constant uint32) uint32 {
	t, id := w.constants[w.ids[constant].index].typ, w.newID()
	w.code.add(spv.OpLoad, t.id, id, w.table(t, constant, ""))
	return id
}
