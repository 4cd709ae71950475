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
	"github.com/coalesce/coalesce/internal/tool"
	"github.com/coalesce/coalesce/ir"
)

func codegenTable(ctx context.Context, b *bench) error {
	sets, err := b.load(ctx, append(shaderInputs(), goKernels(), generated(600, 20), generated(6_000, 2))...)
	if err != nil {
		return err
	}
	b.section("arm64: from SSA to machine code", "CPU time of `arm64.Compile` and `MachineCode` on one thread, module by module, beside one run of "+
		"`llc-22 -filetype=obj` on all of an input. LLVM's start-up and its reading of the bitcode are taken out. The product's time includes "+
		"inlining, promotion and the expansion of maths; LLVM is given their result, which is the *lowered* count. Each is the least of interleaved runs.")
	b.header("Input", "Instructions", "Lowered", "Time", "llc -O0", "Faster by", "llc -O2", "Faster by")
	for _, set := range sets {
		if err := b.codegen(ctx, set); err != nil {
			return fmt.Errorf("%s: %w", set.name, err)
		}
	}
	return nil
}

func toMachineCode(ctx context.Context, modules ...*ir.Module) func() error {
	return func() error {
		for _, m := range modules {
			p, err := arm64.Compile(ctx, m, arm64.Options{})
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
	t, err := fastest(2, bestOf(3, inProcess(toMachineCode(ctx, set.modules...))),
		bestOf(2, programCPU(ctx, "opt-22", "-disable-verify", "-disable-output", bitcode)), bestOf(2, llc("-O0")), llc("-O2"))
	if err != nil {
		return err
	}
	ours, quick, optimising := t[0], t[2]-t[1], t[3]-t[1]
	b.row(set.name, instructions(set.funcs), lowered, ours, quick, ratio(quick, ours), optimising, ratio(optimising, ours))
	return nil
}

// linkForLLVM writes the lowered modules as one file, and returns their number of instructions.
func linkForLLVM(ctx context.Context, modules []*ir.Module, path string) (lowered int, _ error) {
	files, funcs := make([]string, len(modules)), make([][]*ir.Func, len(modules))
	err := parallel.Each(ctx, len(modules), func(_ *struct{}, i int) error {
		p, err := arm64.Compile(ctx, modules[i], arm64.Options{})
		if err != nil {
			return err
		}
		m := compiledPart(p, fmt.Sprint("m", i, "."))
		bitcode, err := asLLVM(ctx, m)
		if err != nil {
			return err
		}
		files[i], funcs[i] = fmt.Sprint(path, i), bodies(m)
		return os.WriteFile(files[i], bitcode, 0o600)
	})
	if err != nil {
		return 0, err
	}
	for _, some := range funcs {
		lowered += instructions(some)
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
