package regalloc

import "github.com/coalesce/coalesce/reach"

// whole is a tuple that an instruction makes and others read just as it is, like most. It becomes a bundle only if something is to join it.
type whole struct {
	first    part // noPart once it is a bundle
	shape    ClassID
	size     uint8
	readLast uint32 // a bit for each part that dies in a read of all, and so keeps its register for one more point
}

// wholeMember returns the member that stands for a part of a whole.
func wholeMember(index int, k uint8) member { return member{^int32(index), int32(k)} }

func (m member) isWhole() bool { return m.bundle < 0 }

// keepsWhole reports whether an operand makes a whole or reads one.
func (b *bundler) keepsWhole(o *operand, early reach.Point) bool {
	switch {
	case o.constraint == Fixed || o.read != noPart && o.write != noPart:
		return false
	case o.read != noPart:
		return b.readWhole(o, early)
	}
	for p := o.write; p < o.write+part(o.size); p++ {
		if b.parts[p].group != p || b.groups[p].next != noPart {
			return false
		}
	}
	for k := range o.size {
		b.members[o.write+part(k)] = wholeMember(len(b.wholes), k)
	}
	b.wholes = append(b.wholes, whole{first: o.write, shape: o.shape, size: o.size})
	return true
}

func (b *bundler) readWhole(o *operand, early reach.Point) bool {
	at := b.members[o.read]
	if !at.isWhole() {
		return false
	}
	w := &b.wholes[^at.bundle]
	if w.first != o.read || w.shape != o.shape {
		return false
	}
	parts := b.parts[o.read:][:o.size]
	for k := range parts {
		if parts[k].death == early {
			w.readLast |= 1 << k
		}
	}
	return true
}

// rangesOf yields those of a whole, column by column.
func (b *bundler) rangesOf(w *whole) func(func(columnRange) bool) {
	return func(yield func(columnRange) bool) {
		for column := range int32(w.size) {
			p := w.first + part(column)
			intervals := b.intervals(p)
			for i, live := range intervals {
				if i == len(intervals)-1 {
					live.To += reach.Point(w.readLast >> column & 1)
				}
				if !yield(columnRange{column: column, Interval: live, part: p}) {
					return
				}
			}
		}
	}
}

func (b *bundler) bundleWhole(w *whole) {
	id := b.newBundle()
	fresh := &b.bundles[id]
	fresh.demands, fresh.high = append(fresh.demands, demand{0, w.shape}), int32(w.size)
	for r := range b.rangesOf(w) {
		fresh.ranges = append(fresh.ranges, r)
		b.members[r.part] = member{id, r.column}
	}
	w.first = noPart
}
