package proof

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// compareGlobals makes sure that what is outside the functions is the same, in the same
// order, apart from new types and constants, and the decorations of ids that came or went.
func (p *prover) compareGlobals() {
	if p.in.words[spv.VersionWord] != p.out.words[spv.VersionWord] {
		fail("the output has another SPIR-V version")
	}
	in := slices.DeleteFunc(slices.Clone(p.in.globals), func(at int32) bool { return p.isDispensable(p.in.inst(at)) })
	out := slices.DeleteFunc(slices.Clone(p.out.globals), func(at int32) bool { return p.isHarmless(p.out.inst(at)) })
	for i, at := range in {
		want := p.in.inst(at)
		if want.Op() == spv.OpGroupDecorate {
			want = append(slices.Clone(want[:2]), slices.DeleteFunc(slices.Clone(want[2:]), p.isGone)...)
			want[0] = spv.OpGroupDecorate.Head(len(want))
		}
		if i == len(out) {
			fail("%s is lost", p.in.describe(at))
		}
		if !slices.Equal(want, p.out.inst(out[i])) {
			fail("%s has become %s", p.in.describe(at), p.out.describe(out[i]))
		}
	}
	if len(out) > len(in) {
		fail("%s is not in the input", p.out.describe(out[len(in)]))
	}
}

func (p *prover) isGone(id uint32) bool { return p.in.isLocal(id) && !p.out.defines(id) }

// isLocalFlag reports whether inst is a decoration that the proof of a function accounts for.
func (m *module) isLocalFlag(inst spv.Inst) bool {
	return inst.Op() == spv.OpDecorate && m.isLocal(inst[1]) && flagOf(inst[2]) != 0
}

// isDispensable reports whether the output need not have an instruction of the input.
func (p *prover) isDispensable(inst spv.Inst) bool {
	switch inst.Op() {
	case spv.OpDecorate, spv.OpDecorateId, spv.OpDecorateString:
		return p.isGone(inst[1]) || p.in.isLocalFlag(inst)
	}
	return p.in.isRemark(inst)
}

// isHarmless reports whether the input need not have an instruction of the output.
func (p *prover) isHarmless(inst spv.Inst) bool {
	switch inst.Op() {
	case spv.OpDecorate:
		return p.out.isLocalFlag(inst) || inst[2] == spv.AliasedPointer && p.out.isLocal(inst[1]) && !p.in.defines(inst[1])
	case spv.OpTypePointer, spv.OpTypeInt, spv.OpTypeBool, spv.OpUndef,
		spv.OpConstant, spv.OpConstantTrue, spv.OpConstantFalse, spv.OpConstantNull, spv.OpConstantComposite:
		return !p.in.defines(resultOf(inst))
	}
	return p.out.isRemark(inst)
}

// defineGlobals gives each id outside the functions a term, which is the same in both modules.
func (p *prover) defineGlobals() {
	p.initTerms(2 * len(p.out.globals))
	constants := map[string]term{}
	for _, at := range p.out.globals {
		if inst := p.out.inst(at); resultOf(inst) != 0 {
			p.defineGlobal(resultOf(inst), p.globalTerm(inst, constants))
		}
	}
	for _, f := range p.out.functions {
		p.defineGlobal(f.id, p.add(termDef{kind: leafTerm, id: f.id}))
	}
	p.globalTerms = len(p.defs)
}

func (p *prover) defineGlobal(id uint32, t term) {
	p.out.ids[id].value = t
	if !p.in.defines(id) || p.in.isLocal(id) {
		return
	}
	if t == garbage {
		t = anything
	}
	p.in.ids[id].value = t
}

// globalTerm gives equal constants one term.
func (p *prover) globalTerm(inst spv.Inst, constants map[string]term) term {
	def := termDef{kind: leafTerm, id: resultOf(inst)}
	key := slices.Clone(inst[min(3, len(inst)):])
	switch inst.Op() {
	case spv.OpUndef:
		return garbage
	case spv.OpConstantNull, spv.OpConstantFalse:
		return zero
	case spv.OpConstantTrue, spv.OpConstant:
		if inst.Op() == spv.OpConstant && slices.Max(key) == 0 {
			return zero
		}
		if n, ok := smallInteger(p.out, inst); ok {
			def.kind, def.index = integerTerm, p.constantNumber(n)
		}
	case spv.OpConstantComposite:
		def.kind = compositeTerm
		for i, part := range key {
			key[i] = uint32(p.out.id(part).value)
		}
		if !slices.ContainsFunc(key, func(part uint32) bool { return term(part) != zero }) {
			return zero
		}
	default:
		return p.add(def)
	}
	text := binary.LittleEndian.AppendUint32(nil, inst[1])
	for _, word := range key {
		text = binary.LittleEndian.AppendUint32(text, word)
	}
	if constants[string(text)] == none {
		constants[string(text)] = p.add(def)
	}
	return constants[string(text)]
}
