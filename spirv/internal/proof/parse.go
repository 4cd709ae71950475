package proof

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

const physical32, physical64 = 1, 2 // addressing models

func parse(name string, data []byte) *module {
	if len(data) < 4*spv.HeaderWords || len(data)%4 != 0 || len(data) >= 1<<31 {
		fail("the %s's %d bytes are not a SPIR-V module", name, len(data))
	}
	m := &module{name: name, words: decode(data)}
	if m.words[0] != spv.Magic {
		fail("the %s is not binary SPIR-V", name)
	}
	if bound := m.words[spv.BoundWord]; bound == 0 || bound > spv.MaxIDs {
		fail("the %s claims %d ids, and must have 1 to %d", name, bound, spv.MaxIDs)
	}
	m.ids = make([]idInfo, m.words[spv.BoundWord])
	for at := int32(spv.HeaderWords); int(at) < len(m.words); {
		info, length := spv.Op(m.words[at]).Info(), int32(m.words[at]>>16)
		if info == nil || length < int32(info.Least) || int(at+length) > len(m.words) {
			fail("word %d of the %s does not start a whole instruction that the SPIR-V grammar knows", at, name)
		}
		inst := m.inst(at)
		if info.Result != 0 {
			m.declare(at, inst, info.Result)
		}
		if m.function != nil {
			m.indexLocal(at, inst)
		} else {
			m.indexGlobal(at, inst)
		}
		at += length
	}
	if m.function != nil {
		fail("the last function of the %s has no end", name)
	}
	return m
}

// decode returns data's own memory if that can be read as words.
func decode(data []byte) []uint32 {
	start := unsafe.Pointer(unsafe.SliceData(data))
	if binary.NativeEndian.Uint32(data) == spv.Magic && uintptr(start)%4 == 0 {
		return unsafe.Slice((*uint32)(start), len(data)/4)
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	if words[0] != spv.Magic {
		for i, word := range words {
			words[i] = bits.ReverseBytes32(word)
		}
	}
	return words
}

// count returns how many instructions of a kind the function that starts at an offset has.
func (m *module) count(op spv.Op, at int32) (n int) {
	for int(at) < len(m.words) && m.words[at]>>16 != 0 && spv.Op(m.words[at]) != spv.OpFunctionEnd {
		if spv.Op(m.words[at]) == op {
			n++
		}
		at += int32(m.words[at] >> 16)
	}
	return n
}

// declare notes the id that the given word of an instruction defines.
func (m *module) declare(at int32, inst spv.Inst, word uint8) {
	id := m.id(inst[word])
	if id.at != 0 {
		fail("the %s defines %%%d twice", m.name, inst[word])
	}
	id.at = at
	if word == 2 {
		id.typ = inst[1]
	}
	if m.function != nil {
		id.kind, id.block = localID, int32(max(len(m.function.blocks)-1, 0))
	}
}

func (m *module) indexGlobal(at int32, inst spv.Inst) {
	if inst.Op() == spv.OpFunction {
		m.ids[inst[2]].block = int32(len(m.functions))
		m.functions = append(m.functions, function{span: span{start: at}, id: inst[2], blocks: make([]block, 0, m.count(spv.OpLabel, at))})
		m.function = &m.functions[len(m.functions)-1]
		m.surveyOperands(at, inst)
		return
	}
	m.globals = appendDoubling(m.globals, at)
	switch inst.Op() {
	case spv.OpMemoryModel:
		m.hasLogicalPointers = inst[1] != physical32 && inst[1] != physical64
	case spv.OpDecorate:
		m.id(inst[1]).flags |= flagOf(inst[2])
	case spv.OpGroupDecorate:
		for _, target := range inst[2:] {
			m.id(target).flags |= m.id(inst[1]).flags
		}
	case spv.OpExtInstImport:
		switch name := spv.String(inst[2:]); {
		case name == "DebugInfo", name == "OpenCL.DebugInfo.100", strings.HasPrefix(name, "NonSemantic.Shader.DebugInfo."):
			m.ids[inst[1]].kind = debugSetID
		case name == "OpenCL.std":
			m.ids[inst[1]].kind = openCLSetID
		}
	}
}

func flagOf(decoration uint32) flags {
	switch decoration {
	case spv.RelaxedPrecision:
		return relaxed
	case spv.NonUniform:
		return nonUniform
	case spv.VolatileDecoration:
		return volatile
	}
	return 0
}

func (m *module) indexLocal(at int32, inst spv.Inst) {
	f, end := m.function, at+int32(len(inst))
	switch op := inst.Op(); {
	case op == spv.OpFunctionEnd:
		f.end, m.function = end, nil
	case op == spv.OpFunctionParameter:
		f.parameters = append(f.parameters, inst[2])
		if t := m.definition(inst[1]); t.Op() == spv.OpTypePointer && t[2] == spv.Function {
			m.ids[inst[2]].root, f.takesPointers = inst[2], true
		}
	case op == spv.OpLabel:
		m.ids[inst[1]].block = int32(len(f.blocks))
		f.blocks = append(f.blocks, block{span: span{at, end}, label: inst[1], last: at})
		f.blocks[0].start = f.start
	case m.isRemark(inst):
	case len(f.blocks) == 0:
		m.surveyOperands(at, inst)
	default:
		b := &f.blocks[len(f.blocks)-1]
		b.last, b.end = at, end
		switch op {
		case spv.OpSelectionMerge, spv.OpLoopMerge:
			b.merge = at
		case spv.OpVariable:
			if len(f.blocks) == 1 && inst[3] == spv.Function {
				m.ids[inst[2]].root = inst[2]
				f.variables = append(f.variables, inst[2])
			}
		case spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpCopyObject:
			m.ids[inst[2]].root = m.id(inst[3]).root
		}
		m.surveyOperands(at, inst)
	}
}

// surveyOperands finds the ids that leave their blocks, and the suspects. What is defined further on may be anything.
func (m *module) surveyOperands(at int32, inst spv.Inst) {
	f, suspect := m.function, false
	block := int32(len(f.blocks) - 1)
	for _, i := range m.operands(inst) {
		id := m.id(inst[i])
		if id.at == 0 || id.block != block {
			id.leaves = true
		}
		if id.at == 0 || id.root != 0 && !m.isPlainRead(inst, i) && !m.isPlainWrite(inst, i) {
			suspect = true
		}
	}
	if suspect {
		f.suspects = append(f.suspects, at)
	}
}
