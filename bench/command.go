package main

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// A binarySet is a named list of SPIR-V modules.
type binarySet struct {
	name string
	load func(context.Context) ([][]byte, error)
}

func commandInputs() []binarySet {
	fromCorpus := func(name string, set corpus.Set, limit int) binarySet {
		return binarySet{name, func(ctx context.Context) (modules [][]byte, err error) {
			shaders, err := corpus.Load(ctx, set)
			for _, shader := range shaders[:min(limit, len(shaders))] {
				modules = append(modules, shader.SPIRV)
			}
			return modules, err
		}}
	}
	fromGenerator := func(name string, statements int, passes ...string) binarySet {
		return binarySet{name, func(ctx context.Context) ([][]byte, error) {
			module, err := tool.Compile(ctx, "comp", glslgen.Compute(1, statements))
			if err == nil && len(passes) > 0 {
				module, err = tool.Optimise(ctx, module, passes...)
			}
			return [][]byte{module}, err
		}}
	}
	return []binarySet{
		fromCorpus("GL Transitions, the first 20", corpus.Transitions, 20),
		fromCorpus("Gio compute", corpus.GioCompute, 7),
		fromGenerator("Generated GLSL, from glslang", 6_100),
		fromGenerator("Generated GLSL, with phis", 7_100, "--ssa-rewrite"),
	}
}

func commandTable(ctx context.Context, b *bench) error {
	command, err := b.command(ctx)
	if err != nil {
		return err
	}
	in, out := filepath.Join(b.dir, "in.spv"), filepath.Join(b.dir, "out.spv")
	b.section("The whole command", "Wall time of `coalesce FILE --emit spirv -o OUT` beside `spirv-opt --skip-validation FILE -o OUT`, "+
		"which only reads and writes. The command is built with `CGO_ENABLED=0`. Each module is its own process; figures are means per module of the least of 7 interleaved runs.")
	b.header("Input", "Values", "spirv-opt", "coalesce", "Share", "With --check", "Over without")
	for _, set := range commandInputs() {
		if !b.wants(set.name) {
			continue
		}
		modules, err := set.load(ctx)
		if err != nil {
			return err
		}
		var theirs, ours, checked time.Duration
		values := 0
		for _, module := range modules {
			read, err := spirv.Read(set.name, module, spirv.Options{KeepVariables: true})
			if err != nil {
				return err
			}
			if err := os.WriteFile(in, module, 0o666); err != nil {
				return err
			}
			times, err := fastest(7,
				program(ctx, "spirv-opt", "--skip-validation", in, "-o", out),
				program(ctx, command, in, "--emit", "spirv", "-o", out),
				program(ctx, command, in, "--emit", "spirv", "-o", out, "--check"))
			if err != nil {
				return err
			}
			theirs, ours, checked = theirs+times[0], ours+times[1], checked+times[2]
			values += countValues(read.IR)
		}
		n := time.Duration(len(modules))
		b.row(set.name, values/len(modules), theirs/n, ours/n, ratio(ours, theirs), checked/n, ratio(checked, ours))
	}
	return nil
}

func countValues(m *ir.Module) (n int) {
	for _, f := range m.Funcs {
		for _, def := range f.Values {
			if def.Kind == ir.Param || def.Kind == ir.Result {
				n++
			}
		}
	}
	return n
}
