package isel

import (
	"math/bits"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// conditions selects what sets the flags, and what reads them.
type conditions struct {
	*values
	integers *integers
}

// maxChain is the most comparisons that are joined by conditional compares.
const maxChain = 4

// condition is a bool held in the flags.
type condition struct {
	flags value
	holds asm.Mod
	of    ir.Value
}

func (c condition) not() condition { return condition{flags: c.flags, holds: c.holds.Not()} }

// holdsAfter gives the one that holds after each comparison.
var holdsAfter = [ir.NumOps]asm.Mod{
	ir.OpEq: asm.EQ, ir.OpNe: asm.NE,
	ir.OpSLt: asm.LT, ir.OpSLe: asm.LE, ir.OpSGt: asm.GT, ir.OpSGe: asm.GE,
	ir.OpULt: asm.LO, ir.OpULe: asm.LS, ir.OpUGt: asm.HI, ir.OpUGe: asm.HS,
	ir.OpFEq: asm.EQ, ir.OpFNe: asm.NE, ir.OpFLt: asm.MI, ir.OpFLe: asm.LS, ir.OpFGt: asm.GT, ir.OpFGe: asm.GE,
}

// satisfying gives, for each condition, flags under which it holds.
var satisfying = [...]uint8{asm.EQ: 4, asm.HS: 2, asm.MI: 8, asm.VS: 1, asm.HI: 2, asm.LT: 8, asm.LE: 4}

func isEquality(op ir.Op) bool { return op == ir.OpEq || op == ir.OpNe }

// comparison returns the instruction of the block at hand that compares to make v, or nil.
func (s *conditions) comparison(v ir.Value) *ir.Instr {
	if in := s.src.Def(v); in != nil && in.Op.Is(ir.Compares) && s.src.Values[v].Block == s.block {
		return in
	}
	return nil
}

// chain returns the parts of an and or an or whose second is a comparison, and
// whose first is one too or a further chain. Neither may have another use.
func (s *conditions) chain(v ir.Value, room int) (first ir.Value, second *ir.Instr, either bool) {
	args := s.local(v, ir.OpAnd)
	if args == nil {
		either = true
		args = s.local(v, ir.OpOr)
	}
	if args == nil || room < 2 || s.uses[args[0]] != 1 || s.uses[args[1]] != 1 {
		return ir.None, nil, false
	}
	for i := range args {
		first, second = args[i], s.comparison(args[1-i])
		if second != nil {
			if _, inner, _ := s.chain(first, room-1); inner != nil || s.comparison(first) != nil {
				return first, second, either
			}
		}
	}
	return ir.None, nil, false
}

// inFlags reports whether condition can do better for v than to test its register.
func (s *conditions) inFlags(v ir.Value) bool {
	if inverted := s.local(v, ir.OpNot); inverted != nil {
		v = inverted[0]
	}
	_, second, _ := s.chain(v, maxChain)
	return s.flags.of == v || second != nil || s.comparison(v) != nil
}

// condition brings the bool v into the flags.
func (s *conditions) condition(v ir.Value) (c condition) {
	if s.flags.of == v {
		return s.flags
	}
	if in := s.comparison(v); in != nil {
		c = s.compare(in.Op, s.src.Args(in)[0], s.src.Args(in)[1])
	} else if inverted := s.local(v, ir.OpNot); inverted != nil && s.local(inverted[0], ir.OpNot) == nil {
		return s.condition(inverted[0]).not()
	} else if first, second, either := s.chain(v, maxChain); second != nil {
		c = s.compareIf(s.condition(first), either, second)
	} else {
		c = condition{flags: s.inst(asm.Inst{Op: asm.CmpImm, Size: asm.W}, status, s.value(v)), holds: asm.NE}
	}
	c.of = v
	s.flags = c
	return c
}

func (s *conditions) compare(op ir.Op, x, y ir.Value) condition {
	t, c := s.src.Type(x), condition{holds: holdsAfter[op]}
	size := intSize(t)
	n, isInt := s.src.Int(y)
	switch masked := s.sole(x, ir.OpAnd); {
	case t.IsFloat() && s.isConstant(y, 0):
		c.flags = s.op(asm.FcmpZero, floatSize(t), status, s.value(x))
	case t.IsFloat():
		c.flags = s.op(asm.Fcmp, floatSize(t), status, s.value(x), s.value(y))
	case isInt && n == 0 && isEquality(op) && masked != nil:
		if mask, ok := s.constant(masked[1]); ok && asm.FitsLogical(size, int64(mask)) {
			c.flags = s.inst(asm.Inst{Op: asm.TstImm, Size: size, Imm: int64(mask)}, status, s.value(masked[0]))
		} else {
			c.flags = s.op(asm.Tst, size, status, s.value(masked[0]), s.value(masked[1]))
		}
	case isInt && asm.FitsArith(max(n, -n)):
		c.flags = s.inst(asm.Inst{Op: pick(n < 0, asm.CmnImm, asm.CmpImm), Size: size, Imm: max(n, -n)}, status, s.value(x))
	default:
		last := s.integers.addend(y)
		c.flags = s.inst(last.apply(pick(last.extended, asm.CmpExt, asm.Cmp), size), status, s.value(x), last.value)
	}
	return c
}

// compareIf returns the condition that both hold, or either, by a comparison that is made only if it matters.
func (s *conditions) compareIf(first condition, either bool, second *ir.Instr) condition {
	args, holds := s.src.Args(second), holdsAfter[second.Op]
	t := s.src.Type(args[0])
	in := asm.Inst{Op: asm.Ccmp, Size: intSize(t), Mod: first.holds, Amount: satisfying[holds.Not()]}
	if either {
		in.Mod, in.Amount = first.holds.Not(), satisfying[holds]
	}
	if n, ok := s.src.Int(args[1]); ok && n > -32 && n < 32 {
		in.Op, in.Imm = pick(n < 0, asm.CcmnImm, asm.CcmpImm), max(n, -n)
		return condition{flags: s.inst(in, status, s.value(args[0]), first.flags), holds: holds}
	}
	if t.IsFloat() {
		in.Op, in.Size = asm.Fccmp, floatSize(t)
	}
	return condition{flags: s.inst(in, status, s.value(args[0]), s.value(args[1]), first.flags), holds: holds}
}

func (s *conditions) set(op asm.Op, c condition) value {
	return s.inst(asm.Inst{Op: op, Size: asm.W, Mod: c.holds}, word, c.flags)
}

// mask returns a bool as 32 ones or zeros.
func (s *conditions) mask(v ir.Value) value {
	if s.inFlags(v) {
		return s.set(asm.Csetm, s.condition(v))
	}
	return s.op(asm.Neg, asm.W, word, s.value(v))
}

func (s *conditions) chooseInt(c condition, size asm.Size, x, y ir.Value) value {
	op, operand := s.alternative(y)
	if other, otherOperand := s.alternative(x); op == asm.Csel && other != asm.Csel {
		c, x, op, operand = c.not(), y, other, otherOperand
	}
	return s.inst(asm.Inst{Op: op, Size: size, Mod: c.holds}, word, s.valueOrZero(x), operand, c.flags)
}

// alternative returns the conditional select that gives v when its condition fails, and from what.
func (s *conditions) alternative(v ir.Value) (asm.Op, value) {
	n, _ := s.src.Int(v)
	switch sum := s.sole(v, ir.OpAdd); {
	case n == 1 || s.src.Type(v) == ir.Bool && s.isConstant(v, 1):
		return asm.Csinc, zr
	case n == -1:
		return asm.Csinv, zr
	case sum != nil && s.isConstant(sum[1], 1):
		return asm.Csinc, s.value(sum[0])
	}
	if negated := s.sole(v, ir.OpNeg); negated != nil {
		return asm.Csneg, s.value(negated[0])
	}
	return asm.Csel, s.valueOrZero(v)
}

// branch ends the block with a branch that is taken if v is true.
func (s *conditions) branch(v ir.Value) {
	if in := s.comparison(v); in != nil && s.src.Type(s.src.Args(in)[0]).IsInt() && s.branchOnBits(in.Op, s.src.Args(in)[0], s.src.Args(in)[1]) {
		return
	}
	if s.inFlags(v) {
		c := s.condition(v)
		s.inst(asm.Inst{Op: asm.BCond, Mod: c.holds}, nothing, c.flags)
	} else if inverted := s.sole(v, ir.OpNot); inverted != nil {
		s.branchOnBool(asm.Cbz, asm.Tbz, s.value(inverted[0]))
	} else {
		s.branchOnBool(asm.Cbnz, asm.Tbnz, s.value(v))
	}
}

// branchOnBool tests the lowest bit of a lane's mask, if the bool has just been made of that.
func (s *conditions) branchOnBool(onValue, onBit asm.Op, v value) {
	if in := s.definition(v); in != nil && s.isHere(v) && in.Op == asm.AndImm && in.Imm == 1 && in.R[1] == mach.Operand {
		s.op(onBit, asm.W, nothing, s.out.OperandsOf(int(s.out.Facts[v].Index))[0].Value)
		return
	}
	s.op(onValue, asm.W, nothing, v)
}

// branchOnBits makes a comparison and its branch one instruction, if it can.
func (s *conditions) branchOnBits(op ir.Op, x, y ir.Value) bool {
	n, ok := s.src.Int(y)
	size := intSize(s.src.Type(x))
	switch {
	case !ok:
		return false
	case n == 0 && (op == ir.OpSLt || op == ir.OpSGe), n == -1 && (op == ir.OpSLe || op == ir.OpSGt):
		s.inst(asm.Inst{Op: pick(op == ir.OpSLt || op == ir.OpSLe, asm.Tbnz, asm.Tbz), Size: size, Amount: uint8(widthOf(size) - 1)}, nothing, s.value(x))
	case n == 0 && (isEquality(op) || op == ir.OpUGt):
		if masked := s.sole(x, ir.OpAnd); masked != nil {
			if bit, ok := s.constant(masked[1]); ok && bits.OnesCount64(bit) == 1 {
				at := uint8(bits.TrailingZeros64(bit))
				s.inst(asm.Inst{Op: pick(op == ir.OpEq, asm.Tbz, asm.Tbnz), Size: pick(at < 32, asm.W, asm.X), Amount: at}, nothing, s.value(masked[0]))
				break
			}
		}
		s.op(pick(op == ir.OpEq, asm.Cbz, asm.Cbnz), size, nothing, s.value(x))
	default:
		return false
	}
	return true
}

// choosesFirst gives the comparison under which a minimum or maximum is its first operand.
var choosesFirst = [ir.NumOps]ir.Op{ir.OpSMin: ir.OpSLt, ir.OpSMax: ir.OpSGt, ir.OpUMin: ir.OpULt, ir.OpUMax: ir.OpUGt}

func (s *conditions) extreme(op ir.Op, size asm.Size, x, y ir.Value) value {
	if s.isConstant(y, 0) && op.Is(ir.Signed) {
		sign := asm.Inst{Op: pick(op == ir.OpSMax, asm.Bic, asm.And), Size: size, Mod: asm.ASR, Amount: uint8(widthOf(size) - 1)}
		return s.inst(sign, word, s.value(x), s.value(x))
	}
	c := s.compare(choosesFirst[op], x, y)
	return s.chooseInt(c, size, x, y)
}
