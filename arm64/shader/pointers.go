package shader

import (
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// provenance says where a pointer comes from.
type provenance struct {
	root    ir.Value // what its chain of accesses starts at
	element ir.Value // the access of that chain that goes into an array sized at run time, if any
}

// tracer finds the provenance of a function's pointers.
type tracer struct {
	traced *ir.Func
	known  []provenance // by value
	chain  []ir.Value
}

func (t *tracer) begin(f *ir.Func) {
	t.traced = f
	t.known = scratch.Zeroed(t.known, len(f.Values))
}

func (t *tracer) trace(pointer ir.Value) provenance {
	for t.known[pointer].root == ir.None {
		t.known[pointer].root = pointer
		if in := t.traced.Def(pointer); in != nil && (in.Op == ir.OpAccess || opaque.IsCast(t.traced, in) && in.Args.Len() > 0) {
			t.chain = append(t.chain, pointer)
			pointer = t.traced.Args(in)[0]
		}
	}
	p := t.known[pointer]
	for len(t.chain) > 0 {
		access := scratch.Pop(&t.chain)
		if in := t.traced.Def(access); in.Op == ir.OpAccess && unsizedIndex(t.traced, t.traced.Args(in)) > 0 {
			p.element = access
		}
		t.known[access] = p
	}
	return p
}

// isPassed reports whether a root has come from elsewhere, so that it may point anywhere.
func (t *tracer) isPassed(root ir.Value) bool {
	in := t.traced.Def(root)
	return t.traced.Values[root].Kind != ir.GlobalRef && (in == nil || in.Op != ir.OpLocal)
}

func (t *tracer) isStorage(root ir.Value) bool {
	def := &t.traced.Values[root]
	return def.Kind == ir.GlobalRef && t.traced.Module.Globals[def.Index].Space == ir.Storage
}

// isNumeric reports whether an instruction is arithmetic on scalars, vectors and matrices, which the convention leaves alone.
func isNumeric(f *ir.Func, in *ir.Instr) bool {
	if !in.Op.Is(ir.Rearranges) {
		return in.Op.IsArithmetic()
	}
	for _, v := range f.Args(in) {
		if f.Type(v).Scalar() == ir.Invalid {
			return false
		}
	}
	return true
}

// addressOperands returns 1 if an instruction uses its first operand as an address, and else 0.
func addressOperands(f *ir.Func, in *ir.Instr) int32 {
	if (in.Op.Is(ir.Memory) || opaque.IsIntrinsic(f, in)) && in.Args.Len() > 0 {
		return 1
	}
	return 0
}

// leaks says which kinds of pointer a module passes on, to where they cannot be traced.
type leaks struct {
	unsized bool // it has the type of an array sized at run time at all
	element bool // into an array sized at run time. One that is out of range is passed as null
	storage bool
}

func (t *tracer) findLeaks(m *ir.Module) (found leaks) {
	for typ := range ir.Type(m.Types.Len()) {
		found.unsized = found.unsized || isUnsized(m.Types.Info(typ))
	}
	if !found.unsized && !slices.ContainsFunc(m.Globals, func(g ir.Global) bool { return g.Space == ir.Storage }) {
		return found
	}
	note := func(passed []ir.Value) {
		for _, v := range passed {
			if t.traced.Type(v).Scalar() == ir.Invalid {
				p := t.trace(v)
				found.element = found.element || p.element != ir.None
				found.storage = found.storage || t.isStorage(p.root)
			}
		}
	}
	for _, f := range m.Funcs {
		t.begin(f)
		for i := range f.Instrs {
			if in := &f.Instrs[i]; !isNumeric(f, in) {
				note(f.Args(in)[addressOperands(f, in):])
			}
		}
		for i := range f.Edges {
			note(f.EdgeArgs(&f.Edges[i]))
		}
	}
	return found
}
