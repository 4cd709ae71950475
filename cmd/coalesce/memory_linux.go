package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	hugePage      = 2 << 20
	populateWrite = 23 // MADV_POPULATE_WRITE
)

// useHugePages marks a stretch of the heap for huge pages, then frees it for the allocations that follow.
func useHugePages(size int) {
	heap := make([]byte, size)
	if syscall.Madvise(heap, syscall.MADV_HUGEPAGE) != nil {
		return
	}
	start := uintptr(unsafe.Pointer(&heap[0]))
	runtime.GC()
	if runtime.GOMAXPROCS(0) > 1 {
		go populate(start, start+uintptr(size)*3/4)
	}
}

// populate has the kernel clear pages on a spare core, ahead of their first use.
// It changes no contents, so it does not matter what the addresses hold by now.
func populate(from, to uintptr) {
	for ; from+hugePage <= to; from += hugePage {
		if _, _, err := syscall.Syscall(syscall.SYS_MADVISE, from, hugePage, populateWrite); err != 0 {
			return
		}
	}
}
