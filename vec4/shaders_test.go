package vec4_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/vec4"
)

func TestRealShadersFit(t *testing.T) {
	for _, set := range []corpus.Set{corpus.Gio, corpus.GioOptimised, corpus.Transitions, corpus.TransitionsOptimised} {
		for _, shader := range corpus.Shaders(t, set) {
			m, err := spirv.Read(shader.Path, shader.SPIRV, spirv.Options{})
			require.NoError(t, err)
			for _, inline := range []bool{false, true} {
				allocate(t, m.IR, vec4.Options{Inline: inline, NoSpill: true})
				allocate(t, m.IR, vec4.Options{Inline: inline, Registers: 16})
			}
		}
	}
}

// These shaders have what the generators of SSA lack: buffers, variables in memory and calls that take their address.
func TestComputeShaders(t *testing.T) {
	glslang, path := testenv.Tool(t, "glslangValidator"), filepath.Join(t.TempDir(), "shader.comp")
	for seed := range *seeds / 100 {
		require.NoError(t, os.WriteFile(path, []byte(glslgen.Compute(seed, 40)), 0o600))
		log, err := exec.CommandContext(t.Context(), glslang, "-V", path, "-o", path+".spv").CombinedOutput()
		require.NoError(t, err, "%s", log)
		data, err := os.ReadFile(path + ".spv")
		require.NoError(t, err)
		read, err := spirv.Read(fmt.Sprint("seed ", seed), data, spirv.Options{KeepVariables: seed%3 == 2})
		require.NoError(t, err)

		m, input := read.IR, make([]byte, 4)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(input) // it cannot fail
		bind := func(machine *interp.Machine) []byte {
			output := make([]byte, 4*glslgen.OutputWords)
			machine.Bind(0, 0, input)
			machine.Bind(0, 1, output)
			return output
		}
		machine := interp.New(m, interp.Options{})
		want := bind(machine)
		require.NoError(t, machine.Invoke(t.Context(), m.Entries[0]))
		require.NotEqual(t, make([]byte, len(want)), want)
		for _, options := range []vec4.Options{{Registers: 256}, {Registers: 256, Inline: true}, {Registers: 6}, {Registers: 6, Inline: true}} {
			s := vec4.NewSimulator(allocate(t, m, options), interp.Options{})
			got := bind(s.Memory)
			_, err := s.Run(t.Context(), m.Funcs[m.Entries[0].Func])
			require.NoError(t, err)
			require.Equal(t, want, got, "seed %d, %+v", seed, options)
		}
	}
}
