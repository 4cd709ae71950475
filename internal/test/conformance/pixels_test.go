package conformance

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/vec4"
)

// A pixel is four floats as bits, with one pattern for every NaN.
type pixel [4]uint32

func pixelOf(data []byte) (p pixel) {
	for i := range p {
		if p[i] = binary.LittleEndian.Uint32(data[4*i:]); math.IsNaN(float64(math.Float32frombits(p[i]))) {
			p[i] = math.MaxUint32
		}
	}
	return p
}

// A scene is a transition with its bindings at some moments, and the points to draw at each.
type scene struct {
	module     *ir.Module
	entry      ir.EntryPoint
	uv, colour int // indices of globals
	moments    []armrun.Memory
	points     []armrun.Memory
}

func newScene(t *testing.T, shader corpus.Shader, spirv []byte) scene {
	var s scene
	s.module, s.entry = read(t, spirv, "main")
	machine := interp.New(s.module, interp.Options{})
	s.uv, s.colour = machine.Location(ir.Input, 0), machine.Location(ir.Output, 0)
	for _, progress := range []float32{0.15, 0.5, 0.8} {
		memory := armrun.Memory{}
		memory.Bind(s.module, 0, 0, shader.Uniforms(progress, 1.5))
		for picture := range uint32(3) {
			memory.Bind(s.module, 0, 1+picture, binary.LittleEndian.AppendUint64(nil, uint64(1+picture)))
		}
		s.moments = append(s.moments, memory)
	}
	const side = 4
	for i := range side * side {
		uv, err := binary.Append(nil, binary.LittleEndian, [2]float32{(float32(i%side) + 0.37) / side, (float32(i/side) + 0.61) / side})
		require.NoError(t, err)
		s.points = append(s.points, armrun.Memory{s.uv: uv})
	}
	return s
}

func (s scene) options() interp.Options {
	return interp.Options{Host: (&armrun.Host{Types: s.module.Types}).Call}
}

// draw calls invoke for each pixel, with the machine's memory set for it.
func (s scene) draw(t *testing.T, machine *interp.Machine, invoke func() error) (pixels []pixel) {
	for _, moment := range s.moments {
		for _, point := range s.points {
			for _, memory := range []armrun.Memory{moment, point} {
				for global, data := range memory {
					machine.SetMemory(global, data)
				}
			}
			require.NoError(t, invoke())
			colour, err := machine.Memory(s.colour)
			require.NoError(t, err)
			pixels = append(pixels, pixelOf(colour))
		}
	}
	return pixels
}

// interpret draws with the scene's module or a rewritten form of it.
func (s scene) interpret(t *testing.T, module *ir.Module) []pixel {
	machine := interp.New(module, s.options())
	return s.draw(t, machine, func() error { return machine.Invoke(t.Context(), s.entry) })
}

func (s scene) simulateVec4(t *testing.T) []pixel {
	program, err := vec4.AllocateModule(t.Context(), s.module, vec4.Options{})
	require.NoError(t, err)
	simulator := vec4.NewSimulator(program, s.options())
	return s.draw(t, simulator.Memory, func() error {
		_, err := simulator.Run(t.Context(), s.module.Funcs[s.entry.Func])
		return err
	})
}

// addShader compiles a module, under the checker, into a batch.
func addShader(t *testing.T, batch *armrun.Batch, name string, module *ir.Module, options arm64.Options) (*armrun.Unit, *shader.Layout) {
	t.Helper()
	options.Check = true
	program, err := arm64.Compile(t.Context(), module, options)
	require.NoError(t, err, name)
	listing, err := program.Assembly()
	require.NoError(t, err, name)
	return batch.Add(name, listing), program.Layout
}

var renderedSets = []corpus.Set{corpus.Transitions, corpus.TransitionsOptimised}

func TestTransitionsDrawTheSameAtEveryStage(t *testing.T) {
	eachShader(t, renderedSets, func(t *testing.T, shader corpus.Shader) {
		s := newScene(t, shader, shader.SPIRV)
		want := s.interpret(t, s.module)
		require.Greater(t, len(slices.Compact(slices.Clone(want))), len(s.points)/2, "the picture is nearly blank")
		for _, options := range settings {
			plans, err := phielim.EliminateModule(t.Context(), s.module, options)
			require.NoError(t, err)
			assert.Equal(t, want, s.interpret(t, phielim.RewriteModule(s.module, plans)), "phi-free in scope %s", options.Scope)

			written, err := compile(t.Context(), shader.SPIRV, driver.SPIRV, options)
			require.NoError(t, err)
			again := newScene(t, shader, written)
			assert.Equal(t, want, again.interpret(t, again.module), "SPIR-V in scope %s", options.Scope)
		}
		assert.Equal(t, want, s.simulateVec4(t), "vec4")
	})
}

// Debug information keeps variables in memory that are otherwise promoted, and must change nothing else.
func TestDebugInformationDrawsTheSame(t *testing.T) {
	plain := corpus.Shaders(t, corpus.Transitions)
	eachShader(t, []corpus.Set{corpus.TransitionsDebug}, func(t *testing.T, shader corpus.Shader) {
		twin := plain[slices.IndexFunc(plain, func(s corpus.Shader) bool { return s.Name == shader.Name })]
		written, err := compile(t.Context(), shader.SPIRV, driver.SPIRV, coalesce.Options{})
		require.NoError(t, err)
		want, got := newScene(t, twin, twin.SPIRV), newScene(t, shader, written)
		assert.Equal(t, want.interpret(t, want.module), got.interpret(t, got.module))
	})
}

func TestTransitionsDrawTheSameOnARM64(t *testing.T) {
	for _, set := range renderedSets {
		t.Run(string(set), func(t *testing.T) {
			t.Parallel()
			var batch armrun.Batch
			shaders := corpus.Shaders(t, set)
			scenes, outcomes := make([]scene, len(shaders)), make([][]*armrun.Outcome, len(shaders))
			for i, shader := range shaders {
				s := newScene(t, shader, shader.SPIRV)
				unit, layout := addShader(t, &batch, shader.Name, s.module, arm64.Options{})
				for _, moment := range s.moments {
					outcomes[i] = append(outcomes[i], unit.Invoke(armrun.Shader{Module: s.module, Entry: s.entry, Layout: layout, Memory: moment}, s.points...))
				}
				scenes[i] = s
			}
			batch.Test(t)
			for i, s := range scenes {
				var got []pixel
				for _, outcome := range outcomes[i] {
					for _, outputs := range outcome.Outputs {
						got = append(got, pixelOf(outputs[s.colour]))
					}
				}
				assert.True(t, slices.Equal(s.interpret(t, s.module), got), shaders[i].Name)
			}
		})
	}
}
