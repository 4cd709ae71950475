package conformance

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/vulkan"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

const groups = 2

// TestCompute runs each compute shader on lavapipe, and wants the same buffers from
// its round trips on lavapipe, from the interpreter and from arm64.
func TestCompute(t *testing.T) {
	device := vulkan.Open(t)
	for _, s := range append(writtenCases(t, "compute", "frame.comp"), generatedCases()...) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			trials := runOnLavapipe(t, device, s)
			if operation := s.directives["refused"]; operation != nil {
				assertRefused(t, trials[0].Job, operation[0])
				return
			}
			// Only a driver specialises constants.
			trials = slices.DeleteFunc(trials, func(r trial) bool { return r.Constants != nil })
			tolerance, err := strconv.ParseFloat(s.words("tolerance", "0")[0], 64)
			require.NoError(t, err)
			for i, ways := range runOnARM64(t, trials) {
				interpreted, err := interpret(t, trials[i].Job)
				require.NoError(t, err)
				requireSame(t, trials[i].want, interpreted, tolerance, "the interpreter, for "+trials[i].name)
				for way, buffers := range ways {
					requireSame(t, interpreted, buffers, 0, "arm64 "+way+", for "+trials[i].name)
				}
			}
		})
	}
}

// A trial is a job with the buffers that lavapipe left.
type trial struct {
	vulkan.Job
	name string
	want vulkan.Buffers
}

// runOnLavapipe runs every variant of s, and checks that its round trips do the same.
func runOnLavapipe(t *testing.T, device vulkan.Device, s source) (trials []trial) {
	var jobs []vulkan.Job
	var outputs [][]variant // by trial; their jobs follow its own
	for _, v := range s.variants(t) {
		t.Log(v.name)
		trips := roundTrips(t, s, v.spirv)
		for _, job := range s.jobs(t, v.spirv) {
			trials, outputs, jobs = append(trials, trial{Job: job, name: v.name}), append(outputs, trips), append(jobs, job)
			for _, out := range trips {
				job.SPIRV = out.spirv
				jobs = append(jobs, job)
			}
		}
	}
	results, err := device.Run(t.Context(), jobs...)
	require.NoError(t, err)
	for i := range trials {
		r := &trials[i]
		r.want, results = results[0], results[1:]
		require.False(t, bytes.Equal(r.Buffers[1], r.want[1]), "the shader wrote nothing")
		for _, out := range outputs[i] {
			requireSame(t, r.want, results[0], 0, "lavapipe, for "+r.name+" in "+out.name)
			results = results[1:]
		}
	}
	return trials
}

// placements are the ways of placing values.
var placements = []arm64.Options{{}, {Registers: fewest}, {Registers: arm64.AllRegisters}, {FixedHomes: true}, {Registers: fewest}, {}}

const fewest arm64.Registers = 7<<9 | 7<<(32+16)

// runOnARM64 gives the trials, in turn, each placement. It returns their buffers by the way they were run.
func runOnARM64(t *testing.T, trials []trial) []map[string]vulkan.Buffers {
	var batch armrun.Batch
	var collect []func()
	results := make([]map[string]vulkan.Buffers, len(trials))
	for i, r := range trials {
		module, entry := read(t, r.SPIRV, r.Entry)
		s, options := armrun.Shader{Module: module, Entry: entry, Memory: memoryOf(module, r.Job)}, placements[i%len(placements)]
		options.Dispatch = []arm64.Dispatching{arm64.WideDispatch, arm64.WideDispatch, arm64.NarrowDispatch, arm64.BestDispatch}[i%4]
		var unit *armrun.Unit
		unit, s.Layout = addShader(t, &batch, r.name, module, options)
		results[i] = map[string]vulkan.Buffers{}
		outcomes := map[string]*armrun.Outcome{"as a dispatch": unit.DispatchAll(s, [3]uint32{r.Groups, 1, 1})}
		if !slices.ContainsFunc(module.Funcs, subgroup.In) {
			outcomes["by invocations"] = unit.Dispatch(s, [3]uint32{r.Groups, 1, 1})
		}
		for way, outcome := range outcomes {
			collect = append(collect, func() { results[i][way] = buffersOf(module, r.Job, outcome) })
		}
	}
	batch.Test(t)
	for _, do := range collect {
		do()
	}
	return results
}

