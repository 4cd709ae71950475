package driver

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
)

// hugeFunction is the number of instructions from which a stage's scratch memory is freed before the next stage, rather than kept for reuse.
const hugeFunction = 1 << 18

// Output is what Compile makes of one input.
type Output struct {
	Code         []byte
	Declarations []byte         // of assembly: the Go file or C header
	Report       []*report.Func // for HTML, in place of Code, so that inputs can share a page
	Stats        Stats
}

// Append adds the output of another input.
func (o *Output) Append(more *Output) {
	if len(o.Code) == 0 {
		o.Code = more.Code
	} else {
		o.Code = append(o.Code, more.Code...)
	}
	o.Declarations = append(o.Declarations, more.Declarations...)
	o.Report, o.Stats = append(o.Report, more.Report...), append(o.Stats, more.Stats...)
}

// Compile runs the stages that o.Emit needs, and no others.
func Compile(ctx context.Context, in *Input, o Options) (_ *Output, err error) {
	defer guard.Recover(&err, "compiling "+in.Name)
	if in.Machine != nil || o.Emit == Alloc {
		return compileMachine(ctx, in, o)
	}
	funcs, root := in.Bodies(), (*ir.Func)(nil)
	if o.Func != "" {
		if root, err = in.Func(o.Func); err != nil {
			return nil, err
		}
		funcs = []*ir.Func{root}
		if o.Emit == ARM64 || o.Emit == GoAsm || o.Emit == Vec4 && !o.Inline {
			funcs = withCallees(root)
		}
	}
	if i := slices.IndexFunc(funcs, isPhiFree); i >= 0 && (o.Emit == ARM64 || o.Emit == GoAsm || o.Emit == HTML) {
		return nil, funcs[i].Errorf(funcs[i].Pos, "the function is phi-free already, and --emit %s needs SSA; pass the input that it was made from", o.Emit)
	}
	o.Split = true
	j := &job{Options: o, in: in, root: root, funcs: funcs}
	switch o.Emit {
	case SSA:
		err = j.emitSSA(ctx)
	case IR:
		err = j.emitIR(ctx)
	case SPIRV:
		err = j.emitSPIRV(ctx)
	case Vec4:
		err = j.emitVec4(ctx)
	case HTML:
		err = j.emitHTML(ctx)
	case ARM64, GoAsm:
		err = j.emitARM64(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &j.out, nil
}

type job struct {
	Options
	in    *Input
	root  *ir.Func // the function that was named, if any
	funcs []*ir.Func
	out   Output
}

// each runs a stage on every function in parallel. The stage records the figures of each.
func (j *job) each(ctx context.Context, stage func(c *phielim.Context, i int, f *ir.Func) error) error {
	if j.Stats {
		j.out.Stats = make(Stats, len(j.funcs))
	}
	instrs := 0
	for _, f := range j.funcs {
		instrs += len(f.Instrs)
	}
	return parallel.EachSized(ctx, len(j.funcs), instrs, func(c *phielim.Context, i int) (err error) {
		defer guard.Recover(&err, "compiling @"+j.funcs[i].Name)
		if j.Progress != nil {
			defer j.Progress(1 / float64(len(j.funcs)))
		}
		return stage(c, i, j.funcs[i])
	})
}

// record keeps function i's figures from coalescing and from the stage after it.
func record[S stageStats](j *job, i int, core coalesce.Stats, stage S) {
	if j.Stats {
		j.out.Stats[i] = FuncStats{File: j.in.Name, Name: j.funcs[i].Name, Counts: withCounts(withCounts(nil, core), stage)}
	}
}

// plan takes function i out of SSA. It also rewrites it if the caller or the check needs that.
func (j *job) plan(ctx context.Context, c *phielim.Context, i int, rewrite bool) (plan *phielim.Plan, phiFree *ir.Func, err error) {
	if plan, err = c.Eliminate(ctx, j.funcs[i], j.Options.Options); err != nil {
		return nil, nil, err
	}
	record(j, i, plan.Stats, plan.Totals)
	if len(j.funcs[i].Instrs) > hugeFunction {
		*c = phielim.Context{}
		runtime.GC()
	}
	prove := j.Check && j.Emit != SPIRV // that is proven as it is written
	if rewrite || prove {
		phiFree = plan.Rewrite()
	}
	if prove {
		err = check.Func(j.funcs[i], phiFree)
	}
	return plan, phiFree, err
}

func (j *job) emitSSA(ctx context.Context) error {
	if !j.NoCode {
		j.out.Code = j.in.Module.TextOf(j.funcs...)
	}
	if !j.Stats && !j.Check {
		return nil
	}
	j.NoCode = true
	return j.emitIR(ctx)
}

func (j *job) emitIR(ctx context.Context) error {
	funcs, err := j.phiFree(ctx)
	if err == nil && !j.NoCode {
		j.out.Code = j.in.Module.TextOf(funcs...)
	}
	return err
}

// phiFree rewrites the functions, but passes on those that are in that form already.
func (j *job) phiFree(ctx context.Context) ([]*ir.Func, error) {
	funcs := slices.Clone(j.funcs)
	return funcs, j.each(ctx, func(c *phielim.Context, i int, f *ir.Func) (err error) {
		if j.Stats || f.IsSSA() || j.hasPhis(f) {
			_, funcs[i], err = j.plan(ctx, c, i, !j.NoCode)
		}
		return err
	})
}

func isPhiFree(f *ir.Func) bool { return !f.IsSSA() }

// hasPhis reports whether f has phis that the scope would have taken away.
func (j *job) hasPhis(f *ir.Func) bool {
	return slices.ContainsFunc(f.Values, func(def ir.ValueDef) bool {
		return def.Kind == ir.Param && def.Block != ir.Entry && def.Flags&ir.Pinned == 0 &&
			(j.Scope != coalesce.ScopeComposite || f.Module.Types.Info(def.Type).IsComposite())
	})
}

func (j *job) emitSPIRV(ctx context.Context) error {
	if j.in.binary == nil {
		return fileErrorf(j.in.Name, "--emit spirv edits a SPIR-V module, and this input is not one; use --emit ir")
	}
	plans := make([]*phielim.Plan, len(j.in.Module.Funcs))
	err := j.each(ctx, func(c *phielim.Context, i int, f *ir.Func) (err error) {
		plans[f.Index], _, err = j.plan(ctx, c, i, false)
		return err
	})
	if err != nil || j.NoCode && !j.Check {
		return err
	}
	code, err := j.in.binary.Write(plans)
	if !j.NoCode {
		j.out.Code = code
	}
	if err != nil || !j.Check {
		return err
	}
	err = spirv.Check(j.in.data, code)
	if failure, ok := errors.AsType[*check.Error](err); ok {
		failure.File = j.in.Name
	}
	return err
}
