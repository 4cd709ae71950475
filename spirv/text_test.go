package spirv_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/spirv/internal/text"
)

func listing(tb testing.TB, data []byte) string {
	tb.Helper()
	out, err := spirv.Text(data)
	require.NoError(tb, err)
	return string(out)
}

// compiled returns our own shaders as glslang and spirv-opt wrote them, by name. testdata/compile.sh makes them.
func compiled(tb testing.TB) map[string][]byte {
	paths, err := filepath.Glob("testdata/*.spv")
	require.NoError(tb, err)
	require.NotEmpty(tb, paths)
	modules := map[string][]byte{}
	for _, path := range paths {
		modules[filepath.Base(path)], err = os.ReadFile(path)
		require.NoError(tb, err)
	}
	return modules
}

func TestCompiledShadersAreProvenInEverySetting(t *testing.T) {
	for name, data := range compiled(t) {
		for _, scope := range scopes {
			for _, names := range []coalesce.NamePolicy{coalesce.NamesPrefer, coalesce.NamesSeparate, coalesce.NamesIgnore} {
				out := write(t, read(t, data, spirv.Options{}), coalesce.Options{Scope: scope, Names: names})
				require.NoError(t, spirv.Check(data, out), "%s, scope %s, names %s", name, scope, names)
			}
		}
	}
}

func TestTextNamesWhatItCan(t *testing.T) {
	assert.Equal(t, `OpCapability Shader
OpMemoryModel Logical GLSL450
OpName %f "f(i1;"
OpName %f__1 "f"
%float = OpTypeFloat 32
%float_n0_5 = OpConstant %float -0.5
%function = OpTypeFunction %float

%f = OpFunction %float Inline|Pure %function
%8 = OpLabel
  %f__1 = OpFNegate %float %float_n0_5
  OpReturnValue %f__1
OpFunctionEnd
`, listing(t, assemble(t, `OpCapability Shader OpMemoryModel Logical GLSL450 %file = OpString "a.frag" OpName %1 "f(i1;" OpName %2 "f"
		%3 = OpTypeFloat 32 %4 = OpConstant %3 -0.5 %unread = OpConstant %3 7 %5 = OpTypeFunction %3
		%1 = OpFunction %3 Pure|Inline %5 %6 = OpLabel OpLine %file 1 1 %2 = OpFNegate %3 %4 OpReturnValue %2 OpFunctionEnd`)))
	_, err := spirv.Text(compiled(t)["fibonacci.spv"][:202])
	assert.ErrorContains(t, err, "truncated")
}

func TestTextIsWhatTheKhronosToolsRead(t *testing.T) {
	testenv.Tool(t, "spirv-as")
	modules := compiled(t)
	for _, shader := range corpus.Shaders(t, corpus.Gio) {
		modules[shader.Name] = shader.SPIRV
	}
	for name, data := range modules {
		assembly := listing(t, data)
		theirs, err := tool.Assemble(t.Context(), "spv1.6", assembly)
		require.NoError(t, err, name)
		ours, err := new(text.Assembler).Assemble(binary.LittleEndian.Uint32(data[4:]), assembly)
		require.NoError(t, err, name)
		require.Equal(t, theirs[20:], ours[20:], name)
		validate(t, ours)
	}
}
