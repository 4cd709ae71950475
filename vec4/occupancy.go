package vec4

import (
	"math"

	"github.com/coalesce/coalesce/reach"
)

// A bank is sixteen registers, so that a set of its lanes is one word.
const (
	bankRegisters = 16
	bankLanes     = 4 * bankRegisters
)

const (
	radixBits = 4
	radix     = 1 << radixBits
	pageNodes = 32
)

// occupancy records which lanes are taken at which points. Each bank has a
// sparse segment tree over the points, so that asking about an interval or
// taking it costs the tree's depth, whatever the interval's length.
type occupancy struct {
	roots []int32                // by bank; node 0 is the empty tree
	pages []*[pageNodes]segments // of nodes, so that growing copies none
	nodes int32
	shift int // from a point to its segment in a root
}

type segments struct {
	somewhere  [radix]uint64 // lanes taken at a point of the segment
	throughout [radix]uint64 // lanes taken at all of them, of which the child is not told
	child      [radix]int32
}

func (o *occupancy) reset(points int) {
	o.roots, o.nodes = o.roots[:0], 0
	o.newNode()
	for o.shift = 0; points > radix<<o.shift; {
		o.shift += radixBits
	}
}

// taken returns the lanes of a bank that are taken at a point of the intervals.
func (o *occupancy) taken(bank int32, intervals []reach.Interval) (lanes uint64) {
	if int(bank) < len(o.roots) {
		for _, iv := range intervals {
			lanes |= o.takenBelow(o.roots[bank], o.shift, int(iv.From), int(iv.To)-1)
		}
	}
	return lanes
}

func (o *occupancy) takenBelow(n int32, shift, first, last int) (lanes uint64) {
	for ; n != 0 && lanes != math.MaxUint64; shift -= radixBits {
		node, i, j := o.node(n), first>>(shift&31)&(radix-1), last>>(shift&31)&(radix-1)
		if shift == 0 {
			for _, taken := range node.somewhere[i : j+1] {
				lanes |= taken
			}
			break
		}
		if i != j {
			for _, taken := range node.somewhere[i+1 : j] {
				lanes |= taken
			}
			if lanes == math.MaxUint64 {
				break
			}
			lanes |= node.throughout[i] | o.takenBelow(node.child[i], shift-radixBits, first, first|(1<<shift-1))
			first = last >> shift << shift
		}
		lanes |= node.throughout[j]
		n = node.child[j]
	}
	return lanes
}

// take marks lanes of a bank as taken in the intervals.
func (o *occupancy) take(bank int32, lanes uint64, intervals []reach.Interval) {
	for int(bank) >= len(o.roots) {
		o.roots = append(o.roots, 0)
	}
	if o.roots[bank] == 0 {
		o.roots[bank] = o.newNode()
	}
	for _, iv := range intervals {
		o.takeBelow(o.roots[bank], o.shift, int(iv.From), int(iv.To)-1, lanes)
	}
}

func (o *occupancy) takeBelow(n int32, shift, first, last int, lanes uint64) {
	for ; ; shift -= radixBits {
		node, i, j := o.node(n), first>>(shift&31)&(radix-1), last>>(shift&31)&(radix-1)
		for k := i; k <= j; k++ {
			node.somewhere[k] |= lanes
		}
		if shift == 0 {
			return
		}
		if i != j {
			for k := i + 1; k < j; k++ {
				node.throughout[k] |= lanes
			}
			o.takeBelow(o.child(node, i), shift-radixBits, first, first|(1<<shift-1), lanes)
			first = last >> shift << shift
		}
		n = o.child(node, j)
	}
}

func (o *occupancy) node(n int32) *segments {
	return &o.pages[uint32(n)/pageNodes][uint32(n)%pageNodes]
}

func (o *occupancy) child(node *segments, i int) int32 {
	if node.child[i] == 0 {
		node.child[i] = o.newNode()
	}
	return node.child[i]
}

func (o *occupancy) newNode() int32 {
	if int(o.nodes) == len(o.pages)*pageNodes {
		o.pages = append(o.pages, new([pageNodes]segments))
	}
	*o.node(o.nodes) = segments{}
	o.nodes++
	return o.nodes - 1
}
