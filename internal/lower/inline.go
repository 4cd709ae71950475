package lower

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Sizes are in instructions, with an estimate for those that expand.
const (
	smallCallee    = 32
	largeCallee    = 2000    // the most for one that is passed a variable or has a single caller
	callerGrowth   = 8       // times its own size, plus baseGrowth
	baseGrowth     = 8000    // what even a tiny caller may gain
	moduleGrowth   = 1 << 20 // what the whole module may gain besides callerGrowth times its size
	expandedWeight = 8
	maxPromoted    = 256 // bytes; a larger variable would only move from memory to a frame slot
)

// summary is what callers need to know of a function that has been flattened.
type summary struct {
	f        *ir.Func // nil until then
	size     int
	callers  int
	entry    bool
	hasCalls bool       // to functions with bodies, after inlining
	escapes  []bool     // by parameter; nil if it takes no pointers
	order    []ir.Block // of f, once needed
}

// inliner flattens a module's functions, callees first. A call that closes a
// cycle finds its callee unfinished, and stays.
type inliner struct {
	*target
	module    *ir.Module
	summaries []summary
	budget    int
	escaped   []bool // by global
	privates  []int
}

func newInliner(m *ir.Module, t *target) *inliner {
	n := &inliner{target: t, module: m, summaries: make([]summary, len(m.Funcs)), budget: moduleGrowth, escaped: make([]bool, len(m.Globals))}
	for _, entry := range m.Entries {
		n.summaries[entry.Func].entry = true
	}
	for i, g := range m.Globals {
		if g.Space == ir.Private && n.fitsVariable(g.Type) {
			n.privates = append(n.privates, i)
		}
	}
	return n
}

func (n *inliner) fitsVariable(t ir.Type) bool {
	info := n.module.Types.Info(t)
	return !info.MemoryOnly && (info.Size <= maxPromoted || n.Inline == InlineAll && info.Size <= 1<<16)
}

// survey sizes each function and returns those with bodies, callees first.
func (n *inliner) survey() (order []int32, hasWork []bool) {
	var callees graph.Lists
	callees.Reset()
	hasWork = make([]bool, len(n.summaries))
	for i, f := range n.module.Funcs {
		size := len(f.Instrs)
		for j := range f.Instrs {
			switch in := &f.Instrs[j]; {
			case in.Op < ir.OpLocal:
				if !primitives[in.Op] {
					size += expandedWeight
				}
			case in.Op == ir.OpCall:
				callees.Add(in.Sym)
				n.summaries[in.Sym].callers++
				hasWork[i] = true
			case in.Op <= ir.OpStore:
				hasWork[i] = true
			}
		}
		callees.Close()
		n.summaries[i].size = size
		n.budget += callerGrowth * size
	}
	next, seen := slices.Clone(callees.Start), make([]bool, len(hasWork))
	var stack []int32
	visit := func(i int32) {
		if !seen[i] && len(n.module.Funcs[i].Blocks) > 0 {
			seen[i], stack = true, append(stack, i)
		}
	}
	for root := range int32(len(seen)) {
		for visit(root); len(stack) > 0; {
			if top := stack[len(stack)-1]; next[top] < callees.Start[top+1] {
				next[top]++
				visit(callees.Items[next[top]-1])
			} else {
				order = append(order, scratch.Pop(&stack))
			}
		}
	}
	return order, hasWork
}

// chooseCalls returns, by instruction, which of f's calls to inline, or nil for none.
func (n *inliner) chooseCalls(f *ir.Func, s *summary) (inlined []bool) {
	room := baseGrowth + callerGrowth*s.size
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if in.Op != ir.OpCall || len(n.module.Funcs[in.Sym].Blocks) == 0 {
			continue
		}
		callee := &n.summaries[in.Sym]
		worth := callee.size <= smallCallee || callee.size <= largeCallee && (callee.callers == 1 || passesVariable(f, in))
		if callee.f == nil || callee.size > n.budget || n.Inline == InlineNone || n.Inline == InlineSmall && (!worth || callee.size > room) {
			s.hasCalls = true
			continue
		}
		if inlined == nil {
			inlined = make([]bool, len(f.Instrs))
		}
		inlined[i], s.hasCalls = true, s.hasCalls || callee.hasCalls
		s.size, room, n.budget = s.size+callee.size, room-callee.size, n.budget-callee.size
	}
	return inlined
}

