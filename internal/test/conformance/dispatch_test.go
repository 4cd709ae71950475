package conformance

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/kernelgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/internal/test/vulkan"
)

var kernels = flag.Uint64("kernels", 40, "how many shaders TestDispatch generates")

// TestDispatch wants the same buffers from lavapipe, the interpreter and a dispatch on arm64, both wide and narrow.
// Lavapipe cannot judge returns before a barrier, nor buffers that are too short.
func TestDispatch(t *testing.T) {
	const perBatch = 20
	testenv.Tool(t, "glslangValidator")
	device := vulkan.Open(t)
	for first := *firstSeed; first < *firstSeed+*kernels; first += perBatch {
		t.Run(fmt.Sprint("from-", first), func(t *testing.T) {
			t.Parallel()
			var batch armrun.Batch
			var portable []trial
			var checks []func()
			for seed := first; seed < min(first+perBatch, *firstSeed+*kernels); seed++ {
				config := kernelgen.Config{Statements: 3 + int(seed%7)*6, Subgroups: seed%5 == 3, Stragglers: seed%5 == 4}
				r := kernelTrial(t, seed, config)
				if !config.Stragglers {
					portable = append(portable, r)
				}
				checks = append(checks, addDispatches(t, &batch, r, seed)...)
			}
			judge(t, device, portable)
			batch.Test(t)
			for _, check := range checks {
				check()
			}
		})
	}
}

// kernelTrial returns a generated shader, with the buffers that the interpreter leaves.
func kernelTrial(t *testing.T, seed uint64, config kernelgen.Config) trial {
	kernel, random := kernelgen.New(seed, config), rand.New(rand.NewPCG(seed, 2))
	module, err := tool.Compile(t.Context(), "comp", kernel.GLSL, "--target-env", "vulkan1.1")
	require.NoError(t, err, kernel.GLSL)
	var inputs []byte
	for range kernelgen.InputWords {
		inputs = binary.LittleEndian.AppendUint32(inputs, random.Uint32())
	}
	r := trial{name: fmt.Sprint("seed ", seed)}
	r.Job = vulkan.Job{SPIRV: module, Entry: "main", Groups: kernelgen.Groups, Buffers: vulkan.Buffers{inputs, make([]byte, 4*kernel.OutputWords), make([]byte, 4)}}
	r.want, err = interpret(t, r.Job)
	require.NoError(t, err, r.name)
	return r
}

func judge(t *testing.T, device vulkan.Device, trials []trial) {
	var jobs []vulkan.Job
	for _, r := range trials {
		jobs = append(jobs, r.Job)
	}
	results, err := device.Run(t.Context(), jobs...)
	require.NoError(t, err)
	for i, r := range trials {
		requireSame(t, results[i], r.want, 0, "the interpreter, for "+r.name)
	}
}

// addDispatches runs a trial as it is, and in two ranges on buffers that are cut short. It returns the checks of the results.
func addDispatches(t *testing.T, batch *armrun.Batch, whole trial, seed uint64) (checks []func()) {
	short, random := whole, rand.New(rand.NewPCG(seed, 3))
	for binding, least := range []int{1, 5} {
		data := whole.Buffers[binding]
		short.Buffers[binding] = data[:4*(least+random.IntN(min(len(data)/4-least, 200<<(4*binding))))]
	}
	var err error
	short.want, err = interpret(t, short.Job)
	require.NoError(t, err, whole.name)
	module, entry := read(t, whole.SPIRV, "main")
	for _, way := range []arm64.Dispatching{arm64.WideDispatch, arm64.NarrowDispatch} {
		options := placements[seed%uint64(len(placements))]
		options.Dispatch = way
		name := fmt.Sprintf("%s with dispatch %d", whole.name, way)
		unit, layout := addShader(t, batch, name, module, options)
		require.Empty(t, layout.Dispatches[0].Obstacle, name)
		require.True(t, way != arm64.WideDispatch || layout.Dispatches[0].Lanes == 4, name)
		s, groups := armrun.Shader{Module: module, Entry: entry, Layout: layout, Memory: memoryOf(module, whole.Job)}, [3]uint32{whole.Groups, 1, 1}
		all := unit.DispatchAll(s, groups)
		s.Memory = memoryOf(module, short.Job)
		inTwo := unit.DispatchInTwo(s, groups, seed%4)
		checks = append(checks, func() {
			requireSame(t, whole.want, buffersOf(module, whole.Job, all), 0, name)
			requireSame(t, short.want, buffersOf(module, short.Job, inTwo), 0, name+" on short buffers")
		})
	}
	return checks
}
