package main

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages marks a stretch of the heap for huge pages, then frees it for the allocations that follow.
func useHugePages(expected int) {
	stretch := make([]byte, 2*expected) // what is not used costs nothing
	start := uintptr(unsafe.Pointer(&stretch[0]))
	if unix.Madvise(stretch, unix.MADV_HUGEPAGE) != nil {
		return
	}
	runtime.GC()
	if runtime.GOMAXPROCS(0) > 1 {
		// Another processor has the kernel clear the pages that are sure to be used. That changes no
		// byte, so it need not own them; a slice would have kept them from being freed.
		go unix.Syscall(unix.SYS_MADVISE, start, uintptr(expected/2), unix.MADV_POPULATE_WRITE) //nolint:errcheck // it only saves time
	}
}
