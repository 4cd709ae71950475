package proof

import (
	"slices"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// stepper holds the steps that the input takes in a node until the output has taken them too.
type stepper struct {
	steps    []step
	operands []operand
	taken    int

	written   map[uint32]bool   // the pointer parameters that are not only read
	lastWrite map[uint32]moment // by memoryClass
}

type step struct {
	inst     spv.Inst
	at       int32
	operands span
	result   term
}

type operand struct {
	word       int32
	value      term
	typ        uint32
	nonUniform bool
	// An argument that is lent from a cell has its contents as the value. Memory at alsoIn may be known to hold the same.
	isContents bool
	alsoIn     term
}

// expectSteps makes room for about as many steps as a block of that length has.
func (s *stepper) expectSteps(b *block) {
	words := int(b.end - b.start)
	s.steps, s.operands = slices.Grow(s.steps, words/8), slices.Grow(s.operands, words/4)
}

// step returns the result of an instruction that is not plumbing.
func (p *prover) step(m *module, at int32, inst spv.Inst) term {
	if m == p.out {
		return p.matchStep(at, inst)
	}
	s := step{inst: inst, at: at, operands: span{start: int32(len(p.operands))}}
	for _, i := range m.operands(inst) {
		p.operands = appendDoubling(p.operands, p.operand(m, inst, i))
	}
	s.operands.end = int32(len(p.operands))
	if inst.Op().Info().Result != 0 {
		s.result = p.add(termDef{kind: leafTerm, id: resultOf(inst), number: uint32(len(p.steps)), depth: p.stepDepth()})
	}
	p.steps = appendDoubling(p.steps, s)
	operands := p.operands[s.operands.start:]
	p.noteWrites(inst, operands) // first, as a call may write through one argument what it reads through another
	for i, o := range operands {
		if o.isContents {
			operands[i].alsoIn = p.stillIn(o.value)
		}
	}
	return s.result
}

func (p *prover) stepDepth() int32 { return 2*p.nodes[p.node].pre + 2 }

func (p *prover) operand(m *module, inst spv.Inst, word int) operand {
	id := &m.ids[inst[word]]
	o := operand{word: int32(word), typ: id.typ, nonUniform: id.flags&nonUniform != 0, isContents: id.root != 0 && m.cellOf(inst[word]) != 0}
	if o.isContents {
		o.value = p.load(m, inst[word])
	} else {
		o.value = p.value(m, inst[word])
	}
	return o
}

// nextStep returns the input's next step, or nil. It passes over those that have no effect, unless they are the output's given one.
func (p *prover) nextStep(out spv.Inst) *step {
	for p.taken < len(p.steps) {
		s := &p.steps[p.taken]
		p.taken++
		if !isPure(s.inst.Op()) && !p.in.isLocalLoad(s.inst) {
			return s
		}
		if out != nil && out.Op() == s.inst.Op() && (out[2] == s.inst[2] || (out[2] == 0 || s.inst[2] == 0) && out[3] == s.inst[3]) {
			return s
		}
	}
	return nil
}

// isPure covers access chains, and the core's composites, conversions, arithmetic, logic and bit operations.
func isPure(op spv.Op) bool {
	return op == spv.OpAccessChain || op == spv.OpInBoundsAccessChain ||
		spv.OpVectorShuffle <= op && op <= spv.OpTranspose || spv.OpConvertFToU <= op && op <= spv.OpBitCount
}

func (p *prover) matchStep(at int32, inst spv.Inst) term {
	want := p.nextStep(inst)
	if want == nil {
		fail("%s is not in the input at that place", p.out.describe(at))
	}
	operands := p.operands[want.operands.start:want.operands.end]
	if !isSameOperation(want.inst, inst, operands) {
		fail("%s stands where the input has %s", p.out.describe(at), p.in.describe(want.at))
	}
	if id := resultOf(want.inst); id != 0 && id == resultOf(inst) && p.in.ids[id].flags != p.out.ids[id].flags {
		fail("%s has other decorations than in the input", p.out.describe(at))
	}
	for _, o := range operands {
		p.matchOperand(o, p.operand(p.out, inst, int(o.word)), read{at: at, in: want.inst[o.word], out: inst[o.word]})
	}
	return want.result
}

func (p *prover) matchOperand(in, out operand, r read) {
	switch {
	case in.typ != out.typ:
		fail("%s reads %%%d, whose type is not that of the input's %%%d", p.out.describe(r.at), r.out, r.in)
	case in.nonUniform && !out.nonUniform && p.out.isLocal(r.out):
		fail("%s reads %%%d, which is not NonUniform as the input's %%%d is", p.out.describe(r.at), r.out, r.in)
	case in.isContents == out.isContents:
		p.require(in.value, out.value, r)
	case in.alsoIn != none:
		p.require(in.alsoIn, out.value, r)
	case in.isContents && in.value == anything:
	default:
		fail("%s is passed %%%d, which is not proven to hold what the input's %%%d does for the whole call", p.out.describe(r.at), r.out, r.in)
	}
}

// isSameOperation reports whether two instructions differ only in their operands. The load
// that is half of an OpCopyMemory has no result id, and matches any.
func isSameOperation(a, b spv.Inst, operands []operand) bool {
	if a[0] != b[0] {
		return false
	}
	from := 1
	if a.Op() == spv.OpLoad && a[1] == b[1] && (a[2] == 0 || b[2] == 0) {
		from = 3
	}
	for _, o := range operands {
		if !slices.Equal(a[from:o.word], b[from:o.word]) {
			return false
		}
		from = int(o.word) + 1
	}
	return slices.Equal(a[from:], b[from:])
}
