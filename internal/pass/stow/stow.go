// Package stow moves a function's arrays and structs from values into locals. Values that the coalescer
// gives one register share a local, so an update is a store and a copy remains only where it found one.
//
// Widening needs that to change one lane of an array and not the others, and a barrier to leave an array where it is.
package stow

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// maxUnrolled is the most words of an array that are copied without a loop.
const maxUnrolled = 8

// Aggregates turns t to a function like t.In with loads and stores only of scalars, vectors and
// handles. An aggregate stays a value if it is a literal, or is passed to or from a call.
func Aggregates(ctx context.Context, t *pass.Thread) error {
	f := t.In
	if !hasAggregates(f) {
		return nil
	}
	plan, err := pass.State[phielim.Context](t).Eliminate(ctx, pinOthers(f), coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore})
	if err != nil {
		return err
	}
	t.Read(plan.Rewrite())
	s := stower{Editor: &t.Editor, types: f.Module.Types}
	s.Begin(len(f.Instrs))
	s.Open(ir.Entry, s.In.Params(ir.Entry)...)
	for v := range ir.Value(len(s.In.Values)) {
		def := &s.Out.Values[v]
		def.Flags = 0
		if def.Kind == ir.Register {
			*def = ir.ValueDef{Type: s.PointerTo(def.Type), Hint: def.Hint}
			s.Emit(ir.Instr{Op: ir.OpLocal, Result: v, Pos: f.Pos})
		}
	}
	for in := range s.Instrs() {
		s.instruction(in)
	}
	out := s.Finish()
	out.Source = nil
	t.Read(out)
	return s.Err
}

func isAggregate(f *ir.Func, v ir.Value) bool {
	return v != ir.None && f.Type(v).Lanes() == 0 && f.Info(v).IsComposite()
}

// hasAggregates reports whether f computes or stores one.
func hasAggregates(f *ir.Func) bool {
	for v := range ir.Value(len(f.Values)) {
		if kind := f.Values[v].Kind; (kind == ir.Param || kind == ir.Result) && isAggregate(f, v) {
			return true
		}
	}
	return slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpStore && isAggregate(f, f.Args(&in)[1]) })
}

// pinOthers returns f with only the values to be stowed in the coalescer's scope.
func pinOthers(f *ir.Func) *ir.Func {
	pinned := *f
	pinned.Values = slices.Clone(f.Values)
	for v := range ir.Value(len(f.Values)) {
		if !isAggregate(f, v) {
			pinned.Values[v].Flags |= ir.Pinned
		}
	}
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op.Is(ir.Calls) {
			for _, v := range append(f.Args(in), in.Result) {
				pinned.Values[v].Flags |= ir.Pinned
			}
		}
	}
	return &pinned
}

type stower struct {
	*edit.Editor
	types *ir.Types
}

// source is a value, or the memory that it points to.
type source struct {
	v      ir.Value
	memory bool
}

func (s *stower) isStowed(v ir.Value) bool { return s.In.Values[v].Kind == ir.Register }

func (s *stower) sourceOf(v ir.Value) source { return source{v, s.isStowed(v)} }

func (s *stower) instruction(in *ir.Instr) {
	args := s.In.Args(in)
	switch {
	case s.isStowed(in.Result):
		s.assign(in, args)
	case in.Op == ir.OpExtract && s.isStowed(args[0]):
		s.Replace(in, ir.OpLoad, s.access(args[0], args[1:]...))
	case in.Op == ir.OpStore && isAggregate(s.In, args[1]):
		s.copy(args[0], s.sourceOf(args[1]))
	default:
		edges := s.In.Out(s.Source())
		if !in.Op.IsTerminator() {
			edges = nil
		}
		passed := make([][]ir.Value, len(edges))
		for i := range edges {
			passed[i] = s.loaded(s.In.EdgeArgs(&edges[i]))
		}
		s.Emit(*in, s.loaded(args)...)
		for i, edge := range edges {
			s.Edge(edge.To, edge.Case, passed[i]...)
		}
	}
}

