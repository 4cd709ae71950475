package arm64_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// benchmark reports the time for each instruction or parameter that selection gets.
func benchmark(b *testing.B, modules ...*ir.Module) {
	var reused arm64.Context
	compile := func(m *ir.Module) *arm64.Program {
		program, err := reused.Compile(b.Context(), m, arm64.Options{})
		require.NoError(b, err)
		_, err = program.MachineCode()
		require.NoError(b, err)
		return program
	}
	instrs := 0
	for _, m := range modules {
		for _, f := range compile(m).Lowered.Funcs {
			instrs += len(f.Instrs)
			for block := range ir.Block(len(f.Blocks)) {
				instrs += len(f.Params(block))
			}
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, m := range modules {
			compile(m)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*instrs), "ns/instr")
}

func BenchmarkShader(b *testing.B) {
	for _, values := range []int{600, 6000, 66000} {
		b.Run(fmt.Sprint(values), func(b *testing.B) { benchmark(b, gen.Shader(1, values)) })
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range gen.Shapes {
		for _, instrs := range []int{10_000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.Name, instrs), func(b *testing.B) { benchmark(b, shape.Build(instrs)) })
		}
	}
}

func BenchmarkCorpus(b *testing.B) {
	for _, set := range []corpus.Set{corpus.GioCompute, corpus.Transitions} {
		var modules []*ir.Module
		for _, s := range corpus.Shaders(b, set) {
			read, err := spirv.Read(s.Name, s.SPIRV, spirv.Options{})
			require.NoError(b, err)
			modules = append(modules, read.IR)
		}
		b.Run(fmt.Sprint(set), func(b *testing.B) { benchmark(b, modules...) })
	}
}
