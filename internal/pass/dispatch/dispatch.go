// Package dispatch makes, of a compute entry point, a function that runs a range of its workgroups.
//
// It starts from a kernel, a function of the invocation's number and its workgroup's place, into which the
// entry point is inlined. Package widen makes that run a subgroup, if it pays. Package fission makes it run a
// workgroup. A loop over workgroups goes round the rest.
package dispatch

import (
	"context"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/fission"
	"github.com/coalesce/coalesce/internal/pass/readonly"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/internal/pass/stow"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/pass/widen"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// MaxSize bounds the invocations of a workgroup. Devices allow about a thousand.
const MaxSize = 1 << 16

// maxLocals bounds the bytes of the variables of all the invocations that run together, with room for a short subgroup.
const maxLocals = ir.MaxValueSize / subgroup.Size

// maxRatio is the highest estimate of its cost, over that of the original, at which widened
// code is taken. The estimate leaves out the loop over the workgroup, which is a quarter as long.
const maxRatio = 1.1

// Width says when to widen.
type Width uint8

// The widths. Whatever it says, a shader with subgroup instructions is widened.
const (
	Best Width = iota
	Narrow
	Wide
)

// Dispatch is what has become of an entry point.
type Dispatch struct {
	Entry ir.EntryPoint
	Size  [3]int
	// Func has the parameters x, y and z, which are i32s, and first and count, which are i64s. It is nil if there is an Obstacle.
	// Unless Calls says otherwise, it has no workgroup variable, built-in or barrier left, but may have the intrinsics of package opaque.
	Func           *ir.Func
	Obstacle       string
	Lanes          int // invocations to an instruction
	WorkgroupBytes int
	// Barriers and Subgroups say that the entry point, or what it calls, has such instructions.
	Barriers, Subgroups bool
	// Calls says that the entry point is recursive or too large to inline, so that Func calls it for each
	// invocation. It then stores to the built-ins, and leaves the workgroup's variables where they are.
	Calls bool

	globals []int32 // of the entry point and of what it calls
}

func (d *Dispatch) invocations() int { return d.Size[0] * d.Size[1] * d.Size[2] }

// Options say how the target wants its code.
type Options struct {
	Target pass.Target
	Width  Width
	// Flatten returns the passes that inline all calls into some functions.
	Flatten func(roots []int32) []pass.Pass
	Last    pass.Pass // comes just before the result is simplified
}

// Build returns a Dispatch for each of some compute entry points of m, in order.
func Build(ctx context.Context, runner *pass.Runner, m *ir.Module, entries []ir.EntryPoint, options Options) ([]Dispatch, error) {
	b := &builder{Options: options, first: int32(len(m.Funcs)), dispatches: make([]Dispatch, len(entries)), steady: readonly.Globals(m)}
	kernels, roots, err := b.addKernels(m, entries)
	if err != nil || len(roots) == 0 {
		return b.dispatches, err
	}
	passes := append(options.Flatten(roots), simplify.Pass(widen.Source(options.Target)), b.pass(ctx), options.Last, simplify.Pass(options.Target))
	if kernels, err = runner.Run(ctx, kernels, passes...); err != nil {
		return nil, err
	}
	for i := range b.dispatches {
		if d := &b.dispatches[i]; d.Obstacle == "" {
			d.Func = kernels.Funcs[int(b.first)+i]
		}
	}
	return b.dispatches, nil
}

type builder struct {
	Options
	first      int32 // the index of the first kernel
	dispatches []Dispatch
	steady     []bool // by global
}

func (b *builder) isSteady(global int32) bool { return b.steady[global] }

// addKernels returns a module whose entry points are the kernels, and in which built-ins are private, for the inliner to promote.
func (b *builder) addKernels(m *ir.Module, entries []ir.EntryPoint) (kernels *ir.Module, roots []int32, err error) {
	kernels = m.With()
	kernels.Entries, kernels.Globals = nil, slices.Clone(m.Globals)
	for i := range kernels.Globals {
		if g := &kernels.Globals[i]; isMade(g) {
			g.Space = ir.Private
		}
	}
	for i, f := range kernels.Funcs {
		kernels.Funcs[i], err = subgroup.CloseLoops(f, true)
		if err != nil {
			return nil, nil, err
		}
	}
	visited := make([]int32, len(m.Funcs))
	for i, entry := range entries {
		d, source := &b.dispatches[i], kernels.Funcs[entry.Func]
		f := kernels.Declare(source.Name, ir.Void, slices.Repeat([]ir.Type{ir.I32}, numParams)...)
		f.File, f.Pos, d.Entry = source.File, source.Pos, entry
		d.globals = d.survey(kernels, visited, f.Index)
		if d.Obstacle != "" {
			continue
		}
		if err := d.buildKernel(f); err != nil {
			return nil, nil, err
		}
		kernels.Entries, roots = append(kernels.Entries, ir.EntryPoint{Func: f.Index}), append(roots, f.Index)
	}
	return kernels, roots, nil
}

// survey looks at the entry point and at what it calls, which it stamps as visited, and returns their globals.
func (d *Dispatch) survey(m *ir.Module, visited []int32, stamp int32) (globals []int32) {
	total := 1.0
	for axis, n := range d.Entry.LocalSize {
		d.Size[axis] = int(max(1, n))
		total *= float64(d.Size[axis])
	}
	if f := m.Funcs[d.Entry.Func]; len(f.Blocks) == 0 || len(f.ParamTypes) > 0 || f.Result != ir.Void {
		d.Obstacle = "an entry point with no body, or with a parameter or a result"
	} else if total > MaxSize {
		d.Obstacle = fmt.Sprintf("a workgroup past the limit of %d invocations", MaxSize)
	}
	for work := []int32{d.Entry.Func}; len(work) > 0; {
		f := m.Funcs[scratch.Pop(&work)]
		d.Barriers, d.Subgroups = d.Barriers || hasBarrier(f), d.Subgroups || subgroup.In(f)
		for i := range f.Instrs {
			if in := &f.Instrs[i]; in.Op == ir.OpCall && visited[in.Sym] != stamp {
				visited[in.Sym], work = stamp, append(work, in.Sym)
			}
		}
		for i := range f.Values {
			if def := &f.Values[i]; def.Kind == ir.GlobalRef {
				globals = append(globals, def.Index)
			}
		}
	}
	slices.Sort(globals)
	return slices.Compact(globals)
}

func hasBarrier(f *ir.Func) bool {
	return slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpBarrier })
}

