package shader

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Lower returns m without globals, unchecked accesses, barriers, discards and opaque operations,
// and the layout that takes their place. A module with no entry point is
// returned as it is, with a nil layout.
//
// Functions keep their indices. One that needs the struct takes its address as
// its last parameter, and the host's functions are declared after them.
//
// Dispatches are for package arm64, which has built their range forms.
func Lower(m *ir.Module, dispatches ...Dispatch) (*ir.Module, *Layout, error) {
	return new(rewriter).lower(m, dispatches)
}

// Context holds the memory that lowering needs, for reuse from module to module.
// The zero Context is ready for use. Give each goroutine its own.
type Context struct{ rewriter rewriter }

// Lower is the function Lower for package arm64. A checked access that stands alone becomes
// an opaque operation which that package selects, where the function would branch round it.
func (c *Context) Lower(m *ir.Module, dispatches ...Dispatch) (*ir.Module, *Layout, error) {
	c.rewriter.predicates = true
	return c.rewriter.lower(m, dispatches)
}

func (r *rewriter) lower(m *ir.Module, dispatches []Dispatch) (_ *ir.Module, _ *Layout, err error) {
	defer guard.Recover(&err, "the shader convention")
	if len(m.Entries)+len(dispatches) == 0 {
		return m, nil, nil
	}
	r.source, r.out, r.hosts = m, m.With(), scratch.Emptied(r.hosts)
	r.leaks = r.findLeaks(m)
	if err := r.findUsage(m, r.leaks, dispatches); err != nil {
		return nil, nil, err
	}
	r.layout, err = r.place(m, r.uses)
	if err != nil {
		return nil, nil, err
	}
	r.layout.Dispatches = dispatches
	demotes := slices.ContainsFunc(r.uses, func(u usage) bool { return u.demotes })
	r.out.Globals, r.out.InBounds = nil, true
	r.roots = scratch.Zeroed(r.roots, len(m.Globals))
	for i, f := range m.Funcs {
		if r.uses[i].needs {
			r.demotes = demotes && !r.uses[i].dispatch
			if err := r.rewrite(f); err != nil {
				return nil, nil, err
			}
		}
	}
	if err := r.finishDispatches(); err != nil {
		return nil, nil, err
	}
	return r.out, r.layout, nil
}

type rewriter struct {
	placement
	survey
	source, out *ir.Module
	layout      *Layout
	hosts       map[string]int32 // see host
	key         []byte
	leaks       leaks
	predicates  bool // see Context.Lower
	demotes     bool // some function does, and may run with the one at hand

	// For the function at hand.
	writer
	guards
	self   ir.Value // the struct's address
	roots  []root   // by global
	origin []int32  // by value: see tailOf
	args   []ir.Value
}

func (r *rewriter) fail(format string, args ...any) {
	if r.err == nil {
		r.err = r.In.Errorf(cmp.Or(r.Pos, r.In.Pos), format, args...)
	}
}

func (r *rewriter) rewrite(f *ir.Func) error {
	use := &r.uses[f.Index]
	r.origin = scratch.Zeroed(r.origin, len(f.Values))
	r.guards.begin(f)
	r.self = r.writer.begin(f, r.pointer, use.dispatch)
	r.Out.Module = r.out
	if use.loops {
		r.copyStruct()
	}
	if use.entry {
		r.Out.Result = ir.I32
		r.enter(use)
	}
	r.loadRoots(use.globals)
	for block := range ir.Block(len(f.Blocks)) {
		if block != ir.Entry {
			r.Open(block, f.Params(block)...)
		}
		for code := f.Blocks[block].Instrs; code.Len() > 0; {
			kept := ir.Span{Start: code.Start, End: code.Start}
			for isNumeric(f, &f.Instrs[kept.End]) {
				kept.End++
			}
			r.Keep(kept)
			code.Start = r.guarded(block, ir.Span{Start: kept.End, End: code.End})
			if r.err != nil {
				return r.err
			}
		}
	}
	r.out.Funcs[f.Index] = r.FinishTight()
	return nil
}

