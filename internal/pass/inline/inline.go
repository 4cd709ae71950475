// Package inline replaces calls by their callees' bodies. As it copies, it
// promotes the locals whose addresses then go nowhere, and the private globals
// of an entry point that is left with no call.
//
// Growth is bounded by everything that is copied: instructions, operands, edges,
// literals and the memory of locals. A call past the bound stays a call, and so
// does one that closes a cycle.
package inline

import (
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/ir"
)

// Policy says which calls to inline.
type Policy uint8

// The policies.
const (
	Small Policy = iota // small functions, and those that have one caller or are passed variables or resources
	All                 // for a target that has no memory for variables, so that larger ones are promoted too
	None
	// Whole is All for each entry point that the bound lets be left with no call, and None for any other. Only the roots keep their bodies.
	Whole
)

// Pass returns the pass. If there are roots, the indices of the functions that are wanted,
// those that they no longer call lose their bodies. What it builds is good only until
// the thread turns to another function, so a later pass must rewrite it.
func Pass(policy Policy, roots []int32) pass.Pass {
	return func(m *ir.Module) pass.Rewrite {
		p := newPlan(m, policy, roots)
		return func(t *pass.Thread) (*ir.Func, error) {
			switch s := &p.summaries[t.In.Index]; {
			case !s.wanted:
				return t.In.Blank(), nil
			case !s.changes:
				return t.In, nil
			}
			return pass.State[copier](t).flatten(p, t.In)
		}
	}
}
