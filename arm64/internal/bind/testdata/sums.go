package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"
)

func main() {
	runtime.GOMAXPROCS(3)
	if err := SumsDispatch(&SumsInvocation{Totals: make([]byte, 3)}, 1, 1, 1); err == nil || !strings.Contains(err.Error(), "Totals has 3 bytes") {
		log.Fatalf("a short buffer gave %v", err)
	}
	const groups = 5000
	in := SumsInvocation{Totals: make([]byte, 4*groups)}
	if err := SumsDispatch(&in, groups, 2, 1); err != nil {
		log.Fatal(err)
	}
	for g := range uint32(groups) {
		if got := binary.LittleEndian.Uint32(in.Totals[4*g:]); got != 2*(15+SumsSizeX*g) {
			log.Fatalf("group %d has %d", g, got)
		}
	}

	// This dispatch would take days. The collector has to stop its goroutines meanwhile.
	endless := SumsInvocation{Totals: make([]byte, 4)}
	go SumsDispatch(&endless, 1<<30, 1<<20, 1)
	for atomic.LoadUint32((*uint32)(unsafe.Pointer(&endless.Totals[0]))) == 0 {
		runtime.Gosched()
	}
	runtime.GC()
	fmt.Println("ok")
}
