package regalloc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coalesce/coalesce/regalloc"
)

// A two-address add whose first operand is needed afterwards gets a copy.
func Example() {
	const r, word = regalloc.FileID(0), regalloc.ClassID(0)
	machine, err := regalloc.NewMachine(regalloc.Description{
		Files:   []regalloc.File{{Name: "r", Size: 4, Bytes: 8}},
		Classes: []regalloc.Class{{Name: "word", File: r}},
	})
	if err != nil {
		log.Fatal(err)
	}
	names := []string{"entry", "add", "ret"}
	b := regalloc.NewBuilder(machine, "both")
	x, y, sum := b.Value(word), b.Value(word), b.Value(word)
	b.Instr(0, regalloc.Def(x).At(r.Reg(0)), regalloc.Def(y).At(r.Reg(1)))
	b.Instr(1, regalloc.Def(sum).Tied(1), regalloc.Use(x), regalloc.Use(y))
	b.Instr(2, regalloc.Use(x).At(r.Reg(0)), regalloc.Use(sum).At(r.Reg(2)))
	f, err := b.Finish()
	if err != nil {
		log.Fatal(err)
	}
	result, err := regalloc.Allocate(context.Background(), f, regalloc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for i, in := range f.Instrs {
		for _, edit := range result.Before(i) {
			fmt.Println("move", machine.LocName(edit.Dst), machine.LocName(edit.Src))
		}
		fmt.Print(names[in.ID])
		for _, loc := range result.LocsOf(i) {
			fmt.Print(" ", machine.LocName(loc))
		}
		fmt.Println()
	}
	// Output:
	// entry r0 r1
	// move r2 r0
	// add r2 r2 r1
	// ret r0 r2
}
