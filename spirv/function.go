package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// funcReader reads one function after the other. A first pass finds the blocks
// and the variables that can be promoted, a second translates the instructions,
// and a third the terminators, whose arguments are all known by then.
type funcReader struct {
	*reader
	f     *ir.Func
	b     *ir.Builder
	body  *body
	owner int32

	numbers    [16]ir.Value // the small i32 literals
	aliases    []uint32     // the ids that stand for another's value
	extracts   []ir.Value   // the results of loads from parts of locals
	firstLocal int
	args       []ir.Value
	indices    []int
	pathIDs    []uint32

	phis     []int // offsets
	incoming []incoming
	parents  []int32 // by incoming
	byParent graph.Lists
	slots    []slot // by block
	targets  []ir.Target
}

func (r *funcReader) read(f *ir.Func) {
	r.f, r.body, r.owner, r.function = f, &r.bodies[f.Index], f.Index+1, f.Name
	r.numbers, r.firstLocal = [16]ir.Value{}, len(r.locals)
	r.aliases, r.extracts, r.body.firstLocal = r.aliases[:0], r.extracts[:0], r.firstLocal
	size := r.survey()
	if len(r.body.blocks) == 0 {
		r.check(f.Verify())
		return
	}
	r.b = ir.NewBuilder(f)
	r.body.locals = len(r.locals) - r.firstLocal
	r.declareLocals()
	r.grow(size)
	r.makeBlocks()
	params := 0
	for r.at = r.body.start; r.at < r.body.end; {
		in := r.inst(r.at)
		r.b.SetPos(ir.WordPos(r.at))
		if in.Op() == spv.OpFunctionParameter {
			r.describe(r.b.Arg(params), in)
			params++
		} else {
			r.instruction(in)
		}
		r.at += len(in)
	}
	r.terminateBlocks()
	r.check(r.b.Finish())
	r.checkBlockOrder()
	for _, id := range r.aliases {
		r.ids[id].value = r.b.Actual(r.ids[id].value)
	}
	r.markAddressed()
	r.addressLoopBounds()
}

// size counts what is in a function.
type size struct{ instructions, results, operands int }

// grow sizes the builder's tables. On a large module, touching fresh memory is a third of the work.
func (r *funcReader) grow(s size) {
	var pointers, wholes, parts int
	for _, l := range r.locals[r.firstLocal:] {
		if !l.escapes {
			pointers, wholes, parts = pointers+int(l.pointers), wholes+int(l.loads+l.stores), parts+int(l.edits+l.partLoads)
		}
	}
	blocks, literals := len(r.body.blocks), min(len(r.constants)+len(r.IR.Globals), s.operands/2)
	r.b.Grow(s.results+literals+blocks/2+parts, s.instructions-len(r.phis)-pointers-wholes+wholes/4, s.operands-wholes, blocks)
	r.b.GrowVariables(0, wholes+2*parts)
	r.aliases = slices.Grow(r.aliases, wholes)
}

// survey finds the blocks, the phis and the uses of variables.
func (r *funcReader) survey() (s size) {
	body := r.body
	r.phis, body.blocks = r.phis[:0], make([]block, 0, body.labels)
	var open *block
	for r.at = body.start + len(r.inst(body.start)); r.at < body.end; {
		in := r.inst(r.at)
		switch op := in.Op(); {
		case op == spv.OpLine || op == spv.OpNoLine:
		case op == spv.OpLabel && open == nil:
			r.declare(in[1], labelID, len(body.blocks))
			r.ids[in[1]].owner = r.owner
			body.blocks = append(body.blocks, block{label: in[1]})
			if open = &body.blocks[len(body.blocks)-1]; len(body.blocks) == 1 {
				body.lastVariable = r.at
			}
		case op == spv.OpLabel:
			r.fail("the block before has no terminator")
		case open != nil && op != spv.OpFunctionParameter:
			if r.surveyInstruction(open, in); open.end != 0 {
				open = nil
			}
			s.count(in)
		case !r.isDebug(in) && (op != spv.OpFunctionParameter || len(body.blocks) > 0):
			r.fail("the instruction is out of place: it must be in a block, and parameters before the first")
		}
		r.at += len(in)
	}
	if open != nil {
		r.fail("the last block has no terminator")
	}
	return s
}

func (s *size) count(in spv.Inst) {
	if op := in.Op(); op != spv.OpSelectionMerge && op != spv.OpLoopMerge {
		result := int(op.Info().Result)
		s.instructions, s.results, s.operands = s.instructions+1, s.results+result/2, s.operands+len(in)-1-result
	}
}

func (r *funcReader) surveyInstruction(open *block, in spv.Inst) {
	switch op := in.Op(); {
	case isTerminator(op):
		open.end = int32(r.at)
	case open.merge != 0 && !r.isDebug(in):
		r.fail("only the terminator may follow a merge instruction")
	case op == spv.OpSelectionMerge || op == spv.OpLoopMerge:
		open.merge = int32(r.at)
	case op == spv.OpPhi:
		r.phis = append(r.phis, r.at)
	case (op == spv.OpVariable || op == spv.OpUntypedVariableKHR) && len(r.body.blocks) == 1:
		r.body.lastVariable = r.at
		r.addLocal(in)
	case len(r.body.blocks) > 1 && r.isDebug(in) && in[debugNumber] == spv.DebugFunctionDefinition:
		r.body.strayDebug = r.at
	}
	if len(r.locals) > r.firstLocal {
		r.surveyUses(in)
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
		if r.at = int(block.merge); r.at == 0 {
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
	if r.kind(label) != labelID || r.ids[label].owner != r.owner {
		r.fail("%%%d is not a block of this function", label)
	}
	return ir.Block(r.ids[label].index)
}