// loaded returns operands with each that is stowed as a value again.
func (s *stower) loaded(args []ir.Value) []ir.Value {
	if !slices.ContainsFunc(args, s.isStowed) {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if s.isStowed(arg) {
			args[i] = s.Op(ir.OpLoad, s.In.Type(arg), arg)
		}
	}
	return args
}

func (s *stower) assign(in *ir.Instr, args []ir.Value) {
	to := in.Result
	switch in.Op {
	case ir.OpMove, ir.OpCopy:
		s.copy(to, s.sourceOf(args[0]))
	case ir.OpLoad:
		s.copy(to, source{args[0], true})
	case ir.OpExtract:
		s.copy(to, s.part(s.sourceOf(args[0]), args[1:]...))
	case ir.OpUpdate:
		s.copy(to, s.sourceOf(args[0]))
		s.copy(s.access(to, args[1:len(args)-1]...), s.sourceOf(args[len(args)-1]))
	case ir.OpConstruct:
		for i, arg := range args {
			s.copy(s.access(to, s.Int(ir.I32, int64(i))), s.sourceOf(arg))
		}
	case ir.OpSelect:
		arms, after := [2]ir.Block{s.NewBlock(), s.NewBlock()}, s.NewBlock()
		s.Branch(args[0], ir.To(arms[0]), ir.To(arms[1]))
		for i, arm := range arms {
			s.Open(arm)
			s.copy(to, s.sourceOf(args[1+i]))
			s.Jump(after)
		}
		s.Open(after)
	default:
		whole := *in
		whole.Result = s.Reserve(s.In.Type(to))
		s.Emit(whole, s.loaded(args)...)
		s.copy(to, source{v: whole.Result})
	}
}

func (s *stower) partType(t ir.Type, indices []ir.Value) ir.Type {
	for _, index := range indices {
		info, field := s.types.Info(t), int64(0)
		if info.Kind == ir.StructKind {
			field, _ = s.Out.Int(index)
		}
		t, _ = info.Part(int(field))
	}
	return t
}

func (s *stower) access(pointer ir.Value, indices ...ir.Value) ir.Value {
	t := s.PointerTo(s.partType(s.Out.Info(pointer).Elem, indices))
	return s.Op(ir.OpAccess, t, slices.Concat([]ir.Value{pointer}, indices)...)
}

func (s *stower) part(from source, indices ...ir.Value) source {
	if from.memory {
		return source{s.access(from.v, indices...), true}
	}
	t := s.partType(s.Out.Type(from.v), indices)
	if s.Out.Values[from.v].Kind == ir.Zero {
		return source{v: s.Zero(t)}
	}
	return source{v: s.Op(ir.OpExtract, t, slices.Concat([]ir.Value{from.v}, indices)...)}
}

// copy goes part by part.
func (s *stower) copy(to ir.Value, from source) {
	info := s.types.Info(s.Out.Info(to).Elem)
	switch {
	case from == source{to, true}, s.Out.Values[from.v].Kind == ir.Undef:
	case info.Shape.Lanes() > 0 || !info.IsComposite():
		if from.memory {
			from.v = s.Op(ir.OpLoad, info.Shape, from.v)
		}
		s.Op(ir.OpStore, ir.Void, to, from.v)
	case info.Kind == ir.ArrayKind && (info.Len*s.types.Info(info.Elem).Words > maxUnrolled || s.types.Info(info.Elem).Kind == ir.ArrayKind):
		loop, after, i := s.NewBlock(), s.NewBlock(), s.Reserve(ir.I32)
		s.Jump(loop, s.Zero(ir.I32))
		s.Open(loop, i)
		s.copy(s.access(to, i), s.part(from, i))
		next := s.Op(ir.OpAdd, ir.I32, i, s.Int(ir.I32, 1))
		s.Branch(s.Op(ir.OpSLt, ir.Bool, next, s.Int(ir.I32, int64(info.Len))), ir.To(loop, next), ir.To(after))
		s.Open(after)
	default:
		for i := range info.Parts() {
			index := s.Int(ir.I32, int64(i))
			s.copy(s.access(to, index), s.part(from, index))
		}
	}
}
