package isel

import (
	"math"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/ir"
)

// floats selects arithmetic on floats and on vectors of them.
type floats struct {
	*values
	lanes *laneMoves
}

// direct gives the instructions that are an operation as they stand, on scalar floats and on vectors.
var direct = [ir.NumOps]struct{ scalar, vector asm.Op }{
	ir.OpFAdd: {asm.Fadd, asm.VFadd}, ir.OpFSub: {asm.Fsub, asm.VFsub}, ir.OpFMul: {asm.Fmul, asm.VFmul}, ir.OpFDiv: {asm.Fdiv, asm.VFdiv},
	ir.OpFMin: {asm.Fminnm, asm.VFminnm}, ir.OpFMax: {asm.Fmaxnm, asm.VFmaxnm},
	ir.OpFNeg: {asm.Fneg, asm.VFneg}, ir.OpFAbs: {asm.Fabs, asm.VFabs}, ir.OpSqrt: {asm.Fsqrt, asm.VFsqrt},
	ir.OpFloor: {asm.Frintm, asm.VFrintm}, ir.OpCeil: {asm.Frintp, asm.VFrintp}, ir.OpTrunc: {asm.Frintz, asm.VFrintz},
	ir.OpRound: {asm.Frinta, asm.VFrinta}, ir.OpRoundEven: {asm.Frintn, asm.VFrintn},

	ir.OpAdd: {vector: asm.VAdd}, ir.OpSub: {vector: asm.VSub}, ir.OpMul: {vector: asm.VMul},
	ir.OpSMin: {vector: asm.VSmin}, ir.OpSMax: {vector: asm.VSmax}, ir.OpUMin: {vector: asm.VUmin}, ir.OpUMax: {vector: asm.VUmax},
	ir.OpAnd: {vector: asm.VAnd}, ir.OpOr: {vector: asm.VOrr}, ir.OpXor: {vector: asm.VEor},
	ir.OpNot: {vector: asm.VNot}, ir.OpNeg: {vector: asm.VNeg}, ir.OpAbs: {vector: asm.VAbs},
	ir.OpSIToFP: {vector: asm.VScvtf}, ir.OpUIToFP: {vector: asm.VUcvtf}, ir.OpFPToSI: {vector: asm.VFcvtzs}, ir.OpFPToUI: {vector: asm.VFcvtzu},
}

// float selects an operation on floats or vectors of them.
func (s *floats) float(op ir.Op, t ir.Type, args []ir.Value) value {
	size, result, scalar := sizeOf(t), s.shapeOf(t), t.IsScalar()
	x, y := args[0], args[len(args)-1]
	switch op {
	case ir.OpFMA:
		return s.fused(t, args[0], args[1], args[2])
	case ir.OpFMin, ir.OpFMax:
		return s.directly(op, t, s.quiet(x), s.quiet(y))
	case ir.OpFMul:
		if x, by, ok := s.byLane(x, y); ok {
			return s.inst(asm.Inst{Op: pick(scalar, asm.FmulLane, asm.VFmulLane), Size: size, Amount: by.index}, result, s.value(x), by.of)
		}
	case ir.OpFAdd:
		if a, b := s.lanes.extracted(x), s.lanes.extracted(y); scalar && a.of == b.of && a.index+b.index == 1 {
			return s.op(asm.Faddp, size, result, a.of)
		}
	case ir.OpFAbs:
		if pair := s.sole(x, ir.OpFSub); pair != nil {
			return s.op(pick(scalar, asm.Fabd, asm.VFabd), size, result, s.value(pair[0]), s.value(pair[1]))
		}
	case ir.OpFNeg:
		if pair := s.sole(x, ir.OpFMul); pair != nil && scalar {
			return s.op(asm.Fnmul, size, result, s.value(pair[0]), s.value(pair[1]))
		}
	}
	return s.directly(op, t, s.value(x), s.value(y))
}

// directly selects an operation from the table. One that has a single operand ignores y.
func (s *floats) directly(op ir.Op, t ir.Type, x, y value) value {
	native := pick(t.IsScalar(), direct[op].scalar, direct[op].vector)
	if native == asm.Nothing {
		return s.refuse()
	}
	return s.op(native, sizeOf(t), s.shapeOf(t), []value{x, y}[:native.Registers()-1]...)
}

// byLane returns the factors of a product of which one is a lane that need not be moved or spread first.
func (s *floats) byLane(x, y ir.Value) (whole ir.Value, by lane, ok bool) {
	for range 2 {
		if s.src.Type(y).IsScalar() {
			by = s.lanes.extracted(y)
			ok = by.index > 0
		} else {
			by, ok = s.lanes.spread(y)
		}
		if ok {
			break
		}
		x, y = y, x
	}
	return x, by, ok
}

func (s *floats) fused(t ir.Type, x, y, addend ir.Value) value {
	size, result, negative := sizeOf(t), s.shapeOf(t), false
	for range 2 {
		if negated := s.local(x, ir.OpFNeg); negated != nil {
			x, negative = negated[0], !negative
		}
		x, y = y, x
	}
	if t.IsScalar() {
		return s.op(pick(negative, asm.Fmsub, asm.Fmadd), size, result, s.value(x), s.value(y), s.value(addend))
	}
	if x, by, ok := s.byLane(x, y); ok && !negative {
		return s.inst(asm.Inst{Op: asm.VFmlaLane, Size: size, Amount: by.index}, result, s.value(addend), s.value(x), by.of)
	}
	return s.op(pick(negative, asm.VFmls, asm.VFmla), size, result, s.value(addend), s.value(x), s.value(y))
}

// quiet returns v with no signalling NaN, for which fminnm would not return the other operand.
func (s *floats) quiet(v ir.Value) value {
	if s.isQuiet(v, 3) {
		return s.value(v)
	}
	return s.directly(ir.OpFMax, s.src.Type(v), s.value(v), s.value(v))
}

func (s *floats) isQuiet(v ir.Value, depth int) bool {
	t, in := s.src.Type(v), s.src.Def(v)
	switch {
	case !t.IsFloat():
		return t.Lanes() > 0 // an index or a condition
	case s.isLiteral(v):
		for i := range t.Lanes() {
			if math.IsNaN(ir.FloatValue(t, s.laneBits(v, i))) {
				return false
			}
		}
		return t.Lanes() > 0
	case in == nil:
		return false
	case in.Op != ir.OpFNeg && in.Op != ir.OpFAbs && !in.Op.Is(ir.Rearranges):
		return in.Op.IsArithmetic() && in.Op != ir.OpBitcast
	}
	for _, arg := range s.src.Args(in) {
		if depth == 0 || !s.isQuiet(arg, depth-1) {
			return false
		}
	}
	return true
}
