package proof

import (
	"fmt"
	"slices"
)

// term stands for a value. One that a step or a phi defines means its latest result.
type term int32

const (
	none          term = iota
	anything           // what is undefined in the input: the output may have any value for it
	garbage            // what is undefined in the output: it equals nothing
	zero               // the null constant of every type
	wholeVariable      // the pointer to any variable that has a cell
	firstNumber

	readyNumbers = 256
)

type termKind uint8

const (
	leafTerm      termKind = iota // id: a step's result or a global
	integerTerm                   // id: a constant; index: its value as a number
	compositeTerm                 // id: a constant with parts
	numberTerm                    // number: a constant index, which has no type
	phiTerm                       // id: an OpPhi or the owner of a cell; number: the node
	extractTerm                   // base[index]
	updateTerm                    // base with base[index] = part; id: its type
	relaxTerm                     // base, which may have lost precision
	pointerTerm                   // &base[index], or a whole variable if base is none
)

type termDef struct {
	kind              termKind
	inOutput          bool // of a phi
	id, number        uint32
	base, index, part term
	// depth is that of its deepest phi or step in the dominator tree. A step is deeper than the phis of its node.
	depth int32
}

type terms struct {
	defs            []termDef
	globalTerms     int
	constantNumbers map[uint32]term
	shared          table // the function's extracts, and its other numbers
}

func (t *terms) initTerms(globals int) {
	t.defs, t.constantNumbers = make([]termDef, firstNumber, readyNumbers+int(firstNumber)+globals), map[uint32]term{}
	t.defs[wholeVariable].kind = pointerTerm
	for n := range uint32(readyNumbers) {
		t.add(termDef{kind: numberTerm, number: n})
	}
}

func (t *terms) resetTerms(expected int) {
	t.defs, t.shared = slices.Grow(t.defs[:t.globalTerms], expected), newTable()
}

func (t *terms) add(def termDef) term {
	def.depth = max(def.depth, t.defs[def.base].depth, t.defs[def.index].depth, t.defs[def.part].depth)
	t.defs = appendDoubling(t.defs, def)
	return term(len(t.defs) - 1)
}

// intern returns the extract or the number that has def's kind, base, index and number, and adds def if there is none.
func (t *terms) intern(def termDef) term {
	next := int32(len(t.defs))
	x := t.shared.intern(hashOf(def.base, def.index+term(def.number)), func(x int32) bool {
		other := &t.defs[x]
		return other.kind == def.kind && other.base == def.base && other.index == def.index && other.number == def.number
	}, next)
	if x == next {
		t.add(def)
	}
	return term(x)
}

func (t *terms) is(x term, kind termKind) bool { return t.defs[x].kind == kind }

// constantNumber is number for the value of a constant, which outlasts a function.
func (t *terms) constantNumber(n uint32) term {
	if n >= readyNumbers && t.constantNumbers[n] == none {
		t.constantNumbers[n] = t.add(termDef{kind: numberTerm, number: n})
	}
	return t.number(n)
}

func (t *terms) number(n uint32) term {
	if n < readyNumbers {
		return firstNumber + term(n)
	}
	if known := t.constantNumbers[n]; known != none {
		return known
	}
	return t.intern(termDef{kind: numberTerm, number: n})
}

// asIndex returns a number if x is a constant that can be one, and otherwise x.
func (t *terms) asIndex(x term) term {
	switch exact := t.unrelaxed(x); {
	case exact == zero:
		return firstNumber
	case t.is(exact, integerTerm):
		return t.defs[exact].index
	}
	return x
}

func (t *terms) relax(x term) term {
	if x == anything || x == garbage || t.is(x, relaxTerm) {
		return x
	}
	return t.add(termDef{kind: relaxTerm, base: x})
}

func (t *terms) unrelaxed(x term) term {
	if t.is(x, relaxTerm) {
		return t.defs[x].base
	}
	return x
}

// extract does not look into updates. That is left to the claims, which see both sides.
func (t *terms) extract(base, index term) term {
	switch {
	case base == anything || base == garbage:
		return base
	case t.is(base, relaxTerm):
		return t.relax(t.extract(t.defs[base].base, index))
	}
	return t.intern(termDef{kind: extractTerm, base: base, index: index})
}

func (t *terms) extractPath(base term, path []term) term {
	for _, index := range path {
		base = t.extract(base, index)
	}
	return base
}

func (t *terms) update(typ uint32, base, index, part term) term {
	return t.add(termDef{kind: updateTerm, id: typ, base: base, index: index, part: part})
}

// describe names a term for a message.
func (p *prover) describe(x term) string {
	switch def := p.defs[x]; {
	case x == anything || x == garbage:
		return "an undefined value"
	case x == zero:
		return "zero"
	case def.kind == numberTerm:
		return fmt.Sprint("index ", def.number)
	case def.kind == phiTerm:
		return fmt.Sprintf("%%%d as it enters block %%%d", def.id, p.nodes[def.number].origin.label)
	case def.kind == extractTerm:
		return "a part of a composite"
	case def.kind == updateTerm:
		return "an edited composite"
	default:
		return fmt.Sprintf("%%%d", def.id)
	}
}
