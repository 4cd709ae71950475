package spirv

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// noteDepths marks each block on the way out of a loop that has a subgroup instruction, or a call that leads to one, as in
//
//	if (x == first) { sum = subgroupAdd(y); break; }
//
// To SPIR-V that is inside the loop, and takes in the invocations that leave in one round. The IR
// has no merge blocks, so unmarked it would be after the loop, and take in those of all rounds.
func (r *reader) noteDepths() {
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
		tree := dom.New(f)
		for b, depth := range r.loopDepths(f, tree) {
			loop := tree.LoopOf(ir.Block(b))
			isHeader := loop != dom.NoLoop && tree.Loops[loop].Header == ir.Block(b)
			if depth > tree.LoopDepth(ir.Block(b)) && (isHeader || slices.ContainsFunc(f.Code(ir.Block(b)), isConvergent)) {
				f.Blocks[b].Depth = uint16(min(depth, math.MaxUint16))
			}
		}
	}
}

// loopDepths returns, by block, the number of loop constructs round it that are loops in the IR too.
func (r *reader) loopDepths(f *ir.Func, tree *dom.Tree) []int {
	depth := make([]int, len(f.Blocks))
	outside := make([]int, len(f.Blocks)) // by merge block: 1 + the depth round its loop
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
	}
	return depth
}
