package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
)

// Gio's kernels run on noise. That draws nothing, but every index is clamped, so each stage must agree on it.
func TestGioKernelsComputeTheSame(t *testing.T) {
	eachShader(t, []corpus.Set{corpus.GioCompute}, func(t *testing.T, shader corpus.Shader) {
		shader.SPIRV = withoutUndef(t, shader.SPIRV)
		module, entry := read(t, shader.SPIRV, "main")
		var batch armrun.Batch
		unit, layout := addShader(t, &batch, shader.Name, module, arm64.Options{})
		var wants []armrun.Memory
		var effects []uint64
		var outcomes []*armrun.Outcome
		for seed := uint64(0); seed < 64 && len(outcomes) < 3; seed++ {
			memory := armrun.Memory(corpus.GioNoise(module, seed))
			want, wantEffects, err := dispatchOne(t, shader.SPIRV, memory)
			if err != nil {
				require.ErrorContains(t, err, "step limit") // noise may hold a loop of jumps
				continue
			}
			if wantEffects == 0 && assert.ObjectsAreEqual(memory, want) {
				continue
			}
			for _, options := range settings {
				written, err := compile(t.Context(), shader.SPIRV, driver.SPIRV, options)
				require.NoError(t, err)
				got, gotEffects, err := dispatchOne(t, written, memory)
				require.NoError(t, err)
				assert.True(t, gotEffects == wantEffects && assert.ObjectsAreEqual(want, got), "seed %d in scope %s", seed, options.Scope)
			}
			wants, effects = append(wants, want), append(effects, wantEffects)
			outcomes = append(outcomes, unit.Dispatch(armrun.Shader{Module: module, Entry: entry, Layout: layout, Memory: memory}, [3]uint32{1, 1, 1}))
		}
		require.NotEmpty(t, outcomes, "no noise made the kernel write and end")
		batch.Test(t)
		for i, outcome := range outcomes {
			assert.Equal(t, effects[i], outcome.Effects, "images written on arm64")
			for global, data := range outcome.Buffers {
				assert.True(t, slices.Equal(wants[i][global], data), "%s on arm64", module.Globals[global].Name)
			}
		}
	})
}

// withoutUndef makes zeros of undefined values, because one kernel stores such a value.
func withoutUndef(t *testing.T, module []byte) []byte {
	testenv.Tool(t, "spirv-as")
	text, err := tool.Disassemble(t.Context(), module)
	require.NoError(t, err)
	module, err = tool.Assemble(t.Context(), "spv1.0", strings.ReplaceAll(text, "OpUndef", "OpConstantNull"))
	require.NoError(t, err)
	return module
}

// dispatchOne interprets one workgroup, and returns the memory and the image writes that it leaves.
func dispatchOne(t *testing.T, spirv []byte, memory armrun.Memory) (armrun.Memory, uint64, error) {
	module, entry := read(t, spirv, "main")
	host := armrun.Host{Types: module.Types}
	machine := interp.New(module, interp.Options{Host: host.Call, MaxSteps: 1_000_000})
	after := armrun.Memory{}
	for global, data := range memory {
		after[global] = slices.Clone(data)
		machine.SetMemory(global, after[global])
	}
	err := machine.Dispatch(t.Context(), entry, [3]uint32{1, 1, 1})
	return after, host.Effects, err
}
