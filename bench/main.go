// Command bench measures the product beside its peers and prints Markdown tables.
//
//	go run ./bench [-only INPUT] [-cpuprofile FILE] [TABLE…]
//
// With no table named it prints them all. Run it inside the checkout, on an idle machine.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/coalesce/coalesce/internal/test/tool"
)

// A table prints one section of the report.
type table struct {
	name  string
	print func(context.Context, *bench) error
}

func tables() []table {
	return []table{
		{"copies", copiesTable},
		{"placement", placementTable},
		{"cross", crossTable},
		{"speed", speedTable},
		{"release", releaseTable},
		{"scaling", scalingTable},
		{"codegen", codegenTable},
		{"regalloc", regallocTable},
		{"executed", executedTable},
		{"dispatch", dispatchTable},
		{"heuristics", heuristicsTable},
		{"gpu", gpuTable},
		{"vec4", vec4Table},
		{"memory", memoryTable},
		{"command", commandTable},
	}
}

// bench is what the tables of one run share.
type bench struct {
	out      io.Writer
	dir      string                // for files that go when the run ends
	profiles string                // if set, the folder for what each arm64 kernel executed
	only     string                // if set, inputs whose names lack it are left out
	loaded   map[string]*functions // by the name of the input
}

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "measure only the inputs whose names contain this `text`")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	profiles := flag.String("profiles", "", "write what each arm64 kernel executed to files in this `folder`")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "usage: go run ./bench [flags] [table...]\ntables:")
		for _, t := range tables() {
			fmt.Fprint(os.Stderr, " ", t.name)
		}
		fmt.Fprintln(os.Stderr)
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := tables()
	if flag.NArg() > 0 {
		chosen = slices.DeleteFunc(chosen, func(t table) bool { return !slices.Contains(flag.Args(), t.name) })
	}
	if len(chosen) < flag.NArg() {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(&bench{out: os.Stdout, only: *only, profiles: *profiles, loaded: map[string]*functions{}}, chosen, *profile); err != nil {
		log.Fatal("bench: ", err)
	}
}

// command builds cmd/coalesce and returns its path.
func (b *bench) command(ctx context.Context) (string, error) {
	path := filepath.Join(b.dir, "coalesce")
	_, err := tool.Run(ctx, "", nil, "env", "CGO_ENABLED=0", "go", "build", "-o", path, "github.com/coalesce/coalesce/cmd/coalesce")
	return path, err
}

func run(b *bench, chosen []table, profile string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Fprintln(b.out, describeMachine(ctx))
	for _, t := range chosen {
		start := time.Now()
		if err := t.print(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		log.Printf("(%s took %s)", t.name, time.Since(start).Round(time.Second))
	}
	return nil
}
