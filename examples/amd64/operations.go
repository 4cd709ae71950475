package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// sized fills in each # of a text: for integers the suffix of the size that they are computed in, and for floats s or d.
func sized(t ir.Type, text string) string {
	suffix := "l"
	switch t {
	case ir.I64:
		suffix = "q"
	case ir.F32:
		suffix = "s"
	case ir.F64:
		suffix = "d"
	}
	return strings.ReplaceAll(text, "#", suffix)
}

func isNarrow(t ir.Type) bool { return t == ir.I8 || t == ir.I16 }

// truncate clears the bits of a register above a type's.
func (s *selector) truncate(t ir.Type, v value) value {
	text := map[ir.Type]string{ir.Bool: "movzbl {1b}, {0l}", ir.I8: "movzbl {1b}, {0l}", ir.I16: "movzwl {1w}, {0l}", ir.I32: "movl {1l}, {0l}"}[t]
	if text == "" {
		return v
	}
	return s.compute(t, instr{text: text, takesMemory: true}, v)
}

// wrap is truncate after an instruction that has cleared the upper 32 bits itself.
func (s *selector) wrap(t ir.Type, v value) value {
	if isNarrow(t) {
		return s.truncate(t, v)
	}
	return v
}

func (s *selector) signExtend(t ir.Type, v value) value {
	text := map[ir.Type]string{ir.I8: "movsbq {1b}, {0q}", ir.I16: "movswq {1w}, {0q}", ir.I32: "movslq {1l}, {0q}"}[t]
	if text == "" {
		return v
	}
	return s.compute(ir.I64, instr{text: text, takesMemory: true}, v)
}

// signed prepares an operand of an instruction that reads the sign at 32 or 64 bits.
func (s *selector) signed(t ir.Type, v value) value {
	if isNarrow(t) {
		return s.signExtend(t, v)
	}
	return v
}

// immediate returns a constant as an instruction can hold it, or "".
func (s *selector) immediate(v value) string {
	if info := s.f.values[v]; info.isConstant && !info.isFloat && info.bits <= math.MaxInt32 {
		return fmt.Sprint("$", info.bits)
	}
	return ""
}

func (s *selector) binary(t ir.Type, name string, x, y value) value {
	if t.IsFloat() {
		return s.compute(t, instr{text: sized(t, name+"s# {2}, {0}"), form: twoAddress, takesMemory: true}, x, y)
	}
	if imm := s.immediate(y); imm != "" {
		return s.compute(t, instr{text: sized(t, name+"# "+imm+", {0#}"), form: twoAddress}, x)
	}
	return s.compute(t, instr{text: sized(t, name+"# {2#}, {0#}"), form: twoAddress, takesMemory: true}, x, y)
}

func (s *selector) operation(in *ir.Instr) value {
	args, t := s.list(s.source.Args(in)), s.source.Type(in.Result)
	s.value(in.Result) // refuses its type
	if s.err != nil || len(args) == 0 && (in.Op == ir.OpZero || in.Op == ir.OpUndef) {
		return s.constant(t, 0)
	}
	switch op := in.Op; op {
	case ir.OpCopy, ir.OpZExt:
		return args[0]
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		return s.wrap(t, s.binary(t, op.String(), args[0], args[1]))
	case ir.OpMul:
		return s.wrap(t, s.binary(t, "imul", args[0], args[1]))
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		return s.binary(t, op.String()[1:], args[0], args[1])
	case ir.OpNeg:
		return s.wrap(t, s.compute(t, instr{text: sized(t, "neg# {0#}"), form: twoAddress}, args[0]))
	case ir.OpNot:
		return s.binary(t, "xor", args[0], s.constant(t, math.MaxUint64>>(64-t.Bits())))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return s.shift(t, op, args[0], args[1])
	case ir.OpSDiv, ir.OpSRem, ir.OpUDiv, ir.OpURem:
		return s.divide(t, op, args[0], args[1])
	case ir.OpSelect:
		return s.choose(t, args[0], args[1], args[2])
	case ir.OpSqrt:
		return s.compute(t, instr{text: sized(t, "sqrts# {1}, {0}"), takesMemory: true}, args[0])
	case ir.OpFNeg:
		return s.compute(t, instr{text: "xorps {2}, {0}", form: twoAddress}, args[0], s.constant(t, 1<<(t.Bits()-1)))
	case ir.OpFAbs:
		return s.compute(t, instr{text: "andps {2}, {0}", form: twoAddress}, args[0], s.constant(t, 1<<(t.Bits()-1)-1))
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFLe, ir.OpFGt, ir.OpFGe:
		return s.compareFloats(s.source.Type(s.source.Args(in)[0]), op, args[0], args[1])
	case ir.OpSExt, ir.OpNarrow, ir.OpSIToFP, ir.OpFPToSI, ir.OpFConvert, ir.OpBitcast:
		return s.convert(t, op, s.source.Type(s.source.Args(in)[0]), args[0])
	}
	if code := conditionCode(in.Op); code != "" {
		out := s.comparison(in, 1)
		out.text += "\nset" + code + " {0b}\nmovzbl {0b}, {0l}"
		return s.compute(t, out, out.operands...)
	}
	s.refuse("the operation " + in.Op.String())
	return s.constant(t, 0)
}

