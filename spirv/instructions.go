package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// instruction translates one. Each id operand that is a value of the function
// must become an operand in the IR, or Write could find its register reused.
func (r *funcReader) instruction(in spv.Inst) {
	var known bool
	switch op := in.Op(); {
	case spv.OpVariable <= op && op <= spv.OpArrayLength:
		known = r.memory(in)
	case coreOp(op) != ir.OpInvalid:
		known = r.arithmetic(coreOp(op), in, in[3:])
	case isTerminator(op):
		r.endBlock(in)
		return
	default:
		known = r.structural(in) || r.composite(in) || r.memory(in) || r.dot(in)
	}
	if !known {
		r.opaque(in)
	}
}

func (r *funcReader) structural(in spv.Inst) bool {
	switch in.Op() {
	case spv.OpFunction, spv.OpNop, spv.OpLine, spv.OpNoLine, spv.OpSelectionMerge, spv.OpLoopMerge:
	case spv.OpLabel:
		r.b.SetBlock(ir.Block(r.ids[in[1]].index))
	case spv.OpPhi:
		r.phi(in)
	case spv.OpUndef:
		t := r.typeAt(in[1])
		r.b.Def(r.describe(r.b.Undef(t.value), in, t)).Flags = 0
	case spv.OpDemoteToHelperInvocation:
		r.emit(ir.OpDemote, in)
	case spv.OpIsHelperInvocationEXT:
		r.emit(ir.OpDemoted, in)
	case spv.OpFunctionCall:
		callee, args := r.functionAt(in[3]), r.values(in[4:])
		r.b.Emit(ir.OpCall, r.result(in), callee, args...)
	case spv.OpExtInst, spv.OpExtInstWithForwardRefsKHR:
		return r.isDebug(in) || r.kind(in[3]) == glslSetID && r.glsl(in)
	default:
		return false
	}
	return true
}

// arithmetic emits op if it means what the instruction does, for these operands.
func (r *funcReader) arithmetic(op ir.Op, in spv.Inst, operands []uint32) bool {
	args, t := r.values(operands), r.typeAt(in[1])
	result := t.value
	for _, arg := range args {
		if r.f.Type(arg).Scalar() == ir.Invalid {
			return false
		}
	}
	if len(args) == 0 || r.roundsOtherwise(op, in[2]) || result.Scalar() == ir.Invalid && r.IR.Types.Info(result).Kind != ir.StructKind {
		return false
	}
	switch first, last := r.f.Type(args[0]), &args[len(args)-1]; {
	case (op == ir.OpSExt || op == ir.OpZExt) && result.Bits() < first.Bits():
		op = ir.OpNarrow
	case op == ir.OpPopCount && result != first:
		op, *last = ir.OpZExt, r.pin(r.b.Op(op, first, args...))
		if result.Bits() < first.Bits() {
			op = ir.OpNarrow
		}
	case op == ir.OpRefract && r.f.Type(*last) != first.Scalar():
		*last = r.pin(r.b.Op(ir.OpFConvert, first.Scalar(), *last))
	case op == ir.OpFrexp && !slices.Contains(r.IR.Types.Info(result).Fields, ir.Vec(ir.I32, first.Lanes())):
		return false
	}
	r.b.Emit(op, r.resultOfType(in, t), 0, args...)
	return true
}

// roundsOtherwise reports whether the decorations of a result make it differ from the IR's.
func (r *funcReader) roundsOtherwise(op ir.Op, result uint32) bool {
	if r.ids[result].marks&rounded == 0 {
		return false
	}
	return op == ir.OpFPToSI || op == ir.OpFPToUI || r.decorated(result, whole, spv.SaturatedConversion) ||
		r.operand(result, whole, spv.FPRoundingMode) != spv.RoundToNearestEven
}

func (r *funcReader) glsl(in spv.Inst) bool {
	switch number := in[4]; {
	case number == spv.GLSLModf && len(in) == 7:
		return r.split(ir.OpModf, in)
	case number == spv.GLSLFrexp && len(in) == 7:
		return r.split(ir.OpFrexp, in)
	case number < uint32(len(glslOps)) && glslOps[number] != ir.OpInvalid:
		return r.arithmetic(glslOps[number], in, in[5:])
	}
	return false
}

