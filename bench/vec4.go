package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/bench/ir2"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/vec4"
)

// A vec4Input is a set of shaders, allocated from their entry points with the default file.
type vec4Input struct {
	name   string
	set    corpus.Set
	inline bool
}

// vec4Totals add up the functions of an input.
type vec4Totals struct {
	funcs, ours, theirs, bound, atBound, near int
	moves, theirMoves, theirCopies            int64
}

func vec4Table(ctx context.Context, b *bench) error {
	inputs := slices.DeleteFunc([]vec4Input{
		{"Gio, all", corpus.Gio, false},
		{"Gio, optimised", corpus.GioOptimised, false},
		{"GL Transitions, optimised", corpus.TransitionsOptimised, false},
		{"GL Transitions, inlined", corpus.Transitions, true},
		{"GL Transitions, calls kept", corpus.Transitions, false},
	}, func(in vec4Input) bool { return !b.wants(in.name) })
	totals := make([]vec4Totals, len(inputs))
	for i, in := range inputs {
		if err := totals[i].addInput(ctx, in); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
	}
	b.section("vec4 registers", "Four-lane registers, added up over the functions. *ir2* is the peak under its rule of whole registers for each value. "+
		"*Bound* is the peak of live lanes over four, rounded up, which no packing can beat.")
	b.header("Input", "Functions", "ir2", "vec4", "Ratio", "Bound", "At the bound", "Within one")
	for i, t := range totals {
		percent := func(n int) string { return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(t.funcs)) }
		b.row(inputs[i].name, t.funcs, t.theirs, t.ours, ratio(t.ours, t.theirs), t.bound, percent(t.atBound), percent(t.near))
	}
	b.section("vec4 moves", fmt.Sprintf("Moves executed. Each transition runs on the simulated file for %d pixels at each of %d moments. "+
		"Gio's shaders are not run: a move there counts 8 times for each loop that holds it. "+
		"The last columns let ir2 fold every extract and swizzle into its users for nothing.", samplesAcross*samplesAcross, samplesAcross))
	b.header("Input", "vec4", "ir2", "Ratio", "ir2, folded", "Ratio")
	for i, t := range totals {
		all := t.theirMoves + t.theirCopies
		b.row(inputs[i].name, t.moves, all, ratio(t.moves, all), t.theirMoves, ratio(t.moves, t.theirMoves))
	}
	return vec4Speed(ctx, b)
}

