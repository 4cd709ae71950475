package regalloc

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/scratch"
)

// rank returns the heads with the one first that most others agree with. Then come reads before writes, and the wider first.
func (b *bundler) rank() []int32 {
	const hashesPerHead = 16
	b.support = scratch.Zeroed(b.support, 1<<bits.Len(uint(hashesPerHead*len(b.heads))))
	for _, i := range b.heads {
		for support := range b.pairs(&b.tuples[i]) {
			*support += b.tuples[i].weight
		}
	}
	for _, i := range b.heads {
		t := &b.tuples[i]
		var sum, count int64
		for support := range b.pairs(t) {
			sum += int64(*support)
			count++
		}
		priority := 2 * uint32(min(4*sum/count, 1<<23))
		if t.write == noPart || t.next != 0 {
			priority++
		}
		b.sorter.Add(^(priority*2*maxWidth + uint32(t.size)))
	}
	return b.sorter.Sort()
}

// pairs yields the support for what an operand wants of each two of its groups that are near each other, or else of its one.
// Pairs that happen to share a hash only blur the priorities.
func (b *bundler) pairs(t *tuple) func(func(*int32) bool) {
	const near = 3
	group := func(k uint8) uint64 { return uint64(b.parts[b.partOf(t.operand, k)].group) }
	support := func(first, second, distance uint64) *int32 {
		const golden = 0x9e3779b97f4a7c15
		hash := (first<<36 ^ second<<8 ^ distance) * golden
		return &b.support[hash>>32&uint64(len(b.support)-1)]
	}
	return func(yield func(*int32) bool) {
		if t.size == 1 {
			yield(support(group(0), 0, uint64(t.fixed)))
		}
		for i := range t.size {
			for j := i + 1; j < min(t.size, i+near); j++ {
				if !yield(support(group(i), group(j), uint64(j-i))) {
					return
				}
			}
		}
	}
}
