// Package prune finds the code that SSA can do without: what nothing depends on,
// and phis that can hold only one value. It knows values only as dense numbers,
// so it serves every form in which a function is held.
package prune

import (
	"iter"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Marker finds what is live. Mark the roots, and then what each pending value depends on:
//
//	for v := range m.Pending() {
//		m.Mark(operands(v)...)
//	}
type Marker[V ~int32] struct {
	Live    []bool // by value
	pending []V
}

// Reset makes n values, all dead.
func (m *Marker[V]) Reset(n int) {
	m.Live, m.pending = scratch.Zeroed(m.Live, n), m.pending[:0]
}

// Mark makes values live.
func (m *Marker[V]) Mark(values ...V) {
	for _, v := range values {
		if !m.Live[v] {
			m.Live[v] = true
			m.pending = append(m.pending, v)
		}
	}
}

// Pending yields each live value once, those that are marked meanwhile too.
func (m *Marker[V]) Pending() iter.Seq[V] {
	return func(yield func(V) bool) {
		for len(m.pending) > 0 {
			if !yield(scratch.Pop(&m.pending)) {
				return
			}
		}
	}
}

// Phi is a block parameter with what the edges into its block pass.
type Phi[V ~int32] struct {
	Value V
	Args  []V
}

// maxSweeps keeps the search for trivial phis linear. One that is missed has
// only itself and one value for arguments, and coalesces for free.
const maxSweeps = 4

// TrivialPhis replaces each phi whose arguments are one value and itself by that
// value (Braun et al. 2013), by linking the two in a union-find forest. The phis
// should come after those that dominate them; it reorders them.
func TrivialPhis[V ~int32](phis []Phi[V], forest []int32) {
	for range maxSweeps {
		changed := false
		for _, phi := range phis {
			if forest[phi.Value] == int32(phi.Value) {
				forest[phi.Value] = phi.soleArgument(forest)
				changed = changed || forest[phi.Value] != int32(phi.Value)
			}
		}
		if !changed {
			return
		}
		slices.Reverse(phis) // inner loops now come first, which settles a whole nest in one sweep
	}
}

// soleArgument returns the phi itself unless it has exactly one other argument.
func (phi Phi[V]) soleArgument(forest []int32) int32 {
	self := int32(phi.Value)
	sole := self
	for _, arg := range phi.Args {
		switch arg := graph.Find(forest, int32(arg)); {
		case arg == sole || arg == self:
		case sole != self:
			return self
		default:
			sole = arg
		}
	}
	return sole
}
