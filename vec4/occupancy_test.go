package vec4

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/reach"
)

func TestOccupancyAgainstArray(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var o occupancy
	for _, points := range []int{1, 16, 17, 256, 257, 5000} {
		o.reset(points)
		naive := [2][]uint64{make([]uint64, points), make([]uint64, points)}
		for range 400 {
			from, bank := r.IntN(points), r.Int32N(2)
			to := from + 1 + r.IntN(1+(points-from-1)>>r.IntN(8))
			live, lane := []reach.Interval{{From: reach.Point(from), To: reach.Point(to)}}, uint64(1)<<r.IntN(64)
			var want uint64
			for p := from; p < to; p++ {
				want |= naive[bank][p]
				naive[bank][p] |= lane
			}
			require.Equal(t, want, o.taken(bank, live))
			o.take(bank, lane, live)
		}
	}
}
