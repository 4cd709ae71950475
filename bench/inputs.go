package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/coalesce/coalesce/gossa"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// An input is a named set of modules.
type input struct {
	name string
	load func(context.Context) ([]*ir.Module, error)
}

// functions is a loaded input.
type functions struct {
	name    string
	modules []*ir.Module
	funcs   []*ir.Func // those with a body
}

func realInputs() []input {
	return append(shaderInputs(), goPackages("Go standard library", "std"))
}

func shaderInputs() []input {
	return []input{
		shaders("Gio compute", corpus.GioCompute, spirv.Options{}),
		shaders("Gio, all", corpus.Gio, spirv.Options{}),
		shaders("GL Transitions", corpus.Transitions, spirv.Options{}),
		shaders("GL Transitions, optimised", corpus.TransitionsOptimised, spirv.Options{}),
	}
}

// unpromotedInputs hold only the phis that their compilers wrote.
func unpromotedInputs() []input {
	return []input{
		shaders("Gio compute, variables kept", corpus.GioCompute, spirv.Options{KeepVariables: true}),
		shaders("GL Transitions, optimised, variables kept", corpus.TransitionsOptimised, spirv.Options{KeepVariables: true}),
	}
}

func allInputs() []input {
	return append(realInputs(), generated(600, 100), generated(6_000, 10), generated(66_000, 1))
}

func shaders(name string, set corpus.Set, options spirv.Options) input {
	return input{name, func(ctx context.Context) (modules []*ir.Module, _ error) {
		files, err := corpus.Load(ctx, set)
		for _, file := range files {
			read, err := spirv.Read(file.Path, file.SPIRV, options)
			if err != nil {
				return nil, err
			}
			modules = append(modules, read.IR)
		}
		return modules, err
	}}
}

// goPackages fixes the platform, so that every machine measures the same files.
func goPackages(name string, patterns ...string) input {
	return input{name, func(ctx context.Context) ([]*ir.Module, error) {
		m, err := gossa.Load(ctx, gossa.Options{Env: append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0")}, patterns...)
		return []*ir.Module{m}, err
	}}
}

func generated(values, count int) input {
	return input{fmt.Sprintf("Generated, %d × %s values", count, grouped(int64(values))), func(context.Context) (modules []*ir.Module, _ error) {
		for seed := range uint64(count) {
			modules = append(modules, gen.Shader(seed+1, values))
		}
		return modules, nil
	}}
}

// wants reports whether -only lets the named input in.
func (b *bench) wants(name string) bool { return strings.Contains(name, b.only) }

// load returns the wanted inputs. Each is loaded once in a run.
func (b *bench) load(ctx context.Context, inputs ...input) ([]*functions, error) {
	var sets []*functions
	for _, in := range inputs {
		if !b.wants(in.name) {
			continue
		}
		if b.loaded[in.name] == nil {
			modules, err := in.load(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", in.name, err)
			}
			b.loaded[in.name] = &functions{in.name, modules, bodies(modules...)}
		}
		sets = append(sets, b.loaded[in.name])
	}
	return sets, nil
}

func bodies(modules ...*ir.Module) (funcs []*ir.Func) {
	for _, m := range modules {
		for _, f := range m.Funcs {
			if len(f.Blocks) > 0 {
				funcs = append(funcs, f)
			}
		}
	}
	return funcs
}

// instructions counts a phi as one.
func instructions(funcs []*ir.Func) int {
	n := phis(funcs)
	for _, f := range funcs {
		n += len(f.Instrs)
	}
	return n
}

func phis(funcs []*ir.Func) (n int) {
	for _, f := range funcs {
		for _, block := range f.Blocks[1:] {
			n += block.Params.Len()
		}
	}
	return n
}
