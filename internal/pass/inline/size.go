package inline

import (
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/ir"
)

// Sizes are in instructions. These say how much of anything else counts as one.
const (
	expandedWeight   = 8 // what a derived operation adds
	operandsPerInstr = 4 // the parts of composite literals are among them
	bytesPerInstr    = 256
)

// measure returns the size of a copy of f. The copies in one caller share their
// literals, but each counts in full, as a listing spells them out at every use.
func measure(f *ir.Func) int {
	code := len(f.Instrs)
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
	return max(code, len(f.Edges), len(f.Operands)/operandsPerInstr)
}
