package main

import (
	"runtime"
	"syscall"
)

// useHugePages marks a stretch of the heap for huge pages, then frees it for the allocations that follow.
func useHugePages(size int) {
	if syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}
