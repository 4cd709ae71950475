package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// halfJoiner makes one edit of two that carry the halves of one register of a value.
// In a file with halves the allocator moves every half by itself, also those of whole values.
type halfJoiner struct {
	*Result
	layout *layout
	// By half of a register or a slot: 1 + the index of the last edit that reads it, and that writes it.
	lastRead, lastWrite []int32
	joined              []bool  // by edit: it has become part of another
	moved               []int32 // by edit: its index without those
}

func (j *halfJoiner) join(r *Result, l *layout) {
	j.Result, j.layout = r, l
	halves := len(l.locs) + 2*len(r.Slots)
	j.lastRead, j.lastWrite = scratch.Zeroed(j.lastRead, halves), scratch.Zeroed(j.lastWrite, halves)
	j.joined = scratch.Zeroed(j.joined, len(r.Edits))
	for i := range r.Instrs {
		j.joinAmong(r.Instrs[i])
	}
	for e := range r.Edges {
		j.joinAmong(r.Edges[e].Edits)
	}
	j.compact()
}

func (j *halfJoiner) joinAmong(span Span) {
	first := span.Start // that a later edit may join
	for i := span.Start; i < span.End; i++ {
		if edit := &j.Edits[i]; edit.Dst.IsSlot() && !edit.Src.IsReg() {
			first = i + 1 // it may spoil scratch registers
		}
		at := j.tryJoin(i, first)
		j.touch(&j.Edits[at], at+1)
	}
	for i := span.Start; i < span.End; i++ {
		j.touch(&j.Edits[i], 0)
	}
}

// tryJoin joins edit i with an earlier one, at the place of either, and returns where it then is.
func (j *halfJoiner) tryJoin(i, first int32) int32 {
	later := &j.Edits[i]
	if !later.Half || !later.Dst.IsReg() && !later.Src.IsReg() {
		return i
	}
	other := j.lastWrite[j.indexOf(later.Dst^upperBit)] - 1
	if other < first {
		return i
	}
	whole, ok := j.wholeOf(j.Edits[other], *later)
	switch {
	case ok && j.isUndisturbed(later, other):
		j.Edits[other], j.joined[i] = whole, true
		return other
	case ok && j.isUndisturbed(&j.Edits[other], other+1):
		j.Edits[i], j.joined[other] = whole, true
	}
	return i
}

// wholeOf returns the edit that does the work of two.
func (j *halfJoiner) wholeOf(low, high Edit) (Edit, bool) {
	if low.Dst.IsUpper() {
		low, high = high, low
	}
	expected := low
	expected.Dst, expected.Bytes = low.Dst.Upper(), high.Bytes
	if low.Kind != Remake {
		expected.Src = low.Src.Upper()
	}
	if low.Value != None {
		expected.Part++
	}
	reg := low.Dst
	if reg.IsSlot() {
		reg = low.Src
	}
	ok := high == expected && low.Half && !low.Src.IsUpper() && low.Part%2 == 0 && 2*int(low.Bytes) == j.layout.files[reg.File()].Bytes
	low.Half, low.Part, low.Bytes = false, low.Part/2, low.Bytes+high.Bytes
	return low, ok
}

// isUndisturbed reports whether an edit would do the same anywhere among those from the given one on.
func (j *halfJoiner) isUndisturbed(edit *Edit, from int32) bool {
	dst := j.indexOf(edit.Dst)
	if j.lastRead[dst] > from || j.lastWrite[dst] > from {
		return false
	}
	if edit.Kind == Remake {
		return true
	}
	src := j.indexOf(edit.Src)
	return j.lastWrite[src] <= from && (edit.Kind != Exchange || j.lastRead[src] <= from)
}

func (j *halfJoiner) indexOf(l Loc) int {
	if l.IsSlot() {
		return len(j.layout.locs) + 2*l.Number() + int(l&upperBit)
	}
	return int(j.layout.placeOf(l))
}

// touch stamps the locations of an edit, unless a later one has. The stamp 0 clears them.
func (j *halfJoiner) touch(edit *Edit, stamp int32) {
	note := func(last []int32, l Loc) {
		if l == NoLoc {
			return
		}
		first := j.indexOf(l)
		end := first + 1
		if !edit.Half && (l.IsSlot() || j.layout.files[l.File()].scale == 2) {
			end++
		}
		for r := first; r < end; r++ {
			if stamp == 0 || stamp > last[r] {
				last[r] = stamp
			}
		}
	}
	note(j.lastRead, edit.Src)
	note(j.lastWrite, edit.Dst)
	if edit.Kind == Exchange {
		note(j.lastWrite, edit.Src)
	}
}

// compact drops the edits that were joined.
func (j *halfJoiner) compact() {
	j.moved = scratch.Sized(j.moved, len(j.Edits)+1)
	moved, kept := j.moved, int32(0)
	for i, edit := range j.Edits {
		moved[i] = kept
		if !j.joined[i] {
			j.Edits[kept] = edit
			kept++
		}
	}
	moved[len(j.Edits)] = kept
	j.Edits = j.Edits[:kept]
	for i, span := range j.Instrs {
		j.Instrs[i] = Span{Start: moved[span.Start], End: moved[span.End]}
	}
	for e := range j.Edges {
		span := &j.Edges[e].Edits
		*span = Span{Start: moved[span.Start], End: moved[span.End]}
	}
}
