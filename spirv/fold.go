package spirv

import (
	"math"

	"github.com/coalesce/coalesce/internal/arith"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// fold evaluates an OpSpecConstantOp at the defaults, because array lengths and
// workgroup sizes depend on it. It covers all the operations that shaders may use there.
func (r *reader) fold(t *typeInfo, op spv.Op, operands []uint32) constant {
	ids := len(operands)
	switch op {
	case spv.OpCompositeExtract:
		ids = 1
	case spv.OpCompositeInsert, spv.OpVectorShuffle:
		ids = 2
	}
	if ids == 0 || ids > len(operands) || r.constantIndices(operands[:ids]) == nil {
		return constant{typ: t}
	}
	args := make([]constant, ids)
	for i := range args {
		args[i] = *r.constantAt(operands[i])
	}
	var c constant
	switch literals := operands[ids:]; op {
	case spv.OpCompositeExtract:
		c = args[0]
		for _, index := range literals {
			c = r.constantPart(c, index)
		}
	case spv.OpCompositeInsert:
		c = r.foldInsert(args[1], args[0], literals)
	case spv.OpVectorShuffle:
		c = r.foldParts(t, func(i int) constant {
			switch left := uint32(args[0].typ.value.Lanes()); {
			case i >= len(literals):
				return constant{}
			case literals[i] < left:
				return r.constantPart(args[0], literals[i])
			default:
				return r.constantPart(args[1], literals[i]-left)
			}
		})
	default:
		c = r.foldLanes(t, op, args)
	}
	if c.kind == ir.Reserved || c.typ.value != t.value {
		return constant{typ: t}
	}
	if c.kind == ir.Undef {
		return zeroConstant(t) // a move of undef is dropped, and with other defaults this may be defined
	}
	c.typ, c.fixed = t, false
	return c
}

func (r *reader) constantPart(c constant, i uint32) constant {
	switch {
	case c.kind == ir.Reserved || int(i) >= r.IR.Types.Info(c.typ.value).Parts():
		return constant{}
	case c.kind == ir.Composite:
		return r.constants[c.parts[i]]
	}
	return zeroConstant(r.partType(c.typ, uint64(i)))
}

// foldParts makes a composite of the parts that part returns.
func (r *reader) foldParts(t *typeInfo, part func(i int) constant) constant {
	n := r.IR.Types.Info(t.value).Parts()
	if n > maxReplicated || len(r.constants) > maxReplicated+4*len(r.words) {
		return constant{}
	}
	parts := make([]int32, n)
	for i := range parts {
		parts[i] = r.addConstant(part(i))
	}
	return r.compositeConstant(t, parts)
}

func (r *reader) foldInsert(base, part constant, indices []uint32) constant {
	if len(indices) == 0 || base.kind == ir.Reserved {
		return part
	}
	return r.foldParts(base.typ, func(i int) constant {
		if uint32(i) == indices[0] {
			return r.foldInsert(r.constantPart(base, indices[0]), part, indices[1:])
		}
		return r.constantPart(base, uint32(i))
	})
}

func (r *reader) foldLanes(t *typeInfo, op spv.Op, args []constant) constant {
	switch first := args[0]; {
	case len(args) > 3 || first.kind == ir.Reserved:
		return constant{}
	case op == spv.OpSelect && first.typ.value == ir.Bool && len(args) == 3:
		return args[2-first.bits]
	case t.value.IsVector():
		return r.foldParts(t, func(i int) constant {
			lanes := make([]constant, len(args))
			for n, arg := range args {
				lanes[n] = r.constantPart(arg, uint32(i))
			}
			return r.foldLanes(r.partType(t, 0), op, lanes)
		})
	case first.typ.value.IsScalar() && first.typ.value.IsFloat() && t.value.IsFloat():
		return foldFloat(op, t, ir.FloatValue(first.typ.value, first.bits))
	case first.typ.value.IsScalar() && first.typ.value.IsInt() || first.typ.value == ir.Bool:
		if bits, ok := foldInteger(op, first.typ.value, first.bits, args[len(args)-1].bits); ok {
			return scalarConstant(t, bits)
		}
	}
	return constant{}
}

func foldFloat(op spv.Op, t *typeInfo, x float64) constant {
	switch op {
	case spv.OpFConvert:
	case spv.OpQuantizeToF16:
		x = ir.FloatValue(ir.F16, ir.FloatBits(ir.F16, x))
		if math.Abs(x) < 0x1p-14 {
			x = math.Copysign(0, x)
		}
	default:
		return constant{}
	}
	return scalarConstant(t, ir.FloatBits(t.value, x))
}

func foldInteger(code spv.Op, t ir.Type, x, y uint64) (bits uint64, ok bool) {
	switch code {
	case spv.OpUConvert:
		return x, true
	case spv.OpSConvert:
		return uint64(ir.SignExtend(t, x)), true
	}
	switch op := coreOp(code); op {
	case ir.OpNeg, ir.OpNot, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpUDiv, ir.OpSDiv, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr,
		ir.OpEq, ir.OpNe, ir.OpSLt, ir.OpSLe, ir.OpSGt, ir.OpSGe, ir.OpULt, ir.OpULe, ir.OpUGt, ir.OpUGe:
		return arith.Of(op, t, t)(x, y, 0), true
	case ir.OpURem, ir.OpSRem, ir.OpSMod:
		return foldRemainder(op, t, x, y), true
	}
	return 0, false
}

// foldRemainder is here because remainders are not among the primitives of package arith.
func foldRemainder(op ir.Op, t ir.Type, x, y uint64) uint64 {
	sx, sy := ir.SignExtend(t, x), ir.SignExtend(t, y)
	switch {
	case y == 0:
		return x
	case op == ir.OpURem:
		return x % y
	case op == ir.OpSMod && sx%sy != 0 && sx^sy < 0:
		return uint64(sx%sy + sy)
	}
	return uint64(sx % sy)
}
