package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/bench/llvm"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

const (
	// sevenRegisters has every vector register, because llc cannot be kept from any.
	sevenRegisters = arm64.DefaultRegisters | 0xffffffff<<32
	onlySeven      = "-reserve-regs-for-regalloc=X0,X1,X2,X3,X4,X5,X6,X7,X8,X16,X17,X18,X19,X20,X21,X22,X23,X24,X25,X26,X27,X28,FP,LR"
	allAllowed     = "-reserve-regs-for-regalloc=X18,FP" // an access through x29 counts as one to the frame
)

// A compiler returns the listing of a module.
type compiler func(context.Context, *ir.Module) ([]byte, *shader.Layout, error)

func product(options arm64.Options) compiler {
	return func(ctx context.Context, m *ir.Module) ([]byte, *shader.Layout, error) {
		p, err := arm64.Compile(ctx, m, options)
		if err != nil {
			return nil, nil, err
		}
		listing, err := p.Assembly()
		return listing, p.Layout, err
	}
}

// compiledPart returns the functions that the product selected instructions for, with a prefix to their names.
func compiledPart(p *arm64.Program, prefix string) *ir.Module {
	compiled := map[string]bool{}
	for _, f := range p.Functions {
		compiled[f.Name] = true
	}
	m := p.Lowered.With()
	m.Entries = nil // they have become plain functions
	for _, f := range m.Funcs {
		if compiled[f.Name] {
			f.Name = prefix + f.Name
		} else {
			f.Blocks = nil
		}
	}
	return m
}

// asLLVM returns a lowered module as bitcode, without the idle casts of the export, which would slow llc and hide constants from it.
func asLLVM(ctx context.Context, m *ir.Module) ([]byte, error) {
	text, err := llvm.Export(ctx, m)
	if err != nil {
		return nil, err
	}
	return tool.Run(ctx, "", text, "opt-22", "-passes=sroa,instsimplify", "-f")
}

func llc(reserve string) compiler {
	return func(ctx context.Context, m *ir.Module) ([]byte, *shader.Layout, error) {
		p, err := arm64.Compile(ctx, m, arm64.Options{Dispatch: arm64.NoDispatch})
		if err != nil {
			return nil, nil, err
		}
		bitcode, err := asLLVM(ctx, compiledPart(p, ""))
		if err != nil {
			return nil, nil, err
		}
		listing, err := tool.Run(ctx, "", bitcode, "llc-22", "-O2", "-frame-pointer=non-leaf-no-reserve", reserve)
		return listing, p.Layout, err
	}
}

