// Package pass runs a back end's list of passes over a module. Each folder
// below holds one pass, or one layer of the pass simplify.
//
// A function goes through the whole list on one thread, while it is in the
// cache. A pass that has nothing to do on it returns it as it is.
package pass

import (
	"cmp"
	"context"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Pass looks at a module before any of its functions has been rewritten, and returns how to rewrite one.
type Pass func(m *ir.Module) Rewrite

// Rewrite returns what is to replace t.In. Threads call it at the same time.
type Rewrite func(t *Thread) (*ir.Func, error)

// Thread is the editor and the memory with which one goroutine runs passes.
type Thread struct {
	edit.Editor
	states []any
}

// State returns the thread's one T, in which a pass keeps its memory from function to function.
func State[T any](t *Thread) *T {
	for _, state := range t.states {
		if found, ok := state.(*T); ok {
			return found
		}
	}
	state := new(T)
	t.states = append(t.states, state)
	return state
}

// Target says what a back end can select. The zero Target has every primitive
// operation on every type, and no derived one.
type Target struct {
	// Keep reports whether the target has a derived operation of its own.
	Keep func(op ir.Op) bool
	// Native reports whether the target has a primitive with this result and
	// first operand. If not, it is done lane by lane on a vector, through f32 on
	// an f16, and through i32 on an i8 or i16.
	Native func(op ir.Op, result, operand ir.Type) bool
	// Whole reports whether the target holds a vector type in one register. If
	// not, its values are split into scalars, as small aggregates always are.
	Whole func(vector ir.Type) bool
}

// IsNative is Native with its default.
func (t *Target) IsNative(op ir.Op, result, operand ir.Type) bool {
	return t.Native == nil || t.Native(op, result, operand)
}

// Runner holds the memory that passes reuse from module to module.
// The zero Runner is ready for use, and goroutines may share one.
type Runner struct{ threads scratch.Pool[Thread] }

// Run returns m, which must be valid SSA, after the passes. Functions keep their indices.
func (r *Runner) Run(ctx context.Context, m *ir.Module, passes ...Pass) (_ *ir.Module, err error) {
	defer guard.Recover(&err, "lowering")
	instrs := 0
	for _, f := range m.Funcs {
		instrs += len(f.Instrs)
		if !f.IsSSA() {
			return nil, f.Errorf(f.Pos, "only SSA can be lowered, and this function has registers")
		}
	}
	rewrites := make([]Rewrite, len(passes))
	for i, pass := range passes {
		rewrites[i] = pass(m)
	}
	funcs := make([]*ir.Func, len(m.Funcs))
	err = parallel.EachSized(ctx, len(funcs), instrs, func(_ *struct{}, i int) (err error) {
		funcs[i], err = r.rewrite(m.Funcs[i], rewrites)
		return err
	})
	if err != nil {
		return nil, err
	}
	return m.With(funcs...), nil
}

// Recycle is the editor's, for whichever thread runs next.
func (r *Runner) Recycle(f *ir.Func) {
	t := r.threads.Get()
	t.Recycle(f)
	r.threads.Put(t)
}

func (r *Runner) rewrite(f *ir.Func, rewrites []Rewrite) (_ *ir.Func, err error) {
	defer guard.Recover(&err, "lowering")
	t := r.threads.Get()
	t.Read(f)
	for _, rewrite := range rewrites {
		if len(f.Blocks) == 0 {
			break
		}
		f, err = rewrite(t)
		if err := cmp.Or(t.Err, err); err != nil {
			return nil, err
		}
		if f != t.In {
			t.Read(f)
		}
	}
	r.threads.Put(t)
	return f, nil
}
