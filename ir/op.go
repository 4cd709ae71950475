package ir

// Op is an operation. docs/ir.md gives the operands and the meaning of each.
type Op uint8

// The operations. OpMove appears only in the phi-free form.
const (
	OpInvalid Op = iota

	// Values.

	OpUndef
	OpZero
	OpCopy
	OpMove
	OpSelect

	// Composites.

	OpConstruct
	OpExtract
	OpUpdate
	OpShuffle

	// Integer arithmetic and logic, lane by lane.

	OpAdd
	OpSub
	OpMul
	OpSDiv
	OpUDiv
	OpSRem
	OpURem
	OpSMod
	OpSMin
	OpSMax
	OpUMin
	OpUMax
	OpSMulHi
	OpUMulHi
	OpAnd
	OpOr
	OpXor
	OpNot
	OpShl
	OpLShr
	OpAShr
	OpNeg
	OpAbs
	OpSign
	OpPopCount
	OpBitReverse
	OpFindLSB
	OpFindUMSB
	OpFindSMSB
	OpSClamp
	OpUClamp
	OpBitInsert
	OpSBitExtract
	OpUBitExtract
	OpAddCarry
	OpSubBorrow
	OpSMulWide
	OpUMulWide

	// Comparisons, lane by lane.

	OpEq
	OpNe
	OpSLt
	OpSLe
	OpSGt
	OpSGe
	OpULt
	OpULe
	OpUGt
	OpUGe
	OpFEq
	OpFNe
	OpFLt
	OpFLe
	OpFGt
	OpFGe
	OpFONe
	OpFUEq
	OpFULt
	OpFULe
	OpFUGt
	OpFUGe
	OpIsNaN
	OpIsInf
	OpAny
	OpAll

	// Float arithmetic, lane by lane.

	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem
	OpFMod
	OpFMin
	OpFMax
	OpStep
	OpPow
	OpAtan2
	OpFNeg
	OpFAbs
	OpFSign
	OpFloor
	OpCeil
	OpTrunc
	OpRound
	OpRoundEven
	OpFract
	OpSqrt
	OpRSqrt
	OpRadians
	OpDegrees
	OpQuantize
	OpSin
	OpCos
	OpTan
	OpAsin
	OpAcos
	OpAtan
	OpSinh
	OpCosh
	OpTanh
	OpAsinh
	OpAcosh
	OpAtanh
	OpExp
	OpExp2
	OpLog
	OpLog2
	OpFMA
	OpFClamp
	OpMix
	OpSmoothStep
	OpLdexp
	OpFrexp
	OpModf

	// Geometry and matrices.

	OpDot
	OpLength
	OpDistance
	OpNormalize
	OpCross
	OpReflect
	OpFaceForward
	OpRefract
	OpScale
	OpMatMul
	OpOuter
	OpTranspose
	OpDeterminant
	OpInverse

	// Conversions.

	OpSExt
	OpZExt
	OpNarrow
	OpSIToFP
	OpUIToFP
	OpFPToSI
	OpFPToUI
	OpFConvert
	OpBitcast
	OpPackSnorm4x8
	OpUnpackSnorm4x8
	OpPackUnorm4x8
	OpUnpackUnorm4x8
	OpPackSnorm2x16
	OpUnpackSnorm2x16
	OpPackUnorm2x16
	OpUnpackUnorm2x16
	OpPackHalf2x16
	OpUnpackHalf2x16

	// Memory. Those from OpStore on have effects.

	OpLocal
	OpAccess
	OpArrayLen
	OpLoad
	OpStore
	OpAtomicLoad
	OpAtomicStore
	OpAtomicSwap
	OpAtomicCAS
	OpAtomicAdd
	OpAtomicSub
	OpAtomicAnd
	OpAtomicOr
	OpAtomicXor
	OpAtomicSMin
	OpAtomicSMax
	OpAtomicUMin
	OpAtomicUMax
	OpFence
	OpBarrier

	// Calls.

	OpCall
	OpOpaque

	// Terminators.

	OpJump
	OpBr
	OpSwitch
	OpRet
	OpDiscard
	OpUnreachable

	// NumOps is one more than the last operation.
	NumOps
)

// String returns the operation's name in text IR.
func (op Op) String() string {
	if op == OpInvalid || op >= NumOps {
		return "invalid"
	}
	return signatures[op].name
}

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op >= OpJump }

// HasEffects reports whether op must run even if nothing reads its result.
func (op Op) HasEffects() bool { return op >= OpStore }

// IsPure reports whether op's result depends on its operands alone, and it does nothing else.
func (op Op) IsPure() bool { return op < OpStore && op != OpLoad && op != OpLocal }
