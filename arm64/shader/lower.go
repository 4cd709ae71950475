package shader

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Lower returns m without globals, barriers, discards and opaque operations,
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
	r := rewriter{source: m, out: m.With(), hosts: map[string]*ir.Func{}}
	if r.uses, err = findUsage(m); err != nil {
		return nil, nil, err
	}
	if r.placement, r.layout, err = place(m, r.uses); err != nil {
		return nil, nil, err
	}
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
	hosts       map[string]*ir.Func

	// For the function at hand, whose values keep their numbers.
	f      *ir.Func
	b      *ir.Builder
	self   ir.Value // the struct's address
	roots  []root   // by global
	origin []int32  // by value: see tailOf
	args   []ir.Value
	pos    ir.Pos
}

func (r *rewriter) fail(format string, args ...any) {
	if r.err == nil {
		r.err = r.f.Errorf(cmp.Or(r.pos, r.f.Pos), format, args...)
	}
}

func (r *rewriter) rewrite(f *ir.Func) error {
	out, use := r.out.Funcs[f.Index], &r.uses[f.Index]
	out.ParamTypes = nil
	b := ir.NewBuilder(out)
	r.f, r.b, r.pos = f, b, f.Pos
	r.origin = scratch.Zeroed(r.origin, len(f.Values))
	out.Values, out.Operands, out.Names = slices.Clone(f.Values), slices.Clone(f.Operands), slices.Clone(f.Names)
	out.Instrs = make([]ir.Instr, 0, len(f.Instrs)+len(f.Instrs)/4+16)
	for i := 1; i < len(out.Values); i++ {
		switch d := &out.Values[i]; {
		case d.Kind == ir.GlobalRef:
			d.Kind = ir.Undef
		case !d.IsLiteral():
			d.Kind = ir.Reserved
		}
	}
	for block := range ir.Block(len(f.Blocks)) {
		if block != ir.Entry {
			b.NewBlock("")
		}
		out.Blocks[block] = f.Blocks[block]
		for _, v := range f.Params(block) {
			b.BindParam(block, v)
		}
	}
	r.self = b.SetHint(b.AddParam(ir.Entry, r.pointer), "invocation")
	out.ParamTypes = append(slices.Clone(f.ParamTypes), r.pointer)
	if use.entry {
		out.Result = ir.I32
		r.enter(globalsReached(r.uses, f.Index), use.discards)
	}
	r.loadRoots(use.globals)
	for block := range ir.Block(len(f.Blocks)) {
		if block != ir.Entry {
			b.SetBlock(block)
		}
		for i := range f.Code(block) {
			if r.instruction(block, &f.Code(block)[i]); r.err != nil {
				return r.err
			}
		}
	}
	return b.FinishUnverified()
}

func (r *rewriter) instruction(block ir.Block, in *ir.Instr) {
	b := r.b
	r.pos = in.Pos
	b.SetPos(in.Pos)
	r.args = r.operands(r.args[:0], r.f.Args(in))
	switch args := r.args; in.Op {
	case ir.OpAccess:
		r.clampIndices(in, args)
		b.Emit(in.Op, in.Result, 0, args...)
	case ir.OpArrayLen:
		r.arrayLength(in)
	case ir.OpBarrier, ir.OpOpaque:
		b.Emit(ir.OpCall, in.Result, r.host(in), slices.Insert(args, 0, r.self)...)
	case ir.OpCall:
		if r.uses[in.Sym].needs {
			args = append(args, r.self)
		}
		b.Emit(in.Op, in.Result, in.Sym, args...)
		if r.uses[in.Sym].discards {
			r.stopIf(r.load(r.discarded), Discarded)
		}
	case ir.OpDiscard:
		if !r.uses[r.f.Index].entry {
			r.store(r.discarded, b.Bool(true))
		}
		r.stop(Discarded)
	case ir.OpRet:
		if len(args) == 0 {
			r.stop(Done)
		} else {
			b.Ret(args[0])
		}
	case ir.OpJump, ir.OpBr, ir.OpSwitch:
		r.branch(in.Op, args, r.f.Out(block))
	default:
		b.Emit(in.Op, in.Result, in.Sym, args...)
	}
}

// operands appends the values, with an address in place of each global.
func (r *rewriter) operands(out, values []ir.Value) []ir.Value {
	for _, v := range values {
		if d := &r.f.Values[v]; d.Kind == ir.GlobalRef {
			v = r.address(d.Index)
		} else if d.Kind == ir.Composite && r.holdsGlobal(v) {
			v = r.b.Op(ir.OpConstruct, d.Type, r.operands(nil, r.f.Elements(v))...)
		}
		out = append(out, v)
	}
	return out
}

func (r *rewriter) holdsGlobal(v ir.Value) bool {
	d := &r.f.Values[v]
	if d.Kind != ir.Composite || r.origin[v] == unknown {
		return d.Kind == ir.GlobalRef
	}
	holds := slices.ContainsFunc(r.f.Elements(v), r.holdsGlobal)
	if !holds {
		r.origin[v] = unknown // a large table is searched once
	}
	return holds
}

func (r *rewriter) branch(op ir.Op, args []ir.Value, edges []ir.Edge) {
	var few [2]ir.Target
	targets, all := few[:0], args
	for i := range edges {
		start := len(all)
		all = r.operands(all, r.f.EdgeArgs(&edges[i]))
		targets = append(targets, ir.Target{Block: edges[i].To, Args: all[start:], Case: edges[i].Case})
	}
	switch r.args = all; op {
	case ir.OpJump:
		r.b.Jump(targets[0].Block, targets[0].Args...)
	case ir.OpBr:
		r.b.Branch(args[0], targets[0], targets[1])
	default:
		r.b.Switch(args[0], targets[0], targets[1:]...)
	}
}

// stop returns from the function. Only an entry point has a status to give.
func (r *rewriter) stop(status Status) {
	switch {
	case r.uses[r.f.Index].entry:
		r.b.Ret(r.b.Int(ir.I32, int64(status)))
	case r.f.Result == ir.Void:
		r.b.Ret(ir.None)
	default:
		r.b.Ret(r.b.Undef(r.f.Result))
	}
}

func (r *rewriter) stopIf(condition ir.Value, status Status) {
	b := r.b
	goOn, stop := b.NewBlock(""), b.NewBlock("stop")
	b.Func().Blocks[goOn].Frequency = b.Func().Blocks[b.Block()].Frequency
	b.Branch(condition, ir.To(stop), ir.To(goOn))
	b.SetBlock(stop)
	r.stop(status)
	b.SetBlock(goOn)
}
