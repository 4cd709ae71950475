package proof

import "github.com/coalesce/coalesce/spirv/internal/spv"

// pointee returns the type that a pointer points to, or 0 if it is untyped.
func (m *module) pointee(pointer uint32) uint32 {
	if t := m.id(pointer).typ; m.defines(t) && m.definition(t).Op() == spv.OpTypePointer {
		return m.definition(t)[3]
	}
	return 0
}

// partCount returns how many parts a type has, or 0 if it has none or they can be specialised.
func (m *module) partCount(t uint32) uint32 {
	if t == 0 {
		return 0
	}
	switch inst := m.definition(t); inst.Op() {
	case spv.OpTypeVector, spv.OpTypeMatrix:
		return inst[3]
	case spv.OpTypeStruct:
		return uint32(len(inst) - 2)
	case spv.OpTypeArray:
		n, _ := smallInteger(m, m.definition(inst[3]))
		return n
	}
	return 0
}

// partType returns the type of a part, or 0 if it is not known. Only a struct's depends on the index.
func (m *module) partType(t, index uint32) uint32 {
	if t == 0 {
		return 0
	}
	switch inst := m.definition(t); {
	case inst.Op() == spv.OpTypeVector, inst.Op() == spv.OpTypeMatrix, inst.Op() == spv.OpTypeArray:
		return inst[2]
	case inst.Op() == spv.OpTypeStruct && index < uint32(len(inst)-2):
		return inst[2+index]
	}
	return 0
}

// smallInteger returns the value of an integer constant that is the same whether taken as signed or not.
func smallInteger(m *module, constant spv.Inst) (n uint32, ok bool) {
	if constant.Op() != spv.OpConstant || len(constant) > 4 && constant[4] != 0 {
		return 0, false
	}
	t := m.definition(constant[1])
	if t.Op() != spv.OpTypeInt || constant[3]>>(min(t[2], 32)-1) != 0 {
		return 0, false
	}
	return constant[3], true
}
