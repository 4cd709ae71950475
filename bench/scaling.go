package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/vec4"
)

var scalingSizes = []int{1_000, 10_000, 100_000, 1_000_000}

// A stage prepares the work to time on a module.
type stage struct {
	name    string
	prepare func(context.Context, *ir.Module) (work func() error, err error)
}

var (
	compiling = stage{"arm64", func(ctx context.Context, m *ir.Module) (func() error, error) {
		return func() error { return toMachineCode(ctx, m)() }, nil
	}}
	inlining = stage{"vec4, inlined", func(ctx context.Context, m *ir.Module) (func() error, error) {
		return func() error {
			_, err := vec4.AllocateModule(ctx, m, vec4.Options{Inline: true})
			return err
		}, nil
	}}
	explaining = stage{"explain", func(ctx context.Context, m *ir.Module) (func() error, error) {
		return func() error {
			a, err := explain.New(ctx, m.Func("f"), coalesce.Options{})
			if err == nil {
				a.Text()
			}
			return err
		}, nil
	}}
	reporting     = driving("report", driver.Options{Emit: driver.HTML})
	spillingLanes = driving("vec4, 16 registers", driver.Options{Emit: driver.Vec4, Vec4Registers: 16, NoCode: true})
	checkingLanes = driving("vec4, checked", driver.Options{Emit: driver.Vec4, Vec4Registers: vec4.MaxRegisters, Check: true, NoCode: true})
)

func driving(name string, options driver.Options) stage {
	return stage{name, func(ctx context.Context, m *ir.Module) (func() error, error) {
		return func() error {
			_, err := driver.Compile(ctx, &driver.Input{Module: m}, options)
			return err
		}, nil
	}}
}

func stages() []stage {
	core := func(scope coalesce.Scope) stage {
		return stage{"core, scope " + scope.String(), func(ctx context.Context, m *ir.Module) (func() error, error) {
			return func() error {
				_, err := phielim.EliminateModule(ctx, m, coalesce.Options{Scope: scope})
				return err
			}, nil
		}}
	}
	return []stage{
		core(coalesce.ScopePhi),
		core(coalesce.ScopeAll),
		compiling,
		{"vec4", toLanes},
		{"parse", func(_ context.Context, m *ir.Module) (func() error, error) {
			text := m.Text()
			return func() error {
				_, err := ir.Parse("shape.ir", text)
				return err
			}, nil
		}},
		{"promotion", func(ctx context.Context, m *ir.Module) (func() error, error) {
			plan, err := phielim.Eliminate(ctx, m.Func("f"), coalesce.Options{})
			if err != nil {
				return nil, err
			}
			phiFree := plan.Rewrite()
			return func() error { return promote(phiFree) }, nil
		}},
		{"check", func(ctx context.Context, m *ir.Module) (func() error, error) {
			plan, err := phielim.Eliminate(ctx, m.Func("f"), coalesce.Options{Scope: coalesce.ScopeAll})
			return func() error { return check.Func(plan.Func, plan.Rewrite()) }, err
		}},
	}
}

// hopeless is the time at one size past which a stage is not tried at the next.
const hopeless = 500 * time.Millisecond

func scalingTable(ctx context.Context, b *bench) error {
	b.section("Scaling", "CPU time from a fresh context, and all the memory allocated on the way, with the collector held off, by the number of instructions. "+
		"A step is the growth from one size to the next, of which linear is 10×. A size is skipped once the one before it takes half a second.")
	b.header("Shape", "Stage", "1,000", "10,000", "100,000", "1,000,000", "Worst step", "Allocated at the largest", "Worst step")
	return errors.Join(
		b.scaleShapes(ctx, gen.Shapes, stages()...),
		b.scaleShapes(ctx, gen.CallShapes, compiling, inlining),
		b.scaleShapes(ctx, []gen.Shape{gen.EntryPoints}, compiling, inlining, reporting),
		b.scaleShapes(ctx, []gen.Shape{gen.LargeArray}, checkingLanes),
		b.scaleShapes(ctx, []gen.Shape{gen.LoopsWithBreaks, gen.NestOfCopies}, spillingLanes),
		b.scaleShapes(ctx, []gen.Shape{gen.NestOfCopies}, explaining, reporting),
	)
}

func (b *bench) scaleShapes(ctx context.Context, shapes []gen.Shape, stages ...stage) error {
	for _, shape := range shapes {
		var modules []*ir.Module
		for _, s := range stages {
			if !b.wants(shape.Name + ", " + s.name) {
				continue
			}
			for _, size := range scalingSizes[len(modules):] {
				modules = append(modules, shape.Build(size))
			}
			if err := b.scale(ctx, shape.Name, s, modules); err != nil {
				return fmt.Errorf("%s, %s: %w", shape.Name, s.name, err)
			}
		}
	}
	return nil
}

func (b *bench) scale(ctx context.Context, shape string, s stage, modules []*ir.Module) error {
	// Whether a collection falls within a run depends on what else is on the heap, not on the stage.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(3 << 30))
	var times []time.Duration
	var memory []int64
	for _, m := range modules {
		work, err := s.prepare(ctx, m)
		if err != nil {
			return err
		}
		runtime.GC()
		start := cpuTime()
		_, bytes, err := allocated(work)
		if err != nil {
			return err
		}
		took := cpuTime() - start
		// The first run also pays for pages that the process never had. Long work gets fewer more.
		again, err := fastest(int(min(4, max(2, 2*hopeless/(took+1)))), inProcess(work))
		if err != nil {
			return err
		}
		took = min(took, again[0])
		times, memory = append(times, took), append(memory, bytes)
		if took > hopeless {
			break
		}
	}
	cells := []any{shape, s.name, "–", "–", "–", "–"}
	for i, took := range times {
		cells[2+i] = took
	}
	b.row(append(cells, worstStep(times), megabytes(memory[len(memory)-1]), worstStep(memory))...)
	return nil
}

func worstStep[T number](series []T) string {
	worst := 0.0
	for i := 1; i < len(series); i++ {
		worst = max(worst, float64(series[i])/float64(series[i-1]))
	}
	return ratio(worst, 1)
}
