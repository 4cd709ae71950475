package scratch

import "sync"

// Pool lends out values that hold scratch memory. Unlike a sync.Pool it keeps
// them for as long as it lives. The zero Pool is ready, and goroutines may share one.
type Pool[T any] struct {
	mutex sync.Mutex
	idle  []*T
}

// Get returns an idle value, or a new zero one.
func (p *Pool[T]) Get() *T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return new(T)
	}
	return Pop(&p.idle)
}

// Put takes a value back. One that has failed partway is better dropped.
func (p *Pool[T]) Put(v *T) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, v)
}
