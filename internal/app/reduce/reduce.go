// Package reduce shrinks text IR or machine functions while it keeps some property, such as making a command fail.
//
// Each pass knows one kind of edit and tries it on all its sites at once, then
// on halves, and so on down to single sites (after Zeller and Hildebrandt
// 2002). Valid input stays valid, so the result shows the same fault and not a new one.
package reduce

import (
	"bytes"
	"context"
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// Text returns a smallest found variant of text for which keeps is true. If
// ctx ends first, it returns the best so far.
func Text(ctx context.Context, text []byte, keeps func([]byte) bool) []byte {
	r := reducer{ctx: ctx, best: text, keeps: keeps, tried: map[string]bool{string(text): true}}
	r.parsed, _ = parse(text) // text that does not parse is reduced by lines alone
	for shrunk := true; shrunk; {
		before := r.best
		if r.module != nil && !slices.ContainsFunc(r.module.Funcs, func(f *ir.Func) bool { return !f.IsSSA() }) {
			r.pass(func(chosen func() bool) []byte { return dropFuncs(r.module, chosen) })
			for _, change := range []reduction{returnEarly, takeEdge(0), takeEdge(1), dropCases, zeroResults, dropParams, forwardOperands, mergeBlocks, skipBlocks} {
				r.pass(func(chosen func() bool) []byte { return editModule(r.module, change, chosen) })
			}
		}
		if r.machine != nil {
			r.pass(func(chosen func() bool) []byte {
				return mir.Text(slices.DeleteFunc(slices.Clone(r.machine), func(*mir.Func) bool { return chosen() })...)
			})
			for _, change := range []machineReduction{dropEdges, dropInstrs, undefineParams, dropOperands, dropConstraints, absorbSuccessor} {
				r.pass(func(chosen func() bool) []byte { return editMachine(r.machine, change, chosen) })
			}
		}
		r.pass(func(chosen func() bool) []byte { return dropLines(r.best, chosen) })
		shrunk = !bytes.Equal(before, r.best)
	}
	return r.best
}

type reducer struct {
	ctx  context.Context
	best []byte
	parsed
	keeps func([]byte) bool
	tried map[string]bool // so no variant is run twice, and edits cannot go round in circles
}

// parsed is the best text as what it holds. Both are nil if it is not valid.
type parsed struct {
	module  *ir.Module
	machine []*mir.Func
}

func parse(text []byte) (p parsed, err error) {
	if mir.Is(text) {
		p.machine, err = mir.Parse("", text)
	} else {
		p.module, err = ir.Parse("", text)
	}
	return p, err
}

// pass runs apply, which calls chosen once for each site and edits those for which it is true.
func (r *reducer) pass(apply func(chosen func() bool) []byte) {
	sites := 0
	variant := func(from, to int) []byte {
		sites = 0
		return apply(func() bool { sites++; return from < sites && sites <= to })
	}
	variant(0, 0)
	for size := sites; size > 0; size /= 2 {
		for from := 0; from < sites && r.ctx.Err() == nil; {
			if !r.try(variant(from, from+size)) {
				from += size
			}
		}
	}
}

func (r *reducer) try(text []byte) bool {
	if r.tried[string(text)] {
		return false
	}
	r.tried[string(text)] = true
	p, err := parse(text)
	if (r.module != nil || r.machine != nil) && err != nil || !r.keeps(text) {
		return false
	}
	r.best, r.parsed = text, p
	return true
}

func dropLines(text []byte, chosen func() bool) []byte {
	var out []byte
	for line := range bytes.Lines(text) {
		if !chosen() {
			out = append(out, line...)
		}
	}
	return out
}

func dropFuncs(m *ir.Module, chosen func() bool) []byte {
	return m.TextOf(slices.DeleteFunc(slices.Clone(m.Funcs), func(*ir.Func) bool { return chosen() })...)
}

func editModule(m *ir.Module, change reduction, chosen func() bool) []byte {
	var funcs []*ir.Func
	for _, f := range m.Funcs {
		if len(f.Blocks) > 0 {
			d := newDraft(f)
			for b := range ir.Block(len(d.blocks)) {
				change(d, b, chosen)
			}
			funcs = append(funcs, d.finish())
		}
	}
	return m.With(funcs...).Text()
}
