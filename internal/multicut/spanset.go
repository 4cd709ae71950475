package multicut

// spanSets keeps sets of disjoint spans as treaps, in which span i is node i+1
// and 0 is the empty set. Priorities are a hash of the node, so the expected
// depth, and with it the recursion, is logarithmic. With the red-black trees of gods in
// their place, coalescing a function that is dense in swaps took 1.8 times as long.
type spanSets struct{ nodes []treapNode }

type treapNode struct{ from, to, contents, left, right int32 }

func priority(node int32) uint32 {
	x := uint32(node) * 0x9e3779b1
	x = (x ^ x>>15) * 0x85ebca6b
	return x ^ x>>13
}

// relation says how two sets lie, from the best case to the worst.
type relation uint8

const (
	apart       relation = iota
	overlapping          // only where their contents are equal
	conflicting
)

func (s *spanSets) compare(small, large int32) relation {
	worst := apart
	for ; small != 0 && worst != conflicting; small = s.nodes[small].right {
		span := &s.nodes[small]
		worst = max(worst, s.compareSpan(span, large))
		if worst != conflicting && span.left != 0 {
			worst = max(worst, s.compare(span.left, large))
		}
	}
	return worst
}

func (s *spanSets) compareSpan(span *treapNode, set int32) relation {
	worst := apart
	for set != 0 && worst != conflicting {
		switch other := &s.nodes[set]; {
		case span.to <= other.from:
			set = other.left
		case other.to <= span.from:
			set = other.right
		case other.contents != span.contents:
			return conflicting
		default:
			worst = max(overlapping, s.compareSpan(span, other.left))
			set = other.right
		}
	}
	return worst
}

// absorb is union for sets that overlap. Spans that meet become one.
func (s *spanSets) absorb(large, small int32) int32 {
	if small == 0 {
		return large
	}
	span := &s.nodes[small]
	large = s.absorb(s.absorb(large, span.left), span.right)
	span.left, span.right = 0, 0
	if last := s.lastBefore(large, span.from); last != nil && last.to > span.from {
		span.from = last.from
	}
	if last := s.lastBefore(large, span.to); last != nil {
		span.to = max(span.to, last.to)
	}
	before, rest := s.split(large, span.from)
	_, after := s.split(rest, span.to)
	return s.union(s.union(before, small), after)
}

// lastBefore returns the last span that starts before a point, or nil.
func (s *spanSets) lastBefore(set, point int32) (last *treapNode) {
	for set != 0 {
		node := &s.nodes[set]
		if node.from < point {
			last, set = node, node.right
		} else {
			set = node.left
		}
	}
	return last
}

func (s *spanSets) union(a, b int32) int32 {
	if a == 0 || b == 0 {
		return a | b
	}
	if priority(a) < priority(b) {
		a, b = b, a
	}
	root := &s.nodes[a]
	before, after := s.split(b, root.from)
	root.left, root.right = s.union(root.left, before), s.union(root.right, after)
	return a
}

func (s *spanSets) split(set, point int32) (before, after int32) {
	low, high := &before, &after
	for set != 0 {
		if node := &s.nodes[set]; node.from < point {
			*low = set
			low, set = &node.right, node.right
		} else {
			*high = set
			high, set = &node.left, node.left
		}
	}
	*low, *high = 0, 0
	return before, after
}
