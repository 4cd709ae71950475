package inline

import (
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/ir"
)

// Sizes are in instructions. These say how much of anything else counts as one.
const (
	expandedWeight   = 8 // what a derived operation adds
	operandsPerInstr = 4
	elementsPerInstr = 16 // of composite literals
	bytesPerInstr    = 256
)

// measure returns the size of what each copy of f repeats, and that of its literals, which the copies in one caller share.
func measure(f *ir.Func) (code, literals int) {
	code = len(f.Instrs)
	for i := range f.Instrs {
		switch in := &f.Instrs[i]; {
		case in.Op.Is(ir.Derived):
			code += expandedWeight
		case in.Op == ir.OpLocal:
			code += f.Module.Types.Info(f.Info(in.Result).Elem).Size / bytesPerInstr
		default:
			code += relayout.Growth(f, in)
		}
	}
	elements := 0
	for v := range f.Values {
		if f.Values[v].Kind == ir.Composite {
			elements += len(f.Elements(ir.Value(v)))
		}
	}
	return max(code, len(f.Edges), (len(f.Operands)-elements)/operandsPerInstr), elements / elementsPerInstr
}
