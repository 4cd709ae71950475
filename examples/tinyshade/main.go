// Command tinyshade compiles a tiny shading language to readable GLSL. It shows
// how a compiler with its own IR uses coalesce; allocate.go is all the glue.
//
//	go run ./examples/tinyshade examples/tinyshade/julia.shade
//
// The language borrows Go's syntax and GLSL's types and functions. A program is
// one function from a position and a time to a colour.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: tinyshade FILE")
	}
	source, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	glsl, err := compile(context.Background(), os.Args[1], string(source))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(glsl)
}

func compile(ctx context.Context, file, source string) (string, error) {
	s, err := parse(file, source)
	if err != nil {
		return "", err
	}
	homes, err := allocate(ctx, s)
	if err != nil {
		return "", err
	}
	return emit(s, homes), nil
}
