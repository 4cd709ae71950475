package regalloc

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/scratch"
)

// state is what the registers hold at the start or the end of a block: the index of the first of its banks, one for each word of a set.
// It is taken by copying, and compared by register, since two states mostly agree.
type state int32

// bank is 64 registers of a state.
type bank struct {
	held    uint64
	stored  uint64 // at the end of a block: those whose homes are known to hold the same
	agreed  uint64 // at the start of a block: those in which all edges from earlier blocks have the same part
	holders int    // where its parts start in registers.holders, which has room for 64 from there
}

func (r *registers) snapshot() state {
	s := len(r.banks)
	r.banks = scratch.Grown(r.banks, len(r.held))[:s+len(r.held)]
	for i, held := range r.held {
		r.banks[s+i] = bank{}
		if held != 0 {
			r.banks[s+i] = bank{held: held, stored: held & r.stored[i], holders: len(r.holders)}
			r.holders = append(scratch.Grown(r.holders, 64), r.holder[64*i:][:bits.Len64(held)]...)
		}
	}
	return state(s)
}

// arrive records the state at the start of b.
func (r *registers) arrive(b Block, agreed set) {
	r.entry[b] = r.snapshot()
	for i, word := range agreed {
		r.banks[int(r.entry[b])+i].agreed = word
	}
}

// leave records the state at the end of b. The registers stay as they are, for the next block may start with that.
func (r *registers) leave(b Block) { r.exit[b], r.left = r.snapshot(), b }

// holdersOf returns the parts of a bank. Only those that it holds mean anything. As an array they need no bounds checks.
func (r *registers) holdersOf(b *bank) *[64]part {
	return (*[64]part)(r.holders[b.holders : b.holders+64])
}

// heldIn makes out the registers that a state holds.
func (r *registers) heldIn(out set, s state) {
	for i := range out {
		out[i] = r.banks[int(s)+i].held
	}
}

// holderIn returns the part that a state has in a register, or noPart.
func (r *registers) holderIn(s state, reg place) part {
	if b := &r.banks[uint(s)+uint(reg)/64]; b.held>>(uint(reg)%64)&1 != 0 {
		return r.holders[uint(b.holders)+uint(reg)%64]
	}
	return noPart
}

// isStoredIn reports whether the part in a register is known to be in its home too.
func (r *registers) isStoredIn(s state, reg place) bool {
	return r.banks[uint(s)+uint(reg)/64].stored>>(uint(reg)%64)&1 != 0
}

// bindings yields what a state holds, but for some registers.
func (r *registers) bindings(s state, except set) func(func(part, place) bool) {
	return func(yield func(part, place) bool) {
		for i, skipped := range except {
			b := &r.banks[int(s)+i]
			for word := b.held &^ skipped; word != 0; word &= word - 1 {
				if bit := bits.TrailingZeros64(word); !yield(r.holders[b.holders+bit], place(64*i+bit)) {
					return
				}
			}
		}
	}
}

// agree narrows a set down to the registers in which two states hold the same part.
// The first is that at the end of a block, and so is the second unless an edge leads from there to it.
func (r *registers) agree(among set, s, t state) {
	for i := range among {
		a, b := &r.banks[int(s)+i], &r.banks[int(t)+i]
		among[i] &= a.held & b.held
		unknown := among[i]
		if s < t { // the join has compared the edges from earlier blocks
			unknown &^= b.agreed
		}
		if a != b && unknown != 0 {
			among[i] &^= differences(r.holdersOf(a), r.holdersOf(b), unknown)
		}
	}
}

// differences returns those of some registers in which two banks have different parts.
func differences(a, b *[64]part, among uint64) (differing uint64) {
	for ; among != 0; among &= among - 1 {
		lowest, bit := among&-among, bits.TrailingZeros64(among)&63
		if a[bit] != b[bit] {
			differing |= lowest
		}
	}
	return differing
}

// restore leaves in the registers only what a state has in some of them.
func (r *registers) restore(s state, among set) {
	isCurrent := s == r.exit[r.left]
	for i, held := range r.held {
		b := &r.banks[int(s)+i]
		wanted := b.held & among[i]
		r.held[i], r.stored[i] = wanted, b.stored
		if wanted|held == 0 || isCurrent && wanted == held {
			continue
		}
		now, then, same := (*[64]part)(r.holder[64*i:]), r.holdersOf(b), wanted&held
		if !isCurrent {
			same &^= differences(now, then, same)
		}
		for word := held &^ same; word != 0; word &= word - 1 {
			// An earlier bank may have taken the part already.
			if bit := bits.TrailingZeros64(word) & 63; r.at[now[bit]] == place(64*i+bit) {
				r.at[now[bit]] = nowhere
			}
		}
		for word := wanted &^ same; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			now[bit], r.at[then[bit]] = then[bit], place(64*i+bit)
		}
	}
}

// find returns the register of p in a state, or nowhere. It is quickest if that is the one guessed.
func (r *registers) find(s state, p part, guess place) place {
	if p == noPart {
		return nowhere
	}
	if r.holderIn(s, guess) == p {
		return guess
	}
	if r.indexed != s {
		r.indexed = s
		for p, reg := range r.bindings(s, r.none) {
			r.position[p] = reg
		}
	}
	if reg := r.position[p]; int(reg) < len(r.holder) && r.holderIn(s, reg) == p {
		return reg
	}
	return nowhere
}

// erase takes p out of a state and all later ones. Mostly they have it in one register.
func (r *registers) erase(since state, p part, reg place) {
	for s := since; int(s) < len(r.banks); s += state(len(r.held)) {
		if found := r.find(s, p, reg); found != nowhere {
			reg = found
			r.banks[uint(s)+uint(reg)/64].held &^= 1 << (uint(reg) % 64)
		}
	}
}