// pass makes the dispatches of the kernels. Any other function, and a kernel with an obstacle, loses its body.
func (b *builder) pass(ctx context.Context) pass.Pass {
	return func(*ir.Module) pass.Rewrite {
		return func(t *pass.Thread) (*ir.Func, error) {
			if t.In.Index < b.first {
				return t.In.Blank(), nil
			}
			d := &b.dispatches[t.In.Index-b.first]
			defer t.Recycle(t.In)
			size, err := b.prepare(ctx, t, d)
			if err != nil || d.Obstacle != "" {
				return t.In.Blank(), err
			}
			return fission.Func(ctx, t, fission.Options{Size: size, Lanes: d.Lanes, Steady: b.isSteady, Frame: d.overGroups})
		}
	}
}

// obstacle names what a dispatch cannot run in a kernel whose calls have been inlined, or returns "".
func obstacle(f *ir.Func) string {
	for i := range f.Instrs {
		switch in := &f.Instrs[i]; {
		case in.Op == ir.OpDemote, in.Op == ir.OpDemoted, in.Op == ir.OpDiscard:
			return "the operation " + in.Op.String()
		case opaque.IsIntrinsic(f, in):
			return "the operation " + f.Names[in.Sym]
		}
	}
	for i := range f.Values {
		def := &f.Values[i]
		if def.Kind == ir.Composite && slices.ContainsFunc(f.Elements(ir.Value(i)), func(part ir.Value) bool { return f.Values[part].Kind == ir.GlobalRef }) {
			return "a constant that holds the address of a global"
		}
		g := globalOf(f, ir.Value(i))
		if g != nil && (g.Space == ir.Output || (g.Space == ir.Private || g.Space == ir.Workgroup) && !canBeLocal(f.Module.Types, g)) {
			return fmt.Sprintf("the %s variable @%s", g.Space, g.Name)
		}
	}
	return ""
}

