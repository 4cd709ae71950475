package vec4

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// groups says which values coalescing would keep in one place.
type groups struct {
	core       coalesce.Context
	allocation *coalesce.Allocation
}

// find returns f's dominator tree, which it needs anyway. Without a phi or an update
// there is nothing to group in any scope, and scope phi finds that out at once.
func (g *groups) find(ctx context.Context, f *ir.Func, options Options) (_ *dom.Tree, err error) {
	scope := coalesce.ScopePhi
	if slices.ContainsFunc(f.Edges, func(e ir.Edge) bool { return e.Args.Len() > 0 }) ||
		slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpUpdate }) {
		scope = coalesce.ScopeAll
	}
	g.allocation, err = g.core.Allocate(ctx, f, coalesce.Options{Scope: scope, Names: options.Names, Effort: options.Effort, KeepGroups: true})
	if err == nil && !g.core.Analysed {
		g.core.Tree.Compute(f)
	}
	return &g.core.Tree, err
}

func (g *groups) members(v ir.Value) []ir.Value {
	if group := g.allocation.RegOf[v]; group != coalesce.NoReg {
		return g.allocation.Registers[group].Members
	}
	return []ir.Value{v}
}
