package scratch

import "slices"

// maxChunk is the most elements that an arena asks for ahead of need, and so the most that one slice of it keeps alive.
const maxChunk = 2048

// maxCarved is the length past which a slice is worth an allocation of its own.
const maxCarved = maxChunk / 16

// Arena carves many short slices from few allocations. It never hands out the
// same memory twice, so they stay good for ever. The zero Arena is ready for use.
type Arena[T any] struct {
	free []T
	size int // of the latest chunk
}

// Take returns n zero elements.
func (a *Arena[T]) Take(n int) []T {
	if n > len(a.free) {
		if n > maxCarved {
			return make([]T, n)
		}
		a.size = max(n, min(2*a.size, maxChunk))
		a.free = make([]T, a.size)
	}
	taken := a.free[:n:n]
	a.free = a.free[n:]
	return taken
}

// Clone returns a copy of s.
func (a *Arena[T]) Clone(s []T) []T {
	if len(s) > maxCarved {
		return slices.Clip(slices.Clone(s))
	}
	return append(a.Take(len(s))[:0], s...)
}

// Results gives out the slices of a stage's results.
type Results[T any] struct {
	arena  Arena[T]
	latest []T
}

// Take returns n zero elements. With reuse, they may be those of the call before.
func (r *Results[T]) Take(n int, reuse bool) []T {
	if !reuse {
		return r.arena.Take(n)
	}
	r.latest = Zeroed(r.latest, n)
	return r.latest
}
