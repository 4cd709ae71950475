package arm64

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
)

// Code is machine code. It equals what an assembler makes of the ELF listing,
// and runs at any address that is a multiple of 16.
type Code struct {
	Text        []byte
	Symbols     []Symbol     // one for each function of the program
	Relocations []Relocation // in order of offset
}

// Symbol says where a function lies in the text.
type Symbol struct {
	Name         string // as in the input
	Offset, Size int    // Size is 0 for a function that the host supplies
}

// Relocation is a bl whose low 26 bits must be set to the distance, in
// words, to a symbol: R_AARCH64_CALL26.
type Relocation struct {
	Offset int // in the text
	Symbol int // index in Code.Symbols
}

// Link returns a copy of the text with every relocation applied, ready to be
// mapped executable. Host gives the address of each function that the code
// calls and does not define. Such calls go through x16, so they reach anywhere.
func (c *Code) Link(host map[string]uint64) ([]byte, error) {
	code := asm.Code{Text: c.Text}
	for _, s := range c.Symbols {
		code.Symbols = append(code.Symbols, asm.Symbol(s))
	}
	for _, r := range c.Relocations {
		code.Relocations = append(code.Relocations, asm.Relocation(r))
	}
	return code.Link(host)
}

// Assembly returns GNU assembly, for Mach-O if the target is Apple and otherwise
// for ELF. Comments say where each value is.
func (p *Program) Assembly() ([]byte, error) {
	if p.options.Target == Apple {
		return p.annotated().GNU(asm.MachO)
	}
	return p.annotated().GNU(asm.ELF)
}

// MachineCode returns what an assembler would make of the ELF assembly.
func (p *Program) MachineCode() (*Code, error) {
	encoded, err := p.code.Encode()
	if err != nil {
		return nil, err
	}
	code := &Code{Text: encoded.Text, Symbols: slices.Grow([]Symbol(nil), len(encoded.Symbols)), Relocations: slices.Grow([]Relocation(nil), len(encoded.Relocations))}
	for _, s := range encoded.Symbols {
		code.Symbols = append(code.Symbols, Symbol(s))
	}
	for _, r := range encoded.Relocations {
		code.Relocations = append(code.Relocations, Relocation(r))
	}
	return code, nil
}

func (p *Program) annotated() *asm.Program {
	funcs := slices.Clone(p.code.Funcs)
	for _, f := range p.Functions {
		funcs[f.lowered.Index] = f.annotated()
	}
	return &asm.Program{Funcs: funcs, Protected: p.code.Protected}
}
