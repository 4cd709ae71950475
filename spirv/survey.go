package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// survey finds the blocks, the phis and the uses of variables.
func (r *funcReader) survey() {
	body := r.body
	r.phis, body.blocks = r.phis[:0], make([]block, 0, body.labels)
	for r.at = body.start + len(r.inst(body.start)); r.at < body.end; r.at += len(r.inst(r.at)) {
		switch in := r.inst(r.at); {
		case in.Op() == spv.OpLabel:
			r.declare(in[1], labelID, len(body.blocks))
			body.blocks = append(body.blocks, block{label: in[1]})
			r.surveyBlock(&body.blocks[len(body.blocks)-1])
		case !r.isRemark(in) && (in.Op() != spv.OpFunctionParameter || len(body.blocks) > 0):
			r.failPlace()
		}
	}
}

func (r *funcReader) failPlace() {
	r.fail("the instruction is out of place: it must be in a block, and parameters before the first")
}

// isRemark reports whether an instruction is only for debuggers.
func (r *funcReader) isRemark(in spv.Inst) bool {
	return in.Op() == spv.OpLine || in.Op() == spv.OpNoLine || r.isDebug(in)
}

// surveyBlock goes from a block's label to its terminator.
func (r *funcReader) surveyBlock(b *block) {
	body := r.body
	index := ir.Block(len(body.blocks) - 1)
	if index == ir.Entry {
		body.lastVariable = r.at
	}
	for in := r.inst(r.at); b.end == 0; {
		r.at += len(in)
		in = r.inst(r.at)
		op := in.Op()
		switch {
		case op == spv.OpLabel:
			r.fail("the block before has no terminator")
		case op == spv.OpFunctionEnd:
			r.fail("the last block has no terminator")
		case op == spv.OpFunctionParameter:
			r.failPlace()
		case isTerminator(op):
			b.end = int32(r.at)
		case b.merge != 0 && !r.isRemark(in):
			r.fail("only the terminator may follow a merge instruction")
		}
		switch op {
		case spv.OpLine, spv.OpNoLine, spv.OpBranch:
			continue
		case spv.OpSelectionMerge, spv.OpLoopMerge:
			b.merge = int32(r.at)
			continue
		case spv.OpPhi:
			r.phis = append(r.phis, phiSite{int32(r.at), index})
			continue
		case spv.OpVariable, spv.OpUntypedVariableKHR:
			if index == ir.Entry {
				body.lastVariable = r.at
				r.addLocal(in)
			}
		case spv.OpExtInst, spv.OpExtInstWithForwardRefsKHR:
			if index != ir.Entry && r.isDebug(in) && in[debugNumber] == spv.DebugFunctionDefinition {
				body.strayDebug = r.at
			}
		}
		// Arithmetic takes no pointers, bitcasts aside. If it is given one, reading its operands fails.
		if len(r.locals) > r.firstLocal && (coreOp(op) == ir.OpInvalid || op == spv.OpBitcast) {
			r.surveyUses(in)
		}
	}
}
