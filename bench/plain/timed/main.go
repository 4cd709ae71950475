// Command timed reads programs that package plain has encoded, and prints the
// nanoseconds of CPU time that planning them simply takes in scope phi and in scope all.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"syscall"
	"time"

	"github.com/coalesce/coalesce/bench/plain"
	"github.com/coalesce/coalesce/coalesce"
)

const (
	rounds       = 4
	roundAtLeast = 40 * time.Millisecond // so that the collector has its share in each
)

func main() {
	programs, err := plain.Decode(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	for _, scope := range []coalesce.Scope{coalesce.ScopePhi, coalesce.ScopeAll} {
		least := time.Hour
		for range rounds {
			least = min(least, round(programs, scope))
		}
		fmt.Println(least.Nanoseconds())
	}
}

func round(programs []*plain.Program, scope coalesce.Scope) time.Duration {
	start, runs := cpuTime(), time.Duration(0)
	for ; cpuTime()-start < roundAtLeast; runs++ {
		for _, p := range programs {
			if _, err := p.Simply(context.Background(), coalesce.Options{Scope: scope}); err != nil {
				log.Fatal(err)
			}
		}
	}
	return (cpuTime() - start) / runs
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for an unknown subject
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
