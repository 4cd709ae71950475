// Package probes holds functions that exercise each place where Go's semantics
// and the IR's differ. Tests import it and compare with Go's own build of it.
package probes

import (
	"math"
	"math/bits"
)

// All holds the probes by the names of their functions. None panics on any input.
var All = map[string]func(a, b uint64) uint64{
	"integers": integers, "conversions": conversions, "floats": floats, "mathFunctions": mathFunctions,
	"bitFunctions": bitFunctions, "aggregates": aggregates, "pointers": pointers, "loopVariables": loopVariables,
}

type digest uint64

func (d digest) add(x uint64) digest { return (d>>29 ^ d ^ digest(x)) * 0x9e3779b97f4a7c15 }

func (d digest) flag(x bool) digest {
	if x {
		return d.add(1)
	}
	return d.add(2)
}

func (d digest) float(x float64) digest {
	if math.IsNaN(x) {
		return d.add(3)
	}
	return d.add(math.Float64bits(x))
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func integers(a, b uint64) uint64 {
	signed := digest(0).add(operate[int8](a, b)).add(operate[int16](a, b)).add(operate[int32](a, b)).add(operate[int64](a, b))
	return uint64(signed.add(operate[uint8](a, b)).add(operate[uint16](a, b)).add(operate[uint32](a, b)).add(operate[uint64](a, b)))
}

func operate[T integer](a, b uint64) uint64 {
	x, y, d := T(a), T(b), digest(0)
	for _, result := range [...]T{
		x + y, x - y, x * y, x & y, x | y, x ^ y, x &^ y, -x, ^x, min(x, y, 5), max(x, y), x / 7, x % 7,
		x << b, x >> b, x << uint8(b), x >> uint8(b), x << (b & 15), x >> (b & 63), x << 7, x >> 7,
		x << (int(b>>1) &^ 1), x >> (int(b>>1) & -2), x << (int8(b&127) & -1), x << (uint16(b) & 0x107),
	} {
		d = d.add(uint64(result))
	}
	if y != 0 {
		d = d.add(uint64(x / y)).add(uint64(x % y))
	}
	d = d.float(float64(x)).float(float64(float32(x)))
	return uint64(d.flag(x < y).flag(x <= y).flag(x > y).flag(x >= y).flag(x == y).flag(x != y && x > 3))
}

// conversions stays within range, since Go leaves the rest to the machine.
func conversions(a, b uint64) uint64 {
	x := float64(int32(a)) / 3
	d := digest(0).add(uint64(int32(x))).add(uint64(int64(x * 1e9))).add(uint64(int8(float32(int8(b)) / 1.5)))
	return uint64(d.add(uint64(uint32(float64(uint32(b))))).add(uint64(float64(b>>1) * 1.5)).float(float64(float32(x))))
}

func floats(a, b uint64) uint64 {
	wide := operateOnFloats(math.Float64frombits(a), math.Float64frombits(b))
	return uint64(wide.add(uint64(operateOnFloats(math.Float32frombits(uint32(a>>32)), math.Float32frombits(uint32(b>>32))))))
}

func operateOnFloats[T float32 | float64](x, y T) (d digest) {
	for _, result := range [...]T{x + y, x - y, x * y, x / y, -x, x * 0.1, min(x, y), max(x, y, -1)} {
		d = d.float(float64(result))
	}
	return d.flag(x < y).flag(x <= y).flag(x > y).flag(x >= y).flag(x == y).flag(x != y)
}

func mathFunctions(a, b uint64) uint64 {
	x, y, d := math.Float64frombits(a), math.Float64frombits(b), digest(0)
	for _, result := range [...]float64{
		math.Abs(x), math.Ceil(x), math.Floor(x), math.Trunc(x), math.Round(x), math.RoundToEven(x), math.Sqrt(x),
		math.FMA(x, y, 0.1), math.Min(x, y), math.Max(x, y), math.Copysign(x, y), math.Inf(int(b)), math.NaN(),
	} {
		d = d.float(result)
	}
	return uint64(d.flag(math.Signbit(x)))
}

func bitFunctions(a, b uint64) uint64 {
	d := digest(0)
	for _, count := range [...]int{
		bits.OnesCount64(a), bits.OnesCount8(uint8(a)), bits.Len(uint(a)), bits.Len16(uint16(a)), bits.LeadingZeros32(uint32(a)),
		bits.LeadingZeros8(uint8(a)), bits.TrailingZeros64(a), bits.TrailingZeros16(uint16(a)),
	} {
		d = d.add(uint64(count))
	}
	high, low := bits.Mul64(a, b)
	sum, carry := bits.Add64(a, b, a&1)
	difference, borrow := bits.Sub32(uint32(a), uint32(b), uint32(b&1))
	for _, word := range [...]uint64{
		bits.Reverse64(a), uint64(bits.Reverse8(uint8(a))), bits.ReverseBytes64(a), uint64(bits.ReverseBytes32(uint32(a))),
		uint64(bits.ReverseBytes16(uint16(a))), bits.RotateLeft64(a, int(b)), uint64(bits.RotateLeft8(uint8(a), int(b))),
		uint64(bits.RotateLeft32(uint32(a), -37)), high, low, sum, carry, uint64(difference), uint64(borrow),
	} {
		d = d.add(word)
	}
	return uint64(d)
}

type record struct {
	tag   int8
	cells [3]uint16
	ok    bool
}

func aggregates(a, b uint64) uint64 {
	var table [256]uint8 // an index past 127 is not negative
	table[uint8(a)], table[255] = 7, 9
	var records [2]record
	before := records
	records[a&1].cells[b%3] = uint16(a >> 1)
	d := digest(0).flag(records == before).flag(records[0] != records[1]).add(uint64(table[uint8(b)]))
	for i := range uint64(3) {
		var fresh record // zero on every pass
		fresh.cells[i], fresh.ok = uint16(b), i == a
		fresh.tag--
		d = d.add(uint64(fresh.cells[0] + fresh.cells[2])).flag(fresh.ok).add(uint64(fresh.tag))
	}
	return uint64(d)
}

func pointers(a, b uint64) uint64 {
	d := digest(0)
	for i := range uint64(3) {
		var r record
		r.cells[i] = uint16(a)
		exchange(&r.cells[b%3], &r.cells[a%3])
		r.bump()
		d = d.add(uint64(r.cells[0])).add(uint64(r.cells[1])).add(uint64(r.tag))
	}
	return uint64(d)
}

func exchange(x, y *uint16) { *x, *y = *y+1, *x }

func (r *record) bump() { r.tag += int8(r.cells[2]) }

// Each iteration has a copy of these variables, whose address is lent.
func loopVariables(a, b uint64) uint64 {
	d := digest(0)
	for x, y := uint16(a%7), uint16(b%5); x < 20 && y < 30; x += 3 {
		exchange(&x, &y)
		if x%2 == 0 {
			continue
		}
		for r := (record{tag: int8(y)}); r.cells[2] < 3; r.cells[2]++ {
			r.bump()
			d = d.add(uint64(r.tag)).add(uint64(x))
		}
	}
	return uint64(d)
}
