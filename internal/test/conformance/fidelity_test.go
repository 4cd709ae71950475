package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/fidelity"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/internal/test/vulkan"
)

func compileGLSL(t *testing.T, stage, glsl string) []byte {
	t.Helper()
	testenv.Tool(t, "glslangValidator")
	module, err := tool.Compile(t.Context(), stage, glsl)
	require.NoError(t, err, glsl)
	return module
}

// writtenShader compiles a file of testdata/shaders.
func writtenShader(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(testenv.Path(t, "testdata", "shaders", name))
	require.NoError(t, err)
	return compileGLSL(t, filepath.Ext(name)[1:], string(text))
}

func written(t *testing.T, module []byte, options coalesce.Options) []byte {
	t.Helper()
	out, err := compile(t.Context(), module, driver.SPIRV, options)
	require.NoError(t, err)
	return out
}

func cross(t *testing.T, module []byte) string {
	t.Helper()
	testenv.Tool(t, "spirv-cross")
	glsl, err := tool.Cross(t.Context(), module)
	require.NoError(t, err)
	return glsl
}

func assertCopiesNoMore(t *testing.T, module []byte) {
	t.Helper()
	testenv.Tool(t, "spirv-dis")
	before, err := fidelity.CopiedWords(t.Context(), module)
	require.NoError(t, err)
	for _, names := range []coalesce.NamePolicy{coalesce.NamesPrefer, coalesce.NamesIgnore} {
		after, err := fidelity.CopiedWords(t.Context(), written(t, module, coalesce.Options{Names: names}))
		require.NoError(t, err)
		for function, words := range before {
			assert.LessOrEqual(t, after[function], words, "function %s, names %s", function, names)
		}
	}
}

func TestNoFunctionCopiesMoreThanItsInput(t *testing.T) {
	eachShader(t, []corpus.Set{corpus.GioCompute, corpus.GioLines, corpus.Transitions}, func(t *testing.T, shader corpus.Shader) {
		assertCopiesNoMore(t, shader.SPIRV)
	})
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			assertCopiesNoMore(t, compileGLSL(t, "comp", glslgen.Compute(seed, 60)))
		})
	}
}

func TestShadersReadAsTheyWereWritten(t *testing.T) {
	for _, name := range []string{"keeps-names.frag", "keeps-loop.frag", "previous-value.comp", "early-exit.comp"} {
		module := writtenShader(t, name)
		assertCopiesNoMore(t, module)
		for _, scope := range []coalesce.Scope{coalesce.ScopePhi, coalesce.ScopeComposite} {
			assert.Equal(t, cross(t, module), cross(t, written(t, module, coalesce.Options{Scope: scope})), "%s in scope %s", name, scope)
		}
	}
}

func TestArgumentsAreNotCopiedIfOnlyRead(t *testing.T) {
	glsl := cross(t, written(t, compileGLSL(t, "frag", `#version 450
layout(location = 0) out float o;
float reads(float x) { return x * o; }
float passes(float x) { return reads(x); }
float writes(float x) { x *= o; return x; }
float both(float x, inout float y) { y = 1; return x; }
float passesOn(float x) { return both(x, x); }
void main() {
  float a = o, b = o, c = o;
  o = passes(a) + writes(b) + passesOn(a) + both(c, c) + reads(c++) + c;
}`), coalesce.Options{}))
	assert.Contains(t, glsl, "return reads(x);")
	assert.Contains(t, glsl, "passes(a)")
	assert.Contains(t, glsl, "writes(param")
	assert.Contains(t, glsl, "reads(param")
}

func TestResultsSurviveSpirvCross(t *testing.T) {
	device := vulkan.Open(t)
	for _, s := range generatedCases() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			module := compileGLSL(t, "comp", s.sections["glsl"])
			jobs := s.jobs(t, module)
			for scope := range coalesce.ScopeAll + 1 {
				jobs = append(jobs, s.jobs(t, compileGLSL(t, "comp", cross(t, written(t, module, coalesce.Options{Scope: scope}))))...)
			}
			results, err := device.Run(t.Context(), jobs...)
			require.NoError(t, err)
			for scope, got := range results[1:] {
				requireSame(t, results[0], got, 0, fmt.Sprint("scope ", coalesce.Scope(scope)))
			}
		})
	}
}
