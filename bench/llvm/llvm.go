// Package llvm writes functions as LLVM IR for arm64, so that llc can be measured on the same input.
//
// [Export] is for running the code, and [Outline] for timing LLVM's passes.
package llvm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// Export returns a module that computes what m does, except that an index into a
// run-time array is not clamped. It takes the primitive operations and a few
// more, and refuses other operations by name. An opaque operation is a call to
// the external symbol of its name, but for the conditional load and store of the arm64 stage.
//
// Scalars and vectors stay in SSA. LLVM cannot index an aggregate value at run
// time, so matrices, arrays and structs live in allocas, coalesced and updated
// in place; opt -passes=sroa returns to SSA what it can. They are passed as
// AAPCS64 passes aggregates of integers.
func Export(ctx context.Context, m *ir.Module) ([]byte, error) {
	w := newWriter(false)
	for _, g := range m.Globals {
		w.data(symbol(g.Name), "global", m.Types.Info(g.Type).Size, g.Init)
	}
	for _, f := range m.Funcs {
		if len(f.Blocks) == 0 {
			w.declare(f.Name)
			continue
		}
		plan, err := phielim.Eliminate(ctx, withOnlyAggregatesFree(withBranches(f)), coalesce.Options{Scope: coalesce.ScopeAll, KeepGroups: true})
		if err != nil {
			return nil, err
		}
		if w.function(plan.Rewrite(), f.Name); w.err != nil {
			return nil, w.err
		}
	}
	return w.bytes(), nil
}

// Outline returns functions with the blocks, phis and dataflow of funcs and about
// one machine instruction for each of theirs, so that LLVM's allocator gets the
// work that this one does. Aggregates and opaque values are one register each.
// Operations on them, calls, and others that LLVM would expand, are stood in
// for by volatile accesses. The result is not meant to run.
func Outline(funcs []*ir.Func) []byte {
	w := newWriter(true)
	for i, f := range funcs {
		w.function(f, fmt.Sprint("f", i))
	}
	return w.bytes()
}

// withBranches returns f with a branch round a plain access in place of each that has a condition.
func withBranches(f *ir.Func) *ir.Func {
	e := edit.New(f)
	e.Begin(0)
	for in := range e.Instrs() {
		if !opaque.IsIntrinsic(f, in) || opaque.IsPure(f, in) {
			e.Copy(in)
			continue
		}
		args, t, inside, rest := f.Args(in), f.Type(in.Result), e.NewBlock(), e.NewBlock()
		if in.Result == ir.None {
			e.Branch(args[2], ir.To(inside), ir.To(rest))
			e.Open(inside)
			e.Op(ir.OpStore, ir.Void, args[:2]...)
			e.Jump(rest)
			e.Open(rest)
			continue
		}
		e.Branch(args[1], ir.To(inside), ir.To(rest, e.Zero(t)))
		e.Open(inside)
		e.Jump(rest, e.Op(ir.OpLoad, t, args[0]))
		e.Open(rest, in.Result)
	}
	return e.Finish()
}

func withOnlyAggregatesFree(f *ir.Func) *ir.Func {
	out := *f
	out.Values = slices.Clone(f.Values)
	for v := range out.Values {
		if def := &out.Values[v]; isAggregate(f.Info(ir.Value(v))) {
			def.Flags = 0
		} else {
			def.Flags = ir.Pinned
		}
	}
	return &out
}

func isAggregate(info *ir.TypeInfo) bool { return info.IsComposite() && info.Kind != ir.VectorKind }

type writer struct {
	outline    bool
	head, code bytes.Buffer
	declared   map[string]bool
	temps      int
	err        error

	f    *ir.Func
	tree dom.Tree
	at   *ir.Instr
}

func newWriter(outline bool) *writer {
	w := &writer{outline: outline, declared: map[string]bool{}}
	w.head.WriteString("target triple = \"aarch64-unknown-linux-gnu\"\n")
	return w
}

func (w *writer) bytes() []byte { return append(w.head.Bytes(), w.code.Bytes()...) }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.code, format+"\n", args...) }

