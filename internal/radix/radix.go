// Package radix sorts by integer keys in linear time.
package radix

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
)

// short is the length below which comparing beats counting.
const short = 96

// Sorter orders the indices 0, 1, 2… by a key each, equal keys keeping their
// order. The zero Sorter is ready for use and reuses its memory.
type Sorter struct {
	items, spare []uint64 // key, then index
	order        []int32
}

// Add gives the next index its key.
func (s *Sorter) Add(key uint32) {
	s.items = scratch.Append(s.items, uint64(key)<<32|uint64(len(s.items)))
}

// Sort returns the indices by ascending key and starts over. The result lasts until the next Sort.
func (s *Sorter) Sort() []int32 {
	if len(s.items) < short {
		slices.Sort(s.items)
	} else {
		varying := uint64(0)
		for _, item := range s.items {
			varying |= item ^ s.items[0]
		}
		for shift := 32; shift < 64; shift += 8 {
			if uint8(varying>>shift) != 0 {
				s.distribute(shift)
			}
		}
	}
	s.order = scratch.Sized(s.order, len(s.items))
	for i, item := range s.items {
		s.order[i] = int32(item)
	}
	s.items = s.items[:0]
	return s.order
}

func (s *Sorter) distribute(shift int) {
	var next [256]int32
	for _, item := range s.items {
		next[uint8(item>>shift)]++
	}
	total := int32(0)
	for digit, count := range next {
		next[digit], total = total, total+count
	}
	sorted := scratch.Sized(s.spare, len(s.items))
	for _, item := range s.items {
		digit := uint8(item >> shift)
		sorted[next[digit]] = item
		next[digit]++
	}
	s.items, s.spare = sorted, s.items
}
