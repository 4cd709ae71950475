package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/kernelgen"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

//go:embed testdata/*.comp testdata/loop.c.txt
var dispatchFiles embed.FS

// computeJob is a compute shader with what to run it on.
type computeJob struct {
	name   string
	module *ir.Module
	memory armrun.Memory
	groups uint32
	racy   bool // the order of its invocations shows in its results
}

func (j computeJob) invocations() int {
	size := j.module.Entries[0].LocalSize
	return int(j.groups * size[0] * size[1] * size[2])
}

func newComputeJob(ctx context.Context, name, glsl string, groups uint32, push []byte, bindings ...[]byte) (computeJob, error) {
	data, err := tool.Compile(ctx, "comp", glsl, "--target-env", "vulkan1.1")
	if err != nil {
		return computeJob{}, err
	}
	read, err := spirv.Read(name, data, spirv.Options{})
	if err != nil {
		return computeJob{}, err
	}
	j := computeJob{name: name, module: read.IR, memory: armrun.Memory{}, groups: groups}
	for binding, data := range bindings {
		j.memory.Bind(j.module, 0, uint32(binding), data)
	}
	for i, g := range j.module.Globals {
		if g.Space == ir.Push {
			j.memory[i] = push
		}
	}
	return j, nil
}

func randomWords(n int, word func(*rand.Rand) uint32) (data []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		data = binary.LittleEndian.AppendUint32(data, word(random))
	}
	return data
}

