package arm64

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
)

type (
	// Code is machine code: its Text, the Symbols that say where each function
	// lies, and the Relocations of its calls. Link applies those, for a JIT.
	Code = asm.Code
	// Symbol says where a function lies in the text.
	Symbol = asm.Symbol
	// Relocation is a call whose distance is yet to be filled in.
	Relocation = asm.Relocation
)

// Assembly returns GNU assembly, for Mach-O if the target is Apple and otherwise
// for ELF. Comments say where each value is.
func (p *Program) Assembly() ([]byte, error) {
	if p.options.Target == Apple {
		return p.annotated().GNU(asm.MachO)
	}
	return p.annotated().GNU(asm.ELF)
}

// MachineCode returns what an assembler would make of the ELF assembly.
func (p *Program) MachineCode() (*Code, error) { return p.code.Encode() }

func (p *Program) annotated() *asm.Program {
	funcs := slices.Clone(p.code.Funcs)
	for _, f := range p.Functions {
		funcs[f.lowered.Index] = f.annotated()
	}
	return &asm.Program{Funcs: funcs, Protected: p.code.Protected}
}
