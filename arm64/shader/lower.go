package shader

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Lower returns m without globals, unchecked accesses, barriers, discards and opaque operations,
// and the layout that takes their place. A module with no entry point is
// returned as it is, with a nil layout.
//
// Functions keep their indices. One that needs the struct takes its address as
// its last parameter, and the host's functions are declared after them.
func Lower(m *ir.Module) (_ *ir.Module, _ *Layout, err error) {
	defer guard.Recover(&err, "the shader convention")
	if len(m.Entries) == 0 {
		return m, nil, nil
	}
	r := rewriter{source: m, out: m.With(), hosts: map[hostCall]*ir.Func{}, leaks: findLeaks(m)}
	if r.uses, err = findUsage(m, r.leaks); err != nil {
		return nil, nil, err
	}
	if r.placement, r.layout, err = place(m, r.uses); err != nil {
		return nil, nil, err
	}
	r.demotes = slices.ContainsFunc(r.uses, func(u usage) bool { return u.demotes })
	r.out.Globals = nil
	r.roots = make([]root, len(m.Globals))
	for i, f := range m.Funcs {
		if r.uses[i].needs {
			if err := r.rewrite(f); err != nil {
				return nil, nil, err
			}
		}
	}
	return r.out, r.layout, nil
}

type rewriter struct {
	*placement
	source, out *ir.Module
	layout      *Layout
	uses        []usage
	hosts       map[hostCall]*ir.Func
	leaks       leaks
	demotes     bool // some function does

	// For the function at hand.
	writer
	guards
	f      *ir.Func
	self   ir.Value // the struct's address
	roots  []root   // by global
	origin []int32  // by value: see tailOf
	args   []ir.Value
}

func (r *rewriter) fail(format string, args ...any) {
	if r.err == nil {
		r.err = r.f.Errorf(cmp.Or(r.pos, r.f.Pos), format, args...)
	}
}

func (r *rewriter) rewrite(f *ir.Func) error {
	out, use := r.out.Funcs[f.Index], &r.uses[f.Index]
	r.f, r.origin = f, scratch.Zeroed(r.origin, len(f.Values))
	r.guards.begin(f)
	r.self = r.writer.begin(f, out, r.pointer, use.work)
	if use.entry {
		out.Result = ir.I32
		r.enter(use)
	}
	r.loadRoots(use.globals)
	for block := range ir.Block(len(f.Blocks)) {
		if block != ir.Entry {
			r.open(block)
		}
		for code := f.Blocks[block].Instrs; code.Len() > 0; {
			code.Start = r.guarded(block, code)
			if r.err != nil {
				return r.err
			}
		}
	}
	r.finish()
	return nil
}

func (r *rewriter) instruction(block ir.Block, in *ir.Instr) {
	r.pos = in.Pos
	out := *in
	r.operands(in.Args, addressOperands(in))
	switch args := r.to.Args(&out); in.Op {
	case ir.OpAccess:
		r.widenIndex(in)
	case ir.OpDemote:
		r.store(r.demoted, r.b.Bool(true))
		return
	case ir.OpDemoted:
		out.Op, out.Args = ir.OpCopy, r.list(r.load(r.demoted))
	case ir.OpArrayLen:
		out.Op, out.Args = r.arrayLength(in)
	case ir.OpBarrier, ir.OpOpaque:
		r.args = append(append(r.args[:0], r.self), args...)
		out.Op, out.Sym, out.Args = ir.OpCall, r.host(in), r.list(r.args...)
	case ir.OpCall:
		if r.uses[in.Sym].needs {
			r.args = append(append(r.args[:0], args...), r.self)
			out.Args = r.list(r.args...)
		}
	case ir.OpDiscard:
		if !r.uses[r.f.Index].entry {
			r.store(r.stopped, r.b.Bool(true))
		}
		r.stop(Discarded)
		return
	case ir.OpRet:
		if use := &r.uses[r.f.Index]; use.entry && use.demotes {
			r.stopIf(r.load(r.demoted), Discarded)
		}
		if len(args) == 0 {
			r.stop(Done)
			return
		}
	case ir.OpJump, ir.OpBr, ir.OpSwitch:
		for _, edge := range r.f.Out(block) {
			r.operands(edge.Args, 0)
			r.to.Edges = append(r.to.Edges, edge)
		}
	}
	r.emit(out)
	if in.Op == ir.OpCall && r.uses[in.Sym].discards {
		r.stopIf(r.load(r.stopped), Discarded)
	}
}

// operands puts an address in place of each global among some operands of the output.
// So many of the first are only used as addresses; any other pointer is passed on.
func (r *rewriter) operands(s ir.Span, addresses int32) {
	for i := s.Start; i < s.End; i++ {
		v := r.f.Operands[i]
		switch {
		case r.holdsGlobal(v):
			v = r.located(v)
		case r.leaks.element && i >= s.Start+addresses:
			v = r.passed(r.to.Operands[i], r.boundOf(v))
		default:
			continue
		}
		r.to.Operands[i] = v
	}
}

// located returns a literal with addresses in place of its globals.
func (r *rewriter) located(v ir.Value) ir.Value {
	d := &r.f.Values[v]
	if d.Kind == ir.GlobalRef {
		return r.address(d.Index)
	}
	parts := slices.Clone(r.f.Elements(v))
	for i, part := range parts {
		if r.holdsGlobal(part) {
			parts[i] = r.located(part)
		}
	}
	return r.op(ir.OpConstruct, d.Type, parts...)
}

func (r *rewriter) holdsGlobal(v ir.Value) bool {
	kind := r.f.Values[v].Kind
	return kind == ir.GlobalRef || kind == ir.Composite && r.searchComposite(v)
}

func (r *rewriter) searchComposite(v ir.Value) bool {
	if r.origin[v] != unknown && slices.ContainsFunc(r.f.Elements(v), r.holdsGlobal) {
		return true
	}
	r.origin[v] = unknown // a large table is searched once
	return false
}

// stop returns from the function. Only an entry point has a status to give.
func (r *rewriter) stop(status Status) {
	switch {
	case r.uses[r.f.Index].entry:
		r.op(ir.OpRet, ir.Void, r.b.Int(ir.I32, int64(status)))
	case r.f.Result == ir.Void:
		r.op(ir.OpRet, ir.Void)
	default:
		r.op(ir.OpRet, ir.Void, r.b.Undef(r.f.Result))
	}
}

func (r *rewriter) stopIf(condition ir.Value, status Status) {
	r.unless(condition, func() { r.stop(status) })
}
