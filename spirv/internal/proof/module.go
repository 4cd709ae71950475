package proof

import (
	"iter"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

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
