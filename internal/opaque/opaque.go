// Package opaque holds what the stages that run code know of SPIR-V's instructions
// that the IR has no operation for. They go by the instruction's name.
package opaque

import (
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// IsNonSemantic reports whether an instruction changes no result, as a debug print does not.
func IsNonSemantic(f *ir.Func, in *ir.Instr) bool {
	return in.Op == ir.OpOpaque && in.Result == ir.None && strings.HasPrefix(f.Names[in.Sym], "NonSemantic.")
}

// Writes reports whether the named operation changes an image, which a demoted invocation must not do.
func Writes(name string) bool {
	return name == "OpImageWrite" || strings.HasPrefix(name, "OpAtomic") && name != "OpAtomicLoad"
}

// These are intrinsics. Only the arm64 stage and the passes for a dispatch make them, and they refuse one in their input.
const (
	// Cast gives a pointer's bits another type. With an i32 as a second operand, the result is the
	// address of that element of what the pointer leads to, with no check. Element 0 is the pointer itself.
	Cast = "shader.cast"
	// Halves converts between a vec2<i32> that holds four numbers of 16 bits and the vec4<i32> or vec4<f32>
	// of the same numbers, which are unsigned or floats. Integers that do not fit wrap, and floats are rounded.
	Halves = "shader.halves"
	// StoreIf is a store of a scalar or a vector that a third operand, a bool, can call off. It has no other check.
	StoreIf = "shader.storeif"
	// LoadIf is a load of what one instruction can load, which gives zero unless a second operand, a bool, holds. It has no other check.
	LoadIf = "shader.loadif"
)

// IsIntrinsic reports whether in is one of those.
func IsIntrinsic(f *ir.Func, in *ir.Instr) bool {
	return IsPure(f, in) || in.Op == ir.OpOpaque && (f.Names[in.Sym] == StoreIf || f.Names[in.Sym] == LoadIf)
}

// IsPure reports whether in is one of those that leave memory alone.
func IsPure(f *ir.Func, in *ir.Instr) bool {
	return in.Op == ir.OpOpaque && (f.Names[in.Sym] == Cast || f.Names[in.Sym] == Halves)
}

// IsCast reports whether in is a Cast.
func IsCast(f *ir.Func, in *ir.Instr) bool { return in.Op == ir.OpOpaque && f.Names[in.Sym] == Cast }

// TexelPointer returns the instruction that defines v if v is the address of a texel, for an atomic, and else nil.
func TexelPointer(f *ir.Func, v ir.Value) *ir.Instr {
	if in := f.Def(v); in != nil && in.Op == ir.OpOpaque && f.Names[in.Sym] == "OpImageTexelPointer" && in.Args.Len() > 0 {
		return in
	}
	return nil
}
