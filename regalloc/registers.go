package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// registers is what the registers hold as the walk goes, and what they held at the ends of the blocks behind it.
// A state is at most one part for each register, so nothing grows with values × blocks.
type registers struct {
	held   set
	holder []part  // by register; stale unless it is held
	at     []place // by part: its register, or nowhere

	bindings    []binding
	entry, exit []Span // by block, of bindings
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

func (r *registers) snapshot() Span {
	start := int32(len(r.bindings))
	for reg := range r.held.all {
		r.bindings = scratch.Append(r.bindings, binding{part: r.holder[reg], reg: reg})
	}
	return Span{Start: start, End: int32(len(r.bindings))}
}

// locate returns the best place from which to read p now.
func (r *registers) locate(t *partTable, p part) place {
	if reg := r.at[p]; reg != nowhere {
		return reg
	}
	return t.home(p)
}
