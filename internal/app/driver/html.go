package driver

import (
	"context"
	"errors"
	"slices"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

func (j *job) emitHTML(ctx context.Context) error {
	if j.NoCode {
		return j.emitIR(ctx)
	}
	tagged := report.Tag(j.in.Module)
	_, together, err := j.compileARM64(ctx, tagged, j.funcs)
	if err != nil && !isRefusal(err) {
		return err
	}
	j.out.Report = make([]*report.Func, len(j.funcs))
	return j.each(ctx, func(_ *phielim.Context, i int, f *ir.Func) error {
		a, err := explain.New(ctx, f, j.Options.Options)
		if err == nil && j.Check {
			err = check.Func(f, a.PhiFree)
		}
		if err != nil {
			return err
		}
		record(j, i, a.Stats, a.Totals)
		// One refusal must not cost the other functions their assembly.
		compiled := together
		if compiled == nil {
			if _, compiled, err = j.compileARM64(ctx, alone(tagged.Funcs[f.Index]), []*ir.Func{f}); err != nil && !isRefusal(err) {
				return err
			}
		}
		j.out.Report[i] = report.Describe(a, compiled[j.Prefix+f.Name], err)
		return nil
	})
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*ir.Error](err)
	return refused
}

// alone returns a module with f first, in which what f calls is only declared.
func alone(f *ir.Func) *ir.Module {
	m := &ir.Module{Types: f.Module.Types, Globals: f.Module.Globals}
	body := *f
	body.Module, body.Index, body.Instrs = m, 0, slices.Clone(f.Instrs)
	m.Funcs = append(m.Funcs, &body)
	index := map[int32]int32{f.Index: 0}
	for i, in := range body.Instrs {
		if in.Op != ir.OpCall {
			continue
		}
		if _, declared := index[in.Sym]; !declared {
			callee := f.Module.Funcs[in.Sym]
			index[in.Sym] = m.Declare(callee.Name, callee.Result, callee.ParamTypes...).Index
		}
		body.Instrs[i].Sym = index[in.Sym]
	}
	for _, entry := range f.Module.Entries {
		if entry.Func == f.Index {
			entry.Func = 0
			m.Entries = append(m.Entries, entry)
		}
	}
	return m
}
