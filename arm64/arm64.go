// Package arm64 compiles a module for 64-bit Arm.
//
//	program, err := arm64.Compile(ctx, module, arm64.Options{})
//	text, err := program.Assembly()
//
// turns
//
//	func @mean(%a: i32, %b: i32) -> i32 {
//	entry:
//	  %sum: i32 = add %a, %b
//	  %mean: i32 = lshr %sum, 1
//	  ret %mean
//	}
//
// into a function that C calls as int32_t mean(int32_t, int32_t):
//
//	mean:
//		hint 34         // bti c
//		mov x9, x0      // %a in x9
//		mov x10, x1     // %b in x10
//		add w9, w9, w10 // %sum in x9
//		lsr w0, w9, #1  // %mean in x0
//		ret
//
// Each function is lowered to primitives, gets its instructions, has its values
// placed in registers and slots, and is laid out with its frame. Functions
// are compiled in parallel, and the result does not depend on the number of threads.
package arm64

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// Program is a compiled module.
type Program struct {
	Functions []*Function // in the order of the module, and then those of dispatches
	Stats     Stats       // summed over them
	// Layout says where a shader finds its globals. It is nil if the module has no entry point.
	Layout *shader.Layout
	// Lowered is the module that instructions were selected for. Its functions keep their indices.
	Lowered *ir.Module

	code              asm.Program
	options           Options
	dispatchRegisters Registers
	firstAdded        int32 // the index of the first function that the input does not have
}

// Compile compiles m, which must be valid SSA. An operation that the machine
// cannot do is refused with an *ir.Error, and a failed check is a *check.Error.
func Compile(ctx context.Context, m *ir.Module, options Options) (*Program, error) {
	const large = 1 << 16 // instructions, past which the memory is better freed
	c := idleContexts.Get().(*Context)
	p, err := c.Compile(ctx, m, options)
	if err == nil && p.Stats.Instructions < large {
		idleContexts.Put(c)
	}
	return p, err
}

// idleContexts only saves allocations: nothing in a Context bears on a result.
var idleContexts = sync.Pool{New: func() any { return new(Context) }}

// Context holds the memory that compiling needs, for reuse from module to module.
// The zero Context is ready for use, and goroutines may share one.
type Context struct {
	passes      pass.Runner
	conventions scratch.Pool[shader.Context]
	compilers   scratch.Pool[compiler]
}

// Compile is the function Compile.
func (c *Context) Compile(ctx context.Context, m *ir.Module, options Options) (_ *Program, err error) {
	defer guard.Recover(&err, "the arm64 stage")
	dispatchRegisters := options.dispatchRegisters()
	if err := options.complete(); err != nil {
		return nil, err
	}
	roots, err := findRoots(m, options.Funcs)
	if err != nil {
		return nil, err
	}
	if err := refuse(m, roots); err != nil {
		return nil, err
	}
	p := &Program{options: options, dispatchRegisters: dispatchRegisters, firstAdded: int32(len(m.Funcs)), code: asm.Program{Protected: options.Target == Linux}}
	roots, err = c.lower(ctx, p, m, roots)
	if err != nil {
		return nil, err
	}
	p.declare(roots)
	if p.options.Target == Apple {
		if err := p.refuseShortIntegers(); err != nil {
			return nil, err
		}
	}
	instrs := 0
	for _, f := range p.Functions {
		instrs += len(f.lowered.Instrs)
	}
	err = parallel.EachSized(ctx, len(p.Functions), instrs, func(_ *struct{}, i int) error {
		worker := c.compilers.Get()
		err := worker.compile(ctx, p, p.Functions[i])
		if err == nil {
			c.compilers.Put(worker)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, f := range p.Functions {
		p.Stats.add(f.Stats)
	}
	p.measureDispatches()
	return p, nil
}

// findRoots returns the indices of the functions that others may call.
func findRoots(m *ir.Module, names []string) (roots []int32, err error) {
	byName := map[string]*ir.Func{}
	if len(names) > 0 {
		for _, f := range slices.Backward(m.Funcs) {
			byName[f.Name] = f
		}
	}
	for _, name := range names {
		f := byName[name]
		if f == nil {
			return nil, fmt.Errorf("the module has no function @%s", name)
		}
		roots = append(roots, f.Index)
	}
	if len(names) > 0 {
		return roots, nil
	}
	for _, entry := range m.Entries {
		roots = append(roots, entry.Func)
	}
	if len(m.Entries) == 0 {
		for _, f := range m.Funcs {
			roots = append(roots, f.Index)
		}
	}
	return roots, nil
}

// refuse looks at the functions before any is inlined.
func refuse(m *ir.Module, roots []int32) error {
	if len(m.Refusals) == 0 {
		return nil
	}
	funcs := make([]*ir.Func, len(roots))
	for i, root := range roots {
		funcs[i] = m.Funcs[root]
	}
	return m.Runnable(walk.CalleesFirst(m, funcs...)...)
}

// declare lists the roots as global symbols, and what they still call after inlining as local ones.
func (p *Program) declare(roots []int32) {
	funcs := p.Lowered.Funcs
	p.code.Funcs = make([]asm.Func, len(funcs))
	for i, f := range funcs {
		p.code.Funcs[i] = asm.Func{Name: f.Name, Local: len(f.Blocks) > 0}
	}
	public := make([]*ir.Func, len(roots))
	for i, root := range roots {
		public[i], p.code.Funcs[root].Local = funcs[root], false
	}
	for _, f := range walk.CalleesFirst(p.Lowered, public...) {
		p.Functions = append(p.Functions, &Function{Name: f.Name, lowered: f, registers: p.registersOf(f), code: &p.code.Funcs[f.Index]})
	}
	slices.SortFunc(p.Functions, func(a, b *Function) int { return cmp.Compare(a.lowered.Index, b.lowered.Index) })
}
