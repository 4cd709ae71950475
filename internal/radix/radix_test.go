package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortIsStable(t *testing.T) {
	var s Sorter
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 400 {
		mask, keys, want := r.Uint32()&r.Uint32()&r.Uint32(), []uint32{}, []int32{}
		for i := range n {
			keys, want = append(keys, r.Uint32()&mask), append(want, int32(i))
			s.Add(keys[i])
		}
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
		require.True(t, slices.Equal(want, s.Sort()), "%d keys", n)
	}
}
