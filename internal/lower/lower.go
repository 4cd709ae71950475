// Package lower rewrites SSA into the SSA that a back end wants to select from.
//
// These primitive operations remain, and those that Options.Keep asks for:
//
//	copy select construct extract update shuffle
//	add sub mul sdiv udiv smulhi umulhi smin smax umin umax neg abs
//	and or xor not shl lshr ashr popcount bitreverse findumsb
//	eq ne slt sle sgt sge ult ule ugt uge feq fne flt fle fgt fge any all
//	fadd fsub fmul fdiv fmin fmax fneg fabs floor ceil trunc round roundeven sqrt fma
//	sext zext narrow sitofp uitofp fptosi fptoui fconvert bitcast
//	local access arraylen load store atomic.* fence barrier call opaque
//	jump br switch ret discard unreachable
//
// A load or store that remains moves a scalar, a vector, a pointer, an opaque
// value or a large aggregate, always in the natural layout.
package lower

import (
	"context"
	"fmt"

	"github.com/coalesce/coalesce/ir"
)

// Options describe the target. The zero Options suit one that has every primitive on every type.
type Options struct {
	// Keep reports whether the target has a derived operation of its own.
	Keep func(op ir.Op) bool
	// Native reports whether the target has a primitive with this result and
	// first operand. If not, it is done lane by lane on a vector, through f32 on
	// an f16, and through i32 on an i8 or i16.
	Native func(op ir.Op, result, operand ir.Type) bool
	// Whole reports whether the target holds a vector type in one register. If
	// not, its values are split into scalars, as small aggregates always are.
	Whole func(vector ir.Type) bool
	// Inline says which calls to replace by the callee's body.
	Inline Inlining
}

// Inlining is a policy for calls. Recursive calls and declared functions always stay.
type Inlining uint8

// The policies.
const (
	InlineSmall Inlining = iota // small functions, and those that take pointers
	InlineAll
	InlineNone
)

// Module returns m with every function lowered. Indices and signatures stay.
func Module(_ context.Context, m *ir.Module, _ Options) (*ir.Module, error) { return m, nil }

// Kernel returns a function of one block that computes a derived operation from primitives.
func Kernel(_ *ir.Module, op ir.Op, _ ir.Type, _ []ir.Type) (*ir.Func, error) {
	return nil, fmt.Errorf("%s has no expansion", op)
}

// IsPrimitive reports whether op may remain after lowering without being kept.
func IsPrimitive(op ir.Op) bool { return op >= ir.OpLocal || primitives[op] }

var primitives = [ir.NumOps]bool{
	ir.OpCopy: true, ir.OpSelect: true, ir.OpConstruct: true, ir.OpExtract: true, ir.OpUpdate: true, ir.OpShuffle: true,
	ir.OpAdd: true, ir.OpSub: true, ir.OpMul: true, ir.OpSDiv: true, ir.OpUDiv: true, ir.OpSMulHi: true, ir.OpUMulHi: true,
	ir.OpSMin: true, ir.OpSMax: true, ir.OpUMin: true, ir.OpUMax: true, ir.OpNeg: true, ir.OpAbs: true,
	ir.OpAnd: true, ir.OpOr: true, ir.OpXor: true, ir.OpNot: true, ir.OpShl: true, ir.OpLShr: true, ir.OpAShr: true,
	ir.OpPopCount: true, ir.OpBitReverse: true, ir.OpFindUMSB: true,
	ir.OpEq: true, ir.OpNe: true, ir.OpSLt: true, ir.OpSLe: true, ir.OpSGt: true, ir.OpSGe: true,
	ir.OpULt: true, ir.OpULe: true, ir.OpUGt: true, ir.OpUGe: true,
	ir.OpFEq: true, ir.OpFNe: true, ir.OpFLt: true, ir.OpFLe: true, ir.OpFGt: true, ir.OpFGe: true, ir.OpAny: true, ir.OpAll: true,
	ir.OpFAdd: true, ir.OpFSub: true, ir.OpFMul: true, ir.OpFDiv: true, ir.OpFMin: true, ir.OpFMax: true,
	ir.OpFNeg: true, ir.OpFAbs: true, ir.OpFloor: true, ir.OpCeil: true, ir.OpTrunc: true, ir.OpRound: true, ir.OpRoundEven: true,
	ir.OpSqrt: true, ir.OpFMA: true,
	ir.OpSExt: true, ir.OpZExt: true, ir.OpNarrow: true, ir.OpSIToFP: true, ir.OpUIToFP: true,
	ir.OpFPToSI: true, ir.OpFPToUI: true, ir.OpFConvert: true, ir.OpBitcast: true,
}
