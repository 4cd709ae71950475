package isel

import (
	"math/bits"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/ir"
)

// integers selects arithmetic on integer registers.
type integers struct{ *values }

func (s *integers) arithmetic(op ir.Op, size asm.Size, x, y ir.Value) value {
	switch op {
	case ir.OpAdd, ir.OpSub:
		return s.add(op == ir.OpSub, size, x, y)
	case ir.OpMul:
		return s.multiply(size, x, y)
	case ir.OpSDiv, ir.OpUDiv:
		return s.divide(op == ir.OpSDiv, size, x, y)
	case ir.OpSMulHi, ir.OpUMulHi:
		if size == asm.X {
			return s.op(pick(op == ir.OpSMulHi, asm.Smulh, asm.Umulh), size, word, s.value(x), s.value(y))
		}
		return s.immediate(asm.LsrImm, asm.X, s.op(pick(op == ir.OpSMulHi, asm.Smull, asm.Umull), asm.X, word, s.value(x), s.value(y)), 32)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return s.logic(op, size, x, y)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return s.shift(op, size, x, y)
	case ir.OpNot, ir.OpNeg:
		operand := s.shifted(x, op == ir.OpNot)
		return s.inst(operand.apply(pick(op == ir.OpNot, asm.Mvn, asm.Neg), size), word, operand.value)
	case ir.OpAbs:
		flags := s.inst(asm.Inst{Op: asm.CmpImm, Size: size}, status, s.value(x))
		return s.inst(asm.Inst{Op: asm.Csneg, Size: size, Mod: asm.GE}, word, s.value(x), s.value(x), flags)
	case ir.OpPopCount:
		bytes := s.op(asm.VCnt, asm.B8, double, s.op(asm.FmovToFloat, size, double, s.value(x)))
		return s.op(asm.FmovToInt, asm.S, word, s.op(asm.VAddv, asm.B8, single, bytes))
	case ir.OpBitReverse:
		return s.op(asm.Rbit, size, word, s.value(x))
	case ir.OpFindUMSB:
		return s.op(asm.Sub, size, word, s.number(widthOf(size)-1), s.op(asm.Clz, size, word, s.value(x)))
	}
	return s.refuse()
}

// flexible is a last operand, with the shift or extension that the instruction applies to it.
type flexible struct {
	value    value
	mod      asm.Mod
	amount   uint8
	extended bool
	absorbed bool // it saves an instruction
}

func (o flexible) apply(op asm.Op, size asm.Size) asm.Inst {
	return asm.Inst{Op: op, Size: size, Mod: o.mod, Amount: o.amount}
}

// constantShift returns v as another value shifted by a constant, if it is that, and in this block.
func (s *integers) constantShift(v ir.Value) (of ir.Value, mod asm.Mod, amount uint8, ok bool) {
	in, t := s.src.Def(v), s.src.Type(v)
	if in == nil || s.src.Values[v].Block != s.block || t < ir.I32 {
		return v, asm.LSL, 0, false
	}
	args := s.src.Args(in)
	switch in.Op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if n, ok := s.constant(args[1]); ok {
			return args[0], shifts[in.Op].mod, uint8(n) & uint8(t.Bits()-1), true
		}
	case ir.OpMul:
		if n, ok := s.constant(args[1]); ok && bits.OnesCount64(n) == 1 {
			return args[0], asm.LSL, uint8(bits.TrailingZeros64(n)), true
		}
	}
	return v, asm.LSL, 0, false
}

// funnel returns high and low if x | y is the two side by side, shifted right by amount.
func (s *integers) funnel(x, y ir.Value) (high, low ir.Value, amount uint8, ok bool) {
	high, leftMod, left, ok := s.constantShift(x)
	low, rightMod, right, alsoOK := s.constantShift(y)
	if leftMod == asm.LSR {
		high, leftMod, left, low, rightMod, right = low, rightMod, right, high, leftMod, left
	}
	return high, low, right, ok && alsoOK && leftMod == asm.LSL && rightMod == asm.LSR && int(left+right) == s.src.Type(x).Bits()
}

// shifted returns v as the last operand of an instruction that can shift it, and perhaps rotate it.
func (s *integers) shifted(v ir.Value, rotates bool) flexible {
	if s.uses[v] == 1 {
		if of, mod, amount, ok := s.constantShift(v); ok {
			return flexible{value: s.value(of), mod: mod, amount: amount, absorbed: true}
		}
		if args := s.local(v, ir.OpOr); args != nil && rotates {
			if high, low, amount, ok := s.funnel(args[0], args[1]); ok && high == low {
				return flexible{value: s.value(low), mod: asm.ROR, amount: amount, absorbed: true}
			}
		}
	}
	return flexible{value: s.value(v)}
}

var extensions = [...]ir.Op{ir.OpSExt, ir.OpZExt}

// addend is shifted for an instruction that can also extend its last operand.
func (s *integers) addend(v ir.Value) flexible {
	inner, amount := v, uint8(0)
	if of, mod, by, ok := s.constantShift(v); ok && mod == asm.LSL && by <= 4 && s.uses[v] == 1 {
		inner, amount = of, by
	}
	for _, op := range extensions {
		if args := s.sole(inner, op); args != nil && s.src.Type(args[0]) != ir.Bool {
			mod := pick(op.Is(ir.Signed), asm.SXTB, asm.UXTB)
			return flexible{s.value(args[0]), mod + asm.Mod(s.src.Type(args[0])-ir.I8), amount, true, true}
		}
	}
	return s.shifted(v, false)
}

