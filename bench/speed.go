package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coalesce/coalesce/bench/llvm"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/reach"
)

const (
	speedRounds = 3
	// sampleLimit bounds the instructions of one input that are timed, because llc is slow to select them.
	sampleLimit = 100_000
)

func speedTable(ctx context.Context, b *bench) error {
	sets, err := b.load(ctx, allInputs()...)
	if err != nil {
		return err
	}
	b.section("Speed beside LLVM", fmt.Sprintf("CPU time of describing functions from a compiler's own IR and planning them, on one thread in bulk and with a reused context, "+
		"beside that of LLVM's live variables, phi elimination, two-address, live intervals and coalescer under `llc-22 -time-passes`. "+
		"In brackets, the overhead of LLVM's timers is taken out. Both are the least of interleaved runs. LLVM gets the same functions, with aggregates as single registers "+
		"and no calls to lower; *its work* is the machine instructions and phis that reach those passes, over ours. "+
		"Of an input past %s instructions, every nth function is timed.", grouped(sampleLimit)))
	b.header("Input", "Functions", "Instructions", "LLVM", "Its work", "Scope phi", "Faster by", "Scope all", "Faster by")
	for _, set := range sets {
		if err := b.besideLLVM(ctx, set.name, sample(asValues(set.funcs))); err != nil {
			return err
		}
	}
	b.section("Time by stage", "The same functions, as they are read. Each stage's time is what it adds to a run of those before it, "+
		"which for dominators and reachability covers the functions that get registers. Allocations are per function, and are the plan's.")
	b.header("Input", "Scope", "dom", "reach", "coalesce", "phielim", "Instructions / s", "Allocations", "Bytes / instruction")
	return b.eachCase(ctx, allInputs(), func(set *functions, scope coalesce.Scope) error {
		return b.byStage(ctx, set.name, sample(set.funcs), scope)
	})
}

func sample(funcs []*ir.Func) (chosen []*ir.Func) {
	for group := range slices.Chunk(funcs, 1+instructions(funcs)/sampleLimit) {
		chosen = append(chosen, group[0])
	}
	return chosen
}

// eliminateAll returns the library call on every function, with a context that it keeps.
func eliminateAll(ctx context.Context, funcs []*ir.Func, scope coalesce.Scope) func() error {
	var c phielim.Context
	return func() error {
		for _, f := range funcs {
			if _, err := c.Eliminate(ctx, f, coalesce.Options{Scope: scope}); err != nil {
				return err
			}
		}
		return nil
	}
}

// bestOf lets a quick timer run several times for each turn of a slow one.
func bestOf(runs int, t timer) timer {
	return func() (time.Duration, error) {
		times, err := fastest(runs, t)
		if err != nil {
			return 0, err
		}
		return times[0], nil
	}
}

func (b *bench) besideLLVM(ctx context.Context, name string, funcs []*ir.Func) error {
	outline, programs := llvm.Outline(funcs), programsOf(funcs)
	theirs, theirPhis, err := llvm.CountWork(ctx, outline)
	if err != nil {
		return err
	}
	net := time.Duration(math.MaxInt64)
	times, err := fastest(speedRounds,
		func() (time.Duration, error) {
			reported, lessTimers, err := llvm.TimePasses(ctx, outline)
			net = min(net, lessTimers)
			return reported, err
		},
		bestOf(2, inProcess(describeAll(ctx, programs, coalesce.ScopePhi))),
		bestOf(2, inProcess(describeAll(ctx, programs, coalesce.ScopeAll))))
	if err != nil {
		return err
	}
	faster := func(ours time.Duration) string { return ratio(times[0], ours) + " (" + ratio(net, ours) + ")" }
	work := ratio(theirs, instructions(funcs)) + ", " + ratio(theirPhis, phis(funcs))
	b.row(name, len(funcs), instructions(funcs), times[0], work, times[1], faster(times[1]), times[2], faster(times[2]))
	return nil
}

func (b *bench) byStage(ctx context.Context, name string, funcs []*ir.Func, scope coalesce.Scope) error {
	var (
		tree      dom.Tree
		live      reach.Liveness
		coalescer coalesce.Context
		analysed  []*ir.Func
		wanted    [][]bool
	)
	options := coalesce.Options{Scope: scope}
	for _, f := range funcs {
		allocation, err := coalescer.Allocate(ctx, f, options)
		if err != nil {
			return err
		}
		if len(allocation.Registers) > 0 {
			mask := make([]bool, len(f.Values))
			for v, r := range allocation.RegOf {
				mask[v] = r != coalesce.NoReg
			}
			analysed, wanted = append(analysed, f), append(wanted, mask)
		}
	}
	analyse := func(withLiveness bool) timer {
		return inProcess(func() error {
			for i, f := range analysed {
				tree.Compute(f)
				if withLiveness {
					if err := live.Compute(f, &tree, wanted[i]); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	eliminate := eliminateAll(ctx, funcs, scope)
	t, err := fastest(2*speedRounds, analyse(false), analyse(true), inProcess(func() error {
		for _, f := range funcs {
			if _, err := coalescer.Allocate(ctx, f, options); err != nil {
				return err
			}
		}
		return nil
	}), inProcess(eliminate))
	if err != nil {
		return err
	}
	objects, bytes, err := allocated(eliminate)
	size := float64(instructions(funcs))
	b.row(name, scope, t[0], t[1]-t[0], t[2]-t[1], t[3]-t[2], threeDigits(size/t[3].Seconds()/1e6)+" M",
		threeDigits(float64(objects)/float64(len(funcs))), threeDigits(float64(bytes)/size))
	return err
}
