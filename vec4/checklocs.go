package vec4

import (
	"iter"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/ir"
)

// region is the lanes of a block at one place. It is one location of the trace, and the block
// is one value, so that an update in place costs the same whatever the block's size.
//
// That is sound because no two locations that share a lane hold anything at once: a write to a
// lane clobbers the regions over it, and filling a region clobbers all else that it overlaps.
// An update in place need not, as it has just proven that its region holds its base.
type region struct {
	first Lane
	typ   ir.Type
}

// locations numbers the places of a function for its trace: lanes, then regions, then latches.
type locations struct {
	fn      *Func
	layouts *layouts
	named   []bool // by slot: an operand that is no block has this lane, or a spill does; no other lane is traced
	regions []region
	numbers map[region]int
	over    [][]int // by slot/4: the regions on that register
	dirty   []bool  // by region: it is in spoilt
	spoilt  []int
}

func newLocations(fn *Func, layouts *layouts) *locations {
	slots := 4 * fn.registerCount()
	l := &locations{fn: fn, layouts: layouts, named: make([]bool, slots), numbers: map[region]int{}, over: make([][]int, slots/4)}
	for _, b := range fn.Order {
		for _, param := range fn.Source.Params(b) {
			l.add(fn.Home(param))
		}
		for _, in := range fn.Code(b) {
			l.add(in.Dst)
			for _, m := range fn.MovesBefore(&in) {
				for i, from := range m.From {
					if m.Kind == Store && from != NoLane {
						l.trace(At(int(m.Register), i))
					}
				}
			}
			for _, arg := range fn.Args(&in) {
				l.add(arg)
			}
		}
	}
	l.dirty = make([]bool, len(l.regions))
	return l
}

// add leaves out what is outside the function's registers.
func (l *locations) add(o Operand) {
	if !o.Block || o.IsConstant() {
		for _, lane := range l.fn.Lanes(o) {
			l.trace(lane)
		}
		return
	}
	r := l.regionOf(o)
	last := r.first + Lane(l.layouts.of(r.typ).size) - 1
	if _, known := l.numbers[r]; known || r.first < 0 || !l.fn.owns(r.first) || !l.fn.owns(last) {
		return
	}
	l.numbers[r] = len(l.regions)
	for register := l.fn.slot(r.first) / 4; register <= l.fn.slot(last)/4; register++ {
		l.over[register] = append(l.over[register], len(l.regions))
	}
	l.regions = append(l.regions, r)
}

func (l *locations) trace(lane Lane) {
	if l.fn.owns(lane) {
		l.named[l.fn.slot(lane)] = true
	}
}

func (l *locations) regionOf(o Operand) region {
	return region{l.fn.Lanes(o)[0], l.fn.Source.Type(o.Value)}
}

func (l *locations) ofRegion(r region) (loc check.Loc, known bool) {
	number, known := l.numbers[r]
	return check.Loc(len(l.named) + number), known
}

func (l *locations) latch(i int) check.Loc { return check.Loc(len(l.named) + len(l.regions) + i) }

// lanes yields the offsets of r's lanes that are not padding.
func (l *locations) lanes(r region) iter.Seq[Lane] {
	return func(yield func(Lane) bool) {
		for i := range l.layouts.of(r.typ).size {
			if !l.layouts.isPadding(r.typ, i) && !yield(Lane(i)) {
				return
			}
		}
	}
}

// clobber traces that the given lanes and all of the given regions are overwritten.
func (l *locations) clobber(trace *check.Trace, lanes []Lane, regions ...region) {
	for _, lane := range lanes {
		l.spoilRegions(lane)
	}
	for _, r := range regions {
		for i := range l.lanes(r) {
			l.spoilRegions(r.first + i)
			if slot := l.fn.slot(r.first + i); l.named[slot] {
				trace.Clobber(check.Loc(slot))
			}
		}
	}
	for _, number := range l.spoilt {
		trace.Clobber(check.Loc(len(l.named) + number))
		l.dirty[number] = false
	}
	l.spoilt = l.spoilt[:0]
}

func (l *locations) clobberFile(trace *check.Trace) {
	lanes := make([]Lane, 4*l.fn.Stats.Registers)
	for i := range lanes {
		lanes[i] = Lane(i)
		trace.Clobber(check.Loc(l.fn.slot(lanes[i])))
	}
	l.clobber(trace, lanes)
}

func (l *locations) spoilRegions(lane Lane) {
	if !l.fn.owns(lane) {
		return
	}
	for _, number := range l.over[l.fn.slot(lane)/4] {
		if r := l.regions[number]; !l.dirty[number] && !l.layouts.isPadding(r.typ, int32(lane-r.first)) {
			l.dirty[number] = true
			l.spoilt = append(l.spoilt, number)
		}
	}
}

func (l *locations) name(loc check.Loc) string {
	if int(loc) < len(l.named) {
		return l.fn.laneAt(int(loc)).String()
	}
	if number := int(loc) - len(l.named); number < len(l.regions) {
		return "the block at " + string(appendRegister(nil, l.regions[number].first.Register()))
	}
	return "a moved lane"
}
