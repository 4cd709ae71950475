package isel

import (
	"math"
	"math/bits"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/internal/pass/ranges"
	"github.com/coalesce/coalesce/ir"
)

// defineRange gives the result of the instruction at hand its interval, and tightens that by its bound.
func (s *values) defineRange() {
	s.ranges.Define(s.in)
	if v := s.in.Result; s.isNatural(v) {
		s.ranges.Bound(v, int64(s.upperOf(v)))
	}
}

// upperOf returns a bound on the bits of v that an operation on its type reads.
func (s *values) upperOf(v ir.Value) uint64 {
	def := &s.src.Values[v]
	if def.IsLiteral() {
		return def.Bits
	}
	upper := min(s.upper[s.selected[v]], ones(widthOf(intSize(def.Type))))
	if ranges.Tracks(def.Type) && s.ranges.Of(v).Low >= 0 {
		return min(upper, uint64(s.ranges.Of(v).High))
	}
	return upper
}

// isNatural reports whether the integer v is known not to be negative.
func (s *values) isNatural(v ir.Value) bool {
	return s.upperOf(v) < 1<<(s.src.Type(v).Bits()-1)
}

// bound returns a bound on the result of an operation, by which clamps and extensions can be left out.
func (s *values) bound(op ir.Op, size asm.Size, x, y ir.Value) uint64 {
	a, b := s.upperOf(x), s.upperOf(y)
	n, constant := s.constant(y)
	exact := s.src.Type(x) >= ir.I32 // immediates of narrower types may have been sign-extended
	switch {
	case op == ir.OpAnd, op == ir.OpUMin, op == ir.OpSMin && s.isNatural(x) && s.isNatural(y):
		return min(a, b)
	case op == ir.OpOr, op == ir.OpXor:
		return ones(uint64(bits.Len64(a | b)))
	case op == ir.OpSMax && (s.isNatural(x) || s.isNatural(y)):
		return min(max(a, b), ones(widthOf(size)-1))
	case constant && (op == ir.OpLShr || op == ir.OpAShr && s.isNatural(x)):
		return a >> (n & (widthOf(size) - 1))
	case constant && op == ir.OpUDiv:
		return a / max(n, 1)
	case op == ir.OpPopCount:
		return widthOf(size)
	case op == ir.OpSub && exact:
		return s.remainderBound(x, y)
	case !exact || a|b > math.MaxUint32:
	case op == ir.OpAdd:
		return a + b
	case op == ir.OpMul:
		return a * b
	case op == ir.OpShl && b < 32:
		return a << b
	}
	return math.MaxUint64
}

// remainderBound returns a bound on x - y, which is small if y is x / n * n.
func (s *values) remainderBound(x, y ir.Value) uint64 {
	if product := s.local(y, ir.OpMul); product != nil {
		quotient := s.local(product[0], ir.OpUDiv)
		if quotient == nil && s.isNatural(x) && s.isNatural(product[1]) {
			quotient = s.local(product[0], ir.OpSDiv)
		}
		if n, ok := s.constant(product[1]); ok && quotient != nil && quotient[0] == x && s.isConstant(quotient[1], n) {
			return n - 1
		}
	}
	return math.MaxUint64
}
