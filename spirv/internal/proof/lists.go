package proof

import "iter"

// lists is a linked list of numbers for each key, latest first.
type lists struct {
	heads []int32 // by key: 1 + its first link
	links []link
}

type link struct{ item, next int32 }

func newLists(keys int) lists { return lists{heads: make([]int32, keys)} }

func (l *lists) add(key, item int32) {
	l.links = appendDoubling(l.links, link{item, l.heads[key]})
	l.heads[key] = int32(len(l.links))
}

// endsWith reports whether item is the one that was last added for key.
func (l *lists) endsWith(key, item int32) bool {
	return l.heads[key] != 0 && l.links[l.heads[key]-1].item == item
}

func (l *lists) of(key int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at := l.heads[key]; at != 0; at = l.links[at-1].next {
			if !yield(l.links[at-1].item) {
				return
			}
		}
	}
}

func pop[T any](stack *[]T) T {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}

// appendDoubling is append with fewer copies of a large table.
func appendDoubling[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, 2*len(list)+4), list...)
	}
	return append(list, item)
}
