package bind_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/test/kernels"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/ir"
)

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return data
}

func write(t *testing.T, dir, name string, data []byte) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
}

func run(t *testing.T, dir, program string, args ...string) string {
	out, err := tool.Run(t.Context(), dir, nil, testenv.Tool(t, program), args...)
	require.NoError(t, err, "%s", out)
	return string(out)
}

func compileForGo(t *testing.T, m *ir.Module, funcs ...string) (assembly, declarations []byte, err error) {
	p, err := arm64.Compile(t.Context(), m, arm64.Options{Target: arm64.Go, Registers: arm64.AllRegisters, Check: true, Funcs: funcs})
	require.NoError(t, err)
	return p.GoAssembly("main")
}

// echoes returns functions that take ten values of a type after some padding,
// so that they fill the registers and the stack, and return one of them.
func echoes() (text, checks string) {
	for i, t := range []string{
		"bool", "i8", "i16", "i64", "f16", "f32", "f64", "vec2<f32>", "vec3<f32>", "vec2<i64>", "vec3<i8>", "vec3<f16>", "vec4<f64>",
		"mat2x2<f32>", "mat3x3<f32>", "[3]i16", "[13]i8", "struct { i8, f64 }", "struct { f32, [2]f32 }", "struct { i32, struct { } }", "[5]i64",
	} {
		for _, chosen := range []int{0, 9} {
			params := "%g: i8, %type: f32"
			for n := range 10 {
				params += fmt.Sprintf(", %%x%d: %s", n, t)
			}
			text += fmt.Sprintf("func @echo%d_%d(%s) -> %s {\nentry:\n ret %%x%[2]d\n}\n", i, chosen, params, t)
			checks += fmt.Sprintf("echo(Echo%d%d, %d)\n", i, chosen, chosen+2)
		}
	}
	return text, checks
}

func TestGo(t *testing.T) {
	dir := t.TempDir()
	goKernels, err := kernels.Load(t.Context())
	require.NoError(t, err)
	text, checks := echoes()
	roots := map[*ir.Module][]string{}
	for _, k := range kernels.All() {
		if k.Name == "Queens" {
			continue // it is recursive
		}
		roots[goKernels] = append(roots[goKernels], k.Name)
		checks += fmt.Sprintf("same(%q, uint32(%s(5)), %d)\n", k.Name, decl.Exported(k.Name, ""), k.Go(5))
	}
	for name, m := range map[string]*ir.Module{
		"kernels": goKernels, "echoes": testenv.Parse(t, text),
		"functions": testenv.Parse(t, string(read(t, "functions.ir"))), "shader": testenv.Parse(t, string(read(t, "shader.ir"))),
	} {
		assembly, declarations, err := compileForGo(t, m, roots[m]...)
		require.NoError(t, err)
		assert.NotRegexp(t, `\b[xw](18|28)\b`, string(assembly))
		write(t, dir, name+"_arm64.s", assembly)
		write(t, dir, name+"_arm64.go", declarations)
	}
	write(t, dir, "main.go", []byte(strings.Replace(string(read(t, "caller.go")), "// More checks.", checks, 1)))
	assert.Equal(t, "ok\n", runGo(t, dir))
}

func TestGoRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"func @g()\nfunc @f() {\nentry:\n call @g()\n ret\n}":        `in @f: Go assembly cannot call "g", which the host supplies`,
		"func @f() {\nentry:\n call @f()\n call @f()\n ret\n}":       `the recursive call to "f"`,
		"entry f TaskEXT @f\nfunc @f() {\nentry:\n barrier\n ret\n}": `cannot call "coalesce_barrier"`,
	} {
		_, _, err := compileForGo(t, testenv.Parse(t, text))
		assert.ErrorContains(t, err, want)
	}
	p, err := arm64.Compile(t.Context(), ir.NewModule(), arm64.Options{Target: arm64.Go})
	require.NoError(t, err)
	_, _, err = p.GoAssembly("a\nb")
	assert.ErrorContains(t, err, "cannot be the name of a Go package")
}
