// Package scratch sizes slices that are reused from one function to the next.
package scratch

import "slices"

// Sized returns s with length n and unspecified contents.
func Sized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+min(n/4, 4096)) // some room, for the next function may be a little larger
	}
	return s[:n]
}

// Empty returns s with no elements and room for n, so that appending does not copy.
func Empty[T any](s []T, n int) []T { return Sized(s, n)[:0] }

// Zeroed returns s with length n and every element zero.
func Zeroed[T any](s []T, n int) []T {
	if cap(s) < n {
		return Sized(s, n)
	}
	s = s[:n]
	clear(s)
	return s
}

// Filled returns s with length n and every element v.
func Filled[T any](s []T, n int, v T) []T {
	s = Sized(s, n)
	for i := range min(n, 16) {
		s[i] = v
	}
	for done := 16; done < n; done *= 2 {
		copy(s[done:], s[:done])
	}
	return s
}

// Append is append for a slice that may grow very long. It doubles the
// capacity, where append's small steps would leave five times its size as garbage.
func Append[T any](s []T, v T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, v)
}

// Grown returns s with room for n more elements. Like Append, it at least doubles the capacity.
func Grown[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		return slices.Grow(s, len(s)+n)
	}
	return s
}

// Pop removes and returns the last element of a stack.
func Pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}

// Emptied returns m with no entries. A large map is replaced, since clearing costs its capacity every time.
func Emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 1024 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// Push appends a zero element and returns it. Filling it in there is faster than copying one in.
func Push[T any](stack *[]T) *T {
	n := len(*stack)
	if n == cap(*stack) {
		*stack = append(*stack, *new(T))
	}
	*stack = (*stack)[:n+1]
	top := &(*stack)[n]
	var zero T // declared here, it is stored with no copy on the stack
	*top = zero
	return top
}

// Extend appends n zero elements and returns them.
func Extend[T any](s *[]T, n int) []T {
	start := len(*s)
	*s = append(*s, make([]T, n)...)
	return (*s)[start:]
}
