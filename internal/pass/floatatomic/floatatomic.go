// Package floatatomic turns atomic arithmetic on floats into a loop round atomic.cas, for a target that has none.
package floatatomic

import (
	"slices"

	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/ir"
)

var arithmetic = [ir.NumOps]ir.Op{ir.OpAtomicFAdd: ir.OpFAdd, ir.OpAtomicFMin: ir.OpFMin, ir.OpAtomicFMax: ir.OpFMax}

var bitsOf = [...]ir.Type{ir.F16: ir.I16, ir.F32: ir.I32, ir.F64: ir.I64}

// Pass is the pass.
func Pass(*ir.Module) pass.Rewrite { return rewrite }

func rewrite(e *pass.Thread) (*ir.Func, error) {
	f := e.In
	if !slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return arithmetic[in.Op] != ir.OpInvalid }) {
		return f, nil
	}
	e.Begin(16)
	for in := range e.Instrs() {
		if arithmetic[in.Op] == ir.OpInvalid {
			e.Copy(in)
			continue
		}
		t, pointer, operand := f.Type(in.Result), f.Args(in)[0], f.Args(in)[1]
		retry, done := e.NewBlock(), e.NewBlock()
		e.Jump(retry, e.Op(ir.OpAtomicLoad, t, pointer))
		e.Open(retry, in.Result)
		found := e.Op(ir.OpAtomicCAS, t, pointer, in.Result, e.Op(arithmetic[in.Op], t, in.Result, operand))
		same := e.Op(ir.OpEq, ir.Bool, e.Op(ir.OpBitcast, bitsOf[t], found), e.Op(ir.OpBitcast, bitsOf[t], in.Result))
		e.Branch(same, ir.To(done), ir.To(retry, found))
		e.Open(done)
	}
	return e.Finish(), nil
}
