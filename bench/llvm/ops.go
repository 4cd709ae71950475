package llvm

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// templates give the instructions for an operation on scalars or vectors, the
// last of which yields the result. $a, $b and $c are the operands; $A and $R the types
// of the first and of the result; $W is $A at twice the width, and $mask its
// bools; $count is $b as an $A; $width, $last, $one and $ones are constants of
// type $A; and $1 to $9 are the results of the earlier instructions.
var templates = [ir.NumOps]string{
	ir.OpCopy: "bitcast $A $a to $R", ir.OpMove: "bitcast $A $a to $R", ir.OpBitcast: "bitcast $A $a to $R",
	ir.OpSelect: "select $A $a, $R $b, $R $c",
	ir.OpAdd:    "add $A $a, $b", ir.OpSub: "sub $A $a, $b", ir.OpMul: "mul $A $a, $b",
	ir.OpAnd: "and $A $a, $b", ir.OpOr: "or $A $a, $b", ir.OpXor: "xor $A $a, $b",
	ir.OpNot: "xor $A $a, $ones", ir.OpNeg: "sub $A zeroinitializer, $a",
	ir.OpShl: "and $A $count, $last; shl $A $a, $1", ir.OpLShr: "and $A $count, $last; lshr $A $a, $1", ir.OpAShr: "and $A $count, $last; ashr $A $a, $1",
	ir.OpSMin: binary("smin"), ir.OpSMax: binary("smax"), ir.OpUMin: binary("umin"), ir.OpUMax: binary("umax"),
	ir.OpSMulHi: highProduct("sext"), ir.OpUMulHi: highProduct("zext"),
	ir.OpAbs: "call $A @llvm.abs($A $a, i1 false)", ir.OpPopCount: unary("ctpop"), ir.OpBitReverse: unary("bitreverse"),
	ir.OpFindUMSB: "call $A @llvm.ctlz($A $a, i1 false); sub $A $last, $1",
	ir.OpFindLSB:  "call $A @llvm.cttz($A $a, i1 false); icmp eq $A $a, zeroinitializer; select $mask $2, $A $ones, $A $1",

	ir.OpEq: "icmp eq $A $a, $b", ir.OpNe: "icmp ne $A $a, $b",
	ir.OpSLt: "icmp slt $A $a, $b", ir.OpSLe: "icmp sle $A $a, $b", ir.OpSGt: "icmp sgt $A $a, $b", ir.OpSGe: "icmp sge $A $a, $b",
	ir.OpULt: "icmp ult $A $a, $b", ir.OpULe: "icmp ule $A $a, $b", ir.OpUGt: "icmp ugt $A $a, $b", ir.OpUGe: "icmp uge $A $a, $b",
	ir.OpFEq: "fcmp oeq $A $a, $b", ir.OpFNe: "fcmp une $A $a, $b", ir.OpFONe: "fcmp one $A $a, $b", ir.OpFUEq: "fcmp ueq $A $a, $b",
	ir.OpFLt: "fcmp olt $A $a, $b", ir.OpFLe: "fcmp ole $A $a, $b", ir.OpFGt: "fcmp ogt $A $a, $b", ir.OpFGe: "fcmp oge $A $a, $b",
	ir.OpFULt: "fcmp ult $A $a, $b", ir.OpFULe: "fcmp ule $A $a, $b", ir.OpFUGt: "fcmp ugt $A $a, $b", ir.OpFUGe: "fcmp uge $A $a, $b",
	ir.OpIsNaN: "fcmp uno $A $a, $a",
	ir.OpAny:   "call i1 @llvm.vector.reduce.or($A $a)", ir.OpAll: "call i1 @llvm.vector.reduce.and($A $a)",

	ir.OpFAdd: "fadd $A $a, $b", ir.OpFSub: "fsub $A $a, $b", ir.OpFMul: "fmul $A $a, $b", ir.OpFDiv: "fdiv $A $a, $b", ir.OpFNeg: "fneg $A $a",
	ir.OpFMin: binary("minnum"), ir.OpFMax: binary("maxnum"), ir.OpFMA: "call $A @llvm.fma($A $a, $A $b, $A $c)",
	ir.OpFAbs: unary("fabs"), ir.OpFloor: unary("floor"), ir.OpCeil: unary("ceil"), ir.OpTrunc: unary("trunc"),
	ir.OpRound: unary("round"), ir.OpRoundEven: unary("roundeven"), ir.OpSqrt: unary("sqrt"),

	ir.OpSExt: "sext $A $a to $R", ir.OpZExt: "zext $A $a to $R", ir.OpNarrow: "trunc $A $a to $R",
	ir.OpSIToFP: "sitofp $A $a to $R", ir.OpUIToFP: "uitofp $A $a to $R",
	ir.OpFPToSI: "call $R @llvm.fptosi.sat($A $a)", ir.OpFPToUI: "call $R @llvm.fptoui.sat($A $a)",
}