func (t *vec4Totals) addInput(ctx context.Context, in vec4Input) error {
	shaders, err := corpus.Load(ctx, in.set)
	if err != nil {
		return err
	}
	for _, shader := range shaders {
		read, err := spirv.Read(shader.Path, shader.SPIRV, spirv.Options{})
		if err != nil {
			return err
		}
		entry := read.IR.Funcs[read.IR.Entries[0].Func]
		p, err := vec4.AllocateModule(ctx, read.IR, vec4.Options{Inline: in.inline}, entry)
		if err != nil {
			return err
		}
		var s *vec4.Simulator
		if in.set != corpus.Gio && in.set != corpus.GioOptimised {
			if s, err = simulate(ctx, p, entry, shader); err != nil {
				return err
			}
		}
		for _, fn := range p.Funcs {
			if fn == nil {
				continue
			}
			blocks, edges, err := runCounts(ctx, fn, s)
			if err != nil {
				return err
			}
			if err := t.addFunc(ctx, fn, blocks, edges); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *vec4Totals) addFunc(ctx context.Context, fn *vec4.Func, blocks, edges []int64) error {
	theirs, err := ir2.Allocate(ctx, fn)
	if err != nil {
		return err
	}
	bound := (fn.Stats.PeakLanes + 3) / 4
	t.funcs, t.ours, t.theirs, t.bound = t.funcs+1, t.ours+fn.Stats.Registers, t.theirs+theirs.Registers, t.bound+bound
	if fn.Stats.Registers == bound {
		t.atBound++
	}
	if fn.Stats.Registers <= bound+1 {
		t.near++
	}
	for b, n := range blocks {
		t.moves += n * int64(fn.MovesIn(ir.Block(b)))
		t.theirMoves += n * int64(theirs.Merges[b])
		t.theirCopies += n * int64(theirs.Copies[b])
	}
	for e, n := range edges {
		t.moves += n * int64(fn.MovesOn(e))
		t.theirMoves += n * int64(theirs.EdgeMoves[e])
	}
	return fn.Check()
}

// runCounts returns how often each block and edge ran on s, or without one, their weights.
func runCounts(ctx context.Context, fn *vec4.Func, s *vec4.Simulator) (blocks, edges []int64, err error) {
	f := fn.Source
	blocks, edges = make([]int64, len(f.Blocks)), make([]int64, len(f.Edges))
	if s != nil {
		blocks[ir.Entry], edges = s.Counts(f)
		for e, n := range edges {
			blocks[f.Edges[e].To] += n
		}
		return blocks, edges, nil
	}
	var c coalesce.Context
	if _, err := c.Allocate(ctx, f, coalesce.Options{Scope: coalesce.ScopeAll}); err != nil {
		return nil, nil, err
	}
	for _, b := range fn.Order {
		blocks[b] = c.Tree.BlockWeight(b)
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			edges[e] = c.Tree.EdgeWeight(&f.Edges[e])
		}
	}
	return blocks, edges, nil
}

const samplesAcross = 4

// simulate runs a transition over a grid of pixels and moments. Both images are gradients.
func simulate(ctx context.Context, p *vec4.Program, entry *ir.Func, shader corpus.Shader) (*vec4.Simulator, error) {
	s := vec4.NewSimulator(p, interp.Options{Host: func(_ string, result ir.Type, args []interp.Value) (interp.Value, error) {
		uv := args[1]
		return interp.Float(result, uv.Float(0), uv.Float(1), 1-uv.Float(0), 1), nil
	}})
	at := func(i int) float64 { return (float64(i%samplesAcross) + 0.4) / samplesAcross }
	for i := range samplesAcross * samplesAcross * samplesAcross {
		s.Memory.Bind(0, 0, shader.Uniforms(float32(at(i/samplesAcross/samplesAcross)), 1.5))
		if err := s.Memory.Write(s.Memory.Location(ir.Input, 0), interp.Float(ir.Vec(ir.F32, 2), at(i), at(i/samplesAcross))); err != nil {
			return nil, err
		}
		if _, err := s.Run(ctx, entry); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func vec4Speed(ctx context.Context, b *bench) error {
	inputs := append(shaderInputs(), generated(600, 100), generated(6_000, 10), generated(66_000, 1))
	for _, shape := range gen.Shapes {
		inputs = append(inputs, input{"Shape: " + shape.Name, func(context.Context) ([]*ir.Module, error) { return []*ir.Module{shape.Build(10_000)}, nil }})
	}
	sets, err := b.load(ctx, inputs...)
	if err != nil {
		return err
	}
	b.section("vec4 speed", "CPU time on one thread with reused contexts, beside `coalesce.Context.Allocate` in scope all. "+
		"`vec4.Context.Allocate` starts by coalescing, and its time includes that step. The shapes have 10,000 instructions.")
	b.header("Input", "Coalescing", "vec4, whole call", "Ratio")
	for _, set := range sets {
		var core coalesce.Context
		var c vec4.Context
		coalescing := timeEach(set.funcs, func(f *ir.Func) error {
			_, err := core.Allocate(ctx, f, coalesce.Options{Scope: coalesce.ScopeAll})
			return err
		})
		t, err := fastest(3*speedRounds, coalescing, timeEach(set.funcs, func(f *ir.Func) error {
			_, err := c.Allocate(ctx, f, vec4.Options{Registers: vec4.MaxRegisters})
			return err
		}))
		if err != nil {
			return err
		}
		b.row(set.name, t[0], t[1], ratio(t[1], t[0]))
	}
	return nil
}

// toLanes is the stage for the scaling table.
func toLanes(ctx context.Context, m *ir.Module) (func() error, error) {
	return func() error {
		_, err := vec4.AllocateModule(ctx, m, vec4.Options{Registers: vec4.MaxRegisters})
		return err
	}, nil
}