func (s *selector) shift(t ir.Type, op ir.Op, x, count value) value {
	name := map[ir.Op]string{ir.OpShl: "shl", ir.OpLShr: "shr", ir.OpAShr: "sar"}[op]
	if op == ir.OpAShr {
		x = s.signed(t, x)
	}
	if info := s.f.values[count]; info.isConstant {
		return s.wrap(t, s.binary(t, name, x, s.constant(ir.I32, info.bits%uint64(t.Bits()))))
	}
	if isNarrow(t) {
		count = s.binary(ir.I32, "and", count, s.constant(ir.I32, uint64(t.Bits()-1)))
	}
	return s.wrap(t, s.compute(t, instr{text: sized(t, name+"# %cl, {0#}"), form: shift}, x, count))
}

// The processor traps where the IR does not: x / 0 is 0 with x left over, and MIN / -1 is MIN.
const (
	byZero           = "cmp# $0, {3#}\njne 1f\nmov# {0#}, {1#}\nxorl %eax, %eax\njmp 3f\n1:\n"
	unsignedDivision = byZero + "xorl %edx, %edx\ndiv# {3#}\n3:"
	signedDivision   = byZero + "cmp# $-1, {3#}\njne 2f\nneg# {0#}\nxorl %edx, %edx\njmp 3f\n2:\nmov# {0#}, {1#}\nsar# $63, {1#}\nidiv# {3#}\n3:"
)

func (s *selector) divide(t ir.Type, op ir.Op, x, y value) value {
	text := unsignedDivision
	if op == ir.OpSDiv || op == ir.OpSRem {
		text, x, y = signedDivision, s.signed(t, x), s.signed(t, y)
	}
	quotient, remainder := s.newValue(false), s.newValue(false)
	s.add(instr{text: sized(t, text), form: wide, results: []value{quotient, remainder}, operands: []value{x, y}, takesMemory: true})
	if op == ir.OpSRem || op == ir.OpURem {
		return s.wrap(t, remainder)
	}
	return s.wrap(t, quotient)
}

func (s *selector) choose(t ir.Type, condition, yes, no value) value {
	text := "testb {2b}, {2b}\ncmovneq {3q}, {0q}"
	if t.IsFloat() {
		text = "testb {2b}, {2b}\nje 1f\nmovq {3}, {0}\n1:"
	}
	return s.compute(t, instr{text: text, form: twoAddress, takesMemory: true}, no, condition, yes)
}

func conditionCode(op ir.Op) string {
	return map[ir.Op]string{
		ir.OpEq: "e", ir.OpNe: "ne", ir.OpSLt: "l", ir.OpSLe: "le", ir.OpSGt: "g", ir.OpSGe: "ge", ir.OpULt: "b", ir.OpULe: "be", ir.OpUGt: "a", ir.OpUGe: "ae",
	}[op]
}

// comparison returns the start of an instruction with so many results, which sets the flags.
func (s *selector) comparison(in *ir.Instr, results int) instr {
	args, t := s.list(s.source.Args(in)), s.source.Type(s.source.Args(in)[0])
	if strings.HasPrefix(in.Op.String(), "s") {
		args = []value{s.signed(t, args[0]), s.signed(t, args[1])}
	}
	if imm := s.immediate(args[1]); imm != "" {
		return instr{text: sized(t, fmt.Sprintf("cmp# %s, {%d#}", imm, results)), operands: args[:1], takesMemory: true}
	}
	return instr{text: sized(t, fmt.Sprintf("cmp# {%d#}, {%d#}", results+1, results)), operands: args, takesMemory: true}
}

func (s *selector) compareFloats(t ir.Type, op ir.Op, x, y value) value {
	if op == ir.OpFGt || op == ir.OpFGe {
		x, y = y, x
	}
	name := map[ir.Op]string{ir.OpFEq: "cmpeq", ir.OpFNe: "cmpneq", ir.OpFLt: "cmplt", ir.OpFGt: "cmplt", ir.OpFLe: "cmple", ir.OpFGe: "cmple"}[op]
	return s.compute(ir.Bool, instr{text: "movd {1}, {0l}\nandl $1, {0l}"}, s.binary(t, name, x, y))
}

func (s *selector) convert(to ir.Type, op ir.Op, from ir.Type, x value) value {
	switch {
	case from == to:
		return x
	case op == ir.OpSExt:
		return s.truncate(to, s.signExtend(from, x))
	case op == ir.OpNarrow:
		return s.truncate(to, x)
	case op == ir.OpSIToFP:
		return s.compute(to, instr{text: sized(to, "cvtsi2s#q {1q}, {0}"), takesMemory: true}, s.signExtend(from, x))
	case op == ir.OpFConvert:
		return s.compute(to, instr{text: sized(from, "cvts#2") + sized(to, "s# {1}, {0}"), takesMemory: true}, x)
	case op == ir.OpBitcast:
		return s.truncate(to, s.compute(to, instr{text: "movq {1q}, {0q}", takesMemory: true}, x))
	}
	return s.saturate(to, s.convert(ir.F64, ir.OpFConvert, from, x))
}

// saturate converts a double to the nearest integer of a type towards zero, and NaN to 0.
func (s *selector) saturate(t ir.Type, x value) value {
	lowest := uint64(1) << (t.Bits() - 1)
	limit := func(sign float64) value { return s.constant(ir.F64, math.Float64bits(sign*float64(lowest))) }
	n := s.truncate(t, s.compute(t, instr{text: "cvttsd2si {1}, {0q}", takesMemory: true}, x))
	n = s.choose(t, s.compareFloats(ir.F64, ir.OpFGe, x, limit(1)), s.constant(t, lowest-1), n)
	n = s.choose(t, s.compareFloats(ir.F64, ir.OpFLe, x, limit(-1)), s.constant(t, lowest), n)
	return s.choose(t, s.compareFloats(ir.F64, ir.OpFNe, x, x), s.constant(t, 0), n)
}
