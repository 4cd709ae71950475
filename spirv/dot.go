package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// dotProduct says how an integer dot product extends its operands, and whether it adds to a third with saturation.
type dotProduct struct {
	extend      [2]ir.Op
	accumulates bool
}

var dotProducts = map[spv.Op]dotProduct{
	spv.OpSDot: {[2]ir.Op{ir.OpSExt, ir.OpSExt}, false}, spv.OpSDotAccSat: {[2]ir.Op{ir.OpSExt, ir.OpSExt}, true},
	spv.OpUDot: {[2]ir.Op{ir.OpZExt, ir.OpZExt}, false}, spv.OpUDotAccSat: {[2]ir.Op{ir.OpZExt, ir.OpZExt}, true},
	spv.OpSUDot: {[2]ir.Op{ir.OpSExt, ir.OpZExt}, false}, spv.OpSUDotAccSat: {[2]ir.Op{ir.OpSExt, ir.OpZExt}, true},
}

// dot spells out an integer dot product, if in is one on types that the IR has.
func (r *funcReader) dot(in spv.Inst) bool {
	how, known := dotProducts[in.Op()]
	if !known {
		return false
	}
	t, operands := r.typeAt(in[1]).value, [2]ir.Value{r.value(in[3]), r.value(in[4])}
	from := r.f.Type(operands[0])
	packed := from == ir.I32
	if !t.IsScalar() || !t.IsInt() || r.f.Type(operands[1]) != from || !packed && (!from.IsVector() || !from.IsInt() || from.Bits() > t.Bits()) {
		return false
	}
	if packed {
		from = ir.Vec(ir.I8, 4)
	}
	op := func(op ir.Op, t ir.Type, args ...ir.Value) ir.Value { return r.pin(r.b.Op(op, t, args...)) }
	sum, last := r.b.Zero(t), r.b.Zero(t)
	for lane := range from.Lanes() {
		var factors [2]ir.Value
		for i, v := range operands {
			if packed {
				factors[i] = op(ir.OpNarrow, ir.I8, op(ir.OpLShr, ir.I32, v, r.number(uint32(8*lane))))
			} else {
				factors[i] = op(ir.OpExtract, from.Scalar(), v, r.number(uint32(lane)))
			}
			if from.Bits() < t.Bits() {
				factors[i] = op(how.extend[i], t, factors[i])
			}
		}
		sum, last = op(ir.OpAdd, t, sum, last), op(ir.OpMul, t, factors[0], factors[1])
	}
	if !how.accumulates {
		r.emit(ir.OpAdd, in, sum, last)
		return true
	}
	product, accumulator := op(ir.OpAdd, t, sum, last), r.value(in[5])
	sum = op(ir.OpAdd, t, product, accumulator)
	if how.extend[0] == ir.OpZExt {
		r.emit(ir.OpSelect, in, op(ir.OpULt, ir.Bool, sum, product), r.b.Int(t, -1), sum)
		return true
	}
	// A sum has overflowed if its sign differs from those of both its terms.
	signs := op(ir.OpAnd, t, op(ir.OpXor, t, sum, product), op(ir.OpXor, t, sum, accumulator))
	limit := op(ir.OpXor, t, op(ir.OpAShr, t, product, r.number(uint32(t.Bits()-1))), r.b.Const(t, 1<<(t.Bits()-1)-1))
	r.emit(ir.OpSelect, in, op(ir.OpSLt, ir.Bool, signs, r.b.Zero(t)), limit, sum)
	return true
}
