package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/kernels"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// A kernel is a program with its input.
type kernel struct {
	name   string
	module *ir.Module
	// start adds the kernel's work to a listing. Once that has run, wrong says whether it gave a wrong result.
	start func(u *armrun.Unit, layout *shader.Layout) (wrong func() bool)
}

// A half says which kernels belong together. Each takes every other Go kernel.
type half struct {
	name        string
	parity      int
	transitions []string
	seeds       []uint64
}

func halves() []half {
	return []half{
		{"tuning", 0, strings.Fields(`CrossZoom Dreamy GlitchMemories burn cube hexagonalize perlin undulatingBurnOut
			LinearBlur GridFlip ButterflyWaveScrawler wind`), []uint64{1, 2, 3, 4, 5, 6}},
		// Chosen after tuning; of the other transitions in order of name, they are every eighth.
		// One has been learnt from since: Bodies is why the fields of an element share its address.
		{"held out", 1, strings.Fields(`Bounce DefocusBlur Fold Overexposure RotateScaleVanish StripDatamoshGlitch ZoomInCircles
			circleopen displacement heart parametric_glitch rotateTransition splitSlideOutVertical wipeDown`), []uint64{101, 102, 103, 104, 105, 106}},
	}
}

func goKernels() input {
	return input{"Go kernels", func(ctx context.Context) ([]*ir.Module, error) {
		m, err := kernels.Load(ctx)
		return []*ir.Module{m}, err
	}}
}

// kernels returns those of a half that -only lets in.
func (b *bench) kernels(ctx context.Context, h half) (all []kernel, _ error) {
	plain, err := kernels.Load(ctx)
	if err != nil {
		return nil, err
	}
	for i, k := range kernels.All() {
		if i%2 == h.parity {
			const seed = 12345
			f := plain.Func(k.Name)
			all = append(all, callKernel("Go "+k.Name, reachedFrom(f), interp.Int(ir.I32, int64(k.Go(seed))), interp.Int(ir.I32, seed)))
		}
	}
	shaders, err := corpus.Load(ctx, corpus.TransitionsOptimised)
	if err != nil {
		return nil, err
	}
	for _, name := range h.transitions {
		i := slices.IndexFunc(shaders, func(s corpus.Shader) bool { return s.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no transition %s", name)
		}
		k, err := transitionKernel(ctx, shaders[i])
		if err != nil {
			return nil, err
		}
		all = append(all, k)
	}
	for _, seed := range h.seeds {
		f, args := gen.Shader(seed, 1500).Func("f"), []interp.Value{interp.Int(ir.I32, 7), interp.Int(ir.I32, 1001)}
		want, err := interp.Run(ctx, f, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, callKernel(fmt.Sprint("Generated ", seed), f, want, args...))
	}
	return slices.DeleteFunc(all, func(k kernel) bool { return !b.wants(h.name + ": " + k.name) }), nil
}

// reachedFrom returns f in a module where all that it does not call is only declared.
func reachedFrom(f *ir.Func) *ir.Func {
	var funcs []*ir.Func
	for _, g := range f.Module.Funcs {
		funcs = append(funcs, g.Blank())
	}
	for work := []*ir.Func{f}; len(work) > 0; work = work[1:] {
		funcs[work[0].Index] = work[0]
		for _, in := range work[0].Instrs {
			if in.Op == ir.OpCall && len(funcs[in.Sym].Blocks) == 0 {
				work = append(work, f.Module.Funcs[in.Sym])
			}
		}
	}
	return f.Module.With(funcs...).Funcs[f.Index]
}

func callKernel(name string, f *ir.Func, want interp.Value, args ...interp.Value) kernel {
	return kernel{name, f.Module, func(u *armrun.Unit, _ *shader.Layout) func() bool {
		got := u.Call(f, args...)
		return func() bool { return !got.Value.Equal(f.Module.Types, want) }
	}}
}

// transitionKernel draws a grid of pixels, partway through the transition.
func transitionKernel(ctx context.Context, s corpus.Shader) (kernel, error) {
	const side = 6
	read, err := spirv.Read(s.Name, s.SPIRV, spirv.Options{})
	if err != nil {
		return kernel{}, err
	}
	m, memory := read.IR, armrun.Memory{}
	machine := interp.New(m, interp.Options{Host: (&armrun.Host{Types: m.Types}).Call})
	memory.Bind(m, 0, 0, s.Uniforms(0.4, 1.5))
	machine.Bind(0, 0, s.Uniforms(0.4, 1.5))
	in, out := machine.Location(ir.Input, 0), machine.Location(ir.Output, 0)
	var inputs []armrun.Memory
	var want []interp.Value
	for i := range side * side {
		uv := armrun.Bytes(m.Types, interp.Float(ir.Vec(ir.F32, 2), (float64(i%side)+0.5)/side, (float64(i/side)+0.5)/side))
		machine.SetMemory(in, uv)
		if err := machine.Invoke(ctx, m.Entries[0]); err != nil {
			return kernel{}, err
		}
		pixel, err := machine.Read(out)
		if err != nil {
			return kernel{}, err
		}
		inputs, want = append(inputs, armrun.Memory{in: uv}), append(want, pixel)
	}
	return kernel{"Transition " + s.Name, m, func(u *armrun.Unit, layout *shader.Layout) func() bool {
		got := u.Invoke(armrun.Shader{Module: m, Entry: m.Entries[0], Layout: layout, Memory: memory}, inputs...)
		return func() bool {
			return !slices.EqualFunc(got.Outputs, want, func(outputs armrun.Memory, pixel interp.Value) bool {
				return armrun.Value(m.Types, pixel.Type, outputs[out]).Equal(m.Types, pixel)
			})
		}
	}}, nil
}
