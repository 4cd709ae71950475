package multicut

// spanSets keeps sets of disjoint spans as treaps, in which span i is node i+1
// and 0 is the empty set. Priorities are a hash of the node, so the expected
// depth, and with it the recursion, is logarithmic.
type spanSets struct{ nodes []treapNode }

type treapNode struct{ from, to, left, right int32 }

func priority(node int32) uint32 {
	x := uint32(node) * 0x9e3779b1
	x = (x ^ x>>15) * 0x85ebca6b
	return x ^ x>>13
}

// overlap reports whether a span of small meets a span of large.
func (s *spanSets) overlap(small, large int32) bool {
	for ; small != 0; small = s.nodes[small].right {
		span := &s.nodes[small]
		for at := large; at != 0; {
			switch other := &s.nodes[at]; {
			case span.to <= other.from:
				at = other.left
			case other.to <= span.from:
				at = other.right
			default:
				return true
			}
		}
		if s.overlap(span.left, large) {
			return true
		}
	}
	return false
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
			*low, low, set = set, &node.right, node.right
		} else {
			*high, high, set = set, &node.left, node.left
		}
	}
	*low, *high = 0, 0
	return before, after
}
