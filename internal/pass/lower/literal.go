package lower

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// HasLiteral reports whether a literal can say what memory holds: of a pointer or an opaque value it can say only zero.
func HasLiteral(types *ir.Types, t ir.Type, memory []byte) bool {
	info := types.Info(t)
	if memory = memory[:min(len(memory), info.Size)]; isZero(memory) || t.Scalar() != ir.Invalid {
		return true
	}
	for i := range info.Parts() {
		if part, offset := info.Part(i); !HasLiteral(types, part, memory[min(offset, len(memory)):]) {
			return false
		}
	}
	return info.IsComposite()
}

// Literal returns the value of t's shape that memory holds, where what
// is missing is zero. HasLiteral must be true of it.
func Literal(b *ir.Builder, t ir.Type, memory []byte) ir.Value {
	info := b.Func().Module.Types.Info(t)
	memory = memory[:min(len(memory), info.Size)]
	switch {
	case isZero(memory):
		return b.Zero(info.Shape)
	case t == ir.Bool:
		return b.Bool(true)
	case t.IsScalar():
		var word [8]byte
		copy(word[:], memory)
		return b.Const(t, binary.LittleEndian.Uint64(word[:]))
	}
	parts := make([]ir.Value, info.Parts())
	for i := range parts {
		part, offset := info.Part(i)
		parts[i] = Literal(b, part, memory[min(offset, len(memory)):])
	}
	return b.Composite(info.Shape, parts...)
}

func isZero(memory []byte) bool {
	return !slices.ContainsFunc(memory, func(b byte) bool { return b != 0 })
}
