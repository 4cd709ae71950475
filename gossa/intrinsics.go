package gossa

import (
	"math"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/coalesce/coalesce/ir"
)

// exactMath lists the functions of package math whose every bit one operation
// gives. Sin and its kin are not here: the IR rounds them differently.
var exactMath = map[string]ir.Op{
	"Abs": ir.OpFAbs, "Ceil": ir.OpCeil, "Floor": ir.OpFloor, "Trunc": ir.OpTrunc, "Round": ir.OpRound,
	"RoundToEven": ir.OpRoundEven, "Sqrt": ir.OpSqrt, "FMA": ir.OpFMA, "IsNaN": ir.OpIsNaN,
	"Float32bits": ir.OpBitcast, "Float32frombits": ir.OpBitcast, "Float64bits": ir.OpBitcast, "Float64frombits": ir.OpBitcast,
}

// intrinsic expands a call of min, max, or a function of math or math/bits. It returns None for any other.
func (fn *function) intrinsic(call *ssa.CallCommon, t ir.Type) ir.Value {
	args := make([]ir.Value, len(call.Args))
	for _, arg := range call.Args {
		if !fn.typeOf(arg.Type()).IsScalar() {
			return ir.None
		}
	}
	for i, arg := range call.Args {
		args[i] = fn.value(arg)
	}
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		if forms, ok := extremes[callee.Name()]; ok {
			return fn.extreme(forms.pick(call.Args[0].Type(), t), t, args)
		}
	case *ssa.Function:
		if name, ok := strings.CutPrefix(callee.String(), "math."); ok {
			return fn.math(name, t, args)
		}
		if name, ok := strings.CutPrefix(callee.String(), "math/bits."); ok && len(args) > 0 {
			return fn.bits(strings.TrimRight(name, "0123456789"), t, args)
		}
	}
	return ir.None
}

var extremes = map[string]variants{
	"min": {ir.OpSMin, ir.OpUMin, ir.OpFMin},
	"max": {ir.OpSMax, ir.OpUMax, ir.OpFMax},
}

// extreme passes on a NaN, which the IR's fmin and fmax would drop.
func (fn *function) extreme(op ir.Op, t ir.Type, args []ir.Value) ir.Value {
	result := args[0]
	for _, arg := range args[1:] {
		result = fn.b.Op(op, t, result, arg)
	}
	if t.IsFloat() {
		for _, arg := range args {
			result = fn.b.Op(ir.OpSelect, t, fn.b.Op(ir.OpIsNaN, ir.Bool, arg), arg, result)
		}
	}
	return result
}

func (fn *function) math(name string, t ir.Type, args []ir.Value) ir.Value {
	b := fn.b
	switch name {
	case "Min", "Max": // unlike the built-ins, they let an infinity beat a NaN
		op, winner := ir.OpFMax, b.Float(t, math.Inf(1))
		if name == "Min" {
			op, winner = ir.OpFMin, b.Float(t, math.Inf(-1))
		}
		return b.Op(ir.OpSelect, t, b.Op(ir.OpFEq, ir.Bool, b.Op(op, t, args...), winner), winner, fn.extreme(op, t, args))
	case "Inf":
		return b.Op(ir.OpSelect, t, fn.withInt(ir.OpSLt, ir.Bool, args[0], 0), b.Float(t, math.Inf(-1)), b.Float(t, math.Inf(1)))
	case "NaN":
		return b.Float(t, math.NaN())
	case "Signbit":
		return fn.withInt(ir.OpSLt, ir.Bool, b.Op(ir.OpBitcast, ir.I64, args[0]), 0)
	case "Copysign":
		size := b.Op(ir.OpFAbs, t, args[0])
		return b.Op(ir.OpSelect, t, fn.math("Signbit", ir.Bool, args[1:]), b.Op(ir.OpFNeg, t, size), size)
	}
	if op, ok := exactMath[name]; ok {
		return b.Op(op, t, args...)
	}
	return ir.None
}

// bits takes the function's name without its width.
func (fn *function) bits(name string, t ir.Type, args []ir.Value) ir.Value {
	b, x := fn.b, args[0]
	word := b.Def(x).Type
	width := int64(word.Bits())
	switch name {
	case "OnesCount":
		return fn.resize(b.Op(ir.OpPopCount, word, x), t, true)
	case "Len": // both searches give -1 for zero
		return fn.resize(fn.withInt(ir.OpAdd, word, b.Op(ir.OpFindUMSB, word, x), 1), t, true)
	case "LeadingZeros":
		return fn.resize(b.Op(ir.OpSub, word, b.Int(word, width-1), b.Op(ir.OpFindUMSB, word, x)), t, true)
	case "TrailingZeros":
		return fn.resize(fn.withInt(ir.OpUMin, word, b.Op(ir.OpFindLSB, word, x), width), t, true)
	case "Reverse":
		return b.Op(ir.OpBitReverse, t, x)
	case "ReverseBytes":
		for step := int64(8); step < width; step *= 2 {
			low := int64(math.MaxUint64 / (uint64(1)<<step + 1)) // the lower of each pair of groups
			down := fn.withInt(ir.OpAnd, t, fn.withInt(ir.OpLShr, t, x, step), low)
			x = b.Op(ir.OpOr, t, down, fn.withInt(ir.OpShl, t, fn.withInt(ir.OpAnd, t, x, low), step))
		}
		return x
	case "RotateLeft":
		return fn.rotate(t, x, fn.resize(args[1], t, false))
	case "Mul":
		return b.Op(ir.OpConstruct, t, b.Op(ir.OpUMulHi, word, args...), b.Op(ir.OpMul, word, args...))
	case "Add":
		partial := b.Op(ir.OpAdd, word, x, args[1])
		sum := b.Op(ir.OpAdd, word, partial, args[2])
		return b.Op(ir.OpConstruct, t, sum, fn.eitherBelow(word, partial, x, sum, partial))
	case "Sub":
		partial := b.Op(ir.OpSub, word, x, args[1])
		return b.Op(ir.OpConstruct, t, b.Op(ir.OpSub, word, partial, args[2]), fn.eitherBelow(word, x, args[1], partial, args[2]))
	}
	return ir.None
}

// rotate relies on the IR taking shift counts modulo the width.
func (fn *function) rotate(t ir.Type, x, count ir.Value) ir.Value {
	var back ir.Value
	if n, ok := fn.b.Func().Int(count); ok {
		mask := int64(t.Bits() - 1)
		count, back = fn.b.Int(t, n&mask), fn.b.Int(t, -n&mask)
	} else {
		back = fn.b.Op(ir.OpNeg, t, count)
	}
	return fn.b.Op(ir.OpOr, t, fn.b.Op(ir.OpShl, t, x, count), fn.b.Op(ir.OpLShr, t, x, back))
}

// eitherBelow returns 1 if a < b or c < d, unsigned, and otherwise 0.
func (fn *function) eitherBelow(t ir.Type, a, b, c, d ir.Value) ir.Value {
	return fn.b.Op(ir.OpZExt, t, fn.b.Op(ir.OpOr, ir.Bool, fn.b.Op(ir.OpULt, ir.Bool, a, b), fn.b.Op(ir.OpULt, ir.Bool, c, d)))
}

func (fn *function) withInt(op ir.Op, t ir.Type, x ir.Value, n int64) ir.Value {
	return fn.b.Op(op, t, x, fn.number(fn.b.Def(x).Type, uint64(n)))
}
