package vec4

import (
	"context"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/inline"
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// Program is functions that share one file. A callee's r0 is the register after its caller's last,
// unless the call Overlays them. Each call has scratch memory of its own.
type Program struct {
	Module *ir.Module
	Funcs  []*Func // by index in Module.Funcs; nil for one that is only declared or was not asked for

	file  int
	needs []int // by function
}

// AllocateModule allocates the given functions of m and all that they call, in
// parallel. Given none, it allocates every function, or with Options.Inline the
// entry points, if m has any. Each chain of calls is made to fit the file.
func AllocateModule(ctx context.Context, m *ir.Module, options Options, roots ...*ir.Func) (_ *Program, err error) {
	defer guard.Recover(&err, "vec4 allocation")
	if err := refuse(m, roots); err != nil {
		return nil, err
	}
	if options.Inline {
		if m, err = lower(ctx, m, roots); err != nil {
			return nil, err
		}
	}
	p := &Program{Module: m, Funcs: make([]*Func, len(m.Funcs)), needs: make([]int, len(m.Funcs))}
	if p.file, err = options.fileSize(); err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		roots = m.Funcs
	}
	funcs := walk.CalleesFirst(m, roots...)
	err = parallel.Each(ctx, len(funcs), func(c *Context, i int) (err error) {
		p.Funcs[funcs[i].Index], err = c.Allocate(ctx, funcs[i], options)
		return err
	})
	var c Context
	for i := 0; i < len(funcs) && err == nil; i++ {
		err = p.stack(ctx, &c, funcs[i], options)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// refuse looks at the functions before any is inlined.
func refuse(m *ir.Module, roots []*ir.Func) error {
	if len(roots) == 0 {
		roots = m.Funcs
	}
	return m.Runnable(walk.CalleesFirst(m, roots...)...)
}

// lower keeps every operation, and the bodies of the roots or entry points.
func lower(ctx context.Context, m *ir.Module, roots []*ir.Func) (*ir.Module, error) {
	var wanted []int32
	for _, f := range roots {
		wanted = append(wanted, f.Index)
	}
	if len(roots) == 0 {
		for _, entry := range m.Entries {
			wanted = append(wanted, entry.Func)
		}
	}
	return new(pass.Runner).Run(ctx, m,
		inline.Pass(inline.All, wanted),
		relayout.Pass,
		simplify.Pass(pass.Target{Keep: func(ir.Op) bool { return true }}),
	)
}
