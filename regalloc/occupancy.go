package regalloc

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// occupancy says when each register of a file is planned to be taken. One query, in
// logarithmic time, gives all the registers that are free throughout an interval.
//
// It is a segment tree of sets. Its leaves are only the points at which something
// starts, since of two parts that are ever live together, one is live where the other is defined.
type occupancy struct {
	leafAt    []int32 // by point: the first leaf that is not before it
	leaves    int32
	firstWord int      // of a set, the first that has usable registers
	trees     [][]node // one for each of those words
	memory    []node
}

// node has the registers that are taken by an interval that covers it, and those that are taken anywhere below it.
type node struct{ covering, below uint64 }

func (o *occupancy) begin(points int) { o.leafAt = scratch.Zeroed(o.leafAt, points+2) }

func (o *occupancy) addLeaf(at reach.Point) { o.leafAt[at+1] = 1 }

// build makes the tree, with every register free.
func (o *occupancy) build(usable set) {
	for at := 1; at < len(o.leafAt); at++ {
		o.leafAt[at] += o.leafAt[at-1]
	}
	o.leaves, o.firstWord = o.leafAt[len(o.leafAt)-1], int(usable.first()/64)
	words, size := int(usable.last()/64)+1-o.firstWord, 2*int(o.leaves)
	o.memory, o.trees = scratch.Zeroed(o.memory, words*size), o.trees[:0]
	for w := range words {
		o.trees = append(o.trees, o.memory[w*size:][:size])
	}
}

// removeTaken takes out of free the registers that are taken anywhere in an interval.
func (o *occupancy) removeTaken(free set, during reach.Interval) {
	low, high := o.leaves+o.leafAt[during.From], o.leaves+o.leafAt[during.To]
	if low == high {
		return
	}
	for w, tree := range o.trees {
		var taken uint64
		for n := range covering(low, high) {
			taken |= tree[n].below
		}
		for l, h := uint32(low)/2, uint32(high-1)/2; h > 0; l, h = l/2, h/2 {
			taken |= tree[l].covering | tree[h].covering
		}
		free[o.firstWord+w] &^= taken
	}
}

// take takes a register that is free throughout an interval.
func (o *occupancy) take(r place, during reach.Interval) {
	tree, bit, low, high := o.locate(r, during)
	for _, leaf := range [...]int32{low, high - 1} {
		for n := leaf / 2; n > 0 && tree[n].below&bit == 0; n /= 2 {
			tree[n].below |= bit
		}
	}
	for n := range covering(low, high) {
		tree[n].covering |= bit
		tree[n].below |= bit
	}
}

// vacate undoes take.
func (o *occupancy) vacate(r place, during reach.Interval) {
	tree, bit, low, high := o.locate(r, during)
	for n := range covering(low, high) {
		tree[n].covering &^= bit
		tree[n].below &^= bit
	}
	for _, leaf := range [...]int32{low, high - 1} {
		for n := leaf / 2; n > 0; n /= 2 {
			tree[n].below = tree[n].covering | tree[2*n].below | tree[2*n+1].below
		}
	}
}

func (o *occupancy) locate(r place, during reach.Interval) (tree []node, bit uint64, low, high int32) {
	return o.trees[int(r/64)-o.firstWord], 1 << (r % 64), o.leaves + o.leafAt[during.From], o.leaves + o.leafAt[during.To]
}

// covering yields the fewest nodes that have just the leaves from low up to high below them.
func covering(low, high int32) func(func(uint32) bool) {
	return func(yield func(uint32) bool) {
		for l, h := uint32(low), uint32(high); l < h; l, h = (l+1)/2, h/2 {
			if l%2 == 1 && !yield(l) || h%2 == 1 && !yield(h-1) {
				return
			}
		}
	}
}
