// Package lower rewrites SSA into the SSA that a back end wants to select from.
//
// These primitive operations remain, and those that Options.Keep asks for:
//
//	copy select construct extract update shuffle
//	add sub mul sdiv udiv smulhi umulhi smin smax umin umax neg abs
//	and or xor not shl lshr ashr popcount bitreverse findumsb
//	eq ne slt sle sgt sge ult ule ugt uge feq fne flt fle fgt fge any all
//	fadd fsub fmul fdiv fmin fmax fneg fabs floor ceil trunc round roundeven sqrt fma
//	sext zext narrow sitofp uitofp fptosi fptoui fconvert bitcast
//	local access arraylen load store atomic.* fence barrier call opaque
//	jump br switch ret discard unreachable
//
// A load or store that remains moves a scalar, a vector, a pointer, an opaque
// value or a large aggregate, always in the natural layout.
//
// There are two passes. The inliner, which most functions without calls or
// variables skip, copies callees in and turns variables into values. The
// rewriter then does all the rest in one walk. It turns
//
//	%0: vec2<f32> = construct %x, 4.0
//	%1: f32 = extract %0, 1
//	%2: f32 = rsqrt %1
//	%3: f32 = mix %a, %b, %2
//
// into two multiplications by 0.5 and an addition.
package lower

import (
	"context"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// Options describe the target. The zero Options suit one that has every primitive on every type.
type Options struct {
	// Keep reports whether the target has a derived operation of its own.
	Keep func(op ir.Op) bool
	// Native reports whether the target has a primitive with this result and
	// first operand. If not, it is done lane by lane on a vector, through f32 on
	// an f16, and through i32 on an i8 or i16.
	Native func(op ir.Op, result, operand ir.Type) bool
	// Whole reports whether the target holds a vector type in one register. If
	// not, its values are split into scalars, as small aggregates always are.
	Whole func(vector ir.Type) bool
	// Inline says which calls to replace by the callee's body.
	Inline Inlining
	// Roots, if there are any, are the indices of the functions that are wanted.
	// Those that they do not call after inlining lose their bodies.
	Roots []int32
}

// Inlining is a policy for calls. Recursive calls and declared functions always stay.
type Inlining uint8

// The policies.
const (
	InlineSmall Inlining = iota // small functions, and those that are passed variables or resources
	InlineAll
	InlineNone
)

// target is Options with what follows from them.
type target struct {
	Options
	restricted bool   // some primitives may have to be legalized
	unchanging []bool // by global
}

// Module returns m, which must be valid SSA, with every function lowered.
// Indices and signatures stay. Values keep their names but lose their flags and classes.
func Module(ctx context.Context, m *ir.Module, options Options) (*ir.Module, error) {
	return new(Context).Module(ctx, m, options)
}

// Context holds the memory that lowering needs, for reuse from module to
// module. The zero Context is ready for use. Goroutines may share one.
type Context struct{ workers scratch.Pool[worker] }

type worker struct {
	copier   copier
	rewriter rewriter
}

// Module is the function Module.
func (c *Context) Module(ctx context.Context, m *ir.Module, options Options) (_ *ir.Module, err error) {
	defer guard.Recover(&err, "lowering")
	n := newInliner(m, &target{options, options.Native != nil || options.Whole != nil, Unchanging(m)})
	n.survey()
	order := walk.CalleesFirst(m, m.Funcs...)
	for _, f := range order {
		if !f.IsSSA() {
			return nil, f.Errorf(f.Pos, "only SSA can be lowered, and this function has registers")
		}
		n.plan(f)
	}
	var wanted []bool
	if len(options.Roots) > 0 {
		wanted = n.reachable()
	}
	funcs := make([]*ir.Func, len(order))
	err = parallel.Each(ctx, len(order), func(_ *struct{}, i int) (err error) {
		if f := order[i]; wanted == nil || wanted[f.Index] {
			funcs[i], err = c.lower(n, f)
		} else {
			funcs[i] = f.Blank()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return m.With(funcs...), nil
}

func (c *Context) lower(n *inliner, f *ir.Func) (_ *ir.Func, err error) {
	defer guard.Recover(&err, "lowering")
	w := c.workers.Get()
	defer c.workers.Put(w)
	if f, err = w.copier.flatten(n, f); err != nil {
		return nil, err
	}
	return w.rewriter.rewrite(f, n.target)
}

// Kernel returns a function of one block that computes a derived operation from primitives.
func Kernel(m *ir.Module, op ir.Op, result ir.Type, operands []ir.Type) (*ir.Func, error) {
	f := &ir.Func{Module: m, Name: op.String(), Result: result, ParamTypes: operands}
	b := ir.NewBuilder(f)
	b.Ret(b.Op(op, result, arguments(b)...))
	if err := b.FinishUnverified(); err != nil {
		return nil, err
	}
	return new(rewriter).rewrite(f, &target{})
}
