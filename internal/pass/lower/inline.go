package lower

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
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
	maxInlineDepth = 256
)

// summary is the plan for one function, made after those of its callees.
type summary struct {
	planned  bool
	size     int // with what is inlined
	depth    int // of inlining
	callers  int
	entry    bool
	hasWork  bool       // has calls, locals or large laid-out loads and stores
	hasCalls bool       // to functions with bodies, after inlining
	changes  bool       // flattening changes it
	inlined  []bool     // by instruction, or nil for none
	escapes  []bool     // by value, or nil if nothing depends on it
	order    []ir.Block // if it is flattened or inlined
	privates []int      // the globals that become its variables
}

// inliner plans how to flatten a module's functions: which calls to inline and
// which variables to promote. A call that closes a cycle finds its callee unplanned, and stays.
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
		if g.Space == ir.Private && n.fitsVariable(g.Type) && HasLiteral(m.Types, g.Type, g.Init) {
			n.privates = append(n.privates, i)
		}
	}
	return n
}

// survey sizes each function.
func (n *inliner) survey() {
	for i, f := range n.module.Funcs {
		size := len(f.Instrs)
		for j := range f.Instrs {
			switch in := &f.Instrs[j]; {
			case in.Op.Is(ir.Derived):
				size += expandedWeight
			case in.Op.IsArithmetic():
			case in.Op == ir.OpCall:
				n.summaries[in.Sym].callers++
				n.summaries[i].hasWork = true
			case in.Op == ir.OpLocal, n.needsLoops(f, in):
				n.summaries[i].hasWork = true
			}
		}
		n.summaries[i].size = size
		n.budget += callerGrowth * size
	}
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
		if !callee.planned || callee.depth == maxInlineDepth || callee.size > n.budget ||
			n.Inline == InlineNone || n.Inline == InlineSmall && (!worth || callee.size > room) {
			s.hasCalls = true
			continue
		}
		if inlined == nil {
			inlined = make([]bool, len(f.Instrs))
		}
		inlined[i], s.hasCalls, s.depth = true, s.hasCalls || callee.hasCalls, max(s.depth, callee.depth+1)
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

func (n *inliner) takesAddresses(f *ir.Func) bool {
	return slices.ContainsFunc(f.ParamTypes, func(t ir.Type) bool { return n.module.Types.Info(t).Kind >= ir.PointerKind })
}

func (n *inliner) plan(f *ir.Func) {
	s := &n.summaries[f.Index]
	if s.hasWork {
		s.inlined = n.chooseCalls(f, s)
	}
	s.planned = true
	if s.hasWork || s.callers > 0 || len(n.privates) > 0 {
		s.order = walk.Blocks(f)
	}
	if s.hasWork || s.callers > 0 && n.takesAddresses(f) || len(n.privates) > 0 {
		s.escapes = n.findEscapes(f, s)
	}
	if s.entry && s.callers == 0 && !s.hasCalls {
		s.privates = slices.DeleteFunc(slices.Clone(n.privates), func(global int) bool { return n.escaped[global] })
	}
	s.changes = s.inlined != nil || len(s.privates) > 0
	for i := 0; s.hasWork && !s.changes && i < len(f.Instrs); i++ {
		s.changes = n.isPromoted(f, &f.Instrs[i]) || n.needsLoops(f, &f.Instrs[i])
	}
}

// reachable returns, by function, whether it is a root or one still calls it after inlining.
func (n *inliner) reachable() []bool {
	called, seen := make([]bool, len(n.summaries)), make([]bool, len(n.summaries))
	var work []int32
	visit := func(f int32, inlined bool) {
		if called[f] = called[f] || !inlined; !seen[f] {
			seen[f], work = true, append(work, f)
		}
	}
	for _, root := range n.Roots {
		visit(root, false)
	}
	for len(work) > 0 {
		f := n.module.Funcs[scratch.Pop(&work)]
		s := &n.summaries[f.Index]
		for i := 0; s.hasWork && i < len(f.Instrs); i++ {
			if in := &f.Instrs[i]; in.Op == ir.OpCall {
				visit(in.Sym, s.inlines(int32(i)))
			}
		}
	}
	return called
}

func (s *summary) inlines(instr int32) bool { return s.inlined != nil && s.inlined[instr] }