func (r *rewriter) instruction(block ir.Block, in *ir.Instr) {
	r.Pos = in.Pos
	out := *in
	r.operands(in.Args, addressOperands(r.In, in))
	args := r.drafted(in.Args)
	switch in.Op {
	case ir.OpAccess:
		if r.leaks.unsized {
			r.widenIndex(in)
		}
	case ir.OpDemote:
		r.store(r.demoted, r.Const(ir.Bool, 1))
		return
	case ir.OpDemoted:
		r.Replace(in, ir.OpCopy, r.load(r.demoted))
		return
	case ir.OpArrayLen:
		r.Replace(in, ir.OpCopy, r.arrayLength(in))
		return
	case ir.OpBarrier, ir.OpOpaque:
		if opaque.IsIntrinsic(r.In, in) && r.uses[r.In.Index].dispatch {
			break
		}
		r.args = append(append(r.args[:0], r.self), args...)
		out.Op, out.Sym, args = ir.OpCall, r.host(in), r.args
	case ir.OpCall:
		if r.uses[in.Sym].entry {
			out.Result = r.Reserve(ir.I32) // a dispatch has no use for the status
		}
		if r.uses[in.Sym].needs {
			r.args = append(append(r.args[:0], args...), r.self)
			args = r.args
		}
	case ir.OpDiscard:
		if !r.uses[r.In.Index].entry {
			r.store(r.stopped, r.Const(ir.Bool, 1))
		}
		r.stop(Discarded)
		return
	case ir.OpRet:
		if use := &r.uses[r.In.Index]; use.entry && use.demotes {
			r.stopIf(r.load(r.demoted), Discarded)
		}
		if len(args) == 0 {
			r.stop(Done)
			return
		}
	case ir.OpJump, ir.OpBr, ir.OpSwitch:
		for _, edge := range r.In.Out(block) {
			r.operands(edge.Args, 0)
			r.Edge(edge.To, edge.Case, r.drafted(edge.Args)...)
		}
	}
	r.Emit(out, args...)
	if in.Op == ir.OpCall && r.uses[in.Sym].discards && !r.uses[in.Sym].entry {
		r.stopIf(r.load(r.stopped), Discarded)
	}
}

// operands puts an address in place of each global among some operands of the draft.
// So many of the first are only used as addresses; any other pointer is passed on.
func (r *rewriter) operands(s ir.Span, addresses int32) {
	for i := s.Start; i < s.End; i++ {
		v := r.In.Operands[i]
		switch {
		case r.In.Type(v).Scalar() != ir.Invalid:
		case r.holdsGlobal(v):
			r.draft[i] = r.located(v)
		case r.leaks.element && i >= s.Start+addresses:
			r.draft[i] = r.passed(r.draft[i], r.boundOf(v))
		}
	}
}

// located returns a literal with addresses in place of its globals.
func (r *rewriter) located(v ir.Value) ir.Value {
	d := &r.In.Values[v]
	if d.Kind == ir.GlobalRef {
		return r.address(d.Index)
	}
	parts := slices.Clone(r.In.Elements(v))
	for i, part := range parts {
		if r.holdsGlobal(part) {
			parts[i] = r.located(part)
		}
	}
	return r.Op(ir.OpConstruct, d.Type, parts...)
}

func (r *rewriter) holdsGlobal(v ir.Value) bool {
	kind := r.In.Values[v].Kind
	return kind == ir.GlobalRef || kind == ir.Composite && r.searchComposite(v)
}

func (r *rewriter) searchComposite(v ir.Value) bool {
	if r.origin[v] != unknown && slices.ContainsFunc(r.In.Elements(v), r.holdsGlobal) {
		return true
	}
	r.origin[v] = unknown // a large table is searched once
	return false
}

// stop returns from the function. Only an entry point has a status to give.
func (r *rewriter) stop(status Status) {
	switch {
	case r.uses[r.In.Index].entry:
		r.Op(ir.OpRet, ir.Void, r.Int(ir.I32, int64(status)))
	case r.In.Result == ir.Void:
		r.Op(ir.OpRet, ir.Void)
	default:
		r.Op(ir.OpRet, ir.Void, r.Add(ir.ValueDef{Type: r.In.Result, Kind: ir.Undef}))
	}
}

func (r *rewriter) stopIf(condition ir.Value, status Status) {
	r.unless(condition, func() { r.stop(status) })
}
