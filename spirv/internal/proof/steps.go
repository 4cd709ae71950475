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
}

// step returns the result of an instruction that is not plumbing.
func (p *prover) step(m *module, at int32, inst spv.Inst) term {
	if m == p.out {
		return p.matchStep(at, inst)
	}
	s := step{inst: inst, at: at, operands: span{start: int32(len(p.operands))}}
	p.indices = m.operands(p.indices[:0], inst)
	for _, i := range p.indices {
		id := &m.ids[inst[i]]
		p.operands = appendDoubling(p.operands, operand{int32(i), p.value(m, inst[i]), id.typ, id.flags&nonUniform != 0})
	}
	s.operands.end = int32(len(p.operands))
	if inst.Op().Info().Result != 0 {
		s.result = p.add(termDef{kind: leafTerm, id: resultOf(inst), depth: 2*p.nodes[p.node].pre + 2})
	}
	p.steps = appendDoubling(p.steps, s)
	return s.result
}

// nextStep returns the input's next step, or nil. It passes over those that have no effect, unless they define the given id.
func (p *prover) nextStep(id uint32) *step {
	for p.taken < len(p.steps) {
		s := &p.steps[p.taken]
		p.taken++
		if !isPure(s.inst.Op()) || s.inst[2] == id {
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
	want := p.nextStep(resultOf(inst))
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
		r := read{at: at, in: want.inst[o.word], out: inst[o.word]}
		switch id := &p.out.ids[r.out]; {
		case id.typ != o.typ:
			fail("%s reads %%%d, whose type is not that of the input's %%%d", p.out.describe(at), r.out, r.in)
		case o.nonUniform && id.flags&nonUniform == 0 && id.kind == localID:
			fail("%s reads %%%d, which is not NonUniform as the input's %%%d is", p.out.describe(at), r.out, r.in)
		}
		p.require(o.value, p.value(p.out, r.out), r)
	}
	return want.result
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
