// Command caller checks generated Go assembly while the collector and the profiler interrupt it.
package main

import (
	"fmt"
	"io"
	"log"
	"reflect"
	"runtime"
	"runtime/pprof"
	"sync"
)

func same(what string, got, want any) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		log.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var counter int64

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

	// More checks.
	fmt.Println("ok")
}
