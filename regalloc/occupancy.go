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
		for l, h := low, high; l < h; l, h = (l+1)/2, h/2 {
			if l%2 == 1 {
				taken |= tree[l].below
			}
			if h%2 == 1 {
				taken |= tree[h-1].below
			}
		}
		for l, h := low/2, (high-1)/2; h > 0; l, h = l/2, h/2 {
			taken |= tree[l].covering | tree[h].covering
		}
		free[o.firstWord+w] &^= taken
	}
}

// toggle takes a register that is free throughout an interval, or frees one that was taken for just that.
func (o *occupancy) toggle(r place, during reach.Interval) {
	tree, bit := o.trees[int(r/64)-o.firstWord], uint64(1)<<(r%64)
	low, high := o.leaves+o.leafAt[during.From], o.leaves+o.leafAt[during.To]
	flip := func(n *node) {
		n.covering ^= bit
		n.below ^= bit
	}
	for l, h := low, high; l < h; l, h = (l+1)/2, h/2 {
		if l%2 == 1 {
			flip(&tree[l])
		}
		if h%2 == 1 {
			flip(&tree[h-1])
		}
	}
	for _, leaf := range [...]int32{low, high - 1} {
		for n := leaf / 2; n > 0; n /= 2 {
			tree[n].below = tree[n].covering | tree[2*n].below | tree[2*n+1].below
		}
	}
}
