package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// funcReader reads one function after the other. A survey finds the blocks and
// the variables that can be promoted, and a second pass translates the instructions.
type funcReader struct {
	*reader
	f     *ir.Func
	b     *ir.Builder
	body  *body
	owner int32 // index in IR.Funcs, plus one

	globals    []cachedValue // by index in IR.Globals
	numbers    [16]ir.Value  // the small i32 literals
	aliases    []uint32      // the ids that stand for another's value
	extracts   []ir.Value    // the results of loads from parts of locals
	firstLocal int
	firstPath  int
	args       []ir.Value
	finder     spv.IDFinder
	pathIDs    []uint32

	phis     []phiSite
	late     []ir.Block // those whose terminators wait for the end of the function
	incoming []incoming
	parents  []int32 // by incoming
	byParent graph.Lists
	slots    []slot // by block
	targets  []ir.Target
}

func (r *funcReader) read(f *ir.Func) {
	r.f, r.body, r.owner, r.function = f, &r.bodies[f.Index], f.Index+1, f.Name
	r.numbers, r.firstLocal, r.firstPath = [16]ir.Value{}, len(r.locals), len(r.paths)
	r.aliases, r.extracts, r.body.firstLocal = r.aliases[:0], r.extracts[:0], r.firstLocal
	r.survey()
	if len(r.body.blocks) == 0 {
		r.check(f.Verify())
		return
	}
	r.b = ir.NewBuilder(f)
	r.body.locals = len(r.locals) - r.firstLocal
	r.declareLocals()
	r.grow()
	r.makeBlocks()
	r.sortPhiOperands()
	r.translate()
	r.check(r.b.Finish())
	r.checkBlockOrder()
	for _, id := range r.aliases {
		info := &r.ids[id]
		info.index = int32(r.b.Actual(ir.Value(info.index)))
	}
	r.markAddressed()
	r.addressLoopBounds()
}

// grow sizes the builder's tables. On a large module, touching fresh memory is a third of the work.
func (r *funcReader) grow() {
	var pointers, loads, stores, parts int
	for i := r.firstLocal; i < len(r.locals); i++ {
		if l := &r.locals[i]; !l.escapes {
			pointers += int(l.pointers)
			loads += int(l.loads)
			stores += int(l.stores)
			parts += int(l.edits + l.partLoads)
		}
	}
	body, wholes := r.body, loads+stores
	blocks, results := len(body.blocks), body.results-len(body.blocks)
	operands := body.end - body.start - body.instructions - 2*body.results - wholes
	literals := min(len(r.constants)+len(r.IR.Globals), operands/2)
	r.b.Grow(results+literals+blocks/2+parts, body.instructions-blocks-len(r.phis)-pointers-loads, operands, blocks)
	r.b.GrowVariables(0, wholes+2*parts)
	r.aliases = slices.Grow(r.aliases, loads)
}

func (r *funcReader) translate() {
	params, end := 0, r.body.end
	r.late = r.late[:0]
	for at := r.body.start; at < end; {
		in := r.inst(at)
		r.at = at
		r.b.SetPos(ir.WordPos(at))
		if in.Op() == spv.OpFunctionParameter {
			r.describe(r.b.Arg(params), in, r.typeAt(in[1]))
			params++
		} else {
			r.instruction(in)
		}
		at += len(in)
	}
	for _, block := range slices.Backward(r.late) {
		r.at = int(r.body.blocks[block].end)
		r.b.SetBlock(block)
		r.b.SetPos(ir.WordPos(r.at))
		r.terminate(r.inst(r.at))
	}
}

func (r *funcReader) makeBlocks() {
	for i := range r.body.blocks {
		block := &r.body.blocks[i]
		pos := ir.WordPos(int(r.ids[block.label].at))
		if i > 0 {
			r.b.NewBlock(r.nameOf(block.label))
		}
		r.f.Blocks[i].ID, r.f.Blocks[i].Pos = block.label, pos
		r.at = int(block.merge)
		if r.at == 0 {
			continue
		}
		merge := r.inst(r.at)
		isLoop := merge.Op() == spv.OpLoopMerge
		if after := r.block(merge[1]); isLoop || spv.Op(r.words[block.end]) == spv.OpSwitch {
			r.body.blocks[after].exit = true
		}
		if isLoop && merge[2] != block.label {
			r.body.blocks[r.block(merge[2])].exit = true
		}
	}
}

func (r *funcReader) block(label uint32) ir.Block {
	if r.kind(label) != labelID || !r.body.defines(&r.ids[label]) {
		r.fail("%%%d is not a block of this function", label)
	}
	return ir.Block(r.ids[label].index)
}
