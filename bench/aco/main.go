// Command aco writes the machine code that AMD's shader compiler in Mesa allocates, as machine functions for coalesce --emit alloc.
//
//	go run ./bench/aco -o DIR FILE.spv...
//
// It takes each compute shader, and each fragment shader NAME.frag.spv with the vertex shader NAME.vert.spv.
// It prints the moves and vector registers that ACO left in each, and names those that it must leave out.
// It needs gcc, spirv-cross, libvulkan-dev and Debian's mesa-vulkan-drivers, but no GPU.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/coalesce/coalesce/bench/aco/radv"
	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/regalloc/mir"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("o", "", "write the .ir files to this `folder`")
	flag.Parse()
	if *dir == "" || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/aco -o DIR FILE.spv...")
		os.Exit(2)
	}
	if err := run(context.Background(), *dir, flag.Args()); err != nil {
		log.Fatal("aco: ", err)
	}
}

func run(ctx context.Context, dir string, paths []string) error {
	shaders, omitted, err := radv.Load(ctx, paths)
	if err != nil {
		return err
	}
	for _, why := range omitted {
		log.Print("left out ", why)
	}
	if len(shaders) == 0 {
		return fmt.Errorf("all %d inputs are left out", len(omitted))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "phis\tsplits\ttuples\tregisters\t  ACO's assignment, and the shader")
	row := func(c radv.Counts, note string) {
		fmt.Fprintf(table, "%d\t%d\t%d\t%d\t  %s\n", c.Phis, c.Splits, c.Tuples, c.Registers, note)
	}
	var total radv.Counts
	for _, s := range shaders {
		if err := os.WriteFile(filepath.Join(dir, s.Name+".ir"), mir.Text(s.Func), 0o666); err != nil {
			return err
		}
		row(s.ACO, verdict(s)+" "+s.Name)
		total.Add(s.ACO)
	}
	row(total, fmt.Sprintf("in %d shaders; %d left out", len(shaders), len(omitted)))
	return table.Flush()
}

// verdict says whether ACO's own assignment meets the constraints that the conversion gave the shader.
func verdict(s *radv.Shader) string {
	if s.Assignment == nil {
		return "in bytes"
	}
	if err := check.Allocation(s.Assignment); err != nil {
		log.Print("the conversion is stricter than ACO was: ", err)
		return "unproven"
	}
	return "proven"
}