func (s *integers) add(subtract bool, size asm.Size, x, y ir.Value) value {
	if !subtract && s.isLiteral(x) {
		x, y = y, x
	}
	if n, ok := s.src.Int(y); ok && asm.FitsArith(max(n, -n)) {
		return s.immediate(pick(subtract == (n < 0), asm.AddImm, asm.SubImm), size, s.value(x), max(n, -n))
	}
	last := s.addend(y)
	if !last.absorbed && s.sole(y, ir.OpMul) == nil && !subtract {
		x, y = y, x
		last = s.addend(y)
	}
	switch factors := s.sole(y, ir.OpMul); {
	case last.extended:
		return s.inst(last.apply(pick(subtract, asm.SubExt, asm.AddExt), size), word, s.value(x), last.value)
	case !last.absorbed && factors != nil:
		return s.op(pick(subtract, asm.Msub, asm.Madd), size, word, s.value(factors[0]), s.value(factors[1]), s.valueOrZero(x))
	}
	return s.inst(last.apply(pick(subtract, asm.Sub, asm.Add), size), word, s.valueOrZero(x), last.value)
}

func (s *integers) multiply(size asm.Size, x, y ir.Value) value {
	switch n, ok := s.constant(y); {
	case ok && bits.OnesCount64(n) == 1:
		return s.immediate(asm.LslImm, size, s.value(x), int64(bits.TrailingZeros64(n)))
	case ok && bits.OnesCount64(n-1) == 1:
		return s.inst(asm.Inst{Op: asm.Add, Size: size, Amount: uint8(bits.TrailingZeros64(n - 1))}, word, s.value(x), s.value(x))
	}
	for _, op := range extensions {
		a, b := s.local(x, op), s.local(y, op)
		if a != nil && b != nil && s.src.Type(a[0]) == ir.I32 && s.src.Type(b[0]) == ir.I32 {
			return s.op(pick(op.Is(ir.Signed), asm.Smull, asm.Umull), size, word, s.value(a[0]), s.value(b[0]))
		}
	}
	return s.op(asm.Mul, size, word, s.value(x), s.value(y))
}

// divide needs no guard: the machine gives 0 for x/0 and MIN for MIN/-1, as the IR does.
func (s *integers) divide(signed bool, size asm.Size, x, y ir.Value) value {
	if n, ok := s.constant(y); ok && bits.OnesCount64(n) == 1 && (!signed || s.isNatural(x) && s.isNatural(y)) {
		return s.immediate(asm.LsrImm, size, s.value(x), int64(bits.TrailingZeros64(n)))
	}
	return s.op(pick(signed, asm.Sdiv, asm.Udiv), size, word, s.value(x), s.value(y))
}

// logicals gives the forms of and, or and xor.
var logicals = [ir.NumOps]struct{ plain, immediate, inverted asm.Op }{
	ir.OpAnd: {asm.And, asm.AndImm, asm.Bic}, ir.OpOr: {asm.Orr, asm.OrrImm, asm.Orn}, ir.OpXor: {asm.Eor, asm.EorImm, asm.Eon},
}

func (s *integers) logic(op ir.Op, size asm.Size, x, y ir.Value) value {
	if n, ok := s.constant(y); ok {
		of, mod, amount, isShift := s.constantShift(x)
		if width := uint64(bits.Len64(n)); op == ir.OpAnd && isShift && mod != asm.LSL && n == ones(width) && n != 0 && uint64(amount)+width <= widthOf(size) {
			return s.inst(asm.Inst{Op: asm.Ubfx, Size: size, Amount: amount, Imm: int64(width)}, word, s.value(of))
		}
		if asm.FitsLogical(size, int64(n)) {
			return s.immediate(logicals[op].immediate, size, s.value(x), int64(n))
		}
	}
	if high, low, amount, ok := s.funnel(x, y); ok && op != ir.OpAnd {
		return s.inst(asm.Inst{Op: asm.Extr, Size: size, Imm: int64(amount)}, word, s.value(high), s.value(low))
	}
	if !s.shifted(y, true).absorbed && s.sole(y, ir.OpNot) == nil {
		x, y = y, x
	}
	plain := logicals[op].plain
	if inverted := s.sole(y, ir.OpNot); inverted != nil && s.src.Type(y) != ir.Bool {
		y, plain = inverted[0], logicals[op].inverted
	}
	last := s.shifted(y, true)
	return s.inst(last.apply(plain, size), word, s.value(x), last.value)
}

// shifts gives the forms of each shift.
var shifts = [ir.NumOps]struct {
	plain, immediate, lanes asm.Op
	mod                     asm.Mod
}{
	ir.OpShl:  {asm.Lsl, asm.LslImm, asm.VShlImm, asm.LSL},
	ir.OpLShr: {asm.Lsr, asm.LsrImm, asm.VUshrImm, asm.LSR},
	ir.OpAShr: {asm.Asr, asm.AsrImm, asm.VSshrImm, asm.ASR},
}

func (s *integers) shift(op ir.Op, size asm.Size, x, count ir.Value) value {
	mask := widthOf(size) - 1
	if n, ok := s.constant(count); ok {
		if masked := s.sole(x, ir.OpAnd); masked != nil && op == ir.OpShl {
			if field, ok := s.constant(masked[1]); ok && field != 0 && field&(field+1) == 0 && n&mask+uint64(bits.Len64(field)) <= widthOf(size) {
				return s.inst(asm.Inst{Op: asm.Ubfiz, Size: size, Amount: uint8(n & mask), Imm: int64(bits.Len64(field))}, word, s.value(masked[0]))
			}
		}
		return s.immediate(shifts[op].immediate, size, s.value(x), int64(n&mask))
	}
	if masked := s.local(count, ir.OpAnd); masked != nil {
		if n, ok := s.constant(masked[1]); ok && n&mask == mask {
			count = masked[0]
		}
	}
	return s.op(shifts[op].plain, size, word, s.value(x), s.value(count))
}
