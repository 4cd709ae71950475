package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// vectors selects the other operations on vectors in registers, and conversions.
type vectors struct {
	*values
	lanes  *laneMoves
	floats *floats
}

// lanewise selects an operation whose result is a vector in a register.
func (s *vectors) lanewise(op ir.Op, t ir.Type, args []ir.Value) value {
	size, result := sizeOf(t), s.shapeOf(t)
	bytes := asm.Vector(asm.B, size.Bytes())
	x, y := args[0], args[len(args)-1]
	switch {
	case op.Is(ir.Compares):
		return s.compareLanes(op, x, y)
	case t.IsFloat():
		return s.floats.float(op, t, args)
	case op == ir.OpShl, op == ir.OpLShr, op == ir.OpAShr:
		return s.shiftLanes(op, t, x, y)
	case op == ir.OpUMulHi:
		low, high := s.op(asm.VUmull, asm.S2, quad, s.value(x), s.value(y)), s.op(asm.VUmull, asm.S4, quad, s.value(x), s.value(y))
		return s.op(asm.VUzp2, asm.S4, result, low, high)
	case op == ir.OpPopCount:
		halves := s.op(asm.VUaddlp, bytes, result, s.op(asm.VCnt, bytes, result, s.value(x)))
		return s.op(asm.VUaddlp, asm.Vector(asm.H, size.Bytes()/2), result, halves)
	case op == ir.OpBitReverse:
		return s.op(asm.VRbit, bytes, result, s.op(asm.VRev32, bytes, result, s.value(x)))
	case op == ir.OpFindUMSB:
		return s.op(asm.VSub, size, result, s.splatLiteral(t, 31), s.op(asm.VClz, size, result, s.value(x)))
	}
	if inverted := s.sole(y, ir.OpNot); inverted != nil && op == ir.OpAnd {
		return s.op(asm.VBic, size, result, s.value(x), s.value(inverted[0]))
	}
	if factors := s.sole(y, ir.OpMul); factors != nil && (op == ir.OpAdd || op == ir.OpSub) {
		return s.op(pick(op == ir.OpAdd, asm.VMla, asm.VMls), size, result, s.value(x), s.value(factors[0]), s.value(factors[1]))
	}
	if factors := s.sole(x, ir.OpMul); factors != nil && op == ir.OpAdd {
		return s.op(asm.VMla, size, result, s.value(y), s.value(factors[0]), s.value(factors[1]))
	}
	return s.floats.directly(op, t, s.value(x), s.value(y))
}

// halves selects opaque.Halves.
func (s *vectors) halves(to ir.Type, v ir.Value) value {
	if to.Lanes() == 2 {
		return s.op(pick(s.src.Type(v).IsFloat(), asm.VFcvtn, asm.VXtn), asm.H4, double, s.value(v))
	}
	return s.op(pick(to.IsFloat(), asm.VFcvtl, asm.VUxtl), asm.H4, quad, s.value(v))
}

// laneComparisons gives for each comparison its instruction, that for a zero on the right, and whether the operands change places.
var laneComparisons = [ir.NumOps]struct {
	op, withZero asm.Op
	swapped      bool
}{
	ir.OpEq:  {asm.VCmeq, asm.VCmeqZero, false},
	ir.OpNe:  {asm.VCmeq, asm.VCmeqZero, false},
	ir.OpSLt: {asm.VCmgt, asm.VCmltZero, true},
	ir.OpSLe: {asm.VCmge, asm.VCmleZero, true},
	ir.OpSGt: {asm.VCmgt, asm.VCmgtZero, false},
	ir.OpSGe: {asm.VCmge, asm.VCmgeZero, false},
	ir.OpULt: {asm.VCmhi, asm.Nothing, true},
	ir.OpULe: {asm.VCmhs, asm.Nothing, true},
	ir.OpUGt: {asm.VCmhi, asm.Nothing, false},
	ir.OpUGe: {asm.VCmhs, asm.Nothing, false},
	ir.OpFEq: {asm.VFcmeq, asm.VFcmeqZero, false},
	ir.OpFNe: {asm.VFcmeq, asm.VFcmeqZero, false},
	ir.OpFLt: {asm.VFcmgt, asm.VFcmltZero, true},
	ir.OpFLe: {asm.VFcmge, asm.VFcmleZero, true},
	ir.OpFGt: {asm.VFcmgt, asm.VFcmgtZero, false},
	ir.OpFGe: {asm.VFcmge, asm.VFcmgeZero, false},
}

func (s *vectors) compareLanes(op ir.Op, x, y ir.Value) (mask value) {
	t, how := s.src.Type(x), laneComparisons[op]
	size, result := sizeOf(t), s.shapeOf(t)
	switch {
	case how.withZero != asm.Nothing && s.isConstant(y, 0):
		mask = s.op(how.withZero, size, result, s.value(x))
	case how.swapped:
		mask = s.op(how.op, size, result, s.value(y), s.value(x))
	default:
		mask = s.op(how.op, size, result, s.value(x), s.value(y))
	}
	if op == ir.OpNe || op == ir.OpFNe {
		mask = s.op(asm.VNot, size, result, mask)
	}
	if size == asm.D2 {
		mask = s.op(asm.VXtn, asm.S2, double, mask)
	}
	return mask
}

func (s *vectors) shiftLanes(op ir.Op, t ir.Type, x, count ir.Value) value {
	size, result, mask := sizeOf(t), s.shapeOf(t), uint64(t.Bits()-1)
	if n, ok := s.constant(count); ok {
		if n&mask == 0 {
			return s.value(x)
		}
		return s.inst(asm.Inst{Op: shifts[op].lanes, Size: size, Imm: int64(n & mask)}, result, s.value(x))
	}
	var by value
	if s.src.Type(count) == t {
		by = s.value(count)
	} else {
		var lanes [4]lane
		for i := range t.Lanes() {
			lanes[i].of = s.lanes.element(count, i)
		}
		by = s.lanes.assemble(t, lanes[:t.Lanes()])
	}
	by = s.op(asm.VAnd, size, result, by, s.splatLiteral(t, mask))
	if op != ir.OpShl {
		by = s.op(asm.VNeg, size, result, by)
	}
	return s.op(pick(op == ir.OpAShr, asm.VSshl, asm.VUshl), size, result, s.value(x), by)
}

func (s *vectors) blend(t ir.Type, mask, x, y value) value {
	return s.emit(mach.Blend, asm.Inst{Size: sizeOf(t)}, s.shapeOf(t), mask, x, y)
}

// reduce selects any or all.
func (s *vectors) reduce(op ir.Op, v ir.Value) value {
	x, all := s.value(v), op == ir.OpAll
	switch s.src.Type(v).Lanes() {
	case 1:
		return x
	case 2:
		x = s.op(pick(all, asm.VUminp, asm.VUmaxp), asm.S2, double, x, x)
	case 3:
		x = s.inst(asm.Inst{Op: asm.InsLane, Size: asm.S, Amount: 3}, quad, x, x)
		fallthrough
	default:
		x = s.op(pick(all, asm.VUminv, asm.VUmaxv), asm.S4, single, x)
	}
	return s.lanes.scalar(ir.Bool, lane{of: x})
}
