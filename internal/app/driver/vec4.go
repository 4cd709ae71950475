package driver

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/vec4"
)

func (j *job) emitVec4(ctx context.Context) error {
	if m := j.in.Module; j.Inline && j.root == nil && len(m.Entries) > 0 {
		entries := entriesByFunc(m)
		j.funcs = slices.DeleteFunc(j.funcs, func(f *ir.Func) bool { return entries[f.Index] == nil })
	}
	program, err := j.allocateVec4(ctx, j.in.Module)
	if err == nil && !j.NoCode {
		j.out.Code = program.Text()
	}
	return err
}

func (j *job) allocateVec4(ctx context.Context, m *ir.Module) (*vec4.Program, error) {
	program, err := vec4.AllocateModule(ctx, m, vec4.Options{Registers: j.Vec4Registers, Inline: j.Inline, NoSpill: j.NoSpill, Names: j.Names, Effort: j.Effort}, j.funcs...)
	if err != nil {
		return nil, err
	}
	return program, j.each(ctx, func(_ *phielim.Context, i int, f *ir.Func) error {
		allocated := program.Funcs[f.Index]
		record(j, i, coalesce.Stats{Cost: allocated.Stats.MoveCost}, allocated.Stats)
		if j.Check {
			return allocated.Check()
		}
		return nil
	})
}
