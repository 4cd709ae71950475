package asm

import "math/bits"

// FitsArith reports whether n can be added, subtracted or compared with: 12 bits, perhaps shifted by 12.
func FitsArith(n int64) bool { return n&^0xfff == 0 || n&^0xfff000 == 0 }

// FitsLogical reports whether n, cut to W or X, is a repeated run of ones.
func FitsLogical(s Size, n int64) bool { _, fits := logicalBits(s, n); return fits }

// FitsMov reports whether one instruction can make n, cut to W or X.
func FitsMov(s Size, n int64) bool { _, fits := constantBits(s, n); return fits }

// FitsOffset reports whether an access of size s can lie n bytes from its base.
func FitsOffset(s Size, n int64) bool { return isScaled(s, n) || signed(n, 9) }

// FitsPair reports whether a pair of accesses of size s can lie n bytes from their base.
func FitsPair(s Size, n int64) bool { return n&(1<<s-1) == 0 && signed(n>>s, 7) }

// FitsFmov reports whether the float of size S or D with these bits is an immediate.
func FitsFmov(s Size, n int64) bool { _, fits := floatByte(s, uint64(n)); return fits }

// FitsMovi reports whether one instruction can put n in both halves of a vector.
func FitsMovi(n int64) bool { _, fits := findPattern(uint64(n)); return fits }

func signed(n int64, width uint) bool { return n>>(width-1) == n>>63 }

func isScaled(s Size, n int64) bool { return n&^(0xfff<<s) == 0 }

// cut returns the bits of n that an operation of size W or X sees.
func cut(s Size, n int64) uint64 {
	if s == W {
		return uint64(uint32(n))
	}
	return uint64(n)
}

func logicalBits(s Size, n int64) (uint32, bool) {
	v := cut(s, n)
	if s == W {
		v |= v << 32
	}
	if v == 0 || ^v == 0 {
		return 0, false
	}
	// Turn a run of ones down to bit 0. Then the zeros at the top complete one element.
	turn := bits.TrailingZeros64(v&(v+1)) & 63
	run := bits.RotateLeft64(v, -turn)
	ones := bits.TrailingZeros64(^run)
	period := ones + bits.LeadingZeros64(run)
	if bits.RotateLeft64(v, period) != v {
		return 0, false
	}
	return uint32(period>>6<<22 | -turn&(period-1)<<16 | (-2*period|(ones-1))&63<<10), true
}

// constantBits chooses among movz, movn and orr in the order that assemblers do.
func constantBits(s Size, n int64) (uint32, bool) {
	for i, opcode := range [...]uint32{0x52800000, 0x12800000} {
		v := cut(s, n^int64(-i))
		if shift := bits.TrailingZeros64(v) & 48; v>>shift <= 0xffff {
			return opcode | uint32(shift)<<17 | uint32(v>>shift)<<5, true
		}
	}
	field, fits := logicalBits(s, n)
	return 0x320003e0 | field, fits
}

// floatByte returns the 8-bit form of a float: a sign, 3 bits of exponent and 4 of fraction.
func floatByte(s Size, v uint64) (uint32, bool) {
	if s == S {
		exponent := v >> 25 & 0x3f
		return uint32(v>>24&0x80 | v>>19&0x7f), v&(1<<19-1) == 0 && (exponent == 0x20 || exponent == 0x1f)
	}
	exponent := v >> 54 & 0x1ff
	return uint32(v>>56&0x80 | v>>48&0x7f), v&(1<<48-1) == 0 && (exponent == 0x100 || exponent == 0xff)
}

// splat is one way to fill a vector from 8 bits.
type splat struct {
	mnemonic string
	size     Size
	op, mode uint32 // the instruction's op and cmode fields
	value    uint32
	shift    uint8
	ones     bool // the shift brings in ones
}

func findPattern(v uint64) (splat, bool) {
	if tops := v & 0x8080808080808080; tops>>7*0xff == v {
		return splat{mnemonic: "movi", size: D2, op: 1, mode: 14, value: uint32(tops >> 7 * 0x0102040810204080 >> 56)}, true
	}
	if bits.RotateLeft64(v, 32) != v {
		value, fits := floatByte(D, v)
		return splat{mnemonic: "fmov", size: D2, op: 1, mode: 15, value: value}, fits
	}
	if bits.RotateLeft64(v, 8) == v {
		return splat{mnemonic: "movi", size: B16, mode: 14, value: uint32(v & 0xff)}, true
	}
	for op, mnemonic := range [...]string{"movi", "mvni"} {
		p := splat{mnemonic: mnemonic, size: S4, op: uint32(op)}
		lane := uint32(v) ^ uint32(-op)
		if lane>>16 == lane&0xffff {
			lane, p.size, p.mode = lane>>16, H8, 8
		}
		p.shift = uint8(bits.Len32(lane)-1) & 24
		p.value = lane >> p.shift
		switch below := lane & (1<<p.shift - 1); {
		case below == 0:
			p.mode |= uint32(p.shift / 4)
			return p, true
		case below == 1<<p.shift-1 && p.size == S4 && p.shift < 24:
			p.mode, p.ones = 11+uint32(p.shift/8), true
			return p, true
		}
	}
	value, fits := floatByte(S, v)
	return splat{mnemonic: "fmov", size: S4, mode: 15, value: value}, fits
}