// split translates the forms of modf and frexp that store their second result.
func (r *funcReader) split(op ir.Op, in spv.Inst) bool {
	x, pointer := r.value(in[5]), r.raw(in[6])
	first, second := r.f.Type(x), r.f.Type(x)
	if op == ir.OpFrexp {
		second = ir.Vec(ir.I32, first.Lanes())
	}
	if !first.IsFloat() || !r.isPointer(pointer) || r.IR.Types.Info(r.f.Info(pointer).Elem).Shape != second {
		return false
	}
	pair := r.pin(r.b.Op(op, r.intern(ir.TypeDef{Kind: ir.StructKind, Fields: []ir.Type{first, second}}), x))
	r.b.Op(r.transferOp(ir.OpStore, in[6], 0), ir.Void, pointer, r.pin(r.b.Op(ir.OpExtract, second, pair, r.number(1))))
	r.emit(ir.OpExtract, in, pair, r.number(0))
	return true
}

func (r *funcReader) composite(in spv.Inst) bool {
	switch in.Op() {
	case spv.OpCopyObject:
		if r.promoted(in[2]) == nil {
			r.copyObject(in)
		}
	case spv.OpCopyLogical:
		r.emit(ir.OpCopy, in, r.value(in[3]))
	case spv.OpSelect:
		args := r.values(in[3:])
		if r.f.Type(args[0]).Scalar() != ir.Bool {
			return false
		}
		r.emit(ir.OpSelect, in, args...)
	case spv.OpCompositeConstruct, spv.OpCompositeConstructReplicateEXT:
		return r.construct(in)
	case spv.OpCompositeExtract:
		return r.part(ir.OpExtract, in, r.withNumbers(r.values(in[3:4]), in[4:]))
	case spv.OpCompositeInsert:
		return r.part(ir.OpUpdate, in, append(r.withNumbers(r.values(in[4:5]), in[5:]), r.value(in[3])))
	case spv.OpVectorExtractDynamic:
		return r.part(ir.OpExtract, in, r.values(in[3:5]))
	case spv.OpVectorInsertDynamic:
		return r.part(ir.OpUpdate, in, append(r.values(in[3:4]), r.value(in[5]), r.value(in[4])))
	case spv.OpVectorShuffle:
		return r.shuffle(in)
	default:
		return false
	}
	return true
}

func (r *funcReader) copyObject(in spv.Inst) {
	if r.id(in[3]).marks&relaid != 0 {
		r.emitPointer(ir.OpCopy, in, r.f.Type(r.raw(in[3])), r.raw(in[3]))
	} else {
		r.forward(in, r.value(in[3]), r.typeAt(in[1]), ir.NonUniform|ir.Relaxed)
	}
}

func (r *funcReader) withNumbers(args []ir.Value, numbers []uint32) []ir.Value {
	for _, n := range numbers {
		args = append(args, r.number(n))
	}
	r.args = args
	return args
}

func (r *funcReader) construct(in spv.Inst) bool {
	info, args := r.IR.Types.Info(r.typeAt(in[1]).value), r.values(in[3:])
	if in.Op() == spv.OpCompositeConstructReplicateEXT {
		if info.Parts() > maxReplicated {
			return false
		}
		args = slices.Repeat(args[:1], info.Parts())
	}
	if info.Kind == ir.ArrayKind && len(args) != info.Len && r.typeAt(in[1]).traits&specSized != 0 {
		return false
	}
	if info.IsComposite() {
		r.emit(ir.OpConstruct, in, args...)
	}
	return info.IsComposite()
}

// part emits an extract or an update, unless it reaches into a type that the IR does not know.
func (r *funcReader) part(op ir.Op, in spv.Inst, args []ir.Value) bool {
	indices := args[1:]
	if op == ir.OpUpdate {
		indices = indices[:len(indices)-1]
	}
	if len(indices) == 0 || r.follow(r.f.Type(args[0]), indices) == ir.Invalid {
		return false
	}
	r.emit(op, in, args...)
	return true
}

// follow returns the type of the part of t that the indices select, or Invalid.
func (r *funcReader) follow(t ir.Type, indices []ir.Value) ir.Type {
	for _, index := range indices {
		info := r.IR.Types.Info(t)
		n, constant := r.f.Int(index)
		if !info.IsComposite() || info.Kind == ir.StructKind && (!constant || n < 0 || n >= int64(info.Parts())) {
			return ir.Invalid
		}
		t, _ = info.Part(int(n))
	}
	return t
}

func (r *funcReader) shuffle(in spv.Inst) bool {
	const undefinedLane = ^uint32(0)
	args := r.values(in[3:5])
	if !r.typeAt(in[1]).value.IsVector() || !r.f.Type(args[0]).IsVector() || !r.f.Type(args[1]).IsVector() {
		return false
	}
	for _, lane := range in[5:] {
		if lane == undefinedLane {
			lane = 0
		}
		args = append(args, r.number(lane))
	}
	r.args = args
	r.emit(ir.OpShuffle, in, args...)
	return true
}
