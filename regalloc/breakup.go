package regalloc

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/reach"
)

// breakUp places what it can of a piece that may fit nowhere, and queues the rest in smaller pieces. It returns the loss.
func (pl *planner) breakUp(id int32) int {
	pk := &pl.packing
	if base := pk.firstFit(id); base != nowhere {
		pk.move(id, base)
		return 0
	}
	loss := pk.loss(id)
	if pk.pieces[id].width > 1 {
		pl.dropColumns(id)
	} else {
		pl.halve(id)
	}
	return loss
}

// dropColumns puts a piece where the most columns fit, and makes a piece of each that does not.
func (pl *planner) dropColumns(id int32) {
	pk := &pl.packing
	whole, best, most := pk.pieces[id], nowhere, 0
	for base := range pk.usable.all {
		fitting := 0
		for column, free := range pk.free[:whole.width] {
			if free.has(base + place(column)) {
				fitting++
			}
		}
		if fitting > most && pk.allows(&whole, base) {
			best, most = base, fitting
		}
	}
	fits := func(i int32) int {
		if column := pk.ranges[i].column; best != nowhere && pk.free[column].has(best+place(column)) {
			return 1
		}
		return 0
	}
	ranges := pk.rangesOf(id)
	slices.SortStableFunc(ranges, func(a, b int32) int { return fits(a) - fits(b) })
	for len(ranges) > 0 && fits(ranges[0]) == 0 {
		n := 1
		for n < len(ranges) && pk.ranges[ranges[n]].column == pk.ranges[ranges[0]].column {
			n++
		}
		// The walk is better at keeping the halves of a register together.
		if column := pk.splitOff(id, int32(n)); pl.layout.files[pl.bundler.file].scale == 1 {
			pl.queue = append(pl.queue, column)
		}
		ranges = ranges[n:]
	}
	pk.move(id, best)
}

// halve makes two pieces of one that has a single column, the earlier parts and the later. A part on its own stays out of the plan.
func (pl *planner) halve(id int32) {
	pk := &pl.packing
	ranges := pk.rangesOf(id)
	birth := func(i int32) reach.Point { return pl.parts[pk.ranges[i].part].birth }
	slices.SortStableFunc(ranges, func(a, b int32) int { return cmp.Compare(birth(a), birth(b)) })
	n := len(ranges) / 2
	for n > 0 && birth(ranges[n]) == birth(ranges[n-1]) {
		n--
	}
	if n == 0 {
		n = slices.IndexFunc(ranges, func(i int32) bool { return birth(i) != birth(ranges[0]) })
	}
	if n > 0 {
		pl.queue = append(pl.queue, id, pk.splitOff(id, int32(n)))
	}
}