func memoryOf(module *ir.Module, job vulkan.Job) armrun.Memory {
	memory := armrun.Memory{}
	for binding, data := range job.Buffers {
		memory.Bind(module, 0, uint32(binding), data)
	}
	if push := slices.IndexFunc(module.Globals, func(g ir.Global) bool { return g.Space == ir.Push }); push >= 0 {
		memory[push] = job.Push
	}
	return memory
}

func buffersOf(module *ir.Module, job vulkan.Job, outcome *armrun.Outcome) vulkan.Buffers {
	buffers := job.Buffers
	for global, data := range outcome.Buffers {
		// Two globals may have one binding, and the harness gives each a copy. No case writes both.
		if g := module.Globals[global]; g.Space == ir.Storage && !bytes.Equal(data, job.Buffers[g.Binding]) {
			buffers[g.Binding] = data
		}
	}
	return buffers
}

// assertRefused checks that what cannot run is refused by the name of an operation.
func assertRefused(t *testing.T, job vulkan.Job, operation string) {
	_, err := interpret(t, job)
	assert.ErrorContains(t, err, operation)
	_, err = compile(t.Context(), job.SPIRV, driver.ARM64, coalesce.Options{})
	assert.ErrorContains(t, err, operation)
}

// jobs returns a job for each entry point, and one more if s has constants to specialise.
func (s source) jobs(t *testing.T, module []byte) []vulkan.Job {
	var inputs, floats []byte
	random := rand.New(rand.NewPCG(1, 2))
	for i := range uint32(512) {
		inputs = binary.LittleEndian.AppendUint32(inputs, random.Uint32()&^7|i&7)
		floats = binary.LittleEndian.AppendUint32(floats, math.Float32bits(float32(i)+1))
	}
	outputs := make([]byte, 4*groups*glslgen.LocalSize*glslgen.OutputWords)
	job := vulkan.Job{SPIRV: module, Groups: groups, Buffers: vulkan.Buffers{inputs, outputs, floats}, Push: floats[400:464]}
	var jobs []vulkan.Job
	for _, job.Entry = range s.words("entries", "main") {
		jobs = append(jobs, job)
	}
	for _, word := range s.words("constants", "") {
		n, err := strconv.ParseUint(word, 10, 32)
		require.NoError(t, err)
		job.Constants = append(job.Constants, uint32(n))
	}
	if job.Constants != nil {
		jobs = append(jobs, job)
	}
	return jobs
}

// read returns a module's IR and its entry point of the given name.
func read(t *testing.T, module []byte, entry string) (*ir.Module, ir.EntryPoint) {
	t.Helper()
	in, err := spirv.Read("shader.spv", module, spirv.Options{})
	require.NoError(t, err)
	i := slices.IndexFunc(in.IR.Entries, func(e ir.EntryPoint) bool { return e.Name == entry })
	require.NotEqual(t, -1, i, "no entry point %s", entry)
	return in.IR, in.IR.Entries[i]
}

func interpret(t *testing.T, job vulkan.Job) (buffers vulkan.Buffers, err error) {
	module, entry := read(t, job.SPIRV, job.Entry)
	machine := interp.New(module, interp.Options{})
	for i := range buffers {
		buffers[i] = slices.Clone(job.Buffers[i])
		machine.Bind(0, uint32(i), buffers[i])
	}
	machine.Push(job.Push)
	return buffers, machine.Dispatch(t.Context(), entry, [3]uint32{job.Groups, 1, 1})
}

// requireSame compares bit for bit, or with a tolerance, as floats.
func requireSame(t *testing.T, want, got vulkan.Buffers, tolerance float64, who string) {
	t.Helper()
	var faults []string
	for binding := range want {
		require.Len(t, got[binding], len(want[binding]), who)
		for at := 0; at < len(want[binding]); at += 4 {
			w, g := binary.LittleEndian.Uint32(want[binding][at:]), binary.LittleEndian.Uint32(got[binding][at:])
			x, y := float64(math.Float32frombits(w)), float64(math.Float32frombits(g))
			if near := math.Abs(x-y) < tolerance*max(1, math.Abs(x)); w != g && !near {
				faults = append(faults, fmt.Sprintf("binding %d word %d: want %#x (%g), got %#x (%g)", binding, at/4, w, x, g, y))
			}
		}
	}
	require.Zero(t, len(faults), "words that differ in %s, starting with %q", who, faults[:min(6, len(faults))])
}
