package lower

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// number returns such a node if one is available here, and else adds one.
//
// An expression is remembered at its youngest operand, which is still in the
// cache, unless another has that place; only then is the table needed. Blocks
// come in the dominator tree's pre-order, so a node that does not dominate this
// block will not dominate a later one, and gives up its place.
func (r *rewriter) number(op ir.Op, kind ir.ValueKind, t ir.Type, key uint64, args []val) val {
	is := func(v val) bool {
		n := &r.nodes[v]
		return n.op == op && n.kind == kind && n.typ == t && n.bits == key && slices.Equal(r.args(v), args)
	}
	youngest := none
	for _, arg := range args {
		youngest = max(youngest, arg)
	}
	old, entry := r.nodes[youngest].user, (*slot)(nil)
	if youngest == none || old != none && !is(old) {
		hash := hashOf(op, kind, t, key, args)
		i := r.table.home(hash)
		for r.table.slots[i].v != none && (r.table.slots[i].hash != hash || !is(r.table.slots[i].v)) {
			i = r.table.after(i)
		}
		entry = &r.table.slots[i]
		old, entry.hash = entry.v, hash
	}
	if old != none && (r.nodes[old].block == ir.Entry || r.tree.Dominates(r.nodes[old].block, r.block)) {
		return old
	}
	v := r.addNode(op, kind, t, key, args)
	if kind == ir.Result {
		r.place(&r.nodes[v], args)
	}
	if entry == nil {
		r.nodes[youngest].user = v
	} else if entry.v = v; old == none {
		r.table.added()
	}
	return v
}

func hashOf(op ir.Op, kind ir.ValueKind, t ir.Type, key uint64, args []val) uint32 {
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
	v    val
}

func (t *table) reset(instrs int) {
	t.slots, t.used = scratch.Zeroed(t.slots, 1<<bits.Len(uint(min(2*instrs, 4096)+32))), 0
}

func (t *table) home(hash uint32) int { return int(uint64(hash) * uint64(len(t.slots)) >> 32) }
func (t *table) after(i int) int      { return (i + 1) & (len(t.slots) - 1) }

func (t *table) added() {
	if t.used++; 2*t.used <= len(t.slots) {
		return
	}
	t.slots, t.spare = scratch.Zeroed(t.spare, 4*len(t.slots)), t.slots
	for _, s := range t.spare {
		if s.v != none {
			i := t.home(s.hash)
			for t.slots[i].v != none {
				i = t.after(i)
			}
			t.slots[i] = s
		}
	}
}
