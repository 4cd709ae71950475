package shader

import (
	"slices"

	"github.com/emirpasic/gods/sets/hashset"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// usage says what a function needs from the invocation.
type usage struct {
	globals           []int32 // those that it names itself
	callers, callees  []int32
	entry             bool
	loops             bool // it is a range form that calls its entry point
	dispatch          bool // it is a range form, and an entry too
	needs             bool // it or a callee takes the struct
	discards, demotes bool // it or a callee does
}

// survey finds the usage of each function.
type survey struct {
	uses     []usage
	lastUser []int // by global
	work     []int32
}

func (s *survey) findUsage(m *ir.Module, leaks leaks, dispatches []Dispatch) error {
	s.uses, s.lastUser = scratch.Sized(s.uses, len(m.Funcs)), scratch.Filled(s.lastUser, len(m.Globals), -1)
	uses, lastUser := s.uses, s.lastUser
	for i, old := range uses {
		uses[i] = usage{globals: old.globals[:0], callers: old.callers[:0], callees: old.callees[:0]}
	}
	for i, f := range m.Funcs {
		u := &uses[i]
		for v := range f.Values {
			if d := &f.Values[v]; d.Kind == ir.GlobalRef && lastUser[d.Index] != i {
				u.globals, u.needs, lastUser[d.Index] = append(u.globals, d.Index), true, i
			}
		}
		u.needs = u.needs || leaks.element && len(f.Blocks) > 0
		for j := range f.Instrs {
			switch in := &f.Instrs[j]; in.Op {
			case ir.OpCall:
				u.callees = append(u.callees, in.Sym)
				uses[in.Sym].callers = append(uses[in.Sym].callers, int32(i))
			case ir.OpDiscard:
				u.needs, u.discards = true, true
			case ir.OpDemote, ir.OpDemoted:
				u.needs, u.demotes = true, true
			case ir.OpOpaque, ir.OpBarrier:
				u.needs = true
			case ir.OpAccess:
				u.needs = u.needs || unsizedIndex(f, f.Args(in)) > 0
			}
		}
	}
	for _, d := range dispatches {
		if u := &uses[d.Range]; d.Obstacle == "" {
			u.entry, u.dispatch, u.needs = true, true, true
			u.loops = slices.Contains(u.callees, d.Entry.Func)
		}
	}
	isOwn := func(caller int32) bool { return !uses[caller].dispatch }
	for _, e := range m.Entries {
		f, u := m.Funcs[e.Func], &uses[e.Func]
		if len(f.Blocks) == 0 || len(f.ParamTypes) > 0 || f.Result != ir.Void || slices.ContainsFunc(u.callers, isOwn) {
			return f.Errorf(f.Pos, "an entry point needs a body, and can have no parameter, result or caller")
		}
		u.entry, u.needs = true, true
	}
	s.spread()
	return nil
}

// unsizedIndex returns the operand by which an access goes into an array sized at run time, or 0.
func unsizedIndex(f *ir.Func, access []ir.Value) int {
	types := f.Module.Types
	info := types.Info(f.Info(access[0]).Elem)
	for i, index := range access[1:] {
		if isUnsized(info) {
			return i + 1
		}
		n, _ := f.Int(index)
		part, _ := info.Part(int(n))
		info = types.Info(part)
	}
	return 0
}

// spread gives each function's needs to all that call it.
func (s *survey) spread() {
	work := s.work[:0]
	for i := range s.uses {
		work = append(work, int32(i))
	}
	for len(work) > 0 {
		u := &s.uses[scratch.Pop(&work)]
		for _, index := range u.callers {
			caller := &s.uses[index]
			if u.needs && !caller.needs || u.discards && !caller.discards || u.demotes && !caller.demotes {
				caller.needs, caller.discards, caller.demotes = true, caller.discards || u.discards, caller.demotes || u.demotes
				work = append(work, index)
			}
		}
	}
	s.work = work
}

// globalsReached returns the globals of a function and of all that it calls, in order.
func globalsReached(uses []usage, root int32) []int32 {
	var globals []int32
	seen := hashset.New(root)
	for work := []int32{root}; len(work) > 0; {
		u := &uses[scratch.Pop(&work)]
		globals = append(globals, u.globals...)
		for _, callee := range u.callees {
			if uses[callee].needs && !seen.Contains(callee) {
				seen.Add(callee)
				work = append(work, callee)
			}
		}
	}
	slices.Sort(globals)
	return slices.Compact(globals)
}
