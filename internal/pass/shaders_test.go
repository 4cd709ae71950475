package pass_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

func read(tb testing.TB, shader corpus.Shader, keepVariables bool) *ir.Module {
	module, err := spirv.Read(shader.Name, shader.SPIRV, spirv.Options{KeepVariables: keepVariables})
	require.NoError(tb, err)
	return module.IR
}

// observe runs a shader on seeded memory, and returns everything that it does.
func observe(t *testing.T, module *ir.Module, shader corpus.Shader, seed uint64) (trace []string, finished bool) {
	random := rand.New(rand.NewPCG(seed, 0))
	m := interp.New(module, interp.Options{MaxSteps: 2_000_000, Host: func(name string, result ir.Type, args []interp.Value) (interp.Value, error) {
		for _, arg := range args {
			trace = append(trace, name, payloads.ReplaceAllString(arg.Format(module.Types), "nan"))
		}
		if result == ir.Void {
			return interp.Value{}, nil
		}
		v, err := interp.Parse(module.Types, result, "zero")
		for i := range v.Bits {
			if result.IsFloat() {
				v.Bits[i] = ir.FloatBits(result, random.Float64())
			}
		}
		return v, err
	}})
	for i, g := range module.Globals {
		switch {
		case g.Space == ir.Storage || g.Space == ir.Uniform || g.Space == ir.Push:
			data := make([]byte, module.Types.Info(g.Type).Size+4096)
			for at := 0; at < len(data); at += 4 {
				data[at] = byte(random.IntN(9))
			}
			copy(data, shader.Uniforms(random.Float32(), 1.5))
			m.SetMemory(i, data)
		case g.Space == ir.Input && g.Type.IsFloat() && g.Type.Lanes() > 0:
			lanes := []float64{random.Float64(), random.Float64(), 0.5, 1}
			require.NoError(t, m.Write(i, interp.Float(g.Type, lanes[:g.Type.Lanes()]...)))
		}
	}
	var err error
	if entry := module.Entries[0]; entry.Stage == "GLCompute" {
		err = m.Dispatch(t.Context(), entry, [3]uint32{1, 1, 1})
	} else {
		err = m.Invoke(t.Context(), entry)
	}
	if err != nil && !errors.Is(err, interp.ErrDiscarded) {
		require.ErrorContains(t, err, "step limit", shader.Name) // noise for input may never end
		return nil, false
	}
	trace = append(trace, fmt.Sprint(err))
	for i, g := range module.Globals {
		switch g.Space {
		case ir.Output:
			v, _ := m.Read(i)
			trace = append(trace, payloads.ReplaceAllString(v.Format(module.Types), "nan"))
		case ir.Storage:
			data, _ := m.Memory(i)
			trace = append(trace, string(data))
		}
	}
	return trace, true
}

var payloads = regexp.MustCompile(`nan\.\w+`)

// requireSameTraces reports whether the shader ran to its end. Odd seeds leave all promotion to lowering.
func requireSameTraces(t *testing.T, shader corpus.Shader, seed uint64) bool {
	m := read(t, shader, seed%2 == 1)
	want, finished := observe(t, m, shader, seed)
	for target, options := range targets {
		if out := lowered(t, m, options); finished {
			got, _ := observe(t, out, shader, seed)
			require.Equal(t, want, got, "%s for target %s", shader.Name, target)
		}
	}
	return finished
}

func TestRealShaders(t *testing.T) {
	shaders, finished := slices.Concat(corpus.Shaders(t, corpus.Gio), corpus.Shaders(t, corpus.Transitions)), 0
	for _, shader := range shaders {
		if first, second := requireSameTraces(t, shader, 0), requireSameTraces(t, shader, 1); first && second {
			finished++
		}
	}
	t.Logf("%d of %d shaders ran to their end", finished, len(shaders))
	require.Greater(t, finished, len(shaders)*95/100)
}

func TestGeneratedShaders(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	for seed := range *seeds / 50 {
		binary, err := tool.Compile(t.Context(), "comp", glslgen.Compute(seed, 100))
		require.NoError(t, err)
		shader := corpus.Shader{Name: fmt.Sprint("generated ", seed), SPIRV: binary}
		require.True(t, requireSameTraces(t, shader, seed))
	}
}

func TestTransitionsNeedNoCallsOrLocals(t *testing.T) {
	for _, shader := range corpus.Shaders(t, corpus.Transitions) {
		out := lowered(t, read(t, shader, true), targets["gpu"])
		for _, in := range out.Funcs[out.Entries[0].Func].Instrs {
			require.NotContains(t, []ir.Op{ir.OpCall, ir.OpLocal}, in.Op, shader.Name)
		}
	}
}

func BenchmarkShaders(b *testing.B) {
	for _, set := range []corpus.Set{corpus.GioCompute, corpus.Transitions, corpus.TransitionsOptimised} {
		var modules []*ir.Module
		for _, shader := range corpus.Shaders(b, set) {
			modules = append(modules, read(b, shader, false))
		}
		b.Run(string(set), func(b *testing.B) { measure(b, modules...) })
	}
}
