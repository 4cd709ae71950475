package proof

import (
	"slices"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// The rules, in the order in which they are tried.
const (
	sameShape int32 = iota
	eachEdge
	reduceInput
	reduceOutput
	eachPart
	undefinedInput
	ruleCount
)

// apply reports whether a rule fits a claim, and if so has added premises from which the claim follows.
func (p *prover) apply(rule int32, c claim) bool {
	switch rule {
	case sameShape:
		return p.bySameShape(c)
	case eachEdge:
		return p.byEachEdge(c)
	case reduceInput:
		return p.assume(p.reduce(c.in), c.out, c.precision)
	case reduceOutput:
		return p.assume(c.in, p.reduce(c.out), c.precision)
	case eachPart:
		return p.byEachPart(c)
	}
	// Only what is undefined on every path can be shown to allow garbage.
	if c.out != garbage {
		return p.assume(c.in, garbage, excused)
	}
	return p.is(c.in, extractTerm) && p.assume(p.defs[c.in].base, garbage, excused)
}

// assume adds a premise, and reports whether both its terms exist.
func (p *prover) assume(in, out term, precision precision) bool {
	p.premises = append(p.premises, claim{in, out, precision})
	return in != none && out != none
}

func (p *prover) bySameShape(c claim) bool {
	in, out := p.defs[c.in], p.defs[c.out]
	if in.kind != out.kind || in.kind != extractTerm && in.kind != updateTerm {
		return false
	}
	p.assume(in.base, out.base, c.precision)
	p.assume(in.index, out.index, exact)
	return in.kind == extractTerm || p.assume(in.part, out.part, c.precision)
}

// byEachEdge goes back to before the deepest phi of the two terms. What is defined above a node
// keeps its value until control comes to that node anew, so the claim can only be broken there.
func (p *prover) byEachEdge(c claim) bool {
	depth := max(p.defs[c.in].depth, p.defs[c.out].depth)
	if depth%2 == 0 || depth == 1 {
		return false
	}
	join := p.order[depth/2]
	for e := range p.edgesInto(join) {
		in, out := crossing{edge: e, depth: depth}, crossing{edge: e, depth: depth}
		if !p.assume(p.before(c.in, &in), p.before(c.out, &out), c.precision) {
			return false
		}
	}
	return true
}

// crossing is the way back over an edge.
type crossing struct {
	*edge
	depth   int32 // of the phis of its target
	visited int
}

// maxCrossing bounds the terms that one crossing rebuilds.
const maxCrossing = 64

// before returns what x will be after an edge, in terms from before it, or none.
func (p *prover) before(x term, over *crossing) term {
	def := p.defs[x]
	over.visited++
	switch {
	case def.depth < over.depth:
		return x
	case def.kind == phiTerm:
		return p.phiOperand(def, over.edge)
	case def.kind != extractTerm && def.kind != relaxTerm || over.visited > maxCrossing:
		return none
	}
	base := p.before(def.base, over)
	if base == none {
		return none
	}
	if def.kind == relaxTerm {
		return p.relax(base)
	}
	index := p.before(def.index, over)
	if index == none {
		return none
	}
	return p.extract(base, p.asIndex(index))
}

func (p *prover) phiOperand(phi termDef, e *edge) term {
	m, parent := p.in, e.inParent
	if phi.inOutput {
		m, parent = p.out, p.outParent(e)
	}
	if c := m.ids[phi.id].cell; c != 0 {
		return p.contentAfter(c, e.from)
	}
	return p.valueAfter(m, m.phiOperand(phi.id, parent), e.from)
}

// phiOperand returns the id that an OpPhi takes from a parent, or 0. It indexes a phi
// when asked for another than the last, as all the operands of one are asked for in a row.
func (m *module) phiOperand(id, parent uint32) uint32 {
	if m.indexedPhi != id {
		m.indexedPhi = id
		inst := m.definition(id)
		for i := 4; i < len(inst); i += 2 {
			if b := m.block(inst[i]); b != nil {
				b.phi, b.phiOperand = id, inst[i-1]
			}
		}
	}
	if b := m.block(parent); b != nil && b.phi == id {
		return b.phiOperand
	}
	return 0
}

// reduce returns a smaller term with the value of x, or none. It may add a premise.
func (p *prover) reduce(x term) term {
	switch def := p.defs[x]; def.kind {
	case extractTerm:
		return p.reduceExtract(x)
	case updateTerm:
		base, part := p.defs[def.base], p.defs[def.part]
		if base.kind == updateTerm && base.index == def.index {
			return p.update(def.id, base.base, def.index, def.part)
		}
		if part.kind == extractTerm && part.base == def.base && part.index == def.index {
			return def.base
		}
	}
	return none
}

func (p *prover) reduceExtract(x term) term {
	p.path = p.path[:0]
	for ; p.is(x, extractTerm); x = p.defs[x].base {
		p.path = append(p.path, p.defs[x].index)
	}
	slices.Reverse(p.path)
	index, rest := p.path[0], p.path[1:]
	switch def := p.defs[x]; {
	case x == zero:
		return zero
	case def.kind == compositeTerm && p.is(index, numberTerm):
		return p.constantPart(p.out.definition(def.id), p.defs[index].number, rest)
	case def.kind != updateTerm:
		return none
	case !p.areApart(def.index, index):
		p.assume(index, def.index, exact)
		return p.extractPath(def.part, rest)
	}
	for p.is(x, updateTerm) && p.areApart(p.defs[x].index, index) {
		x = p.defs[x].base
	}
	return p.extractPath(x, p.path)
}

func (p *prover) areApart(i, j term) bool {
	return i != j && p.is(i, numberTerm) && p.is(j, numberTerm)
}

func (p *prover) constantPart(constant spv.Inst, n uint32, rest []term) term {
	if n >= uint32(len(constant)-3) || p.out.ids[constant[3+n]].value == none {
		return none
	}
	return p.extractPath(p.out.ids[constant[3+n]].value, rest)
}

// maxParts bounds the composites that are compared part by part.
const maxParts = 256

// byEachPart serves where stores to parts were dropped or reordered. It takes the update
// apart at once: extracts of both terms would lead back to this claim by their shape.
func (p *prover) byEachPart(c claim) bool {
	isEdit := func(x term) bool { return p.is(x, updateTerm) && p.is(p.defs[x].index, numberTerm) }
	part := func(x, index term) term {
		switch def := p.defs[x]; {
		case !isEdit(x):
			return p.extract(x, index)
		case def.index == index:
			return def.part
		default:
			return p.extract(def.base, index)
		}
	}
	var count uint32
	if isEdit(c.in) {
		count = p.in.partCount(p.defs[c.in].id)
	} else if isEdit(c.out) {
		count = p.out.partCount(p.defs[c.out].id)
	}
	if count == 0 || count > maxParts {
		return false
	}
	for n := range count {
		p.assume(part(c.in, p.number(n)), part(c.out, p.number(n)), c.precision)
	}
	return true
}