// prepare leaves in t a kernel for fission, which is widened if that pays, and returns for how many invocations it must run.
func (b *builder) prepare(ctx context.Context, t *pass.Thread, d *Dispatch) (size int, err error) {
	size, d.Lanes = d.invocations(), 1
	if slices.ContainsFunc(t.In.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpCall && in.Sym == d.Entry.Func }) {
		t.Read(t.In.Blank())
		return size, d.calling(t.In)
	}
	d.Obstacle = obstacle(t.In)
	if d.Obstacle != "" {
		return 0, nil
	}
	withoutPrivates(&t.Editor)
	tryWide := d.Subgroups || b.Width == Wide || b.Width == Best && size > 2
	if !tryWide && !d.Barriers {
		return size, nil
	}
	narrow := t.In
	if f := withInterior(&t.Editor, size, b.isSteady); f != nil {
		t.Read(f)
		size = subgroup.Size
	}
	if err := stow.Aggregates(ctx, t); err != nil {
		return 0, err
	}
	if d.Barriers {
		narrow = t.In
	}
	if d.Barriers && localBytes(narrow)*size > maxLocals {
		d.Obstacle = fmt.Sprintf("a barrier and over %d MiB of variables for a workgroup", maxLocals>>20)
		return 0, nil
	}
	if !tryWide {
		return size, nil
	}
	wide, why, err := b.widened(t, size, d.Barriers)
	switch {
	case err != nil:
	case why != "" && d.Subgroups:
		d.Obstacle = "subgroup instructions together with " + why
	case why != "" || b.Width == Best && !d.Subgroups && wide.Ratio > maxRatio:
		t.Read(narrow)
		size = d.invocations()
	default:
		t.Read(wide.Func)
		d.Lanes = subgroup.Size
	}
	return size, err
}

// calling gives f the body of a kernel that calls the entry point.
func (d *Dispatch) calling(f *ir.Func) error {
	if d.Barriers || d.Subgroups {
		d.Obstacle = "barriers or subgroup instructions in a shader that is recursive or too large to inline"
		return nil
	}
	d.Calls = true
	return d.buildKernel(f)
}

func localBytes(f *ir.Func) (bytes int) {
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op == ir.OpLocal {
			bytes += f.Module.Types.Info(f.Info(in.Result).Elem).Size
		}
	}
	return bytes
}

// widened returns t.In widened for a workgroup of the given size, or else why it cannot be.
func (b *builder) widened(t *pass.Thread, size int, barriers bool) (_ widen.Result, why string, err error) {
	const tooLarge = "very large variables"
	if why := widen.Obstacle(t.In); why != "" {
		return widen.Result{}, why, nil
	}
	if localBytes(t.In)*widen.MaxGrowth > ir.MaxValueSize {
		return widen.Result{}, tooLarge, nil
	}
	params := slices.Repeat([]uniform.Shape{uniform.Unknown}, numParams)
	params[indexParam] = uniform.Index(size)
	// The lanes of a subgroup load at one instant, so it matters not whether the memory changes.
	analysis := pass.State[uniform.Analysis](t)
	if !analysis.Compute(t.In, t.Tree(), uniform.Options{Params: params, Steady: func(int32) bool { return true }}) {
		return widen.Result{}, "irreducible or very tangled control flow", nil
	}
	wide, err := pass.State[widen.Widener](t).Func(analysis, size, &b.Target)
	if err == nil && barriers && localBytes(wide.Func)*((size+subgroup.Size-1)/subgroup.Size) > ir.MaxValueSize {
		return widen.Result{}, tooLarge, nil
	}
	return wide, "", err
}
