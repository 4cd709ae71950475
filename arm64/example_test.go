package arm64_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/ir"
)

const triangle = `
func @triangle(%n: i32) -> i32 {
entry:
  jump head(%n, 0)
head(%i: i32, %sum: i32):
  %more: bool = sgt %i, 0
  br %more, body, done
body:
  %i.1: i32 = sub %i, 1
  %sum.1: i32 = add %sum, %i
  jump head(%i.1, %sum.1)
done:
  ret %sum
}`

func compileTriangle(options arm64.Options) *arm64.Program {
	module, err := ir.Parse("triangle.ir", []byte(triangle))
	if err != nil {
		log.Fatal(err)
	}
	program, err := arm64.Compile(context.Background(), module, options)
	if err != nil {
		log.Fatal(err)
	}
	return program
}

func ExampleCompile() {
	program := compileTriangle(arm64.Options{Check: true})
	code, err := program.MachineCode()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes, %+v\n", len(code.Text), program.Stats)
	// Output: 40 bytes, {Values:6 Registers:3 MoveCost:4 Instructions:10 Moves:2 Spills:0 Reloads:0 Constants:1 AddedBlocks:0 FrameBytes:0}
}

func ExampleFunction_Placement() {
	f := compileTriangle(arm64.Options{Registers: arm64.AllRegisters}).Functions[0]
	for _, p := range f.Placement() {
		fmt.Printf("after line %d: %s, of $%d, is in %s\n", p.Line, p.Value, p.Virtual, p.Location)
	}
	// Output:
	// after line -1: %n, of $0, is in x0
	// after line 1: %sum, of $1, is in x1
	// after line 4: %sum.1, of $1, is in x1
	// after line 5: %i.1, of $0, is in x0
	// after line 6: %i, of $0, is in x0
	// after line 6: %sum, of $1, is in x1
	// after line 9: %sum, of $1, is in x0
}
