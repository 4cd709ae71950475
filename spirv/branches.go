package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// phiSite is where an OpPhi is.
type phiSite struct {
	at    int32
	block ir.Block
}

// incoming is one operand of an OpPhi.
type incoming struct {
	target ir.Block
	phi    int32 // its place among those of target
	id     uint32
	at     int32
}

// slot is where the arguments for a block's phis are, on the edges from one parent.
type slot struct {
	phis, given int32
	parent      ir.Block // plus one
	start       int32    // in args
}

func isTerminator(op spv.Op) bool {
	switch op {
	case spv.OpBranch, spv.OpBranchConditional, spv.OpSwitch, spv.OpReturn, spv.OpReturnValue, spv.OpUnreachable,
		spv.OpKill, spv.OpTerminateInvocation, spv.OpIgnoreIntersectionKHR, spv.OpTerminateRayKHR, spv.OpEmitMeshTasksEXT, spv.OpAbortKHR:
		return true
	}
	return false
}

func (r *funcReader) phi(in spv.Inst) {
	param := r.result(in)
	r.b.Def(param).Flags |= ir.Exclusive
	r.b.BindParam(r.b.Block(), param)
}

// sortPhiOperands sorts them by parent, so that each terminator finds its own at once.
func (r *funcReader) sortPhiOperands() {
	operands := 0
	for _, phi := range r.phis {
		operands += len(r.inst(int(phi.at)))/2 - 1
	}
	r.incoming, r.parents = scratch.Empty(r.incoming, operands), scratch.Empty(r.parents, operands)
	r.slots = scratch.Zeroed(r.slots, len(r.body.blocks))
	for _, phi := range r.phis {
		r.at = int(phi.at)
		in, slot := r.inst(r.at), &r.slots[phi.block]
		if phi.block == ir.Entry || len(in)%2 == 0 {
			r.fail("a phi takes pairs of a value and a parent, and cannot be in the entry block")
		}
		for i := 3; i < len(in); i += 2 {
			r.incoming = append(r.incoming, incoming{phi.block, slot.phis, in[i], phi.at})
			r.parents = append(r.parents, int32(r.block(in[i+1])))
		}
		slot.phis++
	}
	r.byParent.Group(len(r.body.blocks), r.parents)
}

// endBlock translates a terminator in its turn if it can, which spares the builder sorting the instructions.
// An unreachable block may pass what is defined after it, and any block may add a constant to the entry.
func (r *funcReader) endBlock(in spv.Inst) {
	block := r.b.Block()
	waits := block == ir.Entry && r.hasUnknown
	for _, i := range r.byParent.Of(int32(block)) {
		id := r.incoming[i].id
		waits = waits || id < uint32(len(r.ids)) && int(r.ids[id].at) > r.at
	}
	if waits {
		r.late = append(r.late, block)
	} else {
		r.terminate(in)
	}
}

func (r *funcReader) gatherArguments(parent ir.Block) {
	end := r.at
	r.args = r.args[:0]
	for _, i := range r.byParent.Of(int32(parent)) {
		operand := &r.incoming[i]
		slot := &r.slots[operand.target]
		if slot.parent != parent+1 {
			slot.parent, slot.start = parent+1, int32(len(r.args))
		}
		r.at = int(operand.at)
		switch have := int32(len(r.args)) - slot.start; {
		case have == operand.phi:
			r.args = append(r.args, r.value(operand.id))
		case have < operand.phi:
			r.fail("an earlier phi has no operand for the parent %%%d", r.body.blocks[parent].label)
		}
		slot.given = int32(len(r.args)) - slot.start
	}
	r.at = end
}

func (r *funcReader) target(label uint32) ir.Target {
	target := ir.Target{Block: r.block(label)}
	if slot := &r.slots[target.Block]; slot.phis > 0 {
		if slot.parent != r.b.Block()+1 || slot.given != slot.phis {
			r.fail("a phi of block %%%d has no operand for this branch", label)
		}
		target.Args = r.args[slot.start : slot.start+slot.phis]
	}
	return target
}

func (r *funcReader) terminate(in spv.Inst) {
	r.gatherArguments(r.b.Block())
	switch b := r.b; in.Op() {
	case spv.OpBranch:
		target := r.target(in[1])
		b.Jump(target.Block, target.Args...)
	case spv.OpBranchConditional:
		b.Branch(r.value(in[1]), r.target(in[2]), r.target(in[3]))
	case spv.OpSwitch:
		r.terminateSwitch(in)
	case spv.OpReturn:
		b.Ret(ir.None)
	case spv.OpReturnValue:
		b.Ret(r.value(in[1]))
	case spv.OpUnreachable:
		b.Op(ir.OpUnreachable, ir.Void)
	case spv.OpKill, spv.OpTerminateInvocation:
		b.Op(ir.OpDiscard, ir.Void)
	default:
		r.opaque(in)
		b.Op(ir.OpDiscard, ir.Void)
	}
}

func (r *funcReader) terminateSwitch(in spv.Inst) {
	selector := r.value(in[1])
	stride := switchStride(r.f.Type(selector))
	if (len(in)-3)%stride != 0 {
		r.fail("the cases do not have the selector's width")
	}
	r.targets = r.targets[:0]
	for words := range slices.Chunk(in[3:], stride) {
		target := r.target(words[stride-1])
		target.Case = wideLiteral(words[:stride-1])
		r.targets = append(r.targets, target)
	}
	r.b.Switch(selector, r.target(in[2]), r.targets...)
}

// checkBlockOrder refuses a block that comes before its dominator, since a value
// could then be used before it is written. Most functions need no dominators to
// rule that out, as forward edges lead to every block that has any.
func (r *funcReader) checkBlockOrder() {
	f, doubt := r.f, false
	forward := make([]bool, len(f.Blocks))
	for b := range ir.Block(len(f.Blocks)) {
		forward[b] = b == ir.Entry || slices.ContainsFunc(f.In(b), func(e int32) bool { return forward[f.Edges[e].From] })
		doubt = doubt || !forward[b] && slices.ContainsFunc(f.In(b), func(e int32) bool { return f.Edges[e].From > b })
	}
	if !doubt {
		return
	}
	tree := dom.New(f)
	for b := range ir.Block(len(f.Blocks)) {
		if idom := tree.Idom(b); idom > b {
			r.at, _ = f.Blocks[b].Pos.Word()
			r.fail("the block comes before %%%d, which dominates it", f.Blocks[idom].ID)
		}
	}
}
