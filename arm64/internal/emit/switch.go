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

// switcher writes switches.
type switcher struct {
	*writer
	protected bool
	cases     []switchCase
}

type switchCase struct {
	bits   uint64
	target int32
}

// dispatch emits a switch as a binary search whose dense stretches are tables.
func (s *switcher) dispatch(l *layout, selector asm.Reg, size asm.Size, edges ir.Span, next int32) {
	otherwise := l.target(edges.Start)
	s.cases = s.cases[:0]
	for edge := edges.Start + 1; edge < edges.End; edge++ {
		if target := l.target(edge); target != otherwise {
			s.cases = append(s.cases, switchCase{l.p.Source.Edges[edge].Case, target})
		}
	}
	slices.SortFunc(s.cases, func(a, b switchCase) int { return cmp.Compare(a.bits, b.bits) })
	s.search(selector, size, s.cases, otherwise, next)
}

func (s *switcher) search(selector asm.Reg, size asm.Size, cases []switchCase, otherwise, next int32) {
	n := len(cases)
	switch {
	case n >= minTableCases && cases[n-1].bits-cases[0].bits < uint64(n)*maxSparseness:
		s.table(selector, size, cases, otherwise)
	case n > maxLinear:
		middle, above := cases[n/2], s.newLabel()
		s.compare(selector, size, middle.bits)
		s.branch(asm.EQ, int64(middle.target))
		s.branch(asm.HI, above)
		s.search(selector, size, cases[:n/2], otherwise, -1)
		s.add(asm.Inst{Op: asm.Label, Imm: above})
		s.search(selector, size, cases[n/2+1:], otherwise, next)
	default:
		for i, c := range cases {
			test := asm.Inst{Op: asm.Cbz, Size: size, R: [4]asm.Reg{selector}}
			if c.bits != 0 {
				s.compare(selector, size, c.bits)
				test = asm.Inst{Op: asm.BCond, Mod: asm.EQ}
			}
			if i == n-1 && c.target == next {
				test.Invert()
				c.target, otherwise = otherwise, next
			}
			test.Imm = int64(c.target)
			s.add(test)
		}
		s.jump(otherwise, next)
	}
}

func (s *switcher) table(selector asm.Reg, size asm.Size, cases []switchCase, otherwise int32) {
	first, last := cases[0].bits, cases[len(cases)-1].bits
	switch {
	case first <= maxSparseness:
		first = 0
	case asm.FitsArith(int64(first)):
		s.immediate(asm.SubImm, size, int64(first), mach.Scratch0, selector)
		selector = mach.Scratch0
	default:
		s.number(mach.Scratch0, first)
		s.op(asm.Sub, size, mach.Scratch0, selector, mach.Scratch0)
		selector = mach.Scratch0
	}
	s.compare(selector, size, last-first)
	s.branch(asm.HI, int64(otherwise))
	entry := asm.Inst{Op: asm.AddExt, Size: asm.X, Mod: asm.UXTW, Amount: 2, R: [4]asm.Reg{mach.Scratch1, mach.Scratch1, selector}}
	if s.protected {
		entry.Amount++
	}
	s.immediate(asm.AdrNear, 0, 3*4, mach.Scratch1) // the entries follow these three instructions
	s.add(entry)
	s.op(asm.Br, 0, mach.Scratch1)
	for _, c := range cases {
		for ; first < c.bits; first++ {
			s.tableEntry(otherwise)
		}
		s.tableEntry(c.target)
		first++
	}
}

func (s *switcher) tableEntry(target int32) {
	if s.protected {
		s.op(asm.BtiJ, 0)
	}
	s.jump(target, -1)
}

func (s *switcher) compare(r asm.Reg, size asm.Size, n uint64) {
	if asm.FitsArith(int64(n)) {
		s.immediate(asm.CmpImm, size, int64(n), r)
		return
	}
	s.number(mach.Scratch1, n)
	s.op(asm.Cmp, size, r, mach.Scratch1)
}
