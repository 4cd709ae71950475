package ir

import "slices"

// WholeModule is the Func of a Refusal that holds for every function.
const WholeModule = -1

// Refusal names something in a front end's input that changes results and that
// the IR cannot express. Such code can leave SSA, but the interpreter and the back ends refuse it.
type Refusal struct {
	Func  int32 // index in Module.Funcs, or WholeModule
	Pos   Pos
	Cause string // such as "the execution mode RoundingModeRTZ is not supported"
}

// Runnable returns the first refusal that holds for one of the functions, as an *Error, or nil.
// It does not look at what they call.
func (m *Module) Runnable(funcs ...*Func) error {
	if len(m.Refusals) == 0 || len(funcs) == 0 {
		return nil
	}
	byIndex := make(map[int32]*Func, len(funcs))
	for _, f := range funcs {
		byIndex[f.Index] = f
	}
	i := slices.IndexFunc(m.Refusals, func(r Refusal) bool { return r.Func == WholeModule || byIndex[r.Func] != nil })
	if i < 0 {
		return nil
	}
	refusal := m.Refusals[i]
	if refusal.Func == WholeModule {
		return &Error{File: funcs[0].File, Pos: refusal.Pos, Msg: refusal.Cause}
	}
	return byIndex[refusal.Func].Errorf(refusal.Pos, "%s", refusal.Cause)
}

// Unplaceable says why no stage has memory for a global, to follow its name in a message.
func (g *Global) Unplaceable() string {
	if g.Cause == "" {
		return ""
	}
	return ", which has " + g.Cause
}
