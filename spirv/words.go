package spirv

import (
	"math/bits"
	"unsafe"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// bytesOf returns the memory of words. Going through encoding/binary took 7 % of the command's instructions.
func bytesOf(words []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// setWords copies a module's bytes, which are whole words and start with the magic number in either order.
func (m *Module) setWords(data []byte) {
	m.words = make([]uint32, len(data)/4)
	copy(bytesOf(m.words), data)
	m.swapped = m.words[0] != spv.Magic
	m.reorder(m.words)
}

// encode turns words into bytes of the module's order, in place.
func (m *Module) encode(words []uint32) []byte {
	m.reorder(words)
	return bytesOf(words)
}

// reorder converts between the module's byte order and the machine's.
func (m *Module) reorder(words []uint32) {
	if m.swapped {
		for i, word := range words {
			words[i] = bits.ReverseBytes32(word)
		}
	}
}
