// Command caller checks generated Go assembly while the collector and the profiler interrupt it.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"unsafe"
)

func same(what string, got, want any) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		log.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var (
	counter int64
	large   [100000]int32
)

func fill(v reflect.Value) {
	switch counter++; {
	case v.CanInt():
		v.SetInt(counter * -0x0102030405060709)
	case v.CanUint():
		v.SetUint(uint64(counter))
	case v.CanFloat():
		v.SetFloat(float64(counter) / 3)
	case v.Kind() == reflect.Bool:
		v.SetBool(counter%2 == 0)
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i))
		}
	default:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	}
}

// echo checks that f returns the chosen argument.
func echo(f any, chosen int) {
	t := reflect.TypeOf(f)
	var args []reflect.Value
	for i := range t.NumIn() {
		args = append(args, reflect.New(t.In(i)).Elem())
		fill(args[i])
	}
	same(t.String(), reflect.ValueOf(f).Call(args)[0], args[chosen])
}

func deep(n int) int {
	if n == 0 {
		return 0
	}
	return deep(n-1) + 1
}

// panics checks that f panics as Go code does on a nil pointer, and that its stack can then be scanned and moved.
func panics(what string, f func()) {
	done := make(chan any)
	go func() {
		defer func() {
			runtime.GC()
			deep(1_000_000)
			same(what+" is traced", bytes.Contains(debug.Stack(), []byte("main.panics.func1()")), true)
			done <- recover()
		}()
		f()
	}()
	same(what, <-done, "runtime error: invalid memory address or nil pointer dereference")
}

func main() {
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		log.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 4 {
				same("large frames", Outer(77), 3)
				runtime.GC()
			}
		})
	}
	group.Wait()
	pprof.StopCPUProfile()

	var pair OuterStruct
	same("masks", F2OddNames(&pair, [3]int32{-1, 0, -1}), [3]int32{0, -1, 0})
	same("pointer", pair.F1, [2]float32{0, 1234.56})

	in := ShaderMainInvocation{Int: []byte{0, 0, 0, 0, 0, 0, 0, 0x40}, Type: [3]float32{2: 5}, Workgroup: make([]byte, 16)}
	same("status", ShaderMain(&in), 0)
	same("output", in.Result, 7)
	same("workgroup", in.Workgroup[12], 9)
	in.Flag = true
	same("discarded", ShaderMain(&in), 1)
	in.Int = nil
	same("short", ShaderMain(&in), 2)

	if err := trace.Start(io.Discard); err != nil { // which follows frame pointers
		log.Fatal(err)
	}
	panics("nil invocation", func() { ShaderMain(nil) })
	panics("nil argument", func() { F2OddNames(nil, [3]int32{}) })
	panics("nil in a callee", func() { Chase(nil, 1) })
	panics("far from nil", func() { Chase(new(uintptr), 99999) })
	same("nil that is not used", Chase(nil, 0), -1)
	trace.Stop()
	large[99999] = 5
	address := uintptr(unsafe.Pointer(&large))
	same("far", Chase(&address, 99999), 5)

	// More checks.
	fmt.Println("ok")
}
