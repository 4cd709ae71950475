package arm64

import (
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

const shortIntegerAdvice = "Apple's convention extends it to 32 bits by a sign that the IR does not have; use sext or zext to i32"

func isShortInteger(t ir.Type) bool { return t == ir.I8 || t == ir.I16 }

// refuseShortIntegers finds an i8 or i16 that would reach other code in a register.
// Those that come from other code, and those on the stack, need no extension.
func (p *Program) refuseShortIntegers() error {
	for _, compiled := range p.Functions {
		f := compiled.lowered
		if !compiled.code.Local && isShortInteger(f.Result) {
			return f.Errorf(f.Pos, "cannot return an %s from a global function: %s", p.Lowered.Types.String(f.Result), shortIntegerAdvice)
		}
		for i := range f.Instrs {
			in := &f.Instrs[i]
			if in.Op != ir.OpCall || len(p.Lowered.Funcs[in.Sym].Blocks) > 0 {
				continue
			}
			callee := p.Lowered.Funcs[in.Sym]
			for n, place := range mach.Classify(callee, true, nil).ParamPlaces {
				if t := callee.ParamTypes[n]; isShortInteger(t) && place.Count > 0 {
					return f.Errorf(in.Pos, "call cannot pass an %s to @%s: %s", p.Lowered.Types.String(t), callee.Name, shortIntegerAdvice)
				}
			}
		}
	}
	return nil
}
