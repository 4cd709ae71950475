package regalloc

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/reach"
)

func TestOccupancyAgreesWithATable(t *testing.T) {
	const ticks, registers, widest = 100, 100, 8
	usable := make(set, 2)
	for r := range place(registers) {
		usable.add(r + 1)
	}
	var o occupancy
	o.begin(ticks)
	for at := range reach.Point(ticks) {
		o.addTick(at)
	}
	o.count()
	o.clear(usable)

	type run struct {
		period
		first, count int32
	}
	var taken []run
	isFree := func(r run) bool {
		return !slices.ContainsFunc(taken, func(other run) bool {
			return other.from < r.to && r.from < other.to && other.first < r.first+r.count && r.first < other.first+other.count
		})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		from := tick(random.IntN(ticks))
		next := run{period{from, from + 1 + tick(random.Int32N(int32(ticks-from)))}, random.Int32N(registers - widest), 1 + random.Int32N(widest)}
		for r := range int32(registers) {
			got := o.tracks[r/64].takenIn(next.period)>>(r%64)&1 == 0
			require.Equal(t, isFree(run{next.period, r, 1}), got)
			_, until := o.tracks[r/64].narrow(1<<(r%64), next.period)
			require.Equal(t, got, until == next.to)
		}
		takes := isFree(next)
		if takes {
			taken = append(taken, next)
		} else {
			i := random.IntN(len(taken))
			next = taken[i]
			taken = slices.Delete(taken, i, i+1)
		}
		o.flip(o.origin+place(next.first), next.count, next.period, takes)
	}
}
