package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
)

// registers is what the registers hold as the walk goes, and what they held at the ends of the blocks behind it.
// A state is at most one part for each register, so nothing grows with values × blocks.
type registers struct {
	held   set
	holder []part  // by register; stale unless it is held
	at     []place // by part: its register, or nowhere

	bindings    []binding
	entry, exit []Span  // by block, of bindings
	position    []int32 // by part: its index in some state
	left        Block   // the last that the walk has been through
}

// binding is a part in a register at the start or the end of a block.
type binding struct {
	part   part // noPart once it has been withdrawn
	reg    place
	stored bool // at the end: its home is known to hold it too
}

func (r *registers) reset(fn *function, sets *setArena) {
	r.held, r.bindings = sets.empty(), r.bindings[:0]
	r.holder, r.at = scratch.Zeroed(r.holder, len(fn.layout.locs)), scratch.Zeroed(r.at, len(fn.parts))
	r.position = scratch.Sized(r.position, len(fn.parts))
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
		r.at[r.holder[reg]] = nowhere
	}
	clear(r.held)
}

func (r *registers) entryOf(b Block) []binding { return slice(r.bindings, r.entry[b]) }
func (r *registers) exitOf(b Block) []binding  { return slice(r.bindings, r.exit[b]) }

// restore binds what a state holds.
func (r *registers) restore(state []binding) {
	for _, b := range state {
		if b.part != noPart {
			r.bind(b.part, b.reg)
		}
	}
}

// index readies a state for find.
func (r *registers) index(state []binding) {
	for i, b := range state {
		r.position[b.part] = int32(i)
	}
}

// lookUp returns the binding of p in the state that was last indexed, or nil.
func (r *registers) lookUp(state []binding, p part) *binding {
	if i := int(r.position[p]); i < len(state) && state[i].part == p && p != noPart {
		return &state[i]
	}
	return nil
}

// find returns the register of p in the state that was last indexed, or nowhere.
func (r *registers) find(state []binding, p part) place {
	if b := r.lookUp(state, p); b != nil {
		return b.reg
	}
	return nowhere
}

func (r *registers) snapshot() Span {
	start, count := len(r.bindings), r.held.count()
	if start+count > cap(r.bindings) {
		r.bindings = slices.Grow(r.bindings, start+count)
	}
	r.bindings = r.bindings[:start+count]
	state, holder, i := r.bindings[start:], r.holder, 0
	for reg := range r.held.all {
		state[i] = binding{part: holder[reg], reg: reg}
		i++
	}
	return Span{Start: int32(start), End: int32(start + count)}
}

// leave records the state at the end of b. The registers stay as they are, for the next block may start with that.
func (r *registers) leave(b Block) { r.exit[b], r.left = r.snapshot(), b }

// heldAt returns the part that a state, which is sorted by register, has in reg, and the state from there on.
func heldAt(state []binding, reg place) (part, []binding) {
	for len(state) > 0 && state[0].reg < reg {
		state = state[1:]
	}
	if len(state) > 0 && state[0].reg == reg {
		return state[0].part, state
	}
	return noPart, state
}

// locate returns the best place from which to read p now.
func (r *registers) locate(t *partTable, p part) place {
	if reg := r.at[p]; reg != nowhere {
		return reg
	}
	return t.home(p)
}