// execute compiles and runs the kernels, checks their results, and returns what each executed.
func (b *bench) execute(ctx context.Context, label string, kernels []kernel, compile compiler) ([]armrun.Counts, error) {
	listings, layouts := make([][]byte, len(kernels)), make([]*shader.Layout, len(kernels))
	err := parallel.Each(ctx, len(kernels), func(_ *struct{}, i int) (err error) {
		if listings[i], layouts[i], err = compile(ctx, kernels[i].module); err != nil {
			return fmt.Errorf("%s: %w", kernels[i].name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	batch := armrun.Batch{Count: true}
	units, wrong := make([]*armrun.Unit, len(kernels)), make([]func() bool, len(kernels))
	for i, k := range kernels {
		units[i] = batch.Add(k.name, listings[i])
		wrong[i] = k.start(units[i], layouts[i])
	}
	if err := batch.Run(ctx); err != nil {
		return nil, err
	}
	counts := make([]armrun.Counts, len(kernels))
	for i, k := range kernels {
		counts[i] = units[i].Executed
		if wrong[i]() {
			return nil, fmt.Errorf("%s gave a wrong result", k.name)
		}
		if b.profiles != "" {
			if err := os.WriteFile(filepath.Join(b.profiles, strings.ReplaceAll(k.name+"."+label, " ", "-")), units[i].Profile(), 0o666); err != nil {
				return nil, err
			}
		}
	}
	return counts, nil
}

func transfers(c armrun.Counts) int { return c.Moves + c.Spills + c.Reloads }

// comparison sums up one run of the kernels against another.
type comparison struct {
	mean, worst  float64 // of the ratios of instructions
	ours, theirs armrun.Counts
}

func compare(ours, theirs []armrun.Counts) (c comparison) {
	add := func(sum *armrun.Counts, c armrun.Counts) {
		sum.Moves, sum.Spills, sum.Reloads = sum.Moves+c.Moves, sum.Spills+c.Spills, sum.Reloads+c.Reloads
	}
	for i := range ours {
		r := float64(ours[i].Instructions) / float64(theirs[i].Instructions)
		c.mean, c.worst = c.mean+math.Log(r), max(c.worst, r)
		add(&c.ours, ours[i])
		add(&c.theirs, theirs[i])
	}
	c.mean = math.Exp(c.mean / float64(len(ours)))
	return c
}

func executedTable(ctx context.Context, b *bench) error {
	b.section("arm64: instructions executed", "Counted under qemu beside `llc-22 -O2`, which gets the functions that the product selects from: "+
		"inlined, promoted and expanded to primitives. Every run's result is checked against Go's or the interpreter's. "+
		"One rule reads the bits of both compilers' instructions: a *move* copies a register within its class, and a *spill* or *reload* "+
		"is any store or load at a constant distance from `sp` or `x29`, a pair counting once. *Transfers* are all three. "+
		"Code in the host or in libc is not counted; only LLVM calls libc, for large copies. "+
		"With seven registers both have x9–x15 and every vector register, since llc cannot be kept from those; the product also has x16 and x17 as scratch.")
	for _, h := range halves() {
		kernels, err := b.kernels(ctx, h)
		if err != nil {
			return err
		}
		if len(kernels) == 0 {
			continue
		}
		var runs [5][]armrun.Counts
		for i, compile := range []compiler{
			product(arm64.Options{Registers: sevenRegisters}), llc(onlySeven),
			product(arm64.Options{Registers: arm64.AllRegisters}), llc(allAllowed), product(arm64.Options{}),
		} {
			if runs[i], err = b.execute(ctx, [...]string{"seven", "llc-seven", "all", "llc-all", "default"}[i], kernels, compile); err != nil {
				return err
			}
		}
		b.header("Kernel, "+h.name, "Instructions, x9–x15", "Over LLVM's", "Transfers", "LLVM's", "Instructions, all registers", "Over LLVM's", "Transfers", "LLVM's")
		for i, k := range kernels {
			cells := []any{k.name}
			for run := 0; run < 4; run += 2 {
				ours, theirs := runs[run][i], runs[run+1][i]
				cells = append(cells, ours.Instructions, ratio(ours.Instructions, theirs.Instructions), transfers(ours), transfers(theirs))
			}
			b.row(cells...)
		}
		b.header(fmt.Sprintf("%d kernels, %s", len(kernels), h.name), "Instructions over LLVM's, geometric mean", "Worst", "Moves", "LLVM's", "Spills", "LLVM's", "Reloads", "LLVM's", "Transfers over LLVM's")
		summary := func(name string, c comparison) {
			b.row(name, ratio(c.mean, 1), ratio(c.worst, 1), c.ours.Moves, c.theirs.Moves, c.ours.Spills, c.theirs.Spills,
				c.ours.Reloads, c.theirs.Reloads, ratio(transfers(c.ours), transfers(c.theirs)))
		}
		summary("x9–x15", compare(runs[0], runs[1]))
		summary("x9–x15, and the product held to its default v16–v31", compare(runs[4], runs[1]))
		summary("All registers", compare(runs[2], runs[3]))
	}
	return nil
}

func heuristicsTable(ctx context.Context, b *bench) error {
	if !tuning.Switchable {
		// The product has no switches, so another build makes this table.
		out, err := tool.Run(ctx, "", nil, "go", "run", "-tags", "tuning", "github.com/coalesce/coalesce/bench", "-only", b.only, "heuristics")
		_, table, _ := strings.Cut(string(out), "\n") // after its line about the machine
		fmt.Fprint(b.out, table)
		return err
	}
	var kernels []kernel
	for _, h := range halves() {
		more, err := b.kernels(ctx, h)
		if err != nil {
			return err
		}
		kernels = append(kernels, more...)
	}
	if len(kernels) == 0 {
		return nil
	}
	b.section("arm64: what each heuristic earns", fmt.Sprintf("The same %d kernels with the default registers and one heuristic turned off, over a run with all of them on.", len(kernels)))
	b.header("Without", "Instructions, geometric mean", "Worst kernel", "Transfers")
	full, err := b.execute(ctx, "default", kernels, product(arm64.Options{}))
	if err != nil {
		return err
	}
	measure := func(name string, off tuning.Heuristics, options arm64.Options) error {
		var counts []armrun.Counts
		err := tuning.Without(off, func() (err error) {
			counts, err = b.execute(ctx, "without "+name, kernels, product(options))
			return err
		})
		if err != nil {
			return fmt.Errorf("without %s: %w", name, err)
		}
		c, change := compare(counts, full), func(r float64) string { return fmt.Sprintf("%+.2f%%", 100*(r-1)) }
		b.row(name, change(c.mean), change(c.worst), change(float64(transfers(c.ours))/float64(transfers(c.theirs))))
		return nil
	}
	for i, name := range tuning.Names {
		if err := measure(name, 1<<i, arm64.Options{}); err != nil {
			return err
		}
	}
	return measure("split lifetimes (fixed homes)", 0, arm64.Options{FixedHomes: true})
}
