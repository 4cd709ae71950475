package emit

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

const (
	minTableCases = 6 // with fewer, comparisons run no more instructions than a table
	maxSparseness = 4 // entries of a table for each case
	maxLinear     = 3 // cases that are tried in turn
)

type switchCase struct {
	bits   uint64
	target int32
}

// dispatch emits a switch as a binary search whose dense stretches are tables.
func (e *Emitter) dispatch(selector asm.Reg, size asm.Size, edges ir.Span, next int32) {
	otherwise := e.target(edges.Start)
	e.cases = e.cases[:0]
	for edge := edges.Start + 1; edge < edges.End; edge++ {
		if target := e.target(edge); target != otherwise {
			e.cases = append(e.cases, switchCase{e.p.Source.Edges[edge].Case, target})
		}
	}
	slices.SortFunc(e.cases, func(a, b switchCase) int { return cmp.Compare(a.bits, b.bits) })
	e.search(selector, size, e.cases, otherwise, next)
}

func (e *Emitter) search(selector asm.Reg, size asm.Size, cases []switchCase, otherwise, next int32) {
	n := len(cases)
	switch {
	case n >= minTableCases && cases[n-1].bits-cases[0].bits < uint64(n)*maxSparseness:
		e.table(selector, size, cases, otherwise)
	case n > maxLinear:
		middle, above := cases[n/2], e.newLabel()
		e.compare(selector, size, middle.bits)
		e.branch(asm.EQ, int64(middle.target))
		e.branch(asm.HI, above)
		e.search(selector, size, cases[:n/2], otherwise, -1)
		e.add(asm.Inst{Op: asm.Label, Imm: above})
		e.search(selector, size, cases[n/2+1:], otherwise, next)
	default:
		for i, c := range cases {
			test := asm.Inst{Op: asm.Cbz, Size: size, R: [4]asm.Reg{selector}}
			if c.bits != 0 {
				e.compare(selector, size, c.bits)
				test = asm.Inst{Op: asm.BCond, Mod: asm.EQ}
			}
			if i == n-1 && c.target == next {
				test.Invert()
				c.target, otherwise = otherwise, next
			}
			test.Imm = int64(c.target)
			e.add(test)
		}
		e.jump(otherwise, next)
	}
}

func (e *Emitter) table(selector asm.Reg, size asm.Size, cases []switchCase, otherwise int32) {
	first, last := cases[0].bits, cases[len(cases)-1].bits
	switch {
	case first <= maxSparseness:
		first = 0
	case asm.FitsArith(int64(first)):
		e.immediate(asm.SubImm, size, int64(first), mach.Scratch0, selector)
		selector = mach.Scratch0
	default:
		e.number(mach.Scratch0, first)
		e.op(asm.Sub, size, mach.Scratch0, selector, mach.Scratch0)
		selector = mach.Scratch0
	}
	e.compare(selector, size, last-first)
	e.branch(asm.HI, int64(otherwise))
	table := asm.Inst{Op: asm.Table, Amount: 2, R: [4]asm.Reg{mach.Scratch1, selector}}
	if e.options.Protected {
		table.Amount++
	}
	e.add(table)
	for _, c := range cases {
		for ; first < c.bits; first++ {
			e.tableEntry(otherwise)
		}
		e.tableEntry(c.target)
		first++
	}
}

func (e *Emitter) tableEntry(target int32) {
	if e.options.Protected {
		e.op(asm.BtiJ, 0)
	}
	e.jump(target, -1)
}

func (e *Emitter) compare(r asm.Reg, size asm.Size, n uint64) {
	if asm.FitsArith(int64(n)) {
		e.immediate(asm.CmpImm, size, int64(n), r)
		return
	}
	e.number(mach.Scratch1, n)
	e.op(asm.Cmp, size, r, mach.Scratch1)
}

func (e *Emitter) branch(on asm.Mod, label int64) {
	e.add(asm.Inst{Op: asm.BCond, Mod: on, Imm: label})
}
