package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/ir"
)

func codegenTable(ctx context.Context, b *bench) error {
	sets, err := b.load(ctx, append(shaderInputs(), goKernels(), generated(600, 20), generated(6_000, 2))...)
	if err != nil {
		return err
	}
	b.section("arm64: from SSA to machine code", "CPU time of `arm64.Compile` and `MachineCode` on one thread, module by module, beside one run of "+
		"`llc-22 -filetype=obj` on all of an input. LLVM's start-up and its reading of the bitcode are taken out. LLVM is given the *lowered* functions, "+
		"after inlining, promotion and the expansion of maths. The product is timed on those same functions, and also from the source, with that work included. "+
		"Each time is the least of interleaved runs.")
	b.header("Input", "Instructions", "Lowered", "llc -O0", "llc -O2", "Same functions", "Faster than -O0", "Than -O2", "From the source", "Faster than -O0", "Than -O2")
	for _, set := range sets {
		if err := b.codegen(ctx, set); err != nil {
			return fmt.Errorf("%s: %w", set.name, err)
		}
	}
	return nil
}

// toMachineCode returns the library calls on each module, with a context that it keeps.
func toMachineCode(ctx context.Context, modules ...*ir.Module) func() error {
	var c arm64.Context
	return func() error {
		for _, m := range modules {
			p, err := c.Compile(ctx, m, arm64.Options{Dispatch: arm64.NoDispatch})
			if err == nil {
				_, err = p.MachineCode()
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (b *bench) codegen(ctx context.Context, set *functions) error {
	bitcode := filepath.Join(b.dir, "all.bc")
	lowered, err := linkForLLVM(ctx, set.modules, bitcode)
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	llc := func(level string) timer {
		return programCPU(ctx, "llc-22", level, "-disable-verify", "-filetype=obj", "-o", os.DevNull, bitcode)
	}
	t, err := fastest(3, bestOf(3, inProcess(toMachineCode(ctx, lowered...))), bestOf(3, inProcess(toMachineCode(ctx, set.modules...))),
		bestOf(2, programCPU(ctx, "opt-22", "-disable-verify", "-disable-output", bitcode)), bestOf(2, llc("-O0")), llc("-O2"))
	if err != nil {
		return err
	}
	quick, optimising := t[3]-t[2], t[4]-t[2]
	cells := []any{set.name, instructions(set.funcs), instructions(bodies(lowered...)), quick, optimising}
	for _, ours := range t[:2] {
		cells = append(cells, ours, ratio(quick, ours), ratio(optimising, ours))
	}
	b.row(cells...)
	return nil
}

// linkForLLVM returns the modules lowered, and writes them as one file.
func linkForLLVM(ctx context.Context, modules []*ir.Module, path string) ([]*ir.Module, error) {
	files, lowered := make([]string, len(modules)), make([]*ir.Module, len(modules))
	err := parallel.Each(ctx, len(modules), func(_ *struct{}, i int) error {
		p, err := arm64.Compile(ctx, modules[i], arm64.Options{Dispatch: arm64.NoDispatch})
		if err != nil {
			return err
		}
		m := compiledPart(p, fmt.Sprint("m", i, "."))
		bitcode, err := asLLVM(ctx, m)
		if err != nil {
			return err
		}
		files[i], lowered[i] = fmt.Sprint(path, i), m
		return os.WriteFile(files[i], bitcode, 0o600)
	})
	if err != nil {
		return nil, err
	}
	_, err = tool.Run(ctx, "", nil, "llvm-link-22", append(files, "-o", path)...)
	return lowered, err
}

// programCPU times an outside program by its CPU time.
func programCPU(ctx context.Context, name string, args ...string) timer {
	return func() (time.Duration, error) {
		cmd := exec.CommandContext(ctx, name, args...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", name, err, out)
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
	}
}
