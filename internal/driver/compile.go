package driver

import (
	"context"
	"fmt"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// Output is what Compile makes of one input.
type Output struct {
	Code  []byte
	Stats Stats
}

// Compile runs the stages that o.Emit needs, and no others.
func Compile(ctx context.Context, in *Input, o Options) (_ *Output, err error) {
	defer guard.Recover(&err, "compiling "+in.Name)
	funcs, err := in.selected(o.Func)
	if err != nil {
		return nil, err
	}
	j := &job{Options: o, in: in, funcs: funcs}
	switch o.Emit {
	case SSA:
		err = j.emitSSA(ctx)
	case IR:
		err = j.emitIR(ctx)
	default:
		err = fmt.Errorf("cannot emit %s", o.Emit)
	}
	if err != nil {
		return nil, err
	}
	return &j.out, nil
}

type job struct {
	Options
	in    *Input
	funcs []*ir.Func
	out   Output
}

func (j *job) emitSSA(ctx context.Context) error {
	if !j.NoCode {
		j.out.Code = j.in.Module.TextOf(j.funcs...)
	}
	_, _, err := j.eliminate(ctx, false)
	return err
}

func (j *job) emitIR(ctx context.Context) error {
	_, rewritten, err := j.eliminate(ctx, !j.NoCode)
	if err == nil && !j.NoCode {
		j.out.Code = j.in.Module.TextOf(rewritten...)
	}
	return err
}

// eliminate plans each function, and rewrites it if the caller or the check needs that.
func (j *job) eliminate(ctx context.Context, rewrite bool) ([]*phielim.Plan, []*ir.Func, error) {
	plans, rewritten := make([]*phielim.Plan, len(j.funcs)), make([]*ir.Func, len(j.funcs))
	j.out.Stats = make(Stats, len(j.funcs))
	err := parallel.Each(ctx, len(j.funcs), func(c *phielim.Context, i int) (err error) {
		defer guard.Recover(&err, "phi elimination")
		f := j.funcs[i]
		if plans[i], err = c.Eliminate(ctx, f, j.Options.Options); err != nil {
			return err
		}
		j.out.Stats[i] = FuncStats{File: j.in.Name, Name: f.Name, Counts: countsOf(plans[i].Stats, plans[i].Totals)}
		if rewrite || j.Check {
			rewritten[i] = plans[i].Rewrite()
		}
		if j.Check {
			return check.Func(f, rewritten[i])
		}
		return nil
	})
	return plans, rewritten, err
}
