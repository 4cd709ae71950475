// Package armrun runs arm64 assembly under qemu, for tests and benchmarks.
//
// A Batch collects listings and the jobs to run on them, and runs them all in
// one process. The callers are written in C, so gcc is the judge of AAPCS64.
// A job fails if it changes sp, x18 or a callee-saved register, or strays past
// either end of a buffer.
//
//	var batch armrun.Batch
//	call := batch.Add("add", listing).Call(f, interp.Int(ir.I32, 2), interp.Int(ir.I32, 3))
//	batch.Test(t)
//	assert.EqualValues(t, 5, call.Value.Int(0))
package armrun

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

//go:embed runtime.c.txt
var runtimeSource string

// Batch is work for one run of qemu. The zero Batch is empty.
type Batch struct {
	// Count asks for each unit's Executed. That takes about a microsecond for each branch.
	Count bool

	units  []*Unit
	jobs   []job
	source strings.Builder // generated C
	table  []string        // the driver's pairs of thunk and code
	known  map[string]bool // what source defines
}

// Unit is an ELF listing, whose symbols no other unit sees.
type Unit struct {
	Executed Counts // by all of its jobs, in its own code

	batch   *Batch
	index   int
	name    string
	text    []byte
	entries map[*ir.Func]int // indices in the table
	code    []byte
	times   []int // by word of code
}

type job struct {
	name  string
	entry int
	blobs [][]byte // overwritten with what the job leaves in them
	done  func()
}

// symbolLine matches the directives that would export a symbol.
var symbolLine = regexp.MustCompile(`(?m)^\s*\.(globl|global|weak|hidden)\s.*$`)

// Add adds a listing. The name is for error messages.
func (b *Batch) Add(name string, listing []byte) *Unit {
	u := &Unit{batch: b, index: len(b.units), name: name, entries: map[*ir.Func]int{}}
	u.text = fmt.Appendf(nil, ".text\n.p2align 4\n.globl start%d, end%[1]d\nstart%[1]d:\n%s\n.text\nend%[1]d:\n", u.index, symbolLine.ReplaceAll(listing, nil))
	b.units = append(b.units, u)
	return u
}

// entry returns the driver's index for running f through the thunk that define names.
func (u *Unit) entry(f *ir.Func, define func() string) int {
	index, known := u.entries[f]
	if b := u.batch; !known {
		index = len(b.table)
		u.entries[f] = index
		u.text = fmt.Appendf(u.text, ".globl entry%d\n.set entry%[1]d, \"%s\"\n", index, f.Name)
		b.table = append(b.table, fmt.Sprintf("{%s, entry%d}", define(), index))
		fmt.Fprintf(&b.source, "void entry%d(void);\n", index)
	}
	return index
}

// define adds the C that text returns, unless the name has been defined.
func (b *Batch) define(name string, text func() string) {
	if b.known == nil {
		b.known = map[string]bool{}
	}
	if !b.known[name] {
		b.known[name] = true
		b.source.WriteString(text())
	}
}

// Test is Run for a test, which it fails, or skips for want of a program.
func (b *Batch) Test(tb testing.TB) {
	tb.Helper()
	testenv.Tool(tb, "aarch64-linux-gnu-gcc")
	testenv.Tool(tb, "qemu-aarch64")
	if err := b.Run(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

// Run runs every job in order and fills in their results. It stops at the first that crashes.
func (b *Batch) Run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "armrun")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "driver")
	if err := b.build(ctx, program); err != nil {
		return err
	}
	var input []byte
	for _, j := range b.jobs {
		input = appendWords(input, j.entry, len(j.blobs))
		for _, blob := range j.blobs {
			input = append(appendWords(input, len(blob)), blob...)
		}
	}
	var output, problem bytes.Buffer
	cmd := exec.CommandContext(ctx, "qemu-aarch64", program)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &output, &problem
	if b.Count {
		err = b.trace(cmd, program)
	} else {
		err = cmd.Run()
	}
	for _, j := range b.jobs {
		for _, blob := range j.blobs {
			copy(blob, output.Next(len(blob)))
		}
		if len(output.Next(1)) == 0 {
			return fmt.Errorf("%s: %s: %w", j.name, bytes.TrimSpace(problem.Bytes()), err)
		}
		j.done()
	}
	return err
}

func (b *Batch) build(ctx context.Context, program string) error {
	files := []string{program + ".c"}
	source := fmt.Sprintf("%s%sconst struct job jobs[] = {%s};\n", runtimeSource, b.source.String(), strings.Join(b.table, ",\n"))
	err := os.WriteFile(files[0], []byte(source), 0o600)
	for i, u := range b.units {
		files = append(files, fmt.Sprintf("%s%d.s", program, i))
		err = errors.Join(err, os.WriteFile(files[i+1], u.text, 0o600))
	}
	if err != nil {
		return err
	}
	args := append([]string{"-w", "-static", "-ffixed-x18", "-fno-stack-protector", "-Wl,-z,noexecstack", "-o", program}, files...)
	if out, err := exec.CommandContext(ctx, "aarch64-linux-gnu-gcc", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the driver: %w\n%.4000s", err, out)
	}
	return nil
}

func appendWords(b []byte, words ...int) []byte {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint64(b, uint64(word))
	}
	return b
}
