package explain

import (
	"cmp"
	"fmt"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
)

func (a *Analysis) findOriginals() {
	f := a.Func
	a.original = make([]ir.Value, len(f.Values))
	for _, v := range a.Live.Values {
		a.original[v] = v
		if in := f.Def(v); in != nil && in.Op == ir.OpCopy {
			if from := f.Args(in)[0]; coalesce.KeyOf(&f.Values[from]) == coalesce.KeyOf(&f.Values[v]) {
				a.original[v] = cmp.Or(a.original[from], v)
			}
		}
	}
}

// interfere reports whether two values are live together and may differ.
func (a *Analysis) interfere(x, y ir.Value) bool {
	return a.original[x] != a.original[y] && a.Live.Interfere(x, y)
}

// keptVariable names the source's variable that v's register is, or returns "".
func (a *Analysis) keptVariable(v ir.Value) string {
	if a.Registers[a.RegOf[v]].Variable == 0 {
		return ""
	}
	return "the variable " + a.Register(a.RegOf[v])
}

// variablesApart says how the source's variables keep x and y in two registers, or returns "".
func (a *Analysis) variablesApart(x, y ir.Value) string {
	first, second := a.keptVariable(x), a.keptVariable(y)
	how := "--names ignore lifts that"
	if a.options.Scope == coalesce.ScopeComposite && !a.Func.Info(x).IsComposite() {
		how = "its type is outside scope composite"
	}
	switch {
	case first != "" && second != "":
		return fmt.Sprintf("%s and %s each stay as the source has them; %s", first, second, how)
	case first != "" || second != "":
		if p, _ := a.groupClash(x, y); p == ir.None {
			return fmt.Sprintf("%s%s holds only what the source assigns to it; %s", first, second, how)
		}
	}
	return ""
}
