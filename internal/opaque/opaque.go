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

// Cast gives a pointer's bits another type. With an i32 as a second operand, the pointer is to an array, and the result is
// the address of that element, with no check. It can lead out of a buffer, so only the arm64 stage and the passes for
// a dispatch make one, and they refuse one in their input.
const Cast = "shader.cast"

// IsCast reports whether in is a Cast.
func IsCast(f *ir.Func, in *ir.Instr) bool { return in.Op == ir.OpOpaque && f.Names[in.Sym] == Cast }

// TexelPointer returns the instruction that defines v if v is the address of a texel, for an atomic, and else nil.
func TexelPointer(f *ir.Func, v ir.Value) *ir.Instr {
	if in := f.Def(v); in != nil && in.Op == ir.OpOpaque && f.Names[in.Sym] == "OpImageTexelPointer" && in.Args.Len() > 0 {
		return in
	}
	return nil
}
