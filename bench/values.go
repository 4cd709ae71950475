package main

import (
	"github.com/coalesce/coalesce/bench/plain"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
)

// asValues returns functions as the peers have them: plain SSA, in which the source's variables are only names.
func asValues(funcs []*ir.Func) (plainSSA []*ir.Func) {
	for _, f := range funcs {
		e := edit.New(edit.ForwardCopies(f))
		e.Begin(0)
		for v := range e.Out.Values {
			e.Out.Values[v].Variable = 0
			e.Out.Values[v].Flags &^= ir.Exclusive
		}
		for in := range e.Instrs() {
			if !edit.IsForwarded(f, in) {
				e.Copy(in)
			}
		}
		plainSSA = append(plainSSA, e.Finish())
	}
	return plainSSA
}

// programsOf puts the functions of each module into a program.
func programsOf(funcs []*ir.Func) (programs []*plain.Program) {
	for len(funcs) > 0 {
		n := 1
		for n < len(funcs) && funcs[n].Module == funcs[0].Module {
			n++
		}
		programs = append(programs, plain.FromModule(&ir.Module{Types: funcs[0].Module.Types, Funcs: funcs[:n]}))
		funcs = funcs[n:]
	}
	return programs
}
