// Command amd64 compiles text IR with scalar types to GNU assembly for x86-64 Linux.
// It shows how a back end for a machine of its own uses package regalloc; allocate.go is all the glue.
//
//	go run ./examples/amd64 examples/amd64/gcd.ir > gcd.s
//
// The functions follow the System V convention, so C can call them.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: amd64 FILE")
	}
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	m, err := ir.Parse(os.Args[1], text)
	if err != nil {
		log.Fatal(err)
	}
	assembly, err := compile(context.Background(), m)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(assembly)
}

func compile(ctx context.Context, m *ir.Module) (string, error) {
	machine, err := describe()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, source := range m.Funcs {
		if len(source.Blocks) == 0 {
			continue
		}
		f, err := selectFunc(source)
		if err != nil {
			return "", err
		}
		frame, err := allocate(ctx, machine, f)
		if err != nil {
			return "", err
		}
		emit(&out, f, frame)
	}
	out.WriteString("\t.section .note.GNU-stack, \"\", @progbits\n")
	return out.String(), nil
}
