package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// transferOp returns load or store, or their atomic forms for an access that is volatile by its operands or by a decoration.
func (r *funcReader) transferOp(op ir.Op, pointer uint32, operands uint32) ir.Op {
	switch {
	case operands&spv.Volatile == 0 && !r.isVolatile(pointer):
		return op
	case op == ir.OpLoad:
		return ir.OpAtomicLoad
	}
	return ir.OpAtomicStore
}

func (r *funcReader) isVolatile(pointer uint32) bool {
	if !r.hasVolatile {
		return false
	}
	t := r.pointeeOf(pointer)
	// On an image's variable, the decoration is about the texels.
	if t == nil || t.value == r.opaqueType(spv.OpTypeImage, handleSize) {
		return false
	}
	return t.traits&holdsVolatile != 0 || r.isWithinVolatile(pointer)
}

func (r *funcReader) pointeeOf(pointer uint32) *typeInfo {
	return r.pointee(r.words[r.ids[pointer].at+1])
}

// isWithinVolatile reports whether a pointer may lead into a variable or a member that is decorated so.
func (r *funcReader) isWithinVolatile(pointer uint32) bool {
	in := r.inst(int(r.ids[pointer].at))
	switch in.Op() {
	case spv.OpVariable, spv.OpAccessChain, spv.OpInBoundsAccessChain:
		return r.ids[pointer].marks&volatile != 0
	}
	return r.ids[pointer].marks&volatile != 0 || r.inst(int(r.ids[in[1]].at))[2] != spv.Function
}

// markVolatile passes the decoration on to the result of an access chain.
func (r *funcReader) markVolatile(in spv.Inst) {
	if !r.hasVolatile || r.pointeeOf(in[3]) == nil {
		return
	}
	within, t := r.isWithinVolatile(in[3]), r.pointeeOf(in[3])
	for _, index := range in[4:] {
		if t == nil || t.traits&holdsVolatile == 0 {
			break
		}
		member := uint64(0)
		if r.kind(index) == constantID {
			member = r.constantAt(index).bits
		}
		within = within || r.decorated(t.id, uint32(member), spv.VolatileDecoration)
		t = r.partType(t, member)
	}
	if within {
		r.ids[in[2]].marks |= volatile
	}
}
