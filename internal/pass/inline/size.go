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

// measure returns the size of f's code, and what its types add to that in a copy: the memory of locals, and the pieces
// of laid-out loads and stores. The copies in one caller share their literals, but each counts in full, as
// a listing spells them out at every use.
func measure(f *ir.Func) (code, data int) {
	code = len(f.Instrs)
	for i := range f.Instrs {
		switch in := &f.Instrs[i]; {
		case in.Op.Is(ir.Derived):
			code += expandedWeight
		case f.IsAssignment(in):
			code-- // the copy leaves it out
		case data > ir.MaxValues: // it cannot be inlined, and counting pieces takes time
		case in.Op == ir.OpLocal:
			data += f.Module.Types.Info(f.Info(in.Result).Elem).Size / bytesPerInstr
		case in.Op.Is(ir.Memory):
			data += relayout.Growth(f, in)
		}
	}
	return max(code, len(f.Edges), len(f.Operands)/operandsPerInstr), data
}
