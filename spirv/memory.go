package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// memory translates the instructions that work through pointers, and barriers.
func (r *funcReader) memory(in spv.Inst) bool {
	switch op := in.Op(); op {
	case spv.OpVariable:
		return r.variable(in)
	case spv.OpAccessChain, spv.OpInBoundsAccessChain:
		return r.promoted(in[2]) != nil || r.access(in)
	case spv.OpLoad:
		if p := r.promoted(in[3]); p != nil {
			r.loadPath(in, p)
			return true
		}
		if !r.isPointer(r.raw(in[3])) || !r.onlyConstantsFrom(4, in) {
			return false
		}
		r.load(in)
	case spv.OpStore:
		if p := r.promoted(in[1]); p != nil && len(in) == 3 {
			r.storePath(p, r.value(in[2]))
			return true
		}
		if !r.isAddress(in[1]) || !r.onlyConstantsFrom(3, in) {
			return false
		}
		r.store(in[1], r.value(in[2]), r.vetOperands(in))
	case spv.OpCopyMemory:
		return r.copyMemory(in)
	case spv.OpArrayLength:
		return r.arrayLength(in)
	case spv.OpControlBarrier, spv.OpMemoryBarrier:
		return r.barrier(in)
	default:
		return int(op) < len(memoryOps) && memoryOps[op] != ir.OpInvalid && r.atomic(in)
	}
	return true
}

func (r *funcReader) load(in spv.Inst) {
	op, pointer := r.transferOp(ir.OpLoad, in[3], r.vetOperands(in)), r.raw(in[3])
	def := r.b.Def(pointer)
	if def.Kind == ir.GlobalRef && r.IR.Globals[def.Index].BuiltIn == "HelperInvocation" && r.capabilities[spv.Demote] {
		r.emit(ir.OpOr, in, r.pin(r.b.Op(op, ir.Bool, pointer)), r.pin(r.b.Op(ir.OpDemoted, ir.Bool)))
		return
	}
	r.emit(op, in, pointer)
}

// barrier leaves one of a subgroup opaque: only a dispatch knows who has to meet there.
func (r *funcReader) barrier(in spv.Inst) bool {
	if !r.onlyConstantsFrom(1, in) {
		return false
	}
	op := ir.OpFence
	if in.Op() == spv.OpControlBarrier {
		r.vetConstant(executionScopes, in[1])
		switch r.constantAt(in[1]).bits {
		case spv.WorkgroupScope:
			op = ir.OpBarrier
		case spv.InvocationScope:
		default:
			return false
		}
	}
	r.vetConstant(memoryScopes, in[len(in)-2])
	r.vetConstant(memorySemantics, in[len(in)-1])
	r.emit(op, in)
	return true
}

func (r *funcReader) isPointer(v ir.Value) bool { return r.f.Info(v).Kind == ir.PointerKind }

func (r *funcReader) isAddress(id uint32) bool {
	return r.promoted(id) != nil || r.isPointer(r.raw(id))
}

// onlyConstantsFrom reports whether the IR can do without the operands from a word on, such as scopes.
func (r *funcReader) onlyConstantsFrom(first int, in spv.Inst) bool {
	if first == len(in) {
		return true
	}
	indices, accounted := r.operandIDs(&r.finder, in)
	return accounted && !slices.ContainsFunc(indices, func(i int) bool { return i >= first && r.kind(in[i]) == valueID })
}

func (r *funcReader) variable(in spv.Inst) bool {
	if r.pointee(in[1]) == nil {
		return false
	}
	if r.promoted(in[2]) == nil {
		r.emit(ir.OpLocal, in)
	}
	if len(in) > 4 {
		if kind := r.kind(in[4]); kind != constantID && kind != globalID {
			r.fail("the initialiser %%%d is neither a constant nor a global", in[4])
		}
		r.store(in[2], r.value(in[4]), 0)
	}
	return true
}

