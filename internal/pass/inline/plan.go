package inline

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/literal"
	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// Sizes are those that measure gives.
const (
	smallCallee  = 32
	largeCallee  = 2000    // the most for one that is passed a variable or has a single caller
	callerGrowth = 8       // times its own code, plus baseGrowth
	baseGrowth   = 8000    // what even a tiny caller may gain
	moduleGrowth = 1 << 16 // what the whole module may gain besides callerGrowth times its code
	maxDepth     = 256
)

// The largest variables to promote, in bytes, by policy. On a target that
// has memory, a larger one would only move from there to a frame slot.
var maxPromoted = [...]int{Small: 256, All: 1 << 16, None: 256, Whole: 1 << 16}

// summary is the plan for one function, made after those of its callees.
type summary struct {
	size     int // with what is inlined
	room     int // what it may still gain under the policy Small
	depth    int // of inlining
	callers  int
	calls    []call   // of functions with bodies, in order
	privates []int32  // the globals that become its variables
	seenBy   *ir.Func // the latest entry point to have looked in it for globals

	planned    bool
	hasLocals  bool
	inlinesAny bool
	entry      bool
	wanted     bool
	keepsCalls bool // to functions with bodies
	changes    bool
}

type call struct {
	instr, callee int32
	inlined       bool // unless the caller inlines none after all
}

func (s *summary) inlines(instr int32) bool {
	i, found := slices.BinarySearchFunc(s.calls, instr, func(c call, instr int32) int { return cmp.Compare(c.instr, instr) })
	return found && s.inlinesAny && s.calls[i].inlined
}

// plan says which calls of a module to inline, and which variables to promote.
type plan struct {
	module     *ir.Module
	policy     Policy
	summaries  []summary
	escapes    promote.Escapes
	budget     int
	promotable []bool // by global; nil if none is
}

func newPlan(m *ir.Module, policy Policy, roots []int32) *plan {
	p := &plan{module: m, policy: policy, summaries: make([]summary, len(m.Funcs)), escapes: promote.NewEscapes(m), budget: moduleGrowth}
	for _, entry := range m.Entries {
		p.summaries[entry.Func].entry = true
	}
	for i := range m.Globals {
		if g := &m.Globals[i]; g.Space == ir.Private && p.fitsVariable(g.Type) && literal.Exists(m.Types, g.Type, g.Init) {
			if p.promotable == nil {
				p.promotable = make([]bool, len(m.Globals))
			}
			p.promotable[i] = true
		}
	}
	calls := make([]call, 0, 4*len(m.Funcs))
	for _, f := range m.Funcs {
		calls = p.survey(f, calls)
	}
	for _, f := range m.Funcs {
		if s := &p.summaries[f.Index]; s.callers > 0 || len(s.calls) > 0 {
			code, data := measure(f)
			s.size = code + data
			s.room = baseGrowth + callerGrowth*code
			p.budget += callerGrowth * code
		}
	}
	for _, f := range walk.CalleesFirst(m, m.Funcs...) {
		p.decide(f)
	}
	p.findWanted(roots)
	return p
}

// survey appends the calls of f to a list.
func (p *plan) survey(f *ir.Func, calls []call) []call {
	s, start := &p.summaries[f.Index], len(calls)
	for i := range f.Instrs {
		switch in := &f.Instrs[i]; {
		case in.Op == ir.OpCall && len(p.module.Funcs[in.Sym].Blocks) > 0:
			calls = append(calls, call{instr: int32(i), callee: in.Sym})
			p.summaries[in.Sym].callers++
		case in.Op == ir.OpLocal:
			s.hasLocals = true
		}
	}
	s.calls = calls[start:]
	return calls
}

