package main

import (
	"context"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/coalesce/coalesce/internal/test/tool"
)

// A timer does a piece of work and says how long it took.
type timer func() (time.Duration, error)

// fastest runs the timers in turn, several times over so that a slow spell of
// the machine falls on all alike, and returns the least time of each.
func fastest(rounds int, timers ...timer) ([]time.Duration, error) {
	least := slices.Repeat([]time.Duration{math.MaxInt64}, len(timers))
	for range rounds {
		for i, run := range timers {
			took, err := run()
			if err != nil {
				return nil, err
			}
			least[i] = min(least[i], took)
		}
	}
	return least, nil
}

// inProcess times work by the CPU time of this process, so that the collector and
// any other threads count. Short work is repeated until it is long enough to time.
func inProcess(work func() error) timer {
	return func() (time.Duration, error) {
		runtime.GC()
		start := cpuTime()
		for runs := time.Duration(1); ; runs++ {
			if err := work(); err != nil {
				return 0, err
			}
			if took := cpuTime() - start; took > 10*time.Millisecond {
				return took / runs, nil
			}
		}
	}
}

// timeEach times work on all the items.
func timeEach[T any](items []T, work func(T) error) timer {
	return inProcess(func() (err error) {
		for i := 0; i < len(items) && err == nil; i++ {
			err = work(items[i])
		}
		return err
	})
}

func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}

// program times an outside program by the clock, from its start to its exit.
func program(ctx context.Context, name string, args ...string) timer {
	return func() (time.Duration, error) {
		start := time.Now()
		_, err := tool.Run(ctx, "", nil, name, args...)
		return time.Since(start), err
	}
}

// allocated returns the objects and bytes that work takes from the heap.
func allocated(work func() error) (objects, bytes int64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = work()
	runtime.ReadMemStats(&after)
	return int64(after.Mallocs - before.Mallocs), int64(after.TotalAlloc - before.TotalAlloc), err
}