func (r *funcReader) store(pointer uint32, v ir.Value, operands uint32) {
	if p := r.promoted(pointer); p != nil {
		r.storePath(p, v)
	} else {
		r.b.Op(r.transferOp(ir.OpStore, pointer, operands), ir.Void, r.raw(pointer), v)
	}
}

func (r *funcReader) access(in spv.Inst) bool {
	base := r.raw(in[3])
	if !r.isPointer(base) || r.pointee(in[1]) == nil {
		return false
	}
	r.args = slices.Insert(r.values(in[4:]), 0, base)
	part := r.follow(r.f.Info(base).Elem, r.args[1:])
	if part != ir.Invalid {
		r.emitPointer(ir.OpAccess, in, r.pointerTo(part), r.args...)
		r.markVolatile(in)
	}
	return part != ir.Invalid
}

// emitPointer gives the result the type t. That may not be the declared one, as
// the layout of a matrix belongs to the member that holds it and not to its type.
func (r *funcReader) emitPointer(op ir.Op, in spv.Inst, t ir.Type, args ...ir.Value) {
	declared := r.typeAt(in[1])
	if t != declared.value {
		r.ids[in[2]].marks |= relaid
	}
	r.b.Emit(op, r.pin(r.describe(r.b.Reserve(t), in, declared)), 0, args...)
}

func (r *funcReader) copyMemory(in spv.Inst) bool {
	if !r.isAddress(in[1]) || !r.isAddress(in[2]) {
		if r.touchesLocal(in) {
			r.fail("a variable is copied to or from something that is not a pointer")
		}
		return false
	}
	var v ir.Value
	operands := r.vetOperands(in)
	switch p := r.promoted(in[2]); {
	case p != nil:
		v = r.get(p, p.typ)
	case r.touchesLocal(in):
		t := r.promoted(in[1]).typ
		v = r.b.Op(r.transferOp(ir.OpLoad, in[2], operands), t.value, r.raw(in[2]))
		r.qualify(r.b.Def(v), t, 0)
	case r.onlyConstantsFrom(3, in):
		source := r.raw(in[2])
		v = r.pin(r.b.Op(r.transferOp(ir.OpLoad, in[2], operands), r.IR.Types.Info(r.f.Info(source).Elem).Shape, source))
	default:
		return false
	}
	r.store(in[1], v, operands)
	return true
}

func (r *funcReader) arrayLength(in spv.Inst) bool {
	block, member := r.raw(in[3]), r.number(in[4])
	if !r.isPointer(block) || r.typeAt(in[1]).value != ir.I32 {
		return false
	}
	array := r.follow(r.f.Info(block).Elem, []ir.Value{member})
	if array != ir.Invalid {
		r.emit(ir.OpArrayLen, in, r.pin(r.b.Op(ir.OpAccess, r.pointerTo(array), block, member)))
	}
	return array != ir.Invalid
}

// atomic drops the scope and the semantics, since the IR's atomics are the strongest.
func (r *funcReader) atomic(in spv.Inst) bool {
	operands := in[in.Op().Info().Result+1 : in.Op().Info().Least]
	pointer, orders, values := r.raw(operands[0]), operands[1:3], operands[3:]
	if memoryOps[in.Op()] == ir.OpAtomicCAS {
		orders, values = operands[1:4], []uint32{operands[5], operands[4]}
	}
	if len(in) > int(in.Op().Info().Least) || !r.isPointer(pointer) || !r.f.Info(pointer).Elem.IsScalar() || slices.ContainsFunc(orders, func(id uint32) bool { return r.kind(id) != constantID }) {
		return false
	}
	r.vetConstant(memoryScopes, orders[0])
	for _, semantics := range orders[1:] {
		r.vetConstant(memorySemantics, semantics)
	}
	args := slices.Insert(r.values(values), 0, pointer)
	if in.Op() == spv.OpAtomicIIncrement || in.Op() == spv.OpAtomicIDecrement {
		args = append(args, r.b.Const(r.f.Info(pointer).Elem, 1))
	}
	r.emit(memoryOps[in.Op()], in, args...)
	return true
}
