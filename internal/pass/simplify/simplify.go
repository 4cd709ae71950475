// Package simplify rewrites SSA into the SSA that a back end wants to select from.
//
// It reads a function once, in the dominator tree's pre-order, and makes each
// instruction again through four layers, each a package that calls only the ones after it:
//
//	expand  computes derived operations from primitive ones
//	fold    folds constants, and replaces what the target lacks
//	split   takes composites apart
//	gvn     shares equal values, and hoists them out of loops
//
// So what one layer uncovers the others see at once. It turns
//
//	%0: vec2<f32> = construct %x, 4.0
//	%1: f32 = extract %0, 1
//	%2: f32 = rsqrt %1
//	%3: f32 = mix %a, %b, %2
//
// into two multiplications by 0.5 and an addition. On the way it shares loads,
// folds branches and turns short ones into selects. Trivial phis, dead code and
// empty blocks go as the result is written.
//
// No derived operation remains but those that the target keeps. A load or store
// that remains moves a scalar, a vector, a pointer, an opaque value or a large
// aggregate, always in the natural layout. Values keep their names but lose their flags and classes.
package simplify

import (
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/expand"
	"github.com/coalesce/coalesce/internal/pass/fold"
	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/internal/pass/readonly"
	"github.com/coalesce/coalesce/ir"
)

type value = gvn.Value

const (
	none     = gvn.None
	maxNodes = ir.MaxValues / 2
)

// Pass returns the pass for a target.
func Pass(target pass.Target) pass.Pass {
	return func(m *ir.Module) pass.Rewrite {
		readOnly := readonly.Globals(m)
		return func(t *pass.Thread) (*ir.Func, error) {
			return pass.State[simplifier](t).run(&t.Editor, &target, readOnly)
		}
	}
}

// Kernel returns a function of one block that computes a derived operation from primitives.
func Kernel(m *ir.Module, op ir.Op, result ir.Type, operands []ir.Type) (*ir.Func, error) {
	f := &ir.Func{Module: m, Name: op.String(), Result: result, ParamTypes: operands}
	b := ir.NewBuilder(f)
	args := make([]ir.Value, len(operands))
	for i := range args {
		args[i] = b.Arg(i)
	}
	b.Ret(b.Op(op, result, args...))
	if err := b.FinishUnverified(); err != nil {
		return nil, err
	}
	return new(simplifier).run(edit.New(f), &pass.Target{}, nil)
}

type simplifier struct {
	b      fold.Builder
	input  input
	memory memory
	flow   flow
	writer writer
	args   []value
}

// run keeps the input's tree throughout. Dropping an edge only adds to
// dominance, and a block that edges are led past holds no values.
func (s *simplifier) run(e *edit.Editor, target *pass.Target, readOnly []bool) (*ir.Func, error) {
	f, tree, b := e.In, e.Tree(), &s.b
	b.Reset(f, tree, target)
	s.input.reset(f, b, readOnly)
	s.memory.reset(b)
	s.flow.reset(&s.input, &s.memory, tree)
	for _, block := range tree.Order {
		code := f.Blocks[block].Instrs
		b.Enter(block, code.Start)
		if !s.flow.enter() {
			continue
		}
		for ; b.Instr < code.End-1; b.Instr++ {
			in := &f.Instrs[b.Instr]
			s.input.define(in.Result, s.instr(f, in))
			if len(b.Nodes) > maxNodes {
				return nil, f.Errorf(in.Pos, "%s: the lowered function is past the limit of %d values", in.Op, maxNodes)
			}
			if s.memory.err != nil {
				return nil, edit.RefuseType(f, in.Pos, s.memory.err)
			}
		}
		s.flow.leave()
	}
	return s.writer.write(e, &s.flow), nil
}

func (s *simplifier) instr(f *ir.Func, in *ir.Instr) value {
	b, op, t := &s.b, in.Op, f.Type(in.Result)
	args := s.args[:0]
	for _, operand := range f.Args(in) {
		args = append(args, s.input.node(operand))
	}
	s.args = args
	switch op {
	case ir.OpUndef:
		return b.Undef(t)
	case ir.OpZero:
		return b.Zero(t)
	case ir.OpCopy, ir.OpMove:
		return b.Retype(t, args[0])
	case ir.OpConstruct:
		return b.Construct(t, args...)
	case ir.OpExtract:
		return b.Extract(args[0], args[1:])
	case ir.OpUpdate:
		return b.Update(args[0], args[1:len(args)-1], args[len(args)-1])
	case ir.OpShuffle:
		return b.Shuffle(t, args)
	}
	switch {
	case opaque.IsNonSemantic(f, in):
		return none
	case opaque.IsPure(f, in) && len(args) > 0 && in.Result != ir.None:
		return b.Pure(op, t, args...)
	case !op.IsArithmetic():
		return s.memory.instr(op, t, args)
	}
	var padded [4]value
	for i, arg := range args { //nolint:staticcheck // for so few, a loop beats the call to memmove
		padded[i] = arg
	}
	if op.Is(ir.Derived) {
		return expand.Derived(b, op, t, padded)
	}
	return b.Apply(op, t, padded[0], padded[1], padded[2])
}