// writtenJobs returns the shaders of testdata, each on 4,096 random floats.
func writtenJobs(ctx context.Context) (jobs []computeJob, err error) {
	floats := randomWords(4096, func(r *rand.Rand) uint32 { return math.Float32bits(r.Float32()) })
	for _, s := range []struct {
		name      string
		groups, n uint32
	}{{"saxpy", 64, 4096}, {"mandelbrot", 64, 0}, {"bodies", 4, 256}, {"reduce", 16, 0}, {"tiles", 4, 32}, {"blur", 16, 64}} {
		glsl, err := dispatchFiles.ReadFile("testdata/" + s.name + ".comp")
		if err != nil {
			return nil, err
		}
		push, _ := binary.Append(nil, binary.LittleEndian, []uint32{math.Float32bits(1.5), s.n})
		j, err := newComputeJob(ctx, s.name, string(glsl), s.groups, push, floats, floats)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// gioJobs runs one workgroup of each kernel, on the noise that keeps the interpreter busy longest.
func gioJobs(ctx context.Context) (jobs []computeJob, err error) {
	shaders, err := corpus.Load(ctx, corpus.GioCompute)
	for _, s := range shaders {
		read, err := spirv.Read(s.Name, s.SPIRV, spirv.Options{})
		if err != nil {
			return nil, err
		}
		j := computeJob{name: s.Name, module: read.IR, groups: 1, racy: true}
		for seed, limit := uint64(0), int64(1000); seed < 32; seed++ {
			memory := corpus.GioNoise(j.module, seed)
			for ; limit < 1_000_000 && !j.ends(ctx, memory, limit) && j.ends(ctx, memory, 1_000_000); limit *= 2 {
				j.memory = memory
			}
		}
		if j.memory != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

func (j computeJob) ends(ctx context.Context, memory armrun.Memory, steps int64) bool {
	machine := interp.New(j.module, interp.Options{Host: (&armrun.Host{Types: j.module.Types}).Call, MaxSteps: steps})
	for global, data := range memory {
		machine.SetMemory(global, append([]byte(nil), data...))
	}
	return machine.Dispatch(ctx, j.module.Entries[0], [3]uint32{j.groups, 1, 1}) == nil
}

// generatedJobs returns shaders of both generators. The estimate that decides whether to widen was fitted to seeds below 1,000.
func generatedJobs(ctx context.Context) (jobs []computeJob, err error) {
	inputs := randomWords(kernelgen.InputWords, (*rand.Rand).Uint32)
	for seed := uint64(1000); seed < 1060; seed++ {
		kernel, name := kernelgen.New(seed, kernelgen.Config{Statements: 3 + int(seed%7)*6}), fmt.Sprint("kernel ", seed)
		if seed%4 == 0 {
			kernel.GLSL, name = glslgen.Compute(seed, 25), fmt.Sprint("aggregates ", seed)
			kernel.OutputWords = kernelgen.Groups * glslgen.LocalSize * glslgen.OutputWords
		}
		j, err := newComputeJob(ctx, name, kernel.GLSL, kernelgen.Groups, nil, inputs, make([]byte, 4*kernel.OutputWords))
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// dispatchFigures are those of one shader: for one invocation at a time, and then for a narrow, a wide and the default dispatch.
type dispatchFigures struct {
	executed [4]int
	lanes    int
}

// withHostLoop adds to the listing of one invocation a host in C, so that its instructions are counted too.
func withHostLoop(ctx context.Context, listing []byte, entry ir.EntryPoint, layout *shader.Layout) ([]byte, error) {
	host, err := template.ParseFS(dispatchFiles, "testdata/loop.c.txt")
	if err != nil {
		return nil, err
	}
	facts := struct {
		Size      [3]uint32
		Layout    *shader.Layout
		Workgroup shader.Field
		Barriers  bool
	}{Size: entry.LocalSize, Layout: layout, Barriers: slices.ContainsFunc(layout.Hosts, func(h shader.Host) bool { return h.Symbol == shader.BarrierSymbol })}
	if i := slices.IndexFunc(layout.Fields, func(f shader.Field) bool { return f.Space == ir.Workgroup }); i >= 0 {
		facts.Workgroup = layout.Fields[i]
	}
	var source bytes.Buffer
	if err := host.Execute(&source, facts); err != nil {
		return nil, err
	}
	loop, err := tool.Run(ctx, "", source.Bytes(), "aarch64-linux-gnu-gcc", "-O2", "-w", "-ffixed-x18", "-fno-stack-protector", "-fno-pie", "-S", "-xc", "-", "-o", "-")
	return append(listing, loop...), err
}

// measureDispatches runs the jobs in each way, and checks that the results agree.
func (b *bench) measureDispatches(ctx context.Context, jobs []computeJob) ([]dispatchFigures, error) {
	ways := []arm64.Dispatching{arm64.NoDispatch, arm64.NarrowDispatch, arm64.WideDispatch, arm64.BestDispatch}
	batch, figures := armrun.Batch{Count: true}, make([]dispatchFigures, len(jobs))
	var units []*armrun.Unit
	var outcomes []*armrun.Outcome
	for i, j := range jobs {
		for _, way := range ways {
			p, err := arm64.Compile(ctx, j.module, arm64.Options{Dispatch: way})
			if err != nil {
				return nil, err
			}
			listing, err := p.Assembly()
			if err != nil {
				return nil, err
			}
			if way != arm64.NoDispatch {
				figures[i].lanes = p.Layout.Dispatches[0].Lanes
			} else if listing, err = withHostLoop(ctx, listing, j.module.Entries[0], p.Layout); err != nil {
				return nil, err
			}
			unit, s := batch.Add(j.name, listing), armrun.Shader{Module: j.module, Entry: j.module.Entries[0], Layout: p.Layout, Memory: j.memory}
			units, outcomes = append(units, unit), append(outcomes, unit.DispatchAll(s, [3]uint32{j.groups, 1, 1}))
		}
	}
	if err := batch.Run(ctx); err != nil {
		return nil, err
	}
	for n, unit := range units {
		i, way := n/len(ways), n%len(ways)
		if !jobs[i].racy && !reflect.DeepEqual(outcomes[n].Buffers, outcomes[n-way].Buffers) {
			return nil, fmt.Errorf("%s: a dispatch leaves other buffers than its invocations do", jobs[i].name)
		}
		figures[i].executed[way] = unit.Executed.Instructions
		if name, _ := ways[way].MarshalText(); b.profiles != "" {
			if err := os.WriteFile(filepath.Join(b.profiles, fmt.Sprintf("%s.%s.txt", filepath.Base(jobs[i].name), name)), unit.Profile(), 0o666); err != nil {
				return nil, err
			}
		}
	}
	return figures, nil
}

func dispatchTable(ctx context.Context, b *bench) error {
	b.section("arm64: whole dispatches", "Instructions executed for each invocation, counted under qemu. The loop over invocations is "+
		"`bench/testdata/loop.c.txt` at `gcc -O2`, with a switch of coroutines of 25 instructions for a barrier. Image functions and `memset` are not counted. Compile time is CPU time on one thread: what the dispatch adds, over that without it.")
	b.header("Shader", "Loop over invocations", "Narrow", "Wide", "Default", "Lanes", "Of the loop", "Compile time")
	for _, set := range []struct {
		name   string
		load   func(context.Context) ([]computeJob, error)
		listed bool
	}{{"written", writtenJobs, true}, {"Gio", gioJobs, true}, {"generated", generatedJobs, b.profiles != ""}} {
		if !strings.Contains(set.name, b.only) {
			continue
		}
		jobs, err := set.load(ctx)
		if err != nil {
			return err
		}
		if err := b.dispatchRows(ctx, set.name, jobs, set.listed); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) dispatchRows(ctx context.Context, name string, jobs []computeJob, listed bool) error {
	figures, err := b.measureDispatches(ctx, jobs)
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var shares, slowdowns []float64
	for i, j := range jobs {
		var c arm64.Context
		compile := func(way arm64.Dispatching) timer {
			return inProcess(func() error {
				_, err := c.Compile(ctx, j.module, arm64.Options{Dispatch: way})
				return err
			})
		}
		times, err := fastest(3, compile(arm64.NoDispatch), compile(arm64.BestDispatch))
		if err != nil {
			return err
		}
		f := figures[i]
		shares, slowdowns = append(shares, float64(f.executed[3])/float64(f.executed[0])), append(slowdowns, float64(times[1]-times[0])/float64(times[0]))
		each := func(way int) string { return threeDigits(float64(f.executed[way]) / float64(j.invocations())) }
		if listed {
			b.row(j.name, each(0), each(1), each(2), each(3), f.lanes, ratio(shares[i], 1), ratio(slowdowns[i], 1))
		}
	}
	b.row(fmt.Sprintf("**%d %s**: geometric mean", len(jobs), name), "", "", "", "", "", ratio(geometricMean(shares), 1), ratio(geometricMean(slowdowns), 1))
	b.row("and the worst", "", "", "", "", "", ratio(slices.Max(shares), 1), ratio(slices.Max(slowdowns), 1))
	return nil
}
