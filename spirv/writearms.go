package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// An arm of a selection that only made a copy is empty once that is coalesced, and
// would be printed as else {}. Its header then branches straight to the merge block.

// noteHeader is told that the terminator of the block at hand has been written at an offset of the code, with its own merge instruction.
func (w *funcWriter) noteHeader(merge spv.Inst, at int) {
	if merge != nil && merge.Op() == spv.OpSelectionMerge && w.terminator.Op() == spv.OpBranchConditional {
		w.headerAt[w.block] = int32(at)
	}
}

// dropIfEmptyArm takes back the block that has just been written, if it is such an arm.
func (w *funcWriter) dropIfEmptyArm() {
	f, label := w.f, w.body.blocks[w.block].label
	if len(f.In(w.block)) != 1 || w.label != label || w.body.blocks[w.block].exit || !w.isEmpty(w.code[w.labelAt:]) {
		return
	}
	header, to := f.Edges[f.In(w.block)[0]].From, f.Out(w.block)[0].To
	if w.headerAt[header] == 0 || w.words[w.body.blocks[header].merge+1] != w.body.blocks[to].label {
		return
	}
	for _, param := range f.Params(to) {
		if w.staysPhi(param) {
			return
		}
	}
	own, other := &w.code[w.headerAt[header]+2], &w.code[w.headerAt[header]+3]
	if *own != label {
		own, other = other, own
	}
	switch merge := w.body.blocks[to].label; {
	case *own != label || !w.hadWork(to):
	case *other != merge:
		*own, w.gone[label] = merge, true
		w.code = w.code[:w.labelAt]
	default:
		w.refill(merge)
	}
}

// refill gives the only arm of a selection its copy back, as in x = c ? x : x. The arm cannot go:
// SPIR-V 1.6 wants two different targets, and spirv-cross loses the code after a branch with one.
func (w *funcWriter) refill(merge uint32) {
	for _, in := range w.f.Code(w.block) {
		if w.f.IsAssignment(&in) && w.hasRegister(in.Result) {
			w.code = w.code[:len(w.code)-2] // the branch
			w.assign(in.Result, w.load(w.regOf[in.Result]))
			w.code.add(spv.OpBranch, merge)
			return
		}
	}
}

// hadWork reports whether the block at hand did something in the input, if only to give a phi of its target a value.
func (w *funcWriter) hadWork(target ir.Block) bool {
	return len(w.f.Code(w.block)) > 1 || len(w.f.Params(target)) > 0
}

// isEmpty reports whether a block's code is a label, lines and a branch.
func (w *funcWriter) isEmpty(code section) bool {
	for len(code) > 0 {
		switch spv.Op(code[0]) {
		case spv.OpLabel, spv.OpLine, spv.OpNoLine, spv.OpBranch:
			code = code[code[0]>>16:]
		default:
			return false
		}
	}
	return true
}