// temp writes an instruction and returns the name of its result.
func (w *writer) temp(format string, args ...any) string {
	w.temps++
	name := fmt.Sprintf("%%t%d", w.temps)
	w.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (w *writer) refuse(what string) {
	if w.err == nil {
		w.err = w.f.Errorf(w.at.Pos, "%s has no form in LLVM IR: lower it first", what)
	}
}

func (w *writer) declare(name string) {
	if !w.declared[name] {
		w.declared[name] = true
		fmt.Fprintf(&w.head, "declare void %s()\n", symbol(name))
	}
}

func (w *writer) function(f *ir.Func, name string) {
	w.f = f
	w.tree.Compute(f)
	var params []string
	if w.inMemory(f.Result) && w.passedAs(f.Result) == "ptr" {
		params = append(params, "ptr sret(i8) %result")
	}
	for _, param := range f.Params(ir.Entry) {
		if w.inMemory(f.Type(param)) {
			params = append(params, fmt.Sprintf("%s %%passed%d", w.passedAs(f.Type(param)), param))
		} else {
			params = append(params, w.typed(param))
		}
	}
	w.line("define %s %s(%s) nounwind {", w.returnedAs(f.Result), symbol(name), strings.Join(params, ", "))
	for b := range ir.Block(len(f.Blocks)) {
		if w.tree.Reachable(b) {
			w.block(b)
		}
	}
	w.line("}")
}

func (w *writer) block(b ir.Block) {
	w.line("b%d:", b)
	if b == ir.Entry {
		w.frame()
	} else {
		w.phis(b)
	}
	code := w.f.Code(b)
	for i := range code[:len(code)-1] {
		w.at = &code[i]
		w.instr(w.at)
	}
	w.at = w.f.Terminator(b)
	w.terminator(b)
}

func (w *writer) phis(b ir.Block) {
	var edges []int32
	var sources []string
	for _, e := range w.f.In(b) {
		if from := w.f.Edges[e].From; w.needsBlock(e) {
			edges, sources = append(edges, e), append(sources, fmt.Sprintf("%%e%d", e))
		} else if w.tree.Reachable(from) {
			edges, sources = append(edges, e), append(sources, fmt.Sprintf("%%b%d", from))
		}
	}
	incoming := make([]string, len(edges))
	for i, param := range w.f.Params(b) {
		for j, e := range edges {
			incoming[j] = fmt.Sprintf("[%s, %s]", w.value(w.f.EdgeArgs(&w.f.Edges[e])[i]), sources[j])
		}
		w.line("%s = phi %s %s", w.value(param), w.typeOf(param), strings.Join(incoming, ", "))
	}
}

// needsBlock reports whether an edge has the ends of the one before it, which a phi could not tell apart.
func (w *writer) needsBlock(e int32) bool {
	edge := &w.f.Edges[e]
	in := w.f.In(edge.To)
	i, _ := slices.BinarySearch(in, e)
	return edge.Args.Len() > 0 && i > 0 && w.f.Edges[in[i-1]].From == edge.From && w.tree.Reachable(edge.From)
}

func (w *writer) terminator(b ir.Block) {
	edges, args := w.f.Blocks[b].Edges, w.f.Args(w.at)
	label := func(i int32) string {
		if w.needsBlock(edges.Start + i) {
			return fmt.Sprintf("label %%e%d", edges.Start+i)
		}
		return fmt.Sprintf("label %%b%d", w.f.Out(b)[i].To)
	}
	switch w.at.Op {
	case ir.OpJump:
		w.line("br %s", label(0))
	case ir.OpBr:
		w.line("br %s, %s, %s", w.typed(args[0]), label(0), label(1))
	case ir.OpSwitch:
		w.line("switch %s, %s [", w.typed(args[0]), label(0))
		for i, edge := range w.f.Out(b)[1:] {
			w.line("%s %s, %s", w.typeOf(args[0]), scalar(w.f.Type(args[0]), edge.Case), label(int32(i+1)))
		}
		w.line("]")
	case ir.OpRet:
		w.ret(args)
	default:
		if w.at.Op == ir.OpDiscard && !w.outline {
			w.refuse("discard")
		}
		w.line("unreachable")
	}
	for e := edges.Start; e < edges.End; e++ {
		if w.needsBlock(e) {
			w.line("e%d:\nbr label %%b%d", e, w.f.Edges[e].To)
		}
	}
}
