package arm64

import (
	"errors"

	"github.com/coalesce/coalesce/arm64/internal/bind"
	"github.com/coalesce/coalesce/internal/guard"
)

// Header returns a C header that declares the global functions, and for a
// shader its invocation struct and the functions that the host supplies.
func (p *Program) Header() []byte {
	return bind.Program{Code: &p.code, Module: p.Lowered, Layout: p.Layout}.Header()
}

// GoAssembly returns a .s file for the Go package pkg, and the .go file that
// declares its functions. The target must be Go. Recursion, and calls to
// functions that the host supplies, are refused with an *ir.Error.
func (p *Program) GoAssembly(pkg string) (assembly, declarations []byte, err error) {
	defer guard.Recover(&err, "the arm64 stage")
	if p.options.Target != Go {
		return nil, nil, errors.New("only code compiled for the target Go can be Go assembly")
	}
	return bind.Program{Code: p.annotated(), Module: p.Lowered, Layout: p.Layout}.Go(pkg)
}
