package gossa_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coalesce/coalesce/gossa"
)

func ExampleLoad() {
	module, err := gossa.Load(context.Background(), gossa.Options{}, "testdata/squares.go")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(module.Func("Squares"))
	// Output:
	// func @Squares() -> [8]i32 {
	// entry:
	//   jump for.loop(0, zero)
	// for.loop(%i: i32, %table: [8]i32):
	//   %0: bool = slt %i, 8
	//   br %0, for.body, for.done
	// for.body:
	//   %1: i32 = mul %i, %i
	//   %table.1: [8]i32 = update %table, %i, %1
	//   %i.1: i32 = add %i, 1
	//   jump for.loop(%i.1, %table.1)
	// for.done:
	//   ret %table
	// }
}
