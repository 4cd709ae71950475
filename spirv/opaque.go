package spirv

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// opaque emits an instruction by its name. Its operands are the ids that are values, and its literal words as i32s.
func (r *funcReader) opaque(in spv.Inst) {
	name, first := in.Op().String(), int(in.Op().Info().Result)+1
	if in.Op() == spv.OpExtInst {
		if set := int(r.id(in[3]).at); spv.Op(r.words[set]) == spv.OpExtInstImport {
			name, first = fmt.Sprintf("%s.%d", spv.String(r.inst(set)[2:]), in[4]), 5
		}
	}
	r.vetOperands(in)
	ids, ok := r.operandIDs(&r.finder, in)
	if !ok {
		r.fail("the SPIR-V grammar does not account for all its operands, so its ids cannot be told from its literals")
	}
	cause := r.resultCause(in)
	r.args = r.args[:0]
	for i := first; i < len(in); i++ {
		for len(ids) > 0 && ids[0] < i {
			ids = ids[1:]
		}
		if len(ids) == 0 || ids[0] != i {
			r.args = append(r.args, r.number(in[i]))
		} else if r.mayBeValue(in[i]) {
			r.args = append(r.args, r.raw(in[i]))
			if cause == "" {
				cause = r.typeCause(in.Op(), r.words[r.ids[in[i]].at+1])
			}
		}
	}
	r.b.Emit(ir.OpOpaque, r.result(in), r.b.Symbol(name+cause), r.args...)
}

// resultCause says why an instruction is opaque, if its result tells and its opcode does not.
func (r *funcReader) resultCause(in spv.Inst) string {
	switch {
	case in.Op() == spv.OpControlBarrier && r.kind(in[1]) == constantID:
		return " of the scope " + spv.ScopeName(uint32(r.constantAt(in[1]).bits))
	case in.Op().Info().Result != 2:
		return ""
	case r.decorated(in[2], whole, spv.SaturatedConversion):
		return " with the decoration SaturatedConversion"
	case r.ids[in[2]].marks&rounded != 0:
		return " with the decoration FPRoundingMode"
	}
	return r.typeCause(in.Op(), in[1])
}

// typeCause says why an instruction is opaque, if a type of its operands or result is the reason.
func (r *funcReader) typeCause(op spv.Op, id uint32) string {
	t := r.typeAt(id)
	definition, info := spv.Op(r.words[r.ids[id].at]), r.IR.Types.Info(t.value)
	switch {
	case info.Kind != ir.OpaqueKind:
		return ""
	case t.traits&physical != 0:
		return " with a physical pointer"
	case definition == spv.OpTypeUntypedPointerKHR:
		return " with an untyped pointer"
	case info.Size == 0 && (coreOp(op) != ir.OpInvalid || op <= spv.OpCompositeInsert):
		return " with an unsupported " + definition.String()
	}
	return ""
}

// mayBeValue rules out types, strings, functions, labels and the like.
func (r *funcReader) mayBeValue(id uint32) bool {
	at := r.id(id).at
	if at == 0 {
		return true
	}
	in := r.inst(int(at))
	if r.isDebug(in) && int(at) > r.body.start {
		return true // to be refused: the writer may drop it
	}
	return in.Op().Info().Result == 2 && in.Op() != spv.OpFunction && r.typeAt(in[1]).value != ir.Void
}
