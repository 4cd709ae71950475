package regalloc

import (
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// limits says which registers the walk may use: those below the budget, and below the step that it is trying.
type limits struct {
	layout *layout
	files  []fileLimit
	usable set
	starts []set // by shape

	arena    setArena
	pressure []int32 // by point
}

type fileLimit struct {
	top, most int // the numbers below which the walk keeps now, and at the worst
	usable    set
	places    int  // how many that leaves it
	measured  bool // it has a granule or tuples
	planned   bool // and room for its peak, since a plan that leaves much out only costs moves; see planner
	peak      int  // the most places that are live at once, if it is measured
	stored    int  // how many parts the last walk stored
	called    bool // a call spoils some of it
	fits      bool // nothing should need to be stored
}

func (l *limits) ofFile(file FileID) set { return l.files[file].usable }

// start finds the lowest step that could hold the function.
func (l *limits) start(lowered *lowerer, budget []int) {
	fn := lowered.function
	l.layout, l.files = fn.layout, scratch.Zeroed(l.files, len(fn.layout.files))
	for id := range l.files {
		limit, file := &l.files[id], &l.layout.files[id]
		limit.most = file.Size
		if id < len(budget) && budget[id] > 0 {
			limit.most = min(limit.most, budget[id])
		}
		limit.top = limit.most
		limit.measured = fn.tuples>>id&1 != 0 || file.Granule > 0 && fn.concerns(FileID(id))
		if !limit.measured {
			continue
		}
		limit.called = fn.spoilt.meets(l.layout.shapes[file.unit].starts)
		var highestFixed int
		limit.peak, highestFixed = l.measure(lowered, FileID(id))
		if file.Granule > 0 {
			limit.top = min(limit.most, round.Up(max(highestFixed, l.topFor(file, limit.peak)), file.Granule))
		}
	}
	l.apply()
}

// topFor returns the number below which a file has so many places to allocate.
func (l *limits) topFor(file *fileLayout, places int) (top int) {
	for places = max(places, 1); top < file.Size && places > 0; top++ {
		if l.layout.allocatable.has(file.at(top)) {
			places -= int(file.scale)
		}
	}
	return top
}

// raise takes a file up a step, and reports whether it can.
func (l *limits) raise(file FileID) bool {
	if file == noFile || l.files[file].top == l.files[file].most {
		return false
	}
	limit := &l.files[file]
	limit.top = min(limit.most, limit.top+l.layout.files[file].Granule)
	l.apply()
	return true
}

// raiseForStores raises each file that has parts among those stored, unless its last step spared none, as when calls are the cause.
func (l *limits) raiseForStores(parts []partInfo, stored []part) (raised bool) {
	for id := range FileID(len(l.files)) {
		limit, count := &l.files[id], 0
		if limit.top == limit.most {
			continue
		}
		for _, p := range stored {
			if parts[p].file == id {
				count++
			}
		}
		if count > 0 && (limit.stored == 0 || count < limit.stored) && l.raise(id) {
			raised = true
		}
		limit.stored = count
	}
	return raised
}

func (l *limits) apply() {
	layout := l.layout
	l.arena.reset(layout.words)
	l.starts = scratch.Sized(l.starts, len(layout.shapes))
	for i := range layout.shapes {
		shape := &layout.shapes[i]
		file, top := &layout.files[shape.file], l.files[shape.file].top
		l.starts[i] = shape.starts
		if top < file.Size {
			l.starts[i] = l.arena.clone(shape.starts)
			l.starts[i].removeFrom(max(file.first, file.at(top)-place(shape.size)+1))
		}
	}
	l.usable = l.arena.empty()
	for id := range l.files {
		limit := &l.files[id]
		limit.usable = l.starts[layout.files[id].unit]
		l.usable.addAll(limit.usable)
		limit.places = limit.usable.count()
		limit.planned = limit.measured && limit.places > 0 && limit.peak <= limit.places
		limit.fits = limit.planned && !limit.called
	}
}

// measure returns the most places of a file that are needed at once, and the number after the highest fixed register that is for allocation.
func (l *limits) measure(lowered *lowerer, file FileID) (peak, highestFixed int) {
	fn := lowered.function
	l.pressure = scratch.Zeroed(l.pressure, fn.live.Points()+2)
	pressure := l.pressure
	add := func(from, to reach.Point) {
		pressure[from]++
		pressure[to]--
	}
	for _, p := range fn.defs {
		switch info := &fn.parts[p]; {
		case info.file != file || info.group == noPart:
		case info.firstGap >= info.death:
			add(info.birth, info.death)
		default:
			for _, live := range fn.intervals(p) {
				add(live.From, live.To)
			}
		}
	}
	for _, need := range lowered.needs {
		if info := &fn.parts[need.part]; info.file == file && !fn.liveAt(need.part, need.at) {
			add(need.at, need.at+1)
		}
	}
	for _, site := range lowered.hazards.sites {
		if loc := l.layout.locs[site.reg]; loc.File() == file {
			highestFixed = max(highestFixed, loc.Number()+1)
		}
	}
	live := int32(0)
	for _, change := range l.pressure {
		live += change
		peak = max(peak, int(live))
	}
	return peak, highestFixed
}
