package proof

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

const physical32, physical64 = 1, 2 // addressing models

// module is the input or the output.
type module struct {
	name      string
	words     []uint32
	ids       []idInfo
	globals   []int32 // the instructions outside functions
	functions []function
	// hasLogicalPointers means that a Function pointer can only come from a variable or a parameter.
	hasLogicalPointers bool

	function   *function // the one at hand
	indexedPhi uint32
	finder     spv.IDFinder
	phiWords   []int
}

type idInfo struct {
	at    int32 // its definition, or 0
	typ   uint32
	block int32  // the block of its function that defines it; of a function, its index
	root  uint32 // the Function variable or parameter that it points into, or 0
	cell  int32  // 0 if it has none
	value term
	node  int32 // where it got that value
	flags flags
	kind  idKind
	// leaves means that a block other than its own may read it.
	leaves bool
}

// flags are the decorations that the proof gives a meaning.
type flags uint8

const (
	relaxed flags = 1 << iota
	nonUniform
	volatile
)

type idKind uint8

const (
	globalID idKind = iota
	localID
	debugSetID
	openCLSetID
)

// span is a range of words, or of the items of a list.
type span struct{ start, end int32 }

func (s span) holds(at int32) bool { return s.start <= at && at < s.end }

type function struct {
	span
	id            uint32
	blocks        []block
	parameters    []uint32
	variables     []uint32 // of the Function class
	suspects      []int32  // the instructions through which an address may escape
	takesPointers bool     // to Function memory
}

type block struct {
	span            // the entry block's includes OpFunction and the parameters
	label           uint32
	merge, last     int32  // its merge instruction or 0, and its terminator
	node            int32  // of a block of the input: 1 + the node that runs it
	decidesLike     int32  // of a block of the output: the input's terminator that is known to have the same cases
	phi, phiOperand uint32 // what a phi that was indexed takes from this block
}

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

// isRemark reports whether an instruction is only for readers and debuggers.
func (m *module) isRemark(inst spv.Inst) bool {
	switch inst.Op() {
	case spv.OpNop, spv.OpLine, spv.OpNoLine, spv.OpName, spv.OpMemberName:
		return true
	case spv.OpExtInst, spv.OpExtInstWithForwardRefsKHR:
		return m.id(inst[3]).kind == debugSetID
	}
	return false
}

func (m *module) id(id uint32) *idInfo {
	if id == 0 || id >= uint32(len(m.ids)) {
		panic(strayID{m, id}) // a call of fail would keep this from being inlined
	}
	return &m.ids[id]
}

// strayID is the failure of an id that is past its module's bound.
type strayID struct {
	*module
	number uint32
}

func (m *module) defines(id uint32) bool { return id < uint32(len(m.ids)) && m.ids[id].at != 0 }

// isLocal reports whether some function defines id.
func (m *module) isLocal(id uint32) bool { return m.defines(id) && m.ids[id].kind == localID }

// owns reports whether the function at hand defines id.
func (m *module) owns(id uint32) bool {
	return m.isLocal(id) && m.function.holds(m.ids[id].at)
}

// block returns the block of the function at hand that has a label, or nil.
func (m *module) block(label uint32) *block {
	if !m.owns(label) || spv.Op(m.words[m.ids[label].at]) != spv.OpLabel {
		return nil
	}
	return &m.function.blocks[m.ids[label].block]
}

func (m *module) inst(at int32) spv.Inst { return m.words[at : at+int32(m.words[at]>>16)] }

func (m *module) definition(id uint32) spv.Inst {
	if !m.defines(id) {
		fail("the %s never defines %%%d", m.name, id)
	}
	return m.inst(m.ids[id].at)
}

func (m *module) instructions(s span) iter.Seq2[int32, spv.Inst] {
	return func(yield func(int32, spv.Inst) bool) {
		for at := s.start; at < s.end; {
			inst := m.inst(at)
			if !yield(at, inst) {
				return
			}
			at += int32(len(inst))
		}
	}
}

var firstWord = []int{1}

// operands returns the indices of the words after the result that hold ids, labels aside. The slice is good until the next call.
func (m *module) operands(inst spv.Inst) []int {
	switch inst.Op() {
	case spv.OpSwitch, spv.OpBranchConditional:
		return firstWord
	case spv.OpLabel, spv.OpBranch, spv.OpSelectionMerge, spv.OpLoopMerge:
		return nil
	case spv.OpPhi:
		m.phiWords = m.phiWords[:0]
		for i := 3; i < len(inst); i += 2 {
			m.phiWords = append(m.phiWords, i)
		}
		return m.phiWords
	}
	indices, complete := m.finder.Find(inst)
	if !complete {
		fail("the SPIR-V grammar does not account for all the operands of an %s in the %s", inst.Op(), m.name)
	}
	if inst.Op() == spv.OpExtInst && m.id(inst[3]).kind == openCLSetID && spv.OpenCLEndsInLiteral(inst[4]) {
		return indices[:len(indices)-1]
	}
	return indices
}

func resultOf(inst spv.Inst) uint32 {
	if word := inst.Op().Info().Result; word != 0 {
		return inst[word]
	}
	return 0
}