func (p *plan) decide(f *ir.Func) {
	s := &p.summaries[f.Index]
	p.chooseCalls(f, s)
	s.planned = true
	if s.hasLocals || p.promotable != nil || s.callers > 0 && slices.ContainsFunc(f.ParamTypes, p.isAddress) {
		p.escapes.Find(f, s.inlines)
	}
	if p.promotable != nil && s.entry && s.callers == 0 && !s.keepsCalls {
		s.privates = p.findPrivates(f)
	}
	s.changes = s.inlinesAny || len(s.privates) > 0 ||
		s.hasLocals && slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpLocal && p.promotes(f, &in) })
}

func (p *plan) chooseCalls(f *ir.Func, s *summary) {
	for i := range s.calls {
		call := &s.calls[i]
		callee := &p.summaries[call.callee]
		possible := callee.planned && callee.depth < maxDepth && callee.size <= p.budget
		desirable := p.policy == All || p.policy == Whole || p.policy == Small && callee.size <= s.room && p.pays(f, &f.Instrs[call.instr])
		if !possible || !desirable {
			s.keepsCalls = true
			continue
		}
		call.inlined, s.inlinesAny = true, true
		s.keepsCalls = s.keepsCalls || callee.keepsCalls
		s.depth = max(s.depth, callee.depth+1)
		s.size += callee.size
		s.room -= callee.size
		if p.policy != Whole {
			p.budget -= callee.size
		}
	}
	// Only an entry point is written, so only it is charged.
	switch {
	case p.policy != Whole:
	case s.keepsCalls || s.size > p.budget:
		s.inlinesAny, s.keepsCalls = false, len(s.calls) > 0
	case s.entry:
		p.budget -= s.size
	}
}

// pays reports whether the policy Small wants a call inlined.
func (p *plan) pays(f *ir.Func, call *ir.Instr) bool {
	callee := &p.summaries[call.Sym]
	isVariable := func(arg ir.Value) bool { // or a resource, but not what f's own caller passed
		return p.isAddress(f.Type(arg)) && f.Values[arg].Kind != ir.Param
	}
	return callee.size <= smallCallee || callee.size <= largeCallee && (callee.callers == 1 || slices.ContainsFunc(f.Args(call), isVariable))
}

func (p *plan) isAddress(t ir.Type) bool {
	kind := p.module.Types.Info(t).Kind
	return kind == ir.PointerKind || kind == ir.OpaqueKind
}

func (p *plan) fitsVariable(t ir.Type) bool {
	info := p.module.Types.Info(t)
	return !info.MemoryOnly && info.Size <= maxPromoted[p.policy]
}

func (p *plan) promotes(f *ir.Func, local *ir.Instr) bool {
	return !p.escapes.Value(f.Index, local.Result) && p.fitsVariable(f.Info(local.Result).Elem)
}

// findPrivates lists the promotable globals that an entry point names, itself or in what it inlines, which is all that it calls.
func (p *plan) findPrivates(entry *ir.Func) (privates []int32) {
	for work := []*ir.Func{entry}; len(work) > 0; work = work[1:] {
		f := work[0]
		for v := range f.Values {
			if def := &f.Values[v]; def.Kind == ir.GlobalRef && p.promotable[def.Index] && !p.escapes.Global(def.Index) {
				privates = append(privates, def.Index)
			}
		}
		for _, call := range p.summaries[f.Index].calls {
			if callee := call.callee; p.summaries[callee].seenBy != entry {
				p.summaries[callee].seenBy = entry
				work = append(work, p.module.Funcs[callee])
			}
		}
	}
	slices.Sort(privates)
	return slices.Compact(privates)
}

// findWanted marks the roots, and the functions that they still call after inlining.
func (p *plan) findWanted(roots []int32) {
	for i := range p.summaries {
		p.summaries[i].wanted = len(roots) == 0
	}
	for _, root := range roots {
		p.summaries[root].wanted = true
	}
	var reached prune.Marker[int32]
	reached.Reset(len(p.summaries))
	reached.Mark(roots...)
	for f := range reached.Pending() {
		s := &p.summaries[f]
		for _, call := range s.calls {
			reached.Mark(call.callee)
			if !call.inlined && p.policy != Whole {
				p.summaries[call.callee].wanted = true
			}
		}
	}
}
