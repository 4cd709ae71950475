// Package plain holds small programs in plain Go that import without any opaque
// operation. Each makes its input from a seed and returns a digest of its output,
// so the Go compiler's build of it is an outside judge of every stage.
//
// Float products are converted before they are added, since Go may otherwise fuse the two.
package plain

import "math"

func next(state uint32) uint32 { return state*1664525 + 1013904223 }

// unit maps a state to [0, 1).
func unit(state uint32) float32 { return float32(float32(state>>8) * 0x1p-24) }

func mix(digest, word uint32) uint32 { return (digest ^ word) * 16777619 }

func mixFloat(digest uint32, x float32) uint32 { return mix(digest, math.Float32bits(x)) }

func fold(wide uint64) uint32 { return uint32(wide) ^ uint32(wide>>32) }

func randomInts(state uint32) (xs [48]int32) {
	for i := 0; i < len(xs); i++ {
		state = next(state)
		xs[i] = int32(state) >> 12
	}
	return xs
}

func digestInts(xs *[48]int32) (digest uint32) {
	for i := 0; i < len(xs); i++ {
		digest = mix(digest, uint32(xs[i]))
	}
	return digest
}
