package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/reach"
)

// A search is linear because it tries only so many banks: the first few, which
// are all of the default file, and as many again from where it last left off.
const nearBanks = DefaultRegisters / bankRegisters

// file finds room among the lanes that are taken so far.
type file struct {
	occupancy
	top    int32 // registers in use
	cursor int32 // the bank at which the last long search stopped
}

func (f *file) reset(points int) {
	f.occupancy.reset(points)
	f.top, f.cursor = 0, 0
}

// request asks for up to four lanes of one register, each for its own stretch of the function.
type request struct {
	n      int
	paired bool
	live   [4][]reach.Interval
	lanes  [4]Lane // the answer
}

// free returns, for each lane asked for, those of a bank that would do.
func (f *file) free(r *request, bank int32) (free [4]uint64) {
	for i := range r.n {
		if i > 0 && slices.Equal(r.live[i], r.live[i-1]) {
			free[i] = free[i-1]
		} else {
			free[i] = ^f.taken(bank, r.live[i])
		}
	}
	return free
}

// search answers r with the lowest register below limit that it finds room in.
func (f *file) search(r *request, limit int32) bool {
	banks := (limit + bankRegisters - 1) / bankRegisters
	for bank := range min(banks, nearBanks) {
		if f.searchBank(r, bank, limit) {
			return true
		}
	}
	for range min(banks-nearBanks, nearBanks) {
		if f.cursor < nearBanks || f.cursor >= banks {
			f.cursor = nearBanks
		}
		if f.searchBank(r, f.cursor, limit) {
			return true
		}
		f.cursor++
	}
	return false
}

// searchTop answers r from the highest registers in use, or else with a new one.
func (f *file) searchTop(r *request) {
	f.cursor = max(f.top-1, 0) / bankRegisters
	for !f.searchBank(r, f.cursor, f.top+1) {
		f.cursor++
	}
}

func (f *file) searchBank(r *request, bank, limit int32) bool {
	allowed := laneMask(0, 4*(limit-bank*bankRegisters))
	if r.n == 1 {
		free := allowed &^ f.taken(bank, r.live[0])
		r.lanes[0] = Lane(bank*bankLanes) + Lane(bits.TrailingZeros64(free))
		return free != 0
	}
	free, candidates := f.free(r, bank), everyX&allowed
	for _, lanes := range free[:r.n] {
		lanes |= lanes >> 2
		candidates &= lanes | lanes>>1
	}
	for ; candidates != 0; candidates &= candidates - 1 {
		if r.match(bank*bankRegisters+int32(bits.TrailingZeros64(candidates)/4), &free) {
			return true
		}
	}
	return false
}

// searchRun returns the first of n registers in a row that are free in the intervals.
func (f *file) searchRun(n int32, live []reach.Interval) int32 {
	for _, bank := range [...]int32{0, f.cursor} {
		if first, ok := f.findRun(bank, n, live); ok {
			return first
		}
	}
	f.cursor = (f.cursor + nearBanks) % (f.top/bankRegisters + 1)
	return f.top
}

// findRun looks from a bank on, as far as is in proportion to n.
func (f *file) findRun(bank, n int32, live []reach.Interval) (first int32, ok bool) {
	first = bank * bankRegisters
	for limit := first + nearBanks*(bankRegisters+n); first < limit; bank++ {
		taken := f.taken(bank, live)
		for r := bank * bankRegisters; r < (bank+1)*bankRegisters; r++ {
			if taken&15 != 0 {
				first = r + 1
			} else if r+1-first == n {
				return first, true
			}
			taken >>= 4
		}
	}
	return 0, false
}

// match answers r from one register, given the free lanes of its bank.
func (r *request) match(register int32, free *[4]uint64) bool {
	var options [4]uint8
	var union uint8
	for i := range r.n {
		options[i] = uint8(free[i]>>(uint32(register)%bankRegisters*4)) & 15
		union |= options[i]
	}
	return bits.OnesCount8(union) >= r.n && r.assign(Lane(4*register), &options, 0, 0)
}

// assign tries the lanes for entry i onwards in order, so that swizzles stay plain where they can.
func (r *request) assign(x Lane, options *[4]uint8, i int, taken uint8) bool {
	if i == r.n {
		return true
	}
	rest := options[i] &^ taken
	switch {
	case !r.paired:
	case i%2 == 0:
		rest &= 0b0101
	default:
		rest &= 2 << r.lanes[i-1].Index()
	}
	for ; rest != 0; rest &= rest - 1 {
		index := bits.TrailingZeros8(rest)
		r.lanes[i] = x + Lane(index)
		if r.assign(x, options, i+1, taken|1<<index) {
			return true
		}
	}
	return false
}

func bankOf(l Lane) int32 { return int32(uint32(l) / bankLanes) }

func bitOf(l Lane) uint64 { return 1 << (uint32(l) % bankLanes) }
