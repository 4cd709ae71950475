package regalloc

import (
	"math"
	"slices"
)

// place is where a part of a value can be. The registers of all files come first,
// from 1; in a file that is halved, each half counts as one. Homes and slots follow.
type place int32

const nowhere place = 0

// layout is a machine as tables by place.
type layout struct {
	words    int
	files    []fileLayout
	shapes   []shape // one for each class, then two for each file
	clobbers []clobberLayout
	locs     []Loc // by register

	every, allocatable, scratch, reserved, calleeSaved set
}

type fileLayout struct {
	*File
	first       place
	scale       int32   // places to a register: 2 if the file is halved
	order       []place // nil if it is ascending
	scratch     []place
	unit, whole ClassID // the shapes of any one place, and of any one register
}

// shape is a class in places.
type shape struct {
	file        FileID
	size, align int32
	bytes       int32 // of each place
	plain       bool  // any one place will do
	restricted  bool
	starts      set      // where an operand may start, and have only registers that are allocated
	encodable   set      // those, and where it has passing registers too
	blank       partInfo // what each of its parts starts as
}

type clobberLayout struct {
	narrow, wide set // what values of up to keptBytes lose, and what the others do
	keptBytes    int32
	size         int
	files        uint64 // a bit for each that it touches
}

// spoils returns the registers in which so many bytes do not survive.
func (c *clobberLayout) spoils(bytes int32) set {
	if bytes > c.keptBytes {
		return c.wide
	}
	return c.narrow
}

// newLayout lays out a machine, with or without halving the files that have classes of halves.
func newLayout(d *Description, halved bool) *layout {
	l := &layout{files: make([]fileLayout, len(d.Files)), locs: []Loc{NoLoc}}
	for i := range d.Files {
		file, id := &l.files[i], FileID(i)
		*file = fileLayout{File: &d.Files[i], first: place(len(l.locs)), scale: 1}
		if halved && slices.ContainsFunc(d.Classes, func(c Class) bool { return c.File == id && c.Halves }) {
			file.scale = 2
		}
		for n := range file.Size {
			l.locs = append(l.locs, []Loc{id.Reg(n), id.Reg(n).Upper()}[:file.scale]...)
		}
	}
	l.words = (len(l.locs) + 63) / 64
	l.every = slices.Repeat(set{math.MaxUint64}, l.words)
	l.allocatable, l.scratch, l.reserved, l.calleeSaved = l.newSet(), l.newSet(), l.newSet(), l.newSet()
	for i := range l.files {
		l.sortRegisters(&l.files[i])
	}
	for _, class := range d.Classes {
		l.addShape(class)
	}
	for i := range l.files {
		file := &l.files[i]
		file.unit = l.addShape(Class{File: FileID(i), Size: 1, Align: 1, Halves: file.scale == 2, Bytes: file.Bytes / int(file.scale)})
		file.whole = l.addShape(Class{File: FileID(i), Size: 1, Align: 1, Bytes: file.Bytes})
	}
	for _, clobber := range d.Clobbers {
		l.addClobber(clobber)
	}
	return l
}

func (l *layout) newSet() set { return make(set, l.words) }

func (l *layout) sortRegisters(file *fileLayout) {
	include := func(s set, numbers []int) (places []place) {
		for _, n := range numbers {
			for half := range place(file.scale) {
				places = append(places, file.at(n)+half)
				s.add(file.at(n) + half)
			}
		}
		return places
	}
	if order := include(l.allocatable, file.Order); !slices.IsSorted(order) {
		file.order = order
	}
	file.scratch = include(l.scratch, file.Scratch)
	include(l.reserved, file.Reserved)
	include(l.calleeSaved, file.CalleeSaved)
}

func (l *layout) addShape(c Class) ClassID {
	file := &l.files[c.File]
	s := shape{file: c.File, size: int32(c.Size), align: int32(c.Align), bytes: int32(c.Bytes), starts: l.newSet(), encodable: l.newSet()}
	if !c.Halves && file.scale == 2 {
		s.size, s.align, s.bytes = 2*s.size, 2*s.align, int32(file.Bytes/2)
	}
	s.restricted = len(c.Only) > 0 || s.align > 1
	s.plain = s.size == 1 && !s.restricted
	s.blank = partInfo{firstGap: math.MaxInt32, bytes: s.bytes, file: s.file, traits: file.traits(), size: uint8(s.size)}
	if s.plain {
		s.blank.traits |= isSingle
	}
	only := l.newSet()
	for _, n := range c.Only {
		only.add(file.at(n))
		only.add(file.at(n+1) - 1)
	}
	var encodable, allocatable int32 // how many places in a row are, from the one at hand on
	for r := file.end() - 1; r >= file.first; r-- {
		encodable++
		allocatable++
		if l.reserved.has(r) || l.scratch.has(r) {
			encodable = 0
		}
		if !l.allocatable.has(r) {
			allocatable = 0
		}
		if int32(r-file.first)%s.align != 0 || len(c.Only) > 0 && !only.has(r) {
			continue
		}
		if encodable >= s.size {
			s.encodable.add(r)
		}
		if allocatable >= s.size {
			s.starts.add(r)
		}
	}
	l.shapes = append(l.shapes, s)
	return ClassID(len(l.shapes) - 1)
}

func (l *layout) addClobber(c Clobber) {
	out := clobberLayout{narrow: l.newSet(), wide: l.newSet(), keptBytes: int32(c.KeptBytes), size: len(c.Registers) + len(c.Trimmed)}
	for i, reg := range slices.Concat(c.Registers, c.Trimmed) {
		file := &l.files[reg.File()]
		out.files |= 1 << reg.File()
		for half := range place(file.scale) {
			out.wide.add(l.placeOf(reg) + half)
			if i < len(c.Registers) || file.scale == 2 {
				out.narrow.add(l.placeOf(reg) + half)
			}
		}
	}
	l.clobbers = append(l.clobbers, out)
}

// traits returns those of all parts in the file.
func (f *fileLayout) traits() traits {
	t := ofLanes
	if f.Uniform {
		t = ofWave
	}
	if f.order != nil {
		t |= isChoosy
	}
	return t
}

// at returns the first place of register n.
func (f *fileLayout) at(n int) place { return f.first + place(n)*place(f.scale) }

func (f *fileLayout) end() place { return f.at(f.Size) }

// best returns the first in the order of preference of some of the file's registers.
func (f *fileLayout) best(among set) place {
	for _, r := range f.order {
		if among.has(r) {
			return r
		}
	}
	return among.first()
}

func (l *layout) placeOf(reg Loc) place {
	return l.files[reg.File()].at(reg.Number()) + place(reg&upperBit)
}

// placesOf yields the places of a register, or of one half. Any other location has none.
func (l *layout) placesOf(reg Loc, half bool) func(func(place) bool) {
	return func(yield func(place) bool) {
		if reg.IsReg() && yield(l.placeOf(reg)) && !half && l.files[reg.File()].scale == 2 {
			yield(l.placeOf(reg) + 1)
		}
	}
}

func (l *layout) fileOf(r place) *fileLayout { return &l.files[l.locs[r].File()] }

func (l *layout) firstHome() place { return place(64 * l.words) }

func (l *layout) isRegister(p place) bool { return p != nowhere && p < l.firstHome() }
