package arm64

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/isel"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/dispatch"
	"github.com/coalesce/coalesce/internal/pass/floatatomic"
	"github.com/coalesce/coalesce/internal/pass/inline"
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// Dispatching says how a compute shader's dispatch is compiled. As text it is best, narrow, wide or none.
type Dispatching uint8

// The ways. A shader with subgroup instructions is always widened.
const (
	BestDispatch   Dispatching = iota // wide where that is estimated to take fewer instructions
	NarrowDispatch                    // one invocation at a time
	WideDispatch                      // four at a time, unless the shader cannot be widened
	NoDispatch                        // only the function for one invocation is made
)

var dispatchingNames = []string{"best", "narrow", "wide", "none"}

// String returns the name.
func (d Dispatching) String() string {
	if d > NoDispatch {
		return fmt.Sprintf("Dispatching(%d)", uint8(d))
	}
	return dispatchingNames[d]
}

// MarshalText returns the name.
func (d Dispatching) MarshalText() ([]byte, error) {
	if d > NoDispatch {
		return nil, fmt.Errorf("there is no way %d to dispatch", d)
	}
	return []byte(dispatchingNames[d]), nil
}

// UnmarshalText reads the name.
func (d *Dispatching) UnmarshalText(text []byte) error {
	i := slices.Index(dispatchingNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not best, narrow, wide or none", text)
	}
	*d = Dispatching(i)
	return nil
}

// buildDispatches returns those of the compute shaders among some entry points of m.
func (c *Context) buildDispatches(ctx context.Context, m *ir.Module, entries []ir.EntryPoint, way Dispatching) ([]dispatch.Dispatch, error) {
	seen := map[int32]bool{} // a function may be several entry points, but has one name
	entries = slices.DeleteFunc(slices.Clone(entries), func(e ir.EntryPoint) bool {
		unwanted := e.Stage != "GLCompute" || way == NoDispatch || seen[e.Func]
		seen[e.Func] = seen[e.Func] || !unwanted
		return unwanted
	})
	if len(entries) == 0 {
		return nil, nil
	}
	return dispatch.Build(ctx, &c.passes, m, entries, dispatch.Options{
		Target: isel.Target(), Last: floatatomic.Pass,
		Width:   map[Dispatching]dispatch.Width{NarrowDispatch: dispatch.Narrow, WideDispatch: dispatch.Wide}[way],
		Flatten: func(roots []int32) []pass.Pass { return []pass.Pass{inline.Pass(inline.Whole, roots), relayout.Pass} },
	})
}

// needsDispatch reports whether an entry point cannot be run one invocation at a time.
func needsDispatch(d *dispatch.Dispatch, target Target) bool {
	return d.Subgroups || d.Barriers && target == Go
}

// addDispatches puts their functions into m, a lowered module of the caller's own, and describes them for package shader.
func addDispatches(m *ir.Module, built []dispatch.Dispatch, target Target) ([]shader.Dispatch, error) {
	if len(built) == 0 {
		return nil, nil
	}
	taken := make(map[string]bool, len(m.Funcs))
	for _, f := range m.Funcs {
		taken[f.Name] = true
	}
	dispatches := make([]shader.Dispatch, len(built))
	for i, d := range built {
		entry := m.Funcs[d.Entry.Func]
		if name := entry.Name + shader.DispatchSuffix; taken[name] || taken[name+shader.RangeSuffix] {
			d.Obstacle = "a function that has taken the name " + name
		}
		dispatches[i] = shader.Dispatch{Entry: d.Entry, Obstacle: d.Obstacle, Size: d.Size, Lanes: d.Lanes, WorkgroupBytes: d.WorkgroupBytes}
		switch {
		case d.Obstacle == "":
			f := m.Declare("", ir.Void)
			d.Func.Module, d.Func.Index, d.Func.Name = m, f.Index, entry.Name+shader.DispatchSuffix+shader.RangeSuffix
			m.Funcs[f.Index], dispatches[i].Range = d.Func, f.Index
		case needsDispatch(&d, target):
			return nil, entry.Errorf(entry.Pos, "the shader can run only as a dispatch, which cannot have %s", d.Obstacle)
		}
	}
	return dispatches, nil
}

// dispatchRegisters returns those of a dispatch. Unless a set is given it takes all, as it saves them only once.
func (o Options) dispatchRegisters() Registers {
	o.Registers = cmp.Or(o.Registers, AllRegisters)
	if o.Target == Go {
		o.Registers &^= goRegisters
	}
	return o.Registers
}

func (p *Program) registersOf(f *ir.Func) Registers {
	if f.Index >= p.firstAdded {
		return p.dispatchRegisters
	}
	return p.options.Registers
}

// measureDispatches fills in what is known only of the code.
func (p *Program) measureDispatches() {
	if p.Layout == nil {
		return
	}
	for i := range p.Layout.Dispatches {
		if d := &p.Layout.Dispatches[i]; d.Obstacle == "" {
			d.StackBytes = p.code.Funcs[d.Func].Frame + p.code.Funcs[d.Range].Frame + p.calleesFrames(d.Range)
		}
	}
	// A host that only dispatches need not supply the barrier.
	if slices.ContainsFunc(p.Layout.Dispatches, func(d shader.Dispatch) bool { return d.Obstacle == "" }) {
		for i := range p.code.Funcs {
			f := &p.code.Funcs[i]
			f.Optional = i >= int(p.firstAdded) && f.Name == shader.BarrierSymbol
		}
	}
}

// calleesFrames returns the sum of the frames of all that a function calls.
func (p *Program) calleesFrames(index int32) (bytes int) {
	f := p.Lowered.Funcs[index]
	if !slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpCall && in.Sym < p.firstAdded }) {
		return 0
	}
	for _, callee := range walk.CalleesFirst(p.Lowered, f) {
		if callee != f {
			bytes += p.code.Funcs[callee.Index].Frame
		}
	}
	return bytes
}
