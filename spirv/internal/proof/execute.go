package proof

import (
	"slices"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// executor runs the plumbing of one node after the other, down the dominator tree.
type executor struct {
	node int32
	path []term
	stepper
}

func (p *prover) execute(phis lists) {
	p.undo, p.reads, p.lastWrite = p.undo[:0], p.reads[:0], map[uint32]moment{}
	for _, p.node = range p.order {
		p.rewind()
		for c := range phis.of(p.node) {
			p.assign(c, p.phi(p.cells[c].id, p.cells[c].inOutput))
		}
		n := &p.nodes[p.node]
		p.steps, p.operands, p.taken = p.steps[:0], p.operands[:0], 0
		if !n.onEdge {
			p.expectSteps(n.origin)
			p.run(p.in, n.origin)
		}
		for _, b := range p.blocksOf(n.route) {
			p.run(p.out, b)
		}
		if missing := p.nextStep(nil); missing != nil {
			fail("%s is lost", p.in.describe(missing.at))
		}
	}
}

func (p *prover) phi(id uint32, inOutput bool) term {
	return p.add(termDef{kind: phiTerm, inOutput: inOutput, id: id, number: uint32(p.node), depth: 2*p.nodes[p.node].pre + 1})
}

func (p *prover) undefined(m *module) term {
	if m == p.in {
		return anything
	}
	return garbage
}

func (p *prover) run(m *module, b *block) {
	for at := b.start; at < b.end; at += int32(m.words[at] >> 16) {
		switch inst := m.inst(at); inst.Op() {
		case spv.OpLabel:
		case spv.OpVariable, spv.OpLoad, spv.OpStore, spv.OpCopyMemory, spv.OpAccessChain, spv.OpInBoundsAccessChain:
			if !p.runAccess(m, at, inst) {
				p.define(m, resultOf(inst), p.step(m, at, inst))
			}
		case spv.OpSelectionMerge, spv.OpLoopMerge:
			if at != b.merge {
				fail("%s is not the only merge instruction of its block", m.describe(at))
			}
		case spv.OpBranch, spv.OpBranchConditional, spv.OpSwitch:
			p.decide(m, b, at, inst)
		case spv.OpPhi:
			if p.isNew(b.label) {
				fail("%s is in a block that the input does not have", m.describe(at))
			}
			p.define(m, inst[2], p.phi(inst[2], m == p.out))
		default:
			if !m.isRemark(inst) && !p.runValue(m, inst) {
				p.define(m, resultOf(inst), p.step(m, at, inst))
			}
		}
	}
}

// decide holds each conditional branch of the output to what the input's decides on.
func (p *prover) decide(m *module, b *block, at int32, inst spv.Inst) {
	origin := p.nodes[p.node].origin
	selector := &p.nodes[origin.node-1].selector
	switch {
	case at != b.last:
		fail("%s does not end its block", m.describe(at))
	case inst.Op() == spv.OpBranch:
	case m == p.in:
		*selector = p.value(m, inst[1])
	default:
		p.require(*selector, p.value(m, inst[1]), read{at: at, in: p.in.inst(origin.last)[1], out: inst[1]})
	}
}

// runValue reports whether inst only rearranges values.
func (p *prover) runValue(m *module, inst spv.Inst) bool {
	var result term
	switch inst.Op() {
	case spv.OpUndef:
		result = p.undefined(m)
	case spv.OpCopyObject:
		result = p.value(m, inst[3])
	case spv.OpCompositeExtract:
		result = p.extractPath(p.value(m, inst[3]), p.literalPath(inst[4:]))
	case spv.OpCompositeInsert:
		result = p.updatePath(m, inst[1], p.value(m, inst[4]), p.literalPath(inst[5:]), p.value(m, inst[3]))
	case spv.OpVectorExtractDynamic:
		result = p.extract(p.value(m, inst[3]), p.asIndex(p.value(m, inst[4])))
	case spv.OpVectorInsertDynamic:
		result = p.update(inst[1], p.value(m, inst[3]), p.asIndex(p.value(m, inst[5])), p.value(m, inst[4]))
	default:
		return false
	}
	p.define(m, inst[2], result)
	return true
}

// runAccess reports whether inst is an access to a cell, or a copy that it has run as a load and a store.
func (p *prover) runAccess(m *module, at int32, inst spv.Inst) bool {
	switch op := inst.Op(); {
	case op == spv.OpVariable && m.cellOf(inst[2]) != 0:
		p.define(m, inst[2], wholeVariable)
		if len(inst) > 4 {
			p.store(m, inst[2], p.value(m, inst[4]))
		} else {
			p.store(m, inst[2], p.undefined(m))
		}
	case (op == spv.OpAccessChain || op == spv.OpInBoundsAccessChain) && m.cellOf(inst[2]) != 0:
		pointer := p.unrelaxed(p.value(m, inst[3]))
		for _, index := range inst[4:] {
			pointer = p.add(termDef{kind: pointerTerm, base: pointer, index: p.asIndex(p.value(m, index))})
		}
		p.define(m, inst[2], pointer)
	case op == spv.OpLoad && m.cellOf(inst[3]) != 0:
		p.define(m, inst[2], p.load(m, inst[3]))
	case op == spv.OpStore && m.cellOf(inst[1]) != 0:
		p.store(m, inst[1], p.value(m, inst[2]))
	case op == spv.OpCopyMemory && m.isPlainCopy(inst):
		p.copyMemory(m, at, inst[1], inst[2])
	default:
		return false
	}
	return true
}

// copyMemory passes the value through id 0, which no module has.
func (p *prover) copyMemory(m *module, at int32, to, from uint32) {
	copied := idInfo{typ: m.pointee(from)}
	if m.cellOf(from) != 0 {
		copied.value = p.load(m, from)
	} else {
		copied.value = p.step(m, at, spv.Inst{spv.OpLoad.Head(4), copied.typ, 0, from})
	}
	if m.cellOf(to) != 0 {
		p.store(m, to, copied.value)
		return
	}
	m.ids[0] = copied
	p.step(m, at, spv.Inst{spv.OpStore.Head(3), to, 0})
	m.ids[0] = idInfo{}
}

func (p *prover) load(m *module, pointer uint32) term {
	return p.extractPath(p.cells[m.cellOf(pointer)].content, p.pointerPath(m, pointer))
}

func (p *prover) store(m *module, pointer uint32, value term) {
	c, variable := m.cellOf(pointer), m.ids[pointer].root
	if m.ids[variable].flags&relaxed != 0 {
		value = p.relax(value)
	}
	if pointer != variable {
		value = p.updatePath(m, m.pointee(variable), p.cells[c].content, p.pointerPath(m, pointer), value)
	}
	p.assign(c, value)
}

// pointerPath returns the indices that lead to a part of a variable. The slice is good until the next path is made.
func (p *prover) pointerPath(m *module, pointer uint32) []term {
	p.path = p.path[:0]
	for x := p.unrelaxed(p.value(m, pointer)); x != none; x = p.defs[x].base {
		if !p.is(x, pointerTerm) {
			fail("%s is used where it is not known to be defined", m.describe(m.ids[pointer].at))
		}
		if index := p.defs[x].index; index != none {
			p.path = append(p.path, index)
		}
	}
	slices.Reverse(p.path)
	return p.path
}

func (p *prover) literalPath(indices []uint32) []term {
	p.path = p.path[:0]
	for _, n := range indices {
		p.path = append(p.path, p.number(n))
	}
	return p.path
}

// updatePath returns base, which is of type t, with a part replaced. It recurses over the depth of a type.
func (p *prover) updatePath(m *module, t uint32, base term, path []term, part term) term {
	if len(path) > maxPath {
		fail("the %s selects a part with %d indices, which is past the limit of %d", m.name, len(path), maxPath)
	}
	if len(path) == 0 {
		return part
	}
	if len(path) > 1 {
		part = p.updatePath(m, m.partType(t, p.defs[path[0]].number), p.extract(base, path[0]), path[1:], part)
	}
	return p.update(t, base, path[0], part)
}

// maxPath is well past SPIR-V's universal limit of 255 indices.
const maxPath = 1024

func (p *prover) define(m *module, id uint32, value term) {
	info := &m.ids[id]
	if id == 0 || info.kind != localID {
		return
	}
	if info.flags&relaxed != 0 {
		value = p.relax(value)
	}
	info.value, info.node = value, p.node
	if info.cell != 0 && info.root != id {
		p.assign(info.cell, value)
	}
}

func (p *prover) value(m *module, id uint32) term { return p.valueAfter(m, id, p.node) }

// valueAfter returns the value of an id after what has been run of a node. It is garbage unless the id is sure to be defined.
func (p *prover) valueAfter(m *module, id uint32, n int32) term {
	info := &m.ids[id] // the survey has checked the bound
	switch {
	case info.kind == localID && !m.function.holds(info.at):
		return garbage
	case info.cell != 0 && info.root != id:
		return p.contentAfter(info.cell, n)
	case info.value == none || !p.dominates(info.node, n):
		return garbage
	}
	return info.value
}
