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
	_, together, err := j.compileARM64(ctx, tagged, j.withEntries())
	if err != nil && !isRefusal(err) {
		return err
	}
	entries := entriesByFunc(tagged)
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
			if _, compiled, err = j.compileARM64(ctx, alone(tagged.Funcs[f.Index], entries[f.Index]), []*ir.Func{f}); err != nil && !isRefusal(err) {
				return err
			}
		}
		j.out.Report[i] = report.Describe(a, compiled[j.Prefix+f.Name], err)
		return nil
	})
}

// withEntries returns the functions to show and the entry points, which say where their globals are.
func (j *job) withEntries() []*ir.Func {
	funcs := slices.Clone(j.funcs)
	for _, entry := range j.in.Module.Entries {
		if j.root != nil && entry.Func != j.root.Index {
			funcs = append(funcs, j.in.Module.Funcs[entry.Func])
		}
	}
	return funcs
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*ir.Error](err)
	return refused
}

// alone returns a module with f first and only its globals, in which what f calls is only declared.
func alone(f *ir.Func, entries []ir.EntryPoint) *ir.Module {
	m := &ir.Module{Types: f.Module.Types}
	body := *f
	body.Module, body.Index = m, 0
	body.Instrs, body.Values = slices.Clone(f.Instrs), slices.Clone(f.Values)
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
	globals := map[int32]int32{}
	for v, def := range body.Values {
		if def.Kind != ir.GlobalRef {
			continue
		}
		if _, kept := globals[def.Index]; !kept {
			globals[def.Index] = int32(len(m.Globals))
			m.Globals = append(m.Globals, f.Module.Globals[def.Index])
		}
		body.Values[v].Index = globals[def.Index]
	}
	for _, entry := range entries {
		entry.Func = 0
		m.Entries = append(m.Entries, entry)
	}
	return m
}

func entriesByFunc(m *ir.Module) [][]ir.EntryPoint {
	entries := make([][]ir.EntryPoint, len(m.Funcs))
	for _, entry := range m.Entries {
		entries[entry.Func] = append(entries[entry.Func], entry)
	}
	return entries
}
