package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/bench/aco/radv"
	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/regalloc"
)

// A gpuInput is a set of shaders for ACO, of which one half was kept aside while the allocator was tuned.
type gpuInput struct {
	name  string
	write func(ctx context.Context, dir string) error // as SPIR-V files
	aside func(name string) bool

	shaders []*radv.Shader
}

const generatedKernels = 60

func gpuInputs() []gpuInput {
	return []gpuInput{
		{name: "Gio", write: writeGio, aside: func(name string) bool {
			kernel, _, _ := strings.Cut(name, ".")
			return slices.Contains([]string{"binning", "elements", "path_coarse"}, kernel)
		}},
		{name: "GL Transitions", write: writeTransitions, aside: func(name string) bool { return strings.ToLower(name) >= "m" }},
		{name: "Generated kernels", write: writeKernels, aside: func(name string) bool { return name[len(name)-1]%2 == 1 }},
	}
}

func writeGio(ctx context.Context, dir string) error {
	shaders, err := corpus.Load(ctx, corpus.GioCompute)
	for _, s := range shaders {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, s.Name+".spv"), s.SPIRV, 0o666))
	}
	return err
}

const quadVertex = `#version 450
layout(location = 0) in vec4 corner;
layout(location = 0) out vec2 uv;
void main() { uv = corner.zw; gl_Position = vec4(corner.xy, 0, 1); }
`

func writeTransitions(ctx context.Context, dir string) error {
	vertex, err := tool.Compile(ctx, "vert", quadVertex)
	if err != nil {
		return err
	}
	shaders, err := corpus.Load(ctx, corpus.Transitions)
	for _, s := range shaders {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, s.Name+".frag.spv"), s.SPIRV, 0o666), os.WriteFile(filepath.Join(dir, s.Name+".vert.spv"), vertex, 0o666))
	}
	return err
}

func writeKernels(ctx context.Context, dir string) error {
	for seed := range uint64(generatedKernels) {
		module, err := tool.Compile(ctx, "comp", radv.Kernel(seed), "--target-env", "vulkan1.2")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("k%d.spv", seed)), module, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (in *gpuInput) load(ctx context.Context, parent string) error {
	dir, err := os.MkdirTemp(parent, "gpu")
	if err != nil {
		return err
	}
	if err := in.write(ctx, dir); err != nil {
		return err
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.spv")) // the pattern is valid
	shaders, omitted, err := radv.Load(ctx, paths)
	vertices := 0
	in.shaders = slices.DeleteFunc(shaders, func(s *radv.Shader) bool { // the transitions share one
		if strings.HasSuffix(s.Name, ".vert") {
			vertices++
			return vertices > 1
		}
		return false
	})
	return errors.Join(append(omitted, err)...)
}

// gpuTotals add up some shaders.
type gpuTotals struct {
	shaders                   int
	theirs                    radv.Counts
	ours, tight               regalloc.Stats
	registers, peak           int
	withinTheirs, atPeak, met int
}

func addStats(sum *regalloc.Stats, s regalloc.Stats) {
	*sum = regalloc.Stats{
		Moves: sum.Moves + s.Moves, HalfMoves: sum.HalfMoves + s.HalfMoves, Spills: sum.Spills + s.Spills,
		Reloads: sum.Reloads + s.Reloads, Remakes: sum.Remakes + s.Remakes,
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// addGPUShader allocates a shader freely and under a budget, and counts it in each of the totals.
func addGPUShader(ctx context.Context, s *radv.Shader, totals ...*gpuTotals) error {
	free, err := regalloc.Allocate(ctx, s.Func.Func, regalloc.Options{})
	if err != nil {
		return err
	}
	usage := free.Files[radv.Vector]
	budget := max(1, usage.Peak*3/4)
	tight, err := regalloc.Allocate(ctx, s.Func.Func, regalloc.Options{Budget: []int{radv.Vector: budget}})
	if _, refused := errors.AsType[*regalloc.Error](err); err != nil && !refused {
		return err
	}
	for _, t := range totals {
		t.shaders++
		t.theirs.Add(s.ACO)
		addStats(&t.ours, free.Stats)
		t.registers += usage.Registers
		t.peak += usage.Peak
		t.withinTheirs += oneIf(usage.Registers <= round.Up(s.ACO.Registers, 8))
		t.atPeak += oneIf(usage.Registers <= round.Up(usage.Peak, 4))
		if tight != nil {
			t.met++
			addStats(&t.tight, tight.Stats)
		}
	}
	if tight == nil {
		return check.Allocation(free)
	}
	return errors.Join(check.Allocation(free), check.Allocation(tight))
}

func gpuTable(ctx context.Context, b *bench) error {
	inputs := slices.DeleteFunc(gpuInputs(), func(in gpuInput) bool { return !b.wants(in.name) })
	var names []string
	var totals []*gpuTotals
	all := new(gpuTotals)
	for i := range inputs {
		in, tuned, aside := &inputs[i], new(gpuTotals), new(gpuTotals)
		if err := in.load(ctx, b.dir); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		for _, s := range in.shaders {
			half := tuned
			if in.aside(s.Name) {
				half = aside
			}
			if err := addGPUShader(ctx, s, half, all); err != nil {
				return err
			}
		}
		names, totals = append(names, in.name+", first half", in.name+", second half"), append(totals, tuned, aside)
	}
	names, totals = append(names, "All"), append(totals, all)

	b.section("GPU registers", "`regalloc` beside Mesa's ACO, on the machine code that ACO was given for RDNA 2, as [`bench/aco`](gpu.md#real-code-without-a-gpu) converts it. "+
		"Moves are 32-bit registers copied within a file. ACO's leave out those to and from `vcc` and those of `p_wqm`, and ours do not. "+
		"Moves of halves are not counted for ACO. Constants are those that copies and phis put in a register. Every result is checked. "+
		"The allocator was tuned on the first half of each input. The transitions share one vertex shader, which counts once, and the kernels come from `bench/aco/radv`.")
	b.header("Input", "Shaders", "ACO's moves", "Ours", "Ratio", "Of halves", "ACO's constants", "Ours", "Spills")
	for i, t := range totals {
		b.row(names[i], t.shaders, t.theirs.Moves(), t.ours.Moves, ratio(t.ours.Moves, t.theirs.Moves()), t.ours.HalfMoves, t.theirs.Constants, t.ours.Remakes, t.ours.Spills)
	}
	fmt.Fprintln(b.out, "\nVector registers, added up, and the shaders that stay within ACO's count rounded up to 8, and within their peak of live registers rounded up to 4. "+
		"The last columns are for a budget of three quarters of the peak: the shaders whose instructions fit in it, and what they then store and load.")
	b.header("Input", "ACO's", "Ours", "Peak", "Within ACO's", "Within the peak", "Fit", "Spills", "Reloads")
	for i, t := range totals {
		b.row(names[i], t.theirs.Registers, t.registers, t.peak, t.withinTheirs, t.atPeak, t.met, t.tight.Spills, t.tight.Reloads)
	}
	return gpuSpeed(ctx, b, inputs)
}
