package asm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// outputsAgree compiles every function of m, also those that its entry points inline.
func outputsAgree(t *testing.T, m *ir.Module) {
	var options arm64.Options
	for _, f := range m.Funcs {
		options.Funcs = append(options.Funcs, f.Name)
	}
	p, err := arm64.Compile(t.Context(), m, options)
	require.NoError(t, err)
	listing, err := p.Assembly()
	require.NoError(t, err)
	code, err := p.MachineCode()
	require.NoError(t, err)
	internal := &asm.Code{Text: code.Text}
	for _, s := range code.Symbols {
		internal.Symbols = append(internal.Symbols, asm.Symbol(s))
	}
	for _, r := range code.Relocations {
		internal.Relocations = append(internal.Relocations, asm.Relocation(r))
	}
	asm.AgreesWithGNU(t, listing, internal)

	options.Target, options.Registers = arm64.Apple, arm64.AllRegisters
	p, err = arm64.Compile(t.Context(), m, options)
	require.NoError(t, err)
	listing, err = p.Assembly()
	require.NoError(t, err)
	asm.AssembleMachO(t, listing)
}

func read(t *testing.T, data []byte) *ir.Module {
	module, err := spirv.Read(t.Name(), data, spirv.Options{})
	require.NoError(t, err)
	return module.IR
}

func TestRealShaders(t *testing.T) {
	for _, set := range []corpus.Set{corpus.Gio, corpus.GioOptimised, corpus.Transitions, corpus.TransitionsOptimised} {
		for _, s := range corpus.Shaders(t, set) {
			t.Run(string(set)+"/"+s.Name, func(t *testing.T) {
				t.Parallel()
				outputsAgree(t, read(t, s.SPIRV))
			})
		}
	}
}

func TestGeneratedPrograms(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			data, err := tool.Compile(t.Context(), "comp", glslgen.Compute(seed, 80))
			require.NoError(t, err)
			outputsAgree(t, read(t, data))
			outputsAgree(t, gen.Random(seed, gen.Config{}))
		})
	}
}
