package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// maxBoundTerms is how much of a loop's bound is searched for a phi.
const maxBoundTerms = 32

// addressLoopBounds gives a variable to each bound that is computed before its loop from a phi.
// That phi becomes a load, and spirv-cross prints for (;;) if a condition depends on a load made before the loop.
func (r *funcReader) addressLoopBounds() {
	f := r.f
	var passed []bool // by value: it is an argument of a phi, where a register could cost a copy
	for b := range ir.Block(len(f.Blocks)) {
		merge, end := r.body.blocks[b].merge, f.Terminator(b)
		if merge == 0 || spv.Op(r.words[merge]) != spv.OpLoopMerge || end.Op != ir.OpBr || f.Def(f.Args(end)[0]) == nil {
			continue
		}
		for _, v := range f.Args(f.Def(f.Args(end)[0])) {
			def := &f.Values[v]
			if def.Kind != ir.Result || def.Block == b || def.Flags&ir.Pinned != 0 || !def.Type.IsScalar() || !r.readsPhi(v) {
				continue
			}
			if passed == nil {
				passed = edgeArguments(f)
			}
			if !passed[v] {
				def.Flags |= ir.Addressed | ir.Exclusive
			}
		}
	}
}

func (r *funcReader) readsPhi(v ir.Value) bool {
	f := r.f
	r.args = append(r.args[:0], v)
	for i := 0; i < min(len(r.args), maxBoundTerms); i++ {
		if in := f.Def(r.args[i]); in != nil && !in.Op.HasEffects() {
			r.args = append(r.args, f.Args(in)...)
		}
	}
	return slices.ContainsFunc(r.args, func(v ir.Value) bool { return f.Values[v].Flags&ir.Exclusive != 0 })
}

// edgeArguments marks the values that edges pass.
func edgeArguments(f *ir.Func) []bool {
	passed := make([]bool, len(f.Values))
	for e := range f.Edges {
		for _, v := range f.EdgeArgs(&f.Edges[e]) {
			passed[v] = true
		}
	}
	return passed
}
