package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/reach"
)

// A search is linear because it tries only so many banks: the first few, which
// are all of the default file, and as many again from where it last left off.
const nearBanks = DefaultRegisters / bankRegisters

// request asks for up to four lanes of one register, each for its own stretch of the function.
type request struct {
	n      int
	paired bool
	live   [4][]reach.Interval
	lanes  [4]Lane // the answer
}

// free returns, for each lane asked for, those of a bank that would do.
func (c *Context) free(r *request, bank int32) (free [4]uint64) {
	for i := range r.n {
		if i > 0 && slices.Equal(r.live[i], r.live[i-1]) {
			free[i] = free[i-1]
		} else {
			free[i] = ^c.file.taken(bank, r.live[i])
		}
	}
	return free
}

// search answers r with the lowest register below limit that it finds room in.
func (c *Context) search(r *request, limit int32) bool {
	banks := (limit + bankRegisters - 1) / bankRegisters
	for bank := range min(banks, nearBanks) {
		if c.searchBank(r, bank, limit) {
			return true
		}
	}
	for range min(banks-nearBanks, nearBanks) {
		if c.cursor < nearBanks || c.cursor >= banks {
			c.cursor = nearBanks
		}
		if c.searchBank(r, c.cursor, limit) {
			return true
		}
		c.cursor++
	}
	return false
}

// searchTop answers r from the highest registers in use, or else with a new one.
func (c *Context) searchTop(r *request) {
	for c.cursor = max(c.top-1, 0) / bankRegisters; !c.searchBank(r, c.cursor, c.top+1); {
		c.cursor++
	}
}

func (c *Context) searchBank(r *request, bank, limit int32) bool {
	allowed := laneMask(0, 4*(limit-bank*bankRegisters))
	if r.n == 1 {
		free := allowed &^ c.file.taken(bank, r.live[0])
		r.lanes[0] = Lane(bank*bankLanes) + Lane(bits.TrailingZeros64(free))
		return free != 0
	}
	free, candidates := c.free(r, bank), everyX&allowed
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
		if r.lanes[i] = x + Lane(bits.TrailingZeros8(rest)); r.assign(x, options, i+1, taken|rest&-rest) {
			return true
		}
	}
	return false
}

func bankOf(l Lane) int32 { return int32(uint32(l) / bankLanes) }

func bitOf(l Lane) uint64 { return 1 << (uint32(l) % bankLanes) }
