package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/bench/llvm"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

func regallocTable(ctx context.Context, b *bench) error {
	sets, err := b.load(ctx, append(shaderInputs(), goKernels(), generated(600, 20), generated(6_000, 2))...)
	if err != nil {
		return err
	}
	b.section("The register allocator beside LLVM's", "CPU time of `regalloc.Context.Allocate` on one thread with a reused context, on the machine functions that arm64 selects "+
		"with all its registers. That includes checking the input, dominators, liveness and coalescing. `llc-22 -O2 -time-passes` gets the same lowered functions. "+
		"Its *five passes* are live variables, phi elimination, two-address, live intervals and the coalescer, and *to the rewriter* adds the greedy allocator and the rewriter. "+
		"Each time is the least of interleaved runs, for one of that compiler's own machine instructions, phis included.")
	b.header("Input", "Instructions", "LLVM's", "Time", "Five passes", "Ours over those", "To the rewriter", "Faster by")
	for _, set := range sets {
		if err := b.allocation(ctx, set); err != nil {
			return fmt.Errorf("%s: %w", set.name, err)
		}
	}
	return nil
}

func (b *bench) allocation(ctx context.Context, set *functions) error {
	funcs, ours, err := machineFuncs(ctx, set.modules)
	if err != nil {
		return err
	}
	path := filepath.Join(b.dir, "all.bc")
	if _, err := linkForLLVM(ctx, set.modules, path); err != nil {
		return err
	}
	bitcode, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	theirs, _, err := llvm.CountWork(ctx, bitcode)
	if err != nil {
		return err
	}
	var c regalloc.Context
	five := time.Duration(math.MaxInt64)
	t, err := fastest(speedRounds, bestOf(5, inProcess(func() error {
		for _, f := range funcs {
			if _, err := c.Allocate(ctx, f, regalloc.Options{}); err != nil {
				return err
			}
		}
		return nil
	})), func() (time.Duration, error) {
		first, all, err := llvm.TimeAllocation(ctx, bitcode)
		five = min(five, first)
		return all, err
	})
	if err != nil {
		return err
	}
	each, eachFive, eachAll := t[0]/time.Duration(ours), five/time.Duration(theirs), t[1]/time.Duration(theirs)
	ns := func(d time.Duration) string { return grouped(int64(d)) + " ns" }
	b.row(set.name, ours, theirs, ns(each), ns(eachFive), ratio(each, eachFive), ns(eachAll), ratio(eachAll, each))
	return nil
}

// machineFuncs also counts their instructions and parameters.
func machineFuncs(ctx context.Context, modules []*ir.Module) (all []*regalloc.Func, size int, err error) {
	for _, m := range modules {
		p, err := arm64.Compile(ctx, m, arm64.Options{Registers: arm64.AllRegisters, Dispatch: arm64.NoDispatch})
		if err != nil {
			return nil, 0, err
		}
		funcs, err := p.MachineFuncs()
		if err != nil {
			return nil, 0, err
		}
		all = append(all, funcs...)
	}
	for _, f := range all {
		size += len(f.Instrs)
		for _, block := range f.Blocks {
			size += block.Params.Len()
		}
	}
	return all, size, nil
}
