package arm64_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/gen"
	"github.com/coalesce/coalesce/ir"
)

func benchmark(b *testing.B, m *ir.Module) {
	b.ReportAllocs()
	for b.Loop() {
		program, err := arm64.Compile(b.Context(), m, arm64.Options{})
		require.NoError(b, err)
		_, err = program.MachineCode()
		require.NoError(b, err)
	}
	instrs := 0
	for _, f := range m.Funcs {
		instrs += len(f.Instrs)
		for block := range ir.Block(len(f.Blocks)) {
			instrs += len(f.Params(block))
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
