package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	uncollectedHeap = 64 << 20
	// heapPerInputByte is about what reading, allocating and writing a SPIR-V module takes. Proving it takes nearly as much again.
	heapPerInputByte = 30
	// minHugeHeap is where huge pages start to save more than they cost to set up.
	minHugeHeap = 6 << 20
	// The IR holds few pointers, so collecting it often costs little time and halves the memory of a huge run.
	hugeInput, hugeInputGCPercent = 8 << 20, 10
	// A report or arm64 code can take a hundred times the memory of its input.
	bulkyGCPercent = 25
)

// prepareHeap tunes the runtime for a short run on the given files, unless the user has.
// Most of such a run's time would otherwise go to collections and page faults.
func prepareHeap(paths []string, emit string) {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(-1)
	var input int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			input += info.Size()
		}
	}
	if heap := min(input*heapPerInputByte, uncollectedHeap); heap >= minHugeHeap {
		useHugePages(2 * int(heap)) // what is not used costs nothing
	}
	if emit == "html" || emit == "arm64" || emit == "goasm" {
		usual = bulkyGCPercent
	} else if input >= hugeInput {
		usual = hugeInputGCPercent
	}
	// The first collection starts at 4 MB times the percentage, and sets that to what is usual.
	debug.SetGCPercent(100 * uncollectedHeap / (4 << 20))
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
