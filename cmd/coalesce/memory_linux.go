package main

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// minHugeHeap is where huge pages start to save more than they cost to set up.
	minHugeHeap = 6 << 20
	// hugeReserve times the expected heap is marked for huge pages. What is not used costs nothing.
	hugeReserve = 2
	// ownPages is a size that the runtime serves from the end of the heap, and not from a span in use.
	ownPages = 40 << 10
	// populateStep is small, as each call holds up the heap's growth.
	populateStep = 128 << 10
)

// preparePages spares the run the page faults of a heap of about that size. A large one gets huge
// pages: a stretch is marked for them, and freed again. Another processor fetches the pages ahead of their use.
func preparePages(size int) {
	isLarge, length := size >= minHugeHeap, ownPages
	if isLarge {
		length = hugeReserve * size
	}
	stretch := make([]byte, length)
	address := uintptr(unsafe.Pointer(&stretch[0]))
	if isLarge {
		_ = unix.Madvise(stretch, unix.MADV_HUGEPAGE) // a kernel may have none
		// This comes first, as the collector may take the address in a running goroutine for a pointer.
		runtime.GC()
	}
	if runtime.GOMAXPROCS(0) > 1 {
		go populate(address, uintptr(size))
	}
}

// populate changes no byte, so it need not own the memory. It stops at what is not mapped yet.
// The call is a raw one, or the runtime would start another thread for this processor.
func populate(address, size uintptr) {
	for end := address + size; address < end; address += populateStep {
		if _, _, errno := unix.RawSyscall(unix.SYS_MADVISE, address, populateStep, unix.MADV_POPULATE_WRITE); errno != 0 {
			return
		}
	}
}
