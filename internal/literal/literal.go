// Package literal reads the initial contents of a global as a literal.
package literal

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Maker is an ir.Builder or an edit.Editor.
type Maker interface {
	Const(t ir.Type, bits uint64) ir.Value
	Zero(t ir.Type) ir.Value
	Composite(t ir.Type, parts ...ir.Value) ir.Value
}

// Exists reports whether a literal can say what memory holds: of a pointer or an opaque value it can say only zero.
func Exists(types *ir.Types, t ir.Type, memory []byte) bool {
	info := types.Info(t)
	memory = memory[:min(len(memory), info.Size)]
	if IsZero(memory) || t.Scalar() != ir.Invalid {
		return true
	}
	for i := range info.Parts() {
		if part, offset := info.Part(i); !Exists(types, part, memory[min(offset, len(memory)):]) {
			return false
		}
	}
	return info.IsComposite()
}

// Make returns the value of t's shape that memory holds, where what is missing is zero. It must exist.
func Make(maker Maker, types *ir.Types, t ir.Type, memory []byte) ir.Value {
	info := types.Info(t)
	memory = memory[:min(len(memory), info.Size)]
	switch {
	case IsZero(memory):
		return maker.Zero(info.Shape)
	case t == ir.Bool:
		return maker.Const(t, 1)
	case t.IsScalar():
		var word [8]byte
		copy(word[:], memory)
		return maker.Const(t, binary.LittleEndian.Uint64(word[:]))
	}
	parts := make([]ir.Value, info.Parts())
	for i := range parts {
		part, offset := info.Part(i)
		parts[i] = Make(maker, types, part, memory[min(offset, len(memory)):])
	}
	return maker.Composite(info.Shape, parts...)
}

// IsZero reports whether every byte is.
func IsZero(memory []byte) bool {
	return !slices.ContainsFunc(memory, func(b byte) bool { return b != 0 })
}
