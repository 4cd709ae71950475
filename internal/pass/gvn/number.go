package gvn

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Number returns such a node if one is available in this block, and else adds one.
//
// An expression is remembered at its youngest operand, which is still in the
// cache, unless another has that place; only then is the table needed. Blocks
// come in the dominator tree's pre-order, so a node that does not dominate this
// block will not dominate a later one, and gives up its place.
func (g *Graph) Number(op ir.Op, kind ir.ValueKind, t ir.Type, bits uint64, args []Value) Value {
	youngest := None
	for _, arg := range args {
		youngest = max(youngest, arg)
	}
	entry := &g.Nodes[youngest].user
	if youngest == None || *entry != None && !g.matches(*entry, op, kind, t, bits, args) {
		hash := hashOf(op, kind, t, bits, args)
		s := g.table.first(hash)
		for ; g.table.slots[s].v != None; s = g.table.after(s) {
			if found := g.table.slots[s]; found.hash == hash && g.matches(found.v, op, kind, t, bits, args) {
				break
			}
		}
		entry = g.table.claim(s, hash)
	}
	if old := *entry; old != None && (g.Nodes[old].Block == ir.Entry || g.tree.Dominates(g.Nodes[old].Block, g.Block)) {
		return old
	}
	*entry = Value(len(g.Nodes))
	v := g.Add(op, kind, t, bits, args)
	switch {
	case kind != ir.Result:
	case op == ir.OpLoad && bits != 0:
		g.Cost += Never
	case g.loop == dom.NoLoop || !g.hoist(&g.Nodes[v], args):
		g.Cost += costOf(op)
	}
	return v
}

func (g *Graph) matches(v Value, op ir.Op, kind ir.ValueKind, t ir.Type, bits uint64, args []Value) bool {
	n := &g.Nodes[v]
	return n.Op == op && n.Kind == kind && n.Type == t && n.Bits == bits && slices.Equal(g.Args(v), args)
}

func hashOf(op ir.Op, kind ir.ValueKind, t ir.Type, key uint64, args []Value) uint32 {
	const odd = 0x9e3779b97f4a7c15
	h := (uint64(op)<<40 ^ uint64(kind)<<32 ^ uint64(t) ^ key*odd) * odd
	for _, arg := range args {
		h = (bits.RotateLeft64(h, 23) ^ uint64(arg)) * odd
	}
	return uint32(h >> 32)
}

// table is a hash table of nodes with open addressing, at most half full.
type table struct {
	slots, spare []slot
	used         int
}

type slot struct {
	hash uint32
	v    Value
}

func (t *table) reset(instrs int) {
	t.slots = scratch.Zeroed(t.slots, 1<<bits.Len(uint(min(2*instrs, 4096)+32)))
	t.used = 0
}

func (t *table) home(hash uint32) int { return int(uint64(hash) * uint64(len(t.slots)) >> 32) }
func (t *table) after(i int) int      { return (i + 1) & (len(t.slots) - 1) }

// first makes room for one more node, and returns the slot at which the search for a hash starts.
func (t *table) first(hash uint32) int {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	return t.home(hash)
}

// claim returns the place for the node in a slot, which must then be filled.
func (t *table) claim(i int, hash uint32) *Value {
	s := &t.slots[i]
	if s.v == None {
		t.used++
	}
	s.hash = hash
	return &s.v
}

func (t *table) grow() {
	t.slots, t.spare = scratch.Zeroed(t.spare, 4*len(t.slots)), t.slots
	for _, s := range t.spare {
		if s.v != None {
			i := t.home(s.hash)
			for t.slots[i].v != None {
				i = t.after(i)
			}
			t.slots[i] = s
		}
	}
}
