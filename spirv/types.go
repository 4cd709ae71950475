package spirv

import (
	"math"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// typeInfo describes a SPIR-V type.
type typeInfo struct {
	id     uint32
	value  ir.Type  // in the natural layout
	memory ir.Type  // in the layout that its decorations give
	class  uint16   // tells it from the other types of the same value
	parts  []uint32 // the ids of its members, or the one of its elements; nil unless value is a composite
	traits traits
}

// traits of a part are also traits of the whole.
type traits uint8

const (
	unstorable traits = 1 << iota // may not be in a Function variable
	laidOut                       // has offsets or strides
	holdsArray
	holdsVolatile // has a member that is decorated so
	specSized     // holds an array whose length can be specialised
	physical      // is a physical pointer or an array of them; a struct does not inherit this
)

const (
	handleSize = 8 // bytes of an image, a sampler or a physical pointer
	maxTypes   = 1 << 18
)

func (r *reader) typeAt(id uint32) *typeInfo {
	if r.kind(id) != typeID {
		r.failKind(id, "type")
	}
	return &r.types[r.ids[id].index]
}

// typeOf returns the SPIR-V type of a value.
func (m *Module) typeOf(def *ir.ValueDef) *typeInfo { return &m.types[m.classes[def.Type][def.Class]] }

// partType returns the type of part i of a composite, or nil if it is a struct with no such member.
func (m *Module) partType(t *typeInfo, i uint64) *typeInfo {
	if m.IR.Types.Info(t.value).Kind != ir.StructKind {
		i = 0
	}
	if i >= uint64(len(t.parts)) {
		return nil
	}
	return &m.types[m.ids[t.parts[i]].index]
}

func (r *reader) readType(in spv.Inst) {
	if in.Op() == spv.OpTypeStructContinuedINTEL {
		r.fail("a struct of more than %d members is not supported", spv.MaxWords-2)
	}
	if r.id(in[1]).kind == typeID {
		return // declared by OpTypeForwardPointer
	}
	t := typeInfo{id: in[1]}
	switch in.Op() {
	case spv.OpTypeVoid:
		t.value = ir.Void
	case spv.OpTypeFunction:
		return
	case spv.OpTypeBool:
		t.value = ir.Bool
	case spv.OpTypeInt, spv.OpTypeFloat:
		r.readNumberType(&t, in)
	case spv.OpTypeVector, spv.OpTypeMatrix:
		r.readGridType(&t, in)
	case spv.OpTypeArray, spv.OpTypeRuntimeArray:
		r.readArrayType(&t, in)
	case spv.OpTypeStruct:
		r.readStructType(&t, in)
	case spv.OpTypePointer, spv.OpTypeForwardPointer, spv.OpTypeUntypedPointerKHR:
		r.readPointerType(&t, in)
	case spv.OpTypeCooperativeMatrixKHR, spv.OpTypeCooperativeMatrixNV, spv.OpTypeVectorIdEXT:
	default:
		t.value, t.traits = r.opaqueType(in.Op(), handleSize), unstorable
	}
	if t.value == ir.Invalid {
		t.value, t.parts = r.opaqueType(in.Op(), 0), nil
	}
	if t.memory == ir.Invalid {
		t.memory = t.value
	}
	r.addType(t)
}

func (r *reader) addType(t typeInfo) {
	for len(r.classes) <= int(t.value) {
		r.classes = append(r.classes, nil)
	}
	if len(r.classes[t.value]) > math.MaxUint16 {
		r.fail("the module is past the limit of %d types of one shape", math.MaxUint16+1)
	}
	t.class = uint16(len(r.classes[t.value]))
	r.classes[t.value] = append(r.classes[t.value], int32(len(r.types)))
	r.declare(t.id, typeID, len(r.types))
	r.types = append(r.types, t)
}

func (r *reader) intern(def ir.TypeDef) ir.Type { return r.checkType(r.IR.Types.Intern(def)) }

func (r *reader) checkType(t ir.Type, err error) ir.Type {
	r.check(err)
	if t > maxTypes {
		r.fail("the module is past the limit of %d distinct types", maxTypes)
	}
	return t
}

func (r *reader) opaqueType(op spv.Op, size int) ir.Type {
	return r.intern(ir.TypeDef{Kind: ir.OpaqueKind, Name: strings.ToLower(strings.TrimPrefix(op.String(), "OpType")), Len: size})
}

func (r *reader) pointerTo(pointee ir.Type) ir.Type {
	return r.checkType(r.IR.Types.Pointer(pointee))
}

func (r *reader) readNumberType(t *typeInfo, in spv.Inst) {
	first, last := ir.I8, ir.I64
	if in.Op() == spv.OpTypeFloat {
		first, last = ir.F16, ir.F64
		if len(in) > 3 {
			return // an encoding other than IEEE 754's
		}
	}
	for scalar := first; scalar <= last; scalar++ {
		if uint32(scalar.Bits()) == in[2] {
			t.value = scalar
		}
	}
	// Without its own capability, a narrow type is only for buffers and interfaces.
	if t.value == ir.I8 && !r.capabilities[spv.Int8] || t.value == ir.I16 && !r.capabilities[spv.Int16] || t.value == ir.F16 && !r.capabilities[spv.Float16] {
		t.traits = unstorable
	}
}

func (r *reader) readGridType(t *typeInfo, in spv.Inst) {
	elem := r.typeAt(in[2])
	t.parts, t.traits = in[2:3], elem.traits
	if in.Op() == spv.OpTypeMatrix {
		t.value = ir.Mat(elem.value.Scalar(), int(in[3]), elem.value.Lanes())
	} else if in[3] > 1 {
		t.value = ir.Vec(elem.value, int(in[3]))
	}
}

func (r *reader) readArrayType(t *typeInfo, in spv.Inst) {
	elem := r.typeAt(in[2])
	t.parts, t.traits = in[2:3], elem.traits|holdsArray
	def := ir.TypeDef{Kind: ir.ArrayKind, Elem: elem.value}
	def.Stride = int(r.operand(t.id, whole, spv.ArrayStride))
	if def.Stride != 0 {
		t.traits |= laidOut
	}
	if in.Op() == spv.OpTypeArray {
		length := r.constantAt(in[3])
		if length.kind != ir.Const {
			return
		}
		def.Len = r.lengthOf(length)
		if !length.fixed {
			t.traits |= specSized
		}
	}
	t.value = r.intern(ir.TypeDef{Kind: ir.ArrayKind, Elem: elem.value, Len: def.Len})
	def.Elem = elem.memory
	t.memory = r.intern(def)
}

// bannedTraits returns those of the types that get no variable. Vulkan allows explicit layouts only up to SPIR-V 1.4.
func bannedTraits(version uint32) traits {
	if version > version14 {
		return unstorable | laidOut
	}
	return unstorable
}

func (r *reader) readStructType(t *typeInfo, in spv.Inst) {
	t.parts = in[2:]
	natural, laid := ir.TypeDef{Kind: ir.StructKind}, ir.TypeDef{Kind: ir.StructKind}
	for i, id := range t.parts {
		member, part := uint32(i), r.typeAt(id)
		t.traits |= part.traits &^ physical
		memory := part.memory
		if stride := r.operand(t.id, member, spv.MatrixStride); stride != 0 {
			memory = r.withMatrixLayout(memory, int(stride), r.decorated(t.id, member, spv.RowMajor))
		}
		natural.Fields, laid.Fields = append(natural.Fields, part.value), append(laid.Fields, memory)
		if r.decorated(t.id, member, spv.Offset) {
			laid.Offsets = append(laid.Offsets, int(r.operand(t.id, member, spv.Offset)))
			t.traits |= laidOut
		}
		if r.hasVolatile && r.decorated(t.id, member, spv.VolatileDecoration) {
			t.traits |= holdsVolatile
		}
		if r.decorated(t.id, member, spv.BuiltIn) {
			t.traits |= unstorable
		}
	}
	if r.decorated(t.id, whole, spv.Block) || r.decorated(t.id, whole, spv.BufferBlock) {
		t.traits |= laidOut
	}
	if name := r.nameOf(t.id); name != "" {
		natural.Name = r.structNames.claim(name)
	}
	t.value = r.intern(natural)
	if len(laid.Offsets) == len(laid.Fields) {
		t.memory = r.intern(laid)
	}
}

// withMatrixLayout applies a member's decorations to its matrix, which may be inside arrays.
func (r *reader) withMatrixLayout(t ir.Type, stride int, rowMajor bool) ir.Type {
	def := r.IR.Types.Info(t).TypeDef
	switch {
	case def.Kind == ir.ArrayKind:
		def.Elem = r.withMatrixLayout(def.Elem, stride, rowMajor)
	case def.Kind != ir.MatrixKind:
		return t
	case rowMajor:
		column := r.IR.Types.Info(def.Elem).TypeDef
		def.Stride, column.Stride = column.Stride, stride
		def.Elem = r.intern(column)
	default:
		def.Stride = stride
	}
	return r.intern(def)
}

// readPointerType makes an IR pointer only of a pointer into a variable. Physical
// pointers, whose types may be recursive, and pointers to texels are opaque.
func (r *reader) readPointerType(t *typeInfo, in spv.Inst) {
	if op := spv.Op(r.words[r.ids[t.id].at]); op != spv.OpTypePointer && op != spv.OpTypeUntypedPointerKHR {
		r.fail("%%%d is never defined as a pointer type", t.id)
	}
	t.traits = unstorable
	class := in[2]
	if class == spv.PhysicalStorageBuffer {
		t.traits = physical
	}
	if t.traits == physical || class == spv.Image || in.Op() != spv.OpTypePointer || r.kind(in[3]) != typeID || r.typeAt(in[3]).value == ir.Void {
		t.value = r.opaqueType(spv.OpTypePointer, handleSize)
		return
	}
	switch pointee := r.typeAt(in[3]); class {
	case spv.Uniform, spv.StorageBuffer, spv.PushConstant:
		t.value = r.pointerTo(pointee.memory)
	default:
		t.value = r.pointerTo(pointee.value)
	}
}

// pointee returns what a pointer type points to, or nil if the IR has no pointer for it.
func (r *reader) pointee(pointer uint32) *typeInfo {
	if r.IR.Types.Info(r.typeAt(pointer).value).Kind != ir.PointerKind {
		return nil
	}
	return r.typeAt(r.inst(int(r.ids[pointer].at))[3])
}
