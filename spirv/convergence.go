package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// vetConvergence refuses a subgroup instruction, or a call that leads to one, on the way out of a loop, as in
//
//	if (x == first) { sum = subgroupAdd(y); break; }
//
// To SPIR-V that is inside the loop, and takes in the invocations that leave in one round. The IR
// has no merge blocks, so there it is after the loop, and would take in those of all rounds.
func (r *reader) vetConvergence() {
	if !slices.ContainsFunc(r.IR.Funcs, subgroup.In) {
		return
	}
	convergent := make([]bool, len(r.IR.Funcs))
	for _, f := range walk.CalleesFirst(r.IR, r.IR.Funcs...) {
		isConvergent := func(in ir.Instr) bool {
			return in.Op == ir.OpCall && convergent[in.Sym] || subgroup.Is(f, &in) && !subgroup.IsBarrier(f, &in)
		}
		convergent[f.Index] = slices.ContainsFunc(f.Instrs, isConvergent)
		if !convergent[f.Index] {
			continue
		}
		for _, b := range r.waysOutOfLoops(f) {
			if i := slices.IndexFunc(f.Code(b), isConvergent); i >= 0 {
				r.at, _ = f.Code(b)[i].Pos.Word()
				r.refuse(f.Index, "cannot run a subgroup instruction that only a break or a return can follow; set a flag there, and leave the loop by a separate test")
			}
		}
	}
}

// waysOutOfLoops returns the blocks that are inside a loop construct but on no cycle of it.
func (r *reader) waysOutOfLoops(f *ir.Func) (blocks []ir.Block) {
	tree, depth := dom.New(f), make([]int, len(f.Blocks)) // of the constructs that are loops in the IR too
	outside := make([]int, len(f.Blocks))                 // by merge block: 1 + the depth round its loop
	for _, b := range tree.Order[1:] {
		depth[b] = depth[tree.Idom(b)]
		if outside[b] > 0 {
			depth[b] = outside[b] - 1
		}
		if at := int(r.bodies[f.Index].blocks[b].merge); at != 0 {
			merge := r.inst(at)
			outside[r.ids[merge[1]].index] = depth[b] + 1
			if loop := tree.LoopOf(b); merge.Op() == spv.OpLoopMerge && loop != dom.NoLoop && tree.Loops[loop].Header == b {
				depth[b]++
			}
		}
		if depth[b] > tree.LoopDepth(b) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}
