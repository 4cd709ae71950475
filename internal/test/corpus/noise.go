package corpus

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/coalesce/coalesce/ir"
)

// GioNoise fills every binding of one of Gio's kernels with small numbers, which pass for tags, counts and offsets.
func GioNoise(module *ir.Module, seed uint64) map[int][]byte {
	random := rand.New(rand.NewPCG(seed, 0))
	memory := map[int][]byte{}
	for i, g := range module.Globals {
		switch g.Space {
		case ir.Handle:
			memory[i] = binary.LittleEndian.AppendUint64(nil, uint64(i))
		case ir.Storage, ir.Uniform:
			for word := range 8192 {
				n := random.Uint32N(2 + uint32(seed%4)*4)
				switch {
				case g.Binding == 1 && word < 2:
					n += 1 + random.Uint32N(40) // numbers of elements and segments
				case g.Binding == 1 && word >= 4:
					n = 4 * random.Uint32N(4096) // where each table starts
				case g.Binding == 1:
				case word < 2:
					n = 0 // no earlier error, and the first partition
				case random.IntN(16) == 0:
					n = math.Float32bits(random.Float32() * 200)
				case random.IntN(2) == 0:
					n |= random.Uint32N(4) << 16
				}
				memory[i] = binary.LittleEndian.AppendUint32(memory[i], n)
			}
		}
	}
	return memory
}
