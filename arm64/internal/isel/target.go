package isel

import (
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/ir"
)

// Target returns that for which the pass simplify leaves only what Select takes.
func Target() pass.Target { return pass.Target{Native: native, Whole: decl.IsShortVector} }

// native is asked only about vectors that live in registers.
func native(op ir.Op, result, operand ir.Type) bool {
	switch {
	case result == ir.F32 && operand == ir.F32, op.Is(ir.Rearranges), !op.IsArithmetic(), op == ir.OpBitcast:
		return true
	case operand.IsVector():
		return nativeOnLanes(op, result.Bits(), operand.Bits())
	case op == ir.OpFConvert, op == ir.OpSExt, op == ir.OpZExt, op == ir.OpNarrow:
		return true
	case result == ir.F16 || operand == ir.F16:
		return false
	case result == ir.I8 || result == ir.I16 || operand == ir.I8 || operand == ir.I16:
		return ignoresHigherBits[op]
	}
	return true
}

// ignoresHigherBits holds the operations whose low bits depend on no higher ones.
var ignoresHigherBits = [ir.NumOps]bool{
	ir.OpAdd: true, ir.OpSub: true, ir.OpMul: true, ir.OpNeg: true, ir.OpAnd: true, ir.OpOr: true, ir.OpXor: true, ir.OpNot: true,
}

func nativeOnLanes(op ir.Op, resultBits, operandBits int) bool {
	switch op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSMulHi:
		return false
	case ir.OpMul, ir.OpUMulHi, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpFindUMSB, ir.OpPopCount, ir.OpBitReverse:
		return operandBits == 32
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		return resultBits == operandBits
	}
	return true
}
