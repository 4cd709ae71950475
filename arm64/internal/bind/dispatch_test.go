package bind_test

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// runGo builds a main package in dir for arm64, without cgo, and returns what it prints.
func runGo(t *testing.T, dir string) string {
	write(t, dir, "go.mod", []byte("module caller\ngo 1.26\n"))
	t.Setenv("GOOS", "linux")
	t.Setenv("GOARCH", "arm64")
	t.Setenv("CGO_ENABLED", "0")
	run(t, dir, "go", "vet")
	run(t, dir, "go", "build")
	return run(t, dir, "qemu-aarch64", "caller")
}

func writeGo(t *testing.T, dir, name string, m *ir.Module) *shader.Layout {
	p, err := arm64.Compile(t.Context(), m, arm64.Options{Target: arm64.Go, Check: true})
	require.NoError(t, err)
	assembly, declarations, err := p.GoAssembly("main")
	require.NoError(t, err)
	write(t, dir, name+"_arm64.s", assembly)
	write(t, dir, name+"_arm64.go", declarations)
	return p.Layout
}

func TestDispatchFromGo(t *testing.T) {
	dir := t.TempDir()
	writeGo(t, dir, "sums", testenv.Parse(t, string(read(t, "sums.ir"))))
	write(t, dir, "main.go", read(t, "sums.go"))
	assert.Equal(t, "ok\n", runGo(t, dir))
}

// The object also has the function for one invocation, but a host that only dispatches need not supply its barrier.
func TestDispatchFromC(t *testing.T) {
	p, err := arm64.Compile(t.Context(), testenv.Parse(t, string(read(t, "sums.ir"))), arm64.Options{Check: true})
	require.NoError(t, err)
	listing, err := p.Assembly()
	require.NoError(t, err)
	dir := t.TempDir()
	write(t, dir, "sums.s", listing)
	write(t, dir, "sums.h", p.Header())
	write(t, dir, "main.c", []byte(`#include <stdio.h>
#include "sums.h"
int main(void) {
	int32_t totals[3] = {0};
	struct sums_invocation in = {.totals = {totals, 0}};
	printf("%d ", sums_dispatch(&in, 3, 1, 1));
	in.totals.size = sizeof totals;
	printf("%d ", sums_dispatch_range(&in, 3, 1, 1, 1, 9));
	printf("%d %d %d, %d %d\n", totals[0], totals[1], totals[2], sums_size_x, sums_workgroup_bytes);
}`))
	run(t, dir, "aarch64-linux-gnu-gcc", "-Wall", "-Werror", "-static", "main.c", "sums.s")
	assert.Equal(t, "2 0 0 21 27, 6 4\n", run(t, dir, "qemu-aarch64", "a.out"))
}

// On noise the kernels race, so Go is held to what the same dispatch leaves when C calls it.
func TestGioKernelsRunFromGo(t *testing.T) {
	dir, calls := t.TempDir(), ""
	var batch armrun.Batch
	var wants []func() string
	for _, s := range corpus.Shaders(t, corpus.GioCompute) {
		read, err := spirv.Read(s.Name, s.SPIRV, spirv.Options{})
		require.NoError(t, err)
		m, name := read.IR, strings.Split(s.Name, ".")[0]
		if slices.ContainsFunc(m.Globals, func(g ir.Global) bool { return g.Space == ir.Handle }) {
			continue
		}
		m.Funcs[m.Entries[0].Func].Name = name
		layout, memory := writeGo(t, dir, name, m), busyNoise(t, m)
		p, err := arm64.Compile(t.Context(), m, arm64.Options{})
		require.NoError(t, err)
		listing, err := p.Assembly()
		require.NoError(t, err)
		outcome := batch.Add(name, listing).DispatchAll(armrun.Shader{Module: m, Entry: m.Entries[0], Layout: p.Layout, Memory: memory}, [3]uint32{1, 1, 1})
		var fields, sums string
		for _, i := range layout.Dispatches[0].Buffers {
			f := layout.Fields[i]
			file, field := fmt.Sprint(name, i), decl.Exported(f.Name, "")
			write(t, dir, file, memory[f.Index])
			fields, sums = fields+fmt.Sprintf("%s: load(%q), ", field, file), sums+fmt.Sprintf("fmt.Println(crc32.ChecksumIEEE(in.%s))\n", field)
			wants = append(wants, func() string { return fmt.Sprintln(crc32.ChecksumIEEE(outcome.Buffers[f.Index])) })
		}
		calls += fmt.Sprintf("{\nin := %sInvocation{%s}\nif err := %[1]sDispatch(&in, 1, 1, 1); err != nil { panic(err) }\n%[3]s}\n", decl.Exported(name, ""), fields, sums)
	}
	require.Equal(t, 6, strings.Count(calls, "Dispatch("))
	write(t, dir, "main.go", []byte(`package main
import ("fmt"; "hash/crc32"; "os")
func load(name string) []byte { data, _ := os.ReadFile(name); return data }
func main() {`+"\n"+calls+"}\n"))
	batch.Test(t)
	want := ""
	for _, line := range wants {
		want += line()
	}
	assert.Equal(t, want, runGo(t, dir))
}

// busyNoise returns memory on which a workgroup of the kernel ends, and writes something.
func busyNoise(t *testing.T, m *ir.Module) armrun.Memory {
	for seed := range uint64(64) {
		memory, machine := corpus.GioNoise(m, seed), interp.New(m, interp.Options{MaxSteps: 1_000_000})
		after := map[int][]byte{}
		for global, data := range memory {
			after[global] = slices.Clone(data)
			machine.SetMemory(global, after[global])
		}
		if machine.Dispatch(t.Context(), m.Entries[0], [3]uint32{1, 1, 1}) == nil && !assert.ObjectsAreEqual(memory, after) {
			return memory
		}
	}
	t.Fatal("no noise made the kernel write and end")
	return nil
}
