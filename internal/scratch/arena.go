package scratch

// maxChunk is the most elements that an arena asks for ahead of need, and so the most that one slice of it keeps alive.
const maxChunk = 2048

// Arena carves many short slices from few allocations. It never hands out the
// same memory twice, so they stay good for ever. The zero Arena is ready for use.
type Arena[T any] struct {
	free []T
	size int // of the latest chunk
}

// Take returns n zero elements. An arena that is used for Take must not be used for Lend.
func (a *Arena[T]) Take(n int) []T {
	if n > len(a.free) {
		if n > maxChunk/4 {
			return make([]T, n)
		}
		a.refill(n)
	}
	taken := a.free[:n:n]
	a.free = a.free[n:]
	return taken
}

// Lend returns an empty slice to append to, with the rest of the chunk as its room.
func (a *Arena[T]) Lend() []T {
	if len(a.free) <= a.size/8 {
		a.refill(32)
	}
	return a.free[:0]
}

// Keep is given what became of the latest Lend. It takes back the room that was not used.
func (a *Arena[T]) Keep(s []T) []T {
	if len(s) == 0 {
		return nil
	}
	if len(a.free) == 0 || &s[0] != &a.free[0] {
		if len(a.free) < maxChunk/2 {
			a.free = nil // it moved out, so the next should have more room
		}
		return s
	}
	a.free = a.free[len(s):]
	return s[:len(s):len(s)]
}

func (a *Arena[T]) refill(n int) {
	a.size = max(n, min(2*a.size, maxChunk))
	a.free = make([]T, a.size)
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