func unary(intrinsic string) string  { return "call $A @llvm." + intrinsic + "($A $a)" }
func binary(intrinsic string) string { return "call $A @llvm." + intrinsic + "($A $a, $A $b)" }

func highProduct(extend string) string {
	return extend + " $A $a to $W; " + extend + " $A $b to $W; mul $W $1, $2; zext $A $width to $W; lshr $W $3, $4; trunc $W $5 to $A"
}

// template returns "" for an operation that has none.
func (w *writer) template(in *ir.Instr) string {
	args := w.f.Args(in)
	switch op := in.Op; {
	case op == ir.OpSDiv || op == ir.OpUDiv || op == ir.OpSRem || op == ir.OpURem:
		return w.division(in)
	case op == ir.OpFConvert:
		return convert(w.f.Type(args[0]), w.f.Type(in.Result), "fpext", "fptrunc") + " $A $a to $R"
	case (op == ir.OpAny || op == ir.OpAll) && w.f.Type(args[0]) == ir.Bool:
		return templates[ir.OpCopy]
	}
	return templates[in.Op]
}

func convert(from, to ir.Type, widen, narrow string) string {
	switch {
	case from.Bits() < to.Bits():
		return widen
	case from.Bits() > to.Bits():
		return narrow
	}
	return "bitcast"
}

// division keeps LLVM from the cases that it leaves undefined, at no cost where arm64 has the instruction.
func (w *writer) division(in *ir.Instr) string {
	t, name := w.f.Type(in.Result), in.Op.String()
	if divisor, ok := w.f.Int(w.f.Args(in)[1]); ok && divisor != 0 && divisor != -1 && !w.outline {
		return name + " $A $a, $b"
	}
	divide, steps := name[:1]+"div", 1
	text := binary("aarch64." + divide)
	if t != ir.I32 && t != ir.I64 {
		text, steps = "icmp eq $A $b, zeroinitializer; select $mask $1, $A $one, $A $b; udiv $A $a, $2; select $mask $1, $A zeroinitializer, $A $3", 4
		if divide == "sdiv" { // dividing by 0 or -1 is multiplying by it
			text, steps = "add $A $b, $one; icmp ule $A $1, $one; select $mask $2, $A $one, $A $b; sdiv $A $a, $3; mul $A $a, $b; select $mask $2, $A $5, $A $4", 6
		}
	}
	if name != divide {
		text += fmt.Sprintf("; mul $A $%d, $b; sub $A $a, $%d", steps, steps+1)
	}
	return text
}

func (w *writer) instr(in *ir.Instr) {
	args, result := w.f.Args(in), w.f.Type(in.Result)
	switch template := w.template(in); {
	case in.Op == ir.OpUndef:
	case template != "" && !w.inMemory(result):
		w.expand(template, in)
	case in.Op == ir.OpZero && !w.inMemory(result):
		w.define(typeName(result) + " zeroinitializer")
	case in.Op == ir.OpShuffle, in.Op == ir.OpConstruct && result.IsVector():
		w.gather(in)
	case in.Op == ir.OpExtract && w.f.Type(args[0]).IsVector():
		w.line("%s = extractelement %s, i64 %s", w.value(in.Result), w.typed(args[0]), w.clamp(args[1], w.f.Info(args[0]).Len))
	case in.Op == ir.OpUpdate && result.IsVector():
		w.line("%s = insertelement %s, %s, i64 %s", w.value(in.Result), w.typed(args[0]), w.typed(args[2]), w.clamp(args[1], result.Lanes()))
	case w.outline:
		w.standIn(in)
	default:
		w.memory(in)
	}
}

// define makes a typed value the result of the current instruction.
func (w *writer) define(typed string) {
	w.line("%s = bitcast %s to %s", w.value(w.at.Result), typed, w.typeOf(w.at.Result))
}