// passesVariable reports whether a call is given a resource, or the address of
// anything but what f's own caller passed.
func passesVariable(f *ir.Func, call *ir.Instr) bool {
	return slices.ContainsFunc(f.Args(call), func(arg ir.Value) bool {
		return f.Info(arg).Kind >= ir.PointerKind && f.Values[arg].Kind != ir.Param
	})
}

// blockOrder lists the reachable blocks, each after its dominators.
func blockOrder(f *ir.Func) []ir.Block {
	order, seen := make([]ir.Block, 1, len(f.Blocks)), make([]bool, len(f.Blocks))
	for i := 0; i < len(order); i++ {
		for _, e := range f.Out(order[i]) {
			if !seen[e.To] {
				seen[e.To], order = true, append(order, e.To)
			}
		}
	}
	return order
}

// findEscapes returns, by value, the locals and parameters whose address is
// put to any use but loading, storing and indexing, here or in what is inlined.
// It marks such globals in n.escaped.
func (n *inliner) findEscapes(f *ir.Func, order []ir.Block, inlined []bool) []bool {
	escapes, roots := make([]bool, len(f.Values)), make([]ir.Value, len(f.Values))
	escape := func(v ir.Value) {
		v = cmp.Or(roots[v], v)
		if escapes[v] = true; f.Values[v].Kind == ir.GlobalRef {
			n.escaped[f.Values[v].Index] = true
		}
	}
	for _, b := range order {
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			in := &f.Instrs[i]
			for at, arg := range f.Args(in) {
				switch {
				case f.Type(arg).Scalar() != ir.Invalid:
				case at == 0 && in.Op == ir.OpAccess:
					roots[in.Result] = cmp.Or(roots[arg], arg)
				case at == 0 && (in.Op == ir.OpLoad || in.Op == ir.OpStore):
				case inlined == nil || !inlined[i] || n.summaries[in.Sym].escapes == nil || n.summaries[in.Sym].escapes[at]:
					escape(arg)
				}
			}
		}
		for _, e := range f.Out(b) {
			for _, arg := range f.EdgeArgs(&e) {
				escape(arg)
			}
		}
	}
	for v := range f.Values {
		if f.Values[v].Kind == ir.Composite {
			for _, part := range f.Elements(ir.Value(v)) {
				escape(part)
			}
		}
	}
	return escapes
}

func (n *inliner) takesAddresses(f *ir.Func) bool {
	return slices.ContainsFunc(f.ParamTypes, func(t ir.Type) bool { return n.module.Types.Info(t).Kind >= ir.PointerKind })
}

// flatten inlines f's calls, promotes its variables and turns its large
// laid-out loads and stores into loops. It returns f if there are none of these.
func (n *inliner) flatten(f *ir.Func, hasWork bool) (*ir.Func, error) {
	s := &n.summaries[f.Index]
	if !hasWork && !n.takesAddresses(f) && len(n.privates) == 0 {
		return f, nil
	}
	inlined, order := n.chooseCalls(f, s), blockOrder(f)
	escapes := n.findEscapes(f, order, inlined)
	if n.takesAddresses(f) {
		for _, param := range f.Params(ir.Entry) {
			s.escapes = append(s.escapes, escapes[param])
		}
	}
	var privates []int
	if s.entry && s.callers == 0 && !s.hasCalls {
		privates = slices.DeleteFunc(slices.Clone(n.privates), func(global int) bool { return n.escaped[global] })
	}
	changes := inlined != nil || len(privates) > 0
	for i := 0; i < len(f.Instrs) && !changes; i++ {
		in := &f.Instrs[i]
		changes = n.isPromoted(f, in, escapes) || n.needsLoops(f, in)
	}
	if !changes {
		s.order = order
		return f, nil
	}
	c := newCopier(n, f, privates)
	c.body(&source{Func: f, order: order, inlined: inlined, escapes: escapes}, arguments(c.b), ir.NoBlock)
	return c.b.Func(), cmp.Or(c.err, c.b.FinishUnverified())
}

func (n *inliner) isPromoted(f *ir.Func, in *ir.Instr, escapes []bool) bool {
	return in.Op == ir.OpLocal && escapes != nil && !escapes[in.Result] && n.fitsVariable(f.Info(in.Result).Elem)
}
