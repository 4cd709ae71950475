package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// registers is what the registers hold as the walk goes, and what they held at the ends of the blocks behind it.
// A state is at most one part for each register, so nothing grows with values × blocks.
type registers struct {
	held   set
	stored set     // has at least those whose parts are in their homes too
	holder []part  // by register; stale unless it is held
	at     []place // by part: its register, or nowhere

	banks       []bank  // of all states
	holders     []part  // of all banks
	entry, exit []state // by block
	left        Block   // the last that the walk has been through

	none     set
	indexed  state
	position []place // by part: its register in that state, if it has one there
}

// binding is a part in a register.
type binding struct {
	part part
	reg  place
}

func (r *registers) reset(fn *function, sets *setArena) {
	r.held, r.stored, r.banks, r.holders = sets.empty(), sets.empty(), r.banks[:0], scratch.Empty(r.holders, 64)
	r.holder, r.at = scratch.Zeroed(r.holder, int(fn.layout.firstHome())), scratch.Zeroed(r.at, len(fn.parts))
	r.none, r.indexed, r.position = sets.empty(), -1, scratch.Sized(r.position, len(fn.parts))
	r.entry, r.exit = scratch.Sized(r.entry, len(fn.blocks)), scratch.Sized(r.exit, len(fn.blocks))
}

func (r *registers) bind(p part, reg place) {
	r.holder[reg], r.at[p] = p, reg
	r.held.add(reg)
}

func (r *registers) release(p part) {
	r.held.remove(r.at[p])
	r.at[p] = nowhere
}

func (r *registers) releaseAll() {
	for reg := range r.held.all {
		r.release(r.holder[reg])
	}
}

// locate returns the best place from which to read p now.
func (r *registers) locate(t *partTable, p part) place {
	if reg := r.at[p]; reg != nowhere {
		return reg
	}
	return t.home(p)
}
