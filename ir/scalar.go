package ir

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Truncate keeps the bits that fit t's scalar.
func Truncate(t Type, bits uint64) uint64 { return bits & (1<<t.Bits() - 1) }

// SignExtend reads bits as a signed integer of t's scalar.
func SignExtend(t Type, bits uint64) int64 {
	unused := 64 - t.Bits()
	return int64(bits) << unused >> unused
}

// FloatBits rounds x, to nearest even, to t's scalar and returns its bits.
func FloatBits(t Type, x float64) uint64 {
	switch t.Scalar() {
	case F16:
		return halfBits(x)
	case F32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// FloatValue reads bits as a float of t's scalar.
func FloatValue(t Type, bits uint64) float64 {
	switch t.Scalar() {
	case F16:
		return halfValue(bits)
	case F32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func halfBits(x float64) uint64 {
	wide := math.Float64bits(x)
	sign := wide >> 48 & 0x8000
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return sign | 0x7e00 | wide>>42&0x1ff
	case x >= 65520:
		return sign | 0x7c00
	}
	_, exponent := math.Frexp(max(x, 0x1p-14))
	// A mantissa that rounds up to 2048 carries into the exponent by the addition.
	return sign | (uint64(exponent+13)<<10 + uint64(math.RoundToEven(math.Ldexp(x, 11-exponent))))
}

func halfValue(bits uint64) float64 {
	sign, exponent, mantissa := bits&0x8000<<48, int(bits>>10&31), bits&0x3ff
	if exponent == 31 {
		return math.Float64frombits(sign | 0x7ff<<52 | mantissa<<42)
	}
	if exponent > 0 {
		mantissa |= 0x400
	}
	return math.Float64frombits(sign | math.Float64bits(math.Ldexp(float64(mantissa), max(exponent, 1)-25)))
}

func quietNaN(t Type) uint64 { return FloatBits(t, math.Float64frombits(0x7ff8<<48)) }

// AppendScalar appends the literal for bits in t's scalar. ParseScalar reads it back exactly.
func AppendScalar(out []byte, t Type, bits uint64) []byte {
	switch {
	case t.Scalar() == Bool:
		return strconv.AppendBool(out, bits != 0)
	case t.IsInt():
		return strconv.AppendInt(out, SignExtend(t, bits), 10)
	}
	x := FloatValue(t, bits)
	switch size := math.Abs(x); {
	case bits == quietNaN(t):
		return append(out, "nan"...)
	case math.IsNaN(x):
		return strconv.AppendUint(append(out, "nan."...), bits, 16)
	case math.IsInf(x, 1):
		return append(out, "inf"...)
	case math.IsInf(x, -1):
		return append(out, "-inf"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(out, x, 'e', -1, max(32, t.Bits()))
	}
	out = strconv.AppendFloat(out, x, 'f', -1, max(32, t.Bits()))
	if x == math.Trunc(x) {
		out = append(out, ".0"...)
	}
	return out
}

// ParseScalar returns the bits of a literal of t's scalar. An integer may be
// written signed or unsigned, in decimal or with the prefix 0x or 0b.
func ParseScalar(t Type, text string) (uint64, error) {
	var bits uint64
	var err error
	t = t.Scalar()
	switch {
	case t == Bool && (text == "true" || text == "1"):
		bits = 1
	case t == Bool && (text == "false" || text == "0"):
	case t.IsInt():
		bits, err = parseInt(t, text)
	case t.IsFloat():
		bits, err = parseFloat(t, text)
	default:
		err = strconv.ErrSyntax
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%.40s does not fit in %s", text, scalarName(t))
	case err != nil:
		return 0, fmt.Errorf("%.40s is not a literal of type %s", text, scalarName(t))
	}
	return bits, nil
}

func parseInt(t Type, text string) (uint64, error) {
	base := 10 // base 0 alone would read a leading zero as octal
	if digits := strings.TrimLeft(text, "+-"); len(digits) > 1 && (digits[1]|0x20 == 'x' || digits[1]|0x20 == 'b') {
		base = 0
	}
	if strings.HasPrefix(text, "-") {
		n, err := strconv.ParseInt(text, base, t.Bits())
		return Truncate(t, uint64(n)), err
	}
	return strconv.ParseUint(strings.TrimPrefix(text, "+"), base, t.Bits())
}

func parseFloat(t Type, text string) (uint64, error) {
	if payload, ok := strings.CutPrefix(text, "nan."); ok {
		bits, err := strconv.ParseUint(payload, 16, t.Bits())
		if err == nil && !math.IsNaN(FloatValue(t, bits)) {
			err = strconv.ErrSyntax
		}
		return bits, err
	}
	width := 64
	if t == F32 {
		width = 32 // rounding once, not through float64
	}
	x, err := strconv.ParseFloat(text, width)
	if math.IsNaN(x) {
		return quietNaN(t), err
	}
	bits := FloatBits(t, x)
	if err == nil && !math.IsInf(x, 0) && math.IsInf(FloatValue(t, bits), 0) {
		err = strconv.ErrRange
	}
	return bits, err
}

func scalarName(t Type) string { return scalarNames[t] }

var scalarNames = [...]string{"invalid", "void", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"}
