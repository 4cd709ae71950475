package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/vec4"
)

// Stage is a form in which a function can be run.
type Stage string

// The stages.
const (
	StageSSA       Stage = "ssa"
	StageCoalesced Stage = "coalesced"
	StageVec4      Stage = "vec4"
)

// RunOptions say how to run a function.
type RunOptions struct {
	Options
	Stage  Stage
	Limits interp.Options
}

// Run takes f and what it calls as far as the given stage, and executes that.
func Run(ctx context.Context, f *ir.Func, args []interp.Value, o RunOptions) (interp.Value, error) {
	o.Split = true
	m, j := f.Module, &job{Options: o.Options, funcs: withCallees(f)}
	switch o.Stage {
	case StageCoalesced:
		funcs, err := j.phiFree(ctx)
		if err != nil {
			return interp.Value{}, err
		}
		m = m.With(funcs...)
	case StageVec4:
		// The result is what is asked for, so only a size that was given can be too small.
		j.Vec4Registers = cmp.Or(j.Vec4Registers, vec4.MaxRegisters)
		if j.Inline {
			j.funcs = []*ir.Func{f}
		}
		program, err := j.allocateVec4(ctx, m)
		if err != nil {
			return interp.Value{}, err
		}
		return vec4.NewSimulator(program, o.Limits).Run(ctx, f, args...)
	}
	return interp.New(m, o.Limits).Call(ctx, m.Funcs[f.Index], args...)
}

// withCallees returns f and the functions with bodies that it may call, in the module's order.
func withCallees(f *ir.Func) []*ir.Func {
	funcs := walk.CalleesFirst(f.Module, f)
	slices.SortFunc(funcs, func(a, b *ir.Func) int { return int(a.Index - b.Index) })
	return funcs
}
