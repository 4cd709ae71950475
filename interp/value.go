package interp

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Value is a value of an IR type. The zero Value stands for no result.
type Value struct {
	Type ir.Type
	// Bits holds every scalar in order, zero-extended. A pointer takes one word,
	// and an opaque value one for every eight bytes, at least one.
	Bits []uint64
}

// Int returns the scalar or vector of type t with the given lanes, wrapped.
func Int(t ir.Type, lanes ...int64) Value {
	v := Value{t, make([]uint64, len(lanes))}
	for i, n := range lanes {
		v.Bits[i] = ir.Truncate(t, uint64(n))
	}
	return v
}

// Float returns the scalar, vector or matrix of type t with the given lanes, rounded.
func Float(t ir.Type, lanes ...float64) Value {
	v := Value{t, make([]uint64, len(lanes))}
	for i, x := range lanes {
		v.Bits[i] = ir.FloatBits(t, x)
	}
	return v
}

// Int returns a lane of an integer scalar or vector, sign-extended.
func (v Value) Int(lane int) int64 { return ir.SignExtend(v.Type, v.Bits[lane]) }

// Float returns a lane of a float scalar, vector or matrix.
func (v Value) Float(lane int) float64 { return ir.FloatValue(v.Type, v.Bits[lane]) }

// Equal reports whether v and w have the same type and bits. All NaNs count as
// equal, because no operation defines their payload.
func (v Value) Equal(types *ir.Types, w Value) bool {
	if v.Type != w.Type || len(v.Bits) != len(w.Bits) {
		return false
	}
	if slices.Equal(v.Bits, w.Bits) {
		return true
	}
	i, equal := 0, true
	eachWord(types, v.Type, 0, func(t ir.Type, _, _ int) {
		bothNaN := t.IsFloat() && math.IsNaN(ir.FloatValue(t, v.Bits[i])) && math.IsNaN(ir.FloatValue(t, w.Bits[i]))
		equal = equal && (v.Bits[i] == w.Bits[i] || bothNaN)
		i++
	})
	return equal
}

// eachWord visits the words of a value of type t with their place in memory.
func eachWord(types *ir.Types, t ir.Type, offset int, visit func(t ir.Type, offset, size int)) {
	info := types.Info(t)
	if !info.IsComposite() {
		for at := 0; at < max(1, info.Size); at += 8 {
			visit(t, offset+at, min(8, info.Size-at))
		}
	}
	for i := range info.Parts() {
		part, at := info.Part(i)
		eachWord(types, part, offset+at, visit)
	}
}

func handleWords(info *ir.TypeInfo) int { return max(1, (info.Size+7)/8) }
