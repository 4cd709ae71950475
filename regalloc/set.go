package regalloc

import (
	"math/bits"
	"slices"
)

// set is a set of registers, a bit for each place. All sets of one layout have the same length.
type set []uint64

// has is false for a place that is no register.
func (s set) has(r place) bool {
	word := uint(r) / 64
	return word < uint(len(s)) && s[word]>>(uint(r)%64)&1 != 0
}

func (s set) add(r place)    { s[uint(r)/64] |= 1 << (uint(r) % 64) }
func (s set) remove(r place) { s[uint(r)/64] &^= 1 << (uint(r) % 64) }

// put adds or removes r.
func (s set) put(r place, present bool) {
	if present {
		s.add(r)
	} else {
		s.remove(r)
	}
}

func (s set) addAll(t set) {
	for i := range s {
		s[i] |= t[i]
	}
}

func (s set) removeAll(t set) {
	for i := range s {
		s[i] &^= t[i]
	}
}

// removeFrom takes out r and all registers after it.
func (s set) removeFrom(r place) {
	s[r/64] &= 1<<(r%64) - 1
	clear(s[r/64+1:])
}

// difference makes s the registers of a that are not in b, and reports whether there are any.
func (s set) difference(a, b set) bool {
	var union uint64
	for i := range s {
		s[i] = a[i] &^ b[i]
		union |= s[i]
	}
	return union != 0
}

// intersection makes s the registers that are in both a and b.
func (s set) intersection(a, b set) {
	for i := range s {
		s[i] = a[i] & b[i]
	}
}

func (s set) meets(t set) bool {
	for i := range s {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) within(t set) bool {
	for i := range s {
		if s[i]&^t[i] != 0 {
			return false
		}
	}
	return true
}

// avoid takes out the registers of t, unless that would leave none.
func (s set) avoid(t set) {
	if !s.within(t) {
		s.removeAll(t)
	}
}

func (s set) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// first returns the lowest register, or nowhere.
func (s set) first() place {
	for i, word := range s {
		if word != 0 {
			return place(64*i + bits.TrailingZeros64(word))
		}
	}
	return nowhere
}

// last returns the highest register, or nowhere.
func (s set) last() place {
	for i, word := range slices.Backward(s) {
		if word != 0 {
			return place(64*i + bits.Len64(word) - 1)
		}
	}
	return nowhere
}

// all yields the registers in ascending order. The one at hand may be removed meanwhile.
func (s set) all(yield func(place) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(place(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// window returns the 64 registers from any number on, as bits.
func (s set) window(first place) (window uint64) {
	word, shift := int(first>>6), uint32(first&63)
	if uint(word) < uint(len(s)) {
		window = s[word] >> shift
	}
	if uint(word+1) < uint(len(s)) {
		window |= s[word+1] << (64 - shift)
	}
	return window
}

// addWindow adds registers that window would return.
func (s set) addWindow(first place, window uint64) {
	word, shift := int(first>>6), uint32(first&63)
	if low := window << shift; low != 0 {
		s[word] |= low
	}
	if high := window >> (64 - shift); high != 0 {
		s[word+1] |= high
	}
}

// setArena hands out sets that all end together.
type setArena struct {
	words int
	chunk []uint64
}

func (a *setArena) reset(words int) {
	clear(a.chunk)
	a.words, a.chunk = words, a.chunk[:0]
}

// empty returns a new set. A full chunk is left to the sets that lie in it.
func (a *setArena) empty() set {
	if len(a.chunk)+a.words > cap(a.chunk) {
		a.chunk = make([]uint64, 0, 2*cap(a.chunk)+32*a.words)
	}
	start := len(a.chunk)
	a.chunk = a.chunk[:start+a.words]
	return a.chunk[start:len(a.chunk):len(a.chunk)]
}

func (a *setArena) clone(s set) set {
	t := a.empty()
	copy(t, s)
	return t
}
