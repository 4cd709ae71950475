package spirv

import (
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/ir"
)

// parameterUse knows which pointer parameters their functions only read through.
type parameterUse struct {
	first   []int32 // by function: the number of its first parameter
	written []bool  // by parameter: anything else may happen to what it points to
}

func (u *parameterUse) isReadOnly(call *ir.Instr, arg int) bool {
	return !u.written[int(u.first[call.Sym])+arg]
}

func findParameterUse(m *ir.Module) parameterUse {
	u := parameterUse{first: make([]int32, len(m.Funcs))}
	for i, f := range m.Funcs {
		u.first[i] = int32(len(u.written))
		for range f.ParamTypes {
			u.written = append(u.written, len(f.Blocks) == 0)
		}
	}
	var callers, callees []int32 // a parameter is passed on as another
	for _, f := range m.Funcs {
		u.scan(f, func(from, to int32) { callers, callees = append(callers, from), append(callees, to) })
	}
	var byCallee graph.Lists
	byCallee.Group(len(u.written), callees)
	var pending []int32
	for parameter, written := range u.written {
		if written {
			pending = append(pending, int32(parameter))
		}
	}
	for i := 0; i < len(pending); i++ {
		for _, passing := range byCallee.Of(pending[i]) {
			if caller := callers[passing]; !u.written[caller] {
				u.written[caller], pending = true, append(pending, caller)
			}
		}
	}
	return u
}

func (u *parameterUse) scan(f *ir.Func, passes func(from, to int32)) {
	if len(f.ParamTypes) == 0 {
		return
	}
	parameter := func(v ir.Value) int32 {
		if f.Info(v).Kind != ir.PointerKind {
			return -1
		}
		if def := &f.Values[rootOf(f, v)]; def.Kind == ir.Param && def.Block == ir.Entry {
			return u.first[f.Index] + def.Index
		}
		return -1
	}
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if in.Op == ir.OpLoad || in.Op == ir.OpAccess {
			continue
		}
		for arg, v := range f.Args(in) {
			switch p := parameter(v); {
			case p < 0:
			case in.Op == ir.OpCall:
				passes(p, u.first[in.Sym]+int32(arg))
			default:
				u.written[p] = true
			}
		}
	}
	for e := range f.Edges {
		for _, v := range f.EdgeArgs(&f.Edges[e]) {
			if p := parameter(v); p >= 0 {
				u.written[p] = true
			}
		}
	}
}

// rootOf returns the pointer that v is a part of. Each step goes up a level of a type, whose depth is limited.
func rootOf(f *ir.Func, v ir.Value) ir.Value {
	for in := f.Def(v); in != nil && in.Op == ir.OpAccess; in = f.Def(v) {
		v = f.Args(in)[0]
	}
	return v
}
