package ir

import "iter"

// Op is an operation. docs/ir.md gives the operands and the meaning of each.
type Op uint8

// The operations. Their order means nothing: ask [Op.Is]. OpMove appears only in the phi-free form.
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

	// Memory.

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
	OpAtomicFAdd
	OpAtomicFMin
	OpAtomicFMax
	OpFence
	OpBarrier
	OpDemote
	OpDemoted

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

// Trait is a set of properties of an operation.
type Trait uint32

// The traits.
const (
	Rearranges     Trait = 1 << iota // computes nothing: its result is made of its operands' parts, or is a literal
	Composes                         // builds a composite, or takes one apart
	Lanewise                         // each lane of its result depends on the same lane of its vector operands alone
	Compares                         // gives a bool for each lane of numbers
	Converts                         // gives each lane another scalar type
	Signed                           // takes or gives integers with a sign
	Transcendental                   // one of the elementary functions, or ldexp
	Geometric                        // treats a vector as a point or a direction
	Matrix                           // linear algebra
	Packs                            // between an i32 and a vector of f32
	Derived                          // is defined in terms of the primitive operations
	Memory                           // works on pointers or on memory, or orders its accesses
	Atomic                           // an indivisible access
	Calls                            // runs the function or the opaque operation that Instr.Sym names
	Terminates                       // ends a block
	Impure                           // may give another result each time, but need not run if nothing reads it
	Effects                          // must run even if nothing reads its result
)

// Is reports whether op has any of the traits.
func (op Op) Is(traits Trait) bool { return traitsOf[op]&traits != 0 }

// traitsOf is a column of the signatures that any Op can index.
var traitsOf = func() (all [1 << 8]Trait) {
	for op := range signatures {
		all[op] = signatures[op].traits
	}
	return all
}()

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op.Is(Terminates) }

// HasEffects reports whether op must run even if nothing reads its result.
func (op Op) HasEffects() bool { return op.Is(Effects) }

// IsPure reports whether op's result depends on its operands alone, and it does nothing else.
func (op Op) IsPure() bool { return !op.Is(Impure | Effects) }

// IsArithmetic reports whether op works on values alone: it has nothing to do with memory, calls or control flow.
func (op Op) IsArithmetic() bool { return !op.Is(Memory | Calls | Terminates) }

// TakesFloats reports whether op's first operand must hold floats.
func (op Op) TakesFloats() bool {
	return op < NumOps && (signatures[op].domain == floats || signatures[op].domain == floatGrids)
}

// Ops returns every operation.
func Ops() iter.Seq[Op] {
	return func(yield func(Op) bool) {
		for op := range NumOps {
			if op != OpInvalid && !yield(op) {
				return
			}
		}
	}
}
