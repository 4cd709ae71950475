package vec4

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// maxLoose is the most lanes of a value whose lanes are tracked one by one.
const maxLoose = 64

// layout numbers the lanes of a type. Parts follow each other, padded so that
// no vector straddles two registers and each 64-bit scalar has xy or zw.
type layout struct {
	// Masks of lanes, meaningful up to maxLoose.
	used   uint64 // those that are not padding
	starts uint64 // the first of each vector, or of each half of one that needs two registers
	paired uint64 // those of 64-bit scalars

	size    int32 // lanes with padding
	filled  int32 // lanes without
	align   int32
	stride  int32 // from one element to the next
	block   bool  // kept whole, in consecutive registers
	offsets []int32
}

// layouts computes the layouts of one module's types on demand.
type layouts struct {
	types  *ir.Types
	byType []layout // with no size until needed
	fields []int32  // holds the offsets of all structs
}

func (l *layouts) reset(types *ir.Types) {
	if l.types != types {
		// Scalars, vectors and matrices are the same in every module.
		l.types, l.byType, l.fields = types, l.byType[:min(len(l.byType), int(ir.Mat(ir.F64, 4, 4))+1)], l.fields[:0]
	}
	l.byType = append(l.byType, make([]layout, types.Len()-len(l.byType))...)
}

func (l *layouts) of(t ir.Type) *layout {
	lay := &l.byType[t]
	if lay.size == 0 {
		l.compute(t)
	}
	return lay
}

func (l *layouts) compute(t ir.Type) {
	info, lay := l.types.Info(t), &l.byType[t]
	switch {
	case info.Kind == ir.VectorKind:
		lay.stride = l.of(info.Elem).size
		lay.flat(lay.stride*int32(info.Len), lay.stride == 2)
	case info.Kind == ir.OpaqueKind && info.Size == 0:
		lay.flat(2, true) // a handle, as wide as a pointer
	case info.Parts() == 0:
		lay.flat(int32(info.Words), info.Words == 2)
	case info.Kind == ir.StructKind:
		l.fields = append(l.fields, make([]int32, len(info.Fields))...)
		lay.offsets = l.fields[len(l.fields)-len(info.Fields):]
		for i, field := range info.Fields {
			lay.offsets[i] = lay.add(l.of(field))
		}
	default:
		elem := l.of(info.Elem)
		lay.stride = round.Up(elem.size, elem.align)
		for range min(info.Len, maxLoose) {
			lay.add(elem)
		}
		lay.size, lay.filled = int32(info.Len-1)*lay.stride+elem.size, int32(info.Len)*elem.filled
	}
	lay.block = lay.size > maxLoose
}

func (lay *layout) flat(size int32, paired bool) {
	lay.size, lay.filled, lay.align = size, size, min(4, int32(1)<<bits.Len32(uint32(size-1)))
	lay.used = laneMask(0, size)
	lay.starts = lay.used & everyX
	if paired {
		lay.paired = lay.used
	}
}

func (lay *layout) add(part *layout) (offset int32) {
	offset = round.Up(lay.size, part.align)
	lay.size, lay.filled, lay.align = offset+part.size, lay.filled+part.filled, max(lay.align, part.align)
	lay.used |= part.used << offset
	lay.starts |= part.starts << offset
	lay.paired |= part.paired << offset
	return offset
}

// isPadding reports whether a lane of type t holds nothing.
func (l *layouts) isPadding(t ir.Type, lane int32) bool {
	for {
		lay, info := l.of(t), l.types.Info(t)
		switch {
		case lane >= lay.size || lay.filled == lay.size:
			return lane >= lay.size
		case info.Kind == ir.StructKind:
			next, _ := slices.BinarySearch(lay.offsets, lane+1)
			t, lane = info.Fields[next-1], lane-lay.offsets[next-1]
		default:
			t, lane = info.Elem, lane%lay.stride
		}
	}
}

// offset returns the first lane of part i.
func (lay *layout) offset(i int) int32 {
	if lay.offsets != nil {
		return lay.offsets[i]
	}
	return int32(i) * lay.stride
}

// whole is the mask of a value that is wanted in full. A block is tracked as one lane.
func (lay *layout) whole() uint64 {
	if lay.block {
		return 1
	}
	return lay.used
}

// entries is the length of a value's list of lanes.
func (lay *layout) entries() int32 {
	if lay.block {
		return 1
	}
	return lay.size
}

// isVector reports whether a value is one scalar or vector in one register.
func (lay *layout) isVector() bool { return lay.starts == 1 && !lay.block }

// vectors yields the lanes of a mask, vector by vector.
func (lay *layout) vectors(mask uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for mask != 0 {
			upToLowest := mask ^ (mask - 1)
			nextStart := bits.TrailingZeros64(lay.starts &^ upToLowest)
			vector := mask & laneMask(0, int32(nextStart))
			mask &^= vector
			if !yield(vector) {
				return
			}
		}
	}
}

// wholeRegisters returns the first lane of each register of which a mask has all four.
func wholeRegisters(mask uint64) uint64 {
	return mask & (mask >> 1) & (mask >> 2) & (mask >> 3) & everyX
}

// everyX has a bit for the first lane of each of sixteen registers.
const everyX = 0x1111111111111111

func laneMask(first, n int32) uint64 { return (uint64(1)<<uint32(n) - 1) << uint32(first) }

// laneOf returns where lane i of an operand's type is.
func (l *layouts) laneOf(fn *Func, o Operand, i int) Lane {
	switch {
	case o.IsConstant() || l.isPadding(fn.Source.Type(o.Value), int32(i)):
		return NoLane
	case o.Block:
		return fn.Lanes(o)[0] + Lane(i)
	}
	return fn.Lanes(o)[i]
}