func (w *writer) expand(template string, in *ir.Instr) {
	args := w.f.Args(in)
	t := w.f.Type(args[0])
	var results []string
	placeholder := func(name string) string {
		switch name {
		case "a", "b", "c":
			return w.value(args[name[0]-'a'])
		case "A":
			return typeName(t)
		case "R":
			return w.typeOf(in.Result)
		case "W":
			return strings.Replace(typeName(t), typeName(t.Scalar()), fmt.Sprint("i", 2*t.Bits()), 1)
		case "mask":
			return typeName(ir.Vec(ir.Bool, t.Lanes()))
		case "count":
			return w.temp("%s %s to %s", convert(w.f.Type(args[1]), t, "zext", "trunc"), w.typed(args[1]), typeName(t))
		case "width":
			return splat(t, uint64(t.Bits()))
		case "last":
			return splat(t, uint64(t.Bits()-1))
		case "one":
			return splat(t, 1)
		case "ones":
			return splat(t, 1<<64-1)
		}
		return results[name[0]-'1']
	}
	steps := strings.Split(template, "; ")
	for _, step := range steps[:len(steps)-1] {
		results = append(results, w.temp("%s", os.Expand(step, placeholder)))
	}
	w.line("%s = %s", w.value(in.Result), os.Expand(steps[len(steps)-1], placeholder))
}

// gather builds a vector lane by lane, which LLVM recognises as a shuffle where it is one.
func (w *writer) gather(in *ir.Instr) {
	args, t := w.f.Args(in), w.f.Type(in.Result)
	type lane struct {
		of    ir.Value
		index int
	}
	sources := args
	if in.Op == ir.OpShuffle {
		sources = args[:2]
	}
	var lanes []lane
	for _, source := range sources {
		for i := range w.f.Type(source).Lanes() {
			lanes = append(lanes, lane{source, i})
		}
	}
	vector := "undef"
	for i := range t.Lanes() {
		from := lanes[i]
		if in.Op == ir.OpShuffle {
			chosen, _ := w.f.Int(args[2+i])
			from = lanes[chosen]
		}
		element := w.value(from.of)
		if w.f.Type(from.of).IsVector() {
			element = w.temp("extractelement %s, i64 %d", w.typed(from.of), from.index)
		}
		vector = w.temp("insertelement %s %s, %s %s, i64 %d", typeName(t), vector, typeName(t.Scalar()), element, i)
	}
	w.define(typeName(t) + " " + vector)
}

// clamp returns an index as an i64 within a length, of which 0 is unknown.
func (w *writer) clamp(index ir.Value, length int) string {
	last := int64(length) - 1
	if n, ok := w.f.Int(index); ok {
		if length > 0 {
			n = min(n, last)
		}
		return fmt.Sprint(max(n, 0))
	}
	wide := w.temp("%s %s to i64", convert(w.f.Type(index), ir.I64, "sext", ""), w.typed(index))
	if length == 0 {
		return wide
	}
	return w.temp("call i64 @llvm.smin(i64 %s, i64 %d)", w.temp("call i64 @llvm.smax(i64 %s, i64 0)", wide), last)
}

// standIn reads each operand once and defines the result, in the fewest instructions that LLVM will not remove.
func (w *writer) standIn(in *ir.Instr) {
	const sink = "%sink"
	address, t := sink, w.f.Type(in.Result)
	var operands []ir.Value
	for _, arg := range w.f.Args(in) {
		switch {
		case w.f.Values[arg].IsLiteral():
		case address == sink && w.typeOf(arg) == "ptr":
			address = w.value(arg)
		default:
			operands = append(operands, arg)
		}
	}
	otherType := func(v ir.Value) bool { return w.f.Type(v) != t }
	if n := len(operands); n > 0 && n <= 3 && in.Op.IsPure() && address == sink && t.IsFloat() && !slices.ContainsFunc(operands, otherType) {
		w.line("%s = call %s @llvm.fma(%s)", w.value(in.Result), typeName(t), w.list(slices.Repeat(operands, 3)[:3], w.typed))
		return
	}
	for _, operand := range slices.Compact(operands) {
		w.line("store volatile %s, ptr %s", w.typed(operand), address)
	}
	if in.Result != ir.None {
		w.line("%s = load volatile %s, ptr %s", w.value(in.Result), typeName(t), address)
	} else if len(operands) == 0 {
		w.line("store volatile i64 0, ptr %s", address)
	}
}
