package isel

import (
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/pass/lower"
	"github.com/coalesce/coalesce/ir"
)

// Lowering returns the options under which package lower leaves only what Select takes.
func Lowering(roots []int32) lower.Options {
	return lower.Options{Native: native, Whole: decl.IsShortVector, Roots: roots}
}

// native is asked only about vectors that live in registers.
func native(op ir.Op, result, operand ir.Type) bool {
	switch {
	case op <= ir.OpShuffle || op >= ir.OpLocal:
		return true
	case op == ir.OpBitcast:
		return true
	case operand.IsVector():
		return nativeOnLanes(op, result.Bits(), operand.Bits())
	case op == ir.OpFConvert || op >= ir.OpSExt && op <= ir.OpNarrow:
		return true
	case result == ir.F16 || operand == ir.F16:
		return false
	case result == ir.I8 || result == ir.I16 || operand == ir.I8 || operand == ir.I16:
		// The low bits of these depend on no higher ones.
		return op >= ir.OpAdd && op <= ir.OpMul || op >= ir.OpAnd && op <= ir.OpNot || op == ir.OpNeg
	}
	return true
}

func nativeOnLanes(op ir.Op, resultBits, operandBits int) bool {
	switch op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSMulHi, ir.OpUMulHi:
		return false
	case ir.OpMul, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpFindUMSB, ir.OpPopCount, ir.OpBitReverse:
		return operandBits == 32
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		return resultBits == operandBits
	}
	return true
}
