package arm64

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/isel"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/floatatomic"
	"github.com/coalesce/coalesce/internal/pass/inline"
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/ir"
)

// lower leaves only what instruction selection takes, in the roots and in what they still call. It returns the functions
// that others may call: the roots, with the dispatches of compute shaders, and without those that can run only so.
func (c *Context) lower(ctx context.Context, p *Program, m *ir.Module, roots []int32) (public []int32, err error) {
	isRoot := make([]bool, len(m.Funcs))
	for _, root := range roots {
		isRoot[root] = true
	}
	// An entry point that was not asked for is a function like any other.
	isOther := func(e ir.EntryPoint) bool { return !isRoot[e.Func] }
	built, err := c.buildDispatches(ctx, m, slices.DeleteFunc(slices.Clone(m.Entries), isOther), p.options.Dispatch)
	if err != nil {
		return nil, err
	}
	for i := range built {
		isRoot[built[i].Entry.Func] = !needsDispatch(&built[i], p.options.Target)
	}
	public = slices.DeleteFunc(slices.Clone(roots), func(root int32) bool { return !isRoot[root] })
	if len(public) > 0 {
		m, err = c.passes.Run(ctx, m,
			inline.Pass(inline.Small, public),
			relayout.Pass,
			floatatomic.Pass,
			simplify.Pass(isel.Target()),
		)
	} else {
		m, err = c.passes.Run(ctx, m, dropBodies)
	}
	if err != nil {
		return nil, err
	}
	m.Entries = slices.DeleteFunc(slices.Clone(m.Entries), isOther)
	dispatches, err := addDispatches(m, built, p.options.Target)
	if err != nil {
		return nil, err
	}
	convention := c.conventions.Get()
	p.Lowered, p.Layout, err = convention.Lower(m, dispatches...)
	if err != nil {
		return nil, err
	}
	c.conventions.Put(convention)
	c.recycle(m.Funcs, p.Lowered)
	if p.Layout == nil {
		return public, nil
	}
	for _, d := range p.Layout.Dispatches {
		if d.Obstacle == "" {
			public = append(public, d.Range, d.Func)
		}
	}
	return public, nil
}

func dropBodies(*ir.Module) pass.Rewrite {
	return func(t *pass.Thread) (*ir.Func, error) { return t.In.Blank(), nil }
}

// recycle hands back the memory of a function that simplify wrote and the shader convention has replaced.
// A dispatch, which comes last, has the most.
func (c *Context) recycle(simplified []*ir.Func, lowered *ir.Module) {
	for i, f := range slices.Backward(simplified) {
		if len(f.Instrs) > 0 && &f.Instrs[0] != &lowered.Funcs[i].Instrs[0] {
			c.passes.Recycle(f)
			return
		}
	}
}
