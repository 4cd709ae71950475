//go:build linux

package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
)

// capped runs the command with 200 MB of memory and the given seconds of processor time, and returns what it prints.
func capped(t *testing.T, seconds, status int, args ...string) string {
	// The kernel's cap also counts what the Go runtime maps at start and never touches, and with cgo a stack of the usual size for each thread.
	const memoryKB, untouchedKB = 200_000, 110_000
	caps := fmt.Sprintf(`ulimit -s 1024 && ulimit -d %d && ulimit -t %d && exec coalesce "$@"`, memoryKB+untouchedKB, seconds)
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", caps, "sh"}, args...)...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
	out, err := cmd.CombinedOutput()
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%v: %.500s", err, out)
	assert.Less(t, int(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), memoryKB)
	return string(out)
}

func refusal(t *testing.T, seconds int, args ...string) string {
	message := capped(t, seconds, 1, args...)
	assert.Less(t, len(message), 1000)
	return message
}

func words(words ...uint32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return string(data)
}

func TestHostileInputIsRefusedUnderCaps(t *testing.T) {
	const million = 1_000_000
	taking := func(t string) string { return "func @f(%x: " + t + ") {\nentry:\n  ret\n}\n" }
	levels := func(n int, definition string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "type T%d = "+definition+"\n", i, i+1)
		}
		return fmt.Sprintf("%stype T%d = struct { i32 }\n%s", &text, n, taking("T0"))
	}
	for name, c := range map[string]struct{ input, want string }{
		"four billion ids":      {words(0x07230203, 0x10000, 0, 4_000_000_000, 0), "limit"},
		"four billion elements": {taking("[4000000000]i32"), "limit"},
		"huge value":            {taking("[100000000]i32"), "limit"},
		"huge product":          {taking("[65536][65536][65536][65536]i32"), "limit"},
		"type in itself":        {"type T = struct { i32, T }\n" + taking("T"), "itself"},
		"doubling type":         {levels(60, "struct { T%[2]d, T%[2]d }"), "limit"},
		"long chain of types":   {levels(50_000, "struct { T%d }"), "limit"},
		"nested arrays":         {taking(strings.Repeat("[1]", million) + "i32"), "limit"},
		"nested structs":        {taking(strings.Repeat("struct {", million)), "limit"},
		"nested literal":        {"func @f() -> [1]i32 {\nentry:\n  ret " + strings.Repeat("{", million), "limit"},
		"open brackets":         {taking(strings.Repeat("[", million)), "expected"},
		"open parentheses":      {"func @f" + strings.Repeat("(", million), "expected"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, refusal(t, 1, save(t, filepath.Join(t.TempDir(), "in"), c.input)), c.want)
		})
	}
}

func TestLargeFileIsRefusedUnread(t *testing.T) {
	path := save(t, filepath.Join(t.TempDir(), "sparse.ir"), "")
	require.NoError(t, os.Truncate(path, ir.MaxFileSize+1))
	assert.Contains(t, refusal(t, 1, path), fmt.Sprint("size limit of ", ir.MaxFileSize))
	assert.Contains(t, refusal(t, 2, "/dev/zero"), "size limit")
}

func TestEndlessRunsStopUnderCaps(t *testing.T) {
	path := save(t, filepath.Join(t.TempDir(), "endless.ir"), `
func @loop() {
entry:
  jump again
again:
  jump again
}
func @recurse() {
entry:
  call @recurse()
  ret
}
func @hoard(%i: i32) -> i32 {
entry:
  %0: [100000]i32 = zero
  %1: [100000]i32 = update %0, %i, 1
  %2: i32 = call @hoard(%i)
  %3: i32 = extract %1, %2
  ret %3
}`)
	assert.Contains(t, refusal(t, 10, "run", path, "loop"), "step limit")
	assert.Contains(t, refusal(t, 1, "run", path, "recurse"), "call-depth limit")
	assert.Contains(t, refusal(t, 2, "run", path, "hoard", "1"), "memory limit")
}

func TestInliningStaysUnderCaps(t *testing.T) {
	for _, shape := range gen.CallShapes {
		dir := t.TempDir()
		input := save(t, filepath.Join(dir, "in.ir"), string(shape.Build(12_000).Text()))
		for _, emit := range []string{"arm64", "html", "vec4 --inline"} {
			t.Run(shape.Name+", "+emit, func(t *testing.T) {
				capped(t, 5, 0, append([]string{input, "--check", "-o", dir + "/out/", "--emit"}, strings.Fields(emit)...)...)
			})
		}
	}
}

func TestWideAndDeepInputStaysUnderCaps(t *testing.T) {
	for _, c := range []struct {
		shape   gen.Shape
		size    int
		seconds int
		args    string
	}{
		{gen.LargeArray, 12_000, 1, "FILE --emit vec4 --registers 2000 --check"},
		{gen.EntryPoints, 20_000, 2, "FILE --emit arm64 --header /dev/null"},
		{gen.EntryPoints, 20_000, 2, "FILE --emit vec4 --inline"},
		{gen.EntryPoints, 20_000, 3, "FILE --emit html"},
		{gen.NestOfCopies, 48_000, 2, "explain FILE f"},
		{gen.NestOfCopies, 48_000, 4, "FILE --emit html"},
		{gen.LoopsWithBreaks, 80_000, 2, "FILE --emit vec4 --registers 4000 --check"},
	} {
		t.Run(c.shape.Name+", "+c.args, func(t *testing.T) {
			args := strings.Fields(c.args)
			args[slices.Index(args, "FILE")] = save(t, filepath.Join(t.TempDir(), "in.ir"), string(c.shape.Build(c.size).Text()))
			capped(t, c.seconds, 0, args...)
		})
	}
}

// Each compute shader is compiled three times over: for one invocation, for a range of workgroups and for all.
func TestManyComputeShadersStayUnderCaps(t *testing.T) {
	var text strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&text, `
global @buffer%[1]d: struct { i32 at 0 } storage binding 0, %[1]d
global @last%[1]d: i32 private
entry shader%[1]d GLCompute @shader%[1]d size 1, 1, 1
func @shader%[1]d() {
entry:
  %%at: ptr<i32> = access @buffer%[1]d, 0
  %%x: i32 = load %%at
  store @last%[1]d, %%x
  %%y: i32 = add %%x, 1
  store %%at, %%y
  ret
}`, i)
	}
	dir := t.TempDir()
	capped(t, 5, 0, save(t, filepath.Join(dir, "in.ir"), text.String()), "--emit", "arm64", "-o", dir+"/out/")
}
