package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

func gpuSpeed(ctx context.Context, b *bench, inputs []gpuInput) error {
	b.section("GPU speed", "CPU time for each machine instruction, with reused contexts. For `coalesce.Context.Allocate` in scope all, a machine function is two of the IR: "+
		"its vector values on the lanes' edges, and its uniform values on the wave's. The random programs are divergent, and dense in tuples and constraints.")
	b.header("Input", "Instructions", "Coalescing", "regalloc", "Ratio", "The checker")
	for _, in := range inputs {
		var funcs []*regalloc.Func
		for _, s := range in.shaders {
			funcs = append(funcs, s.Func.Func)
		}
		if err := timeMachineFuncs(ctx, b, in.name, funcs); err != nil {
			return err
		}
	}
	const instrsPerBlock = 5
	for _, size := range scalingSizes {
		if !b.wants("Random") {
			break
		}
		f := machgen.Random(1, machgen.Config{Divergent: true, Tuples: true, Roomy: true, Visible: 12, Blocks: size / instrsPerBlock})
		if err := timeMachineFuncs(ctx, b, "Random", []*regalloc.Func{f}); err != nil {
			return err
		}
	}
	return nil
}

func timeMachineFuncs(ctx context.Context, b *bench, name string, funcs []*regalloc.Func) error {
	var sides []*ir.Func
	var results []*regalloc.Result
	instrs := 0
	for _, f := range funcs {
		lanes, laneErr := sideOf(f, regalloc.LaneEdge)
		wave, waveErr := sideOf(f, regalloc.WaveEdge)
		r, err := regalloc.Allocate(ctx, f, regalloc.Options{})
		if err := errors.Join(laneErr, waveErr, err); err != nil {
			return err
		}
		sides, results = append(sides, lanes, wave), append(results, r)
		instrs += len(f.Instrs)
	}
	var core coalesce.Context
	var allocator regalloc.Context
	t, err := fastest(max(1, min(3*speedRounds, 300_000/instrs)), timeEach(sides, func(f *ir.Func) error {
		_, err := core.Allocate(ctx, f, coalesce.Options{Scope: coalesce.ScopeAll})
		return err
	}), timeEach(funcs, func(f *regalloc.Func) error {
		_, err := allocator.Allocate(ctx, f, regalloc.Options{})
		return err
	}), timeEach(results, check.Allocation))
	if err != nil {
		return err
	}
	b.row(name, instrs, perInstruction(t[0], instrs), perInstruction(t[1], instrs), ratio(t[1], t[0]), perInstruction(t[2], instrs))
	return nil
}

// sideOf returns the values of f that live along one kind of edge, as a function of opaque instructions.
func sideOf(f *regalloc.Func, kind regalloc.EdgeKind) (*ir.Func, error) {
	b := ir.NewBuilder(ir.NewModule().Declare(fmt.Sprint(f.Name, kind), ir.Void))
	values := make([]ir.Value, len(f.Values)) // None on the other side
	for v := 1; v < len(values); v++ {
		def := &f.Values[v]
		switch uniform := def.Class != regalloc.Memory && f.Machine.Files[f.Machine.Classes[def.Class].File].Uniform; {
		case uniform != (kind == regalloc.WaveEdge):
		case def.Kind == regalloc.Computed:
			values[v] = b.Reserve(ir.I32)
		default:
			values[v] = b.Int(ir.I32, int64(v))
		}
	}
	ours := func(theirs []regalloc.Value) (kept []ir.Value) {
		for _, v := range theirs {
			if values[v] != ir.None {
				kept = append(kept, values[v])
			}
		}
		return kept
	}
	for block := ir.Block(1); int(block) < len(f.Blocks); block++ {
		b.NewBlock("")
		for _, param := range ours(f.Params(block)) {
			b.BindParam(block, param)
		}
	}
	for block, def := range f.Blocks {
		b.SetBlock(ir.Block(block))
		for i := int(def.Instrs.Start); i < int(def.Instrs.End); i++ {
			var reads, writes []regalloc.Value
			for _, o := range f.OperandsOf(i) {
				if o.Writes {
					writes = append(writes, o.Value)
				} else {
					reads = append(reads, o.Value)
				}
			}
			emitOpaque(b, ours(writes), ours(reads))
		}
		var targets []ir.Target
		for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
			if edge := &f.Edges[e]; slices.Contains([]regalloc.EdgeKind{regalloc.BothEdge, kind}, edge.Kind) {
				targets = append(targets, ir.Target{Block: edge.To, Args: ours(f.Args(e)), Case: uint64(len(targets))})
			}
		}
		terminate(b, targets)
	}
	return b.Func(), b.Finish()
}

// emitOpaque adds an instruction for each result, of which the first has the operands.
func emitOpaque(b *ir.Builder, results, operands []ir.Value) {
	if len(results) == 0 && len(operands) > 0 {
		results = []ir.Value{ir.None}
	}
	for _, result := range results {
		b.Emit(ir.OpOpaque, result, 0, operands...)
		operands = nil
	}
}

func terminate(b *ir.Builder, targets []ir.Target) {
	switch len(targets) {
	case 0:
		b.Ret(ir.None)
	case 1:
		b.Jump(targets[0].Block, targets[0].Args...)
	default:
		b.Switch(b.Int(ir.I32, 0), targets[0], targets[1:]...)
	}
}

func perInstruction(took time.Duration, instrs int) string {
	return threeDigits(float64(took.Nanoseconds())/float64(instrs)) + " ns"
}
