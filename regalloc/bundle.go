package regalloc

import (
	"slices"
	"sort"

	"github.com/coalesce/coalesce/reach"
)

// bundle is parts that are best at fixed distances from each other, in columns of consecutive
// registers. The parts of one column are never live together. This is coalescing with offsets, as in Mesa's ir3.
type bundle struct {
	ranges    []columnRange // sorted by column, and then by time
	demands   []demand
	low, high int32 // its columns, from the first to the one after the last
}

// columnRange is a time for which a column is taken: by a part, or by an operand whose part is elsewhere and has to be copied.
type columnRange struct {
	column int32
	reach.Interval
	part   part
	isCopy bool
}

// demand says that a column must be one in which an operand of some shape can start.
type demand struct {
	column int32
	shape  ClassID
}

func compareRanges(a, b columnRange) int {
	if a.column != b.column {
		return int(a.column - b.column)
	}
	return int(a.From - b.From)
}

func (to *bundle) demand(d demand) {
	if !slices.Contains(to.demands, d) {
		to.demands = append(to.demands, d)
	}
}

// countBefore returns how many ranges are in earlier columns, or in the given one and over by a point.
func countBefore(ranges []columnRange, column int32, at reach.Point) int {
	return sort.Search(len(ranges), func(i int) bool {
		r := &ranges[i]
		return r.column > column || r.column == column && r.To > at
	})
}

// find returns the ranges that take a column at some time of an interval, and the index of the first.
func (to *bundle) find(column int32, during reach.Interval) (int, []columnRange) {
	low := countBefore(to.ranges, column, during.From)
	high := low
	for high < len(to.ranges) && to.ranges[high].column == column && to.ranges[high].From < during.To {
		high++
	}
	return low, to.ranges[low:high]
}

// reserve adds the range of an operand, unless its column is taken then. The last read of a part only lengthens that part's own.
func (to *bundle) reserve(r columnRange) {
	switch at, overlapping := to.find(r.column, r.Interval); {
	case len(overlapping) > 0:
	case at > 0 && to.ranges[at-1].part == r.part && to.ranges[at-1].column == r.column && to.ranges[at-1].To == r.From:
		to.ranges[at-1].To = r.To
	case len(to.ranges)-at < maxMerged:
		to.ranges = slices.Insert(to.ranges, at, r)
	}
}

// collides reports whether a column would be taken twice at once. A copy of a part is no copy once it is in that part's column.
func (to *bundle) collides(source *bundle, shift int32) bool {
	for _, r := range source.ranges {
		_, overlapping := to.find(r.column+shift, r.Interval)
		for _, other := range overlapping {
			if other.part != r.part {
				return true
			}
		}
	}
	return false
}

// absorb moves in the ranges of a bundle that does not collide. A part's own take the place of its copies.
func (to *bundle) absorb(source *bundle, shift int32) {
	for _, d := range source.demands {
		to.demand(demand{d.column + shift, d.shape})
	}
	to.low, to.high = min(to.low, source.low+shift), max(to.high, source.high+shift)
	added, emptied := source.ranges[:0], false
	for _, r := range source.ranges {
		r.column += shift
		switch _, copies := to.find(r.column, r.Interval); {
		case len(copies) == 0:
			added = append(added, r)
		case !r.isCopy:
			copies[0] = r
			for i := range copies[1:] {
				copies[i+1].From, copies[i+1].To = r.To, r.To
				emptied = true
			}
		}
	}
	if emptied {
		to.ranges = slices.DeleteFunc(to.ranges, func(r columnRange) bool { return r.From == r.To })
	}
	kept := len(to.ranges)
	to.ranges = append(to.ranges, added...)
	for i, r := range slices.Backward(added) {
		at := countBefore(to.ranges[:kept], r.column, r.From)
		copy(to.ranges[at+i+1:], to.ranges[at:kept])
		to.ranges[at+i], kept = r, at
	}
	source.ranges = source.ranges[:0]
}
