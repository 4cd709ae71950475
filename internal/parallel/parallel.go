// Package parallel spreads independent jobs over the processors.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each runs job for every index below n. Each worker has a State of its own to
// reuse between jobs. The error is that of the lowest index that failed, so it
// does not depend on the number of threads. Jobs must not panic.
func Each[State any](ctx context.Context, n int, job func(state *State, i int) error) error {
	return each(ctx, n, runtime.GOMAXPROCS(0), job)
}

// instrsPerWorker are about as many as pay for a thread's start and for its fresh State.
const instrsPerWorker = 2048

// EachSized is Each for jobs that have so many instructions between them. It leaves few to the calling goroutine.
func EachSized[State any](ctx context.Context, n, instrs int, job func(state *State, i int) error) error {
	return each(ctx, n, min(runtime.GOMAXPROCS(0), instrs/instrsPerWorker), job)
}

func each[State any](ctx context.Context, n, threads int, job func(state *State, i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var failed atomic.Bool
	work := func() {
		state := new(State)
		for !failed.Load() {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			errs[i] = ctx.Err()
			if errs[i] == nil {
				errs[i] = job(state, i)
			}
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(n, threads) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
