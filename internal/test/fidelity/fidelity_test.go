package fidelity

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

func TestCopiedWordsAreWeightedByLoops(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	testenv.Tool(t, "spirv-dis")
	module, err := tool.Compile(t.Context(), "frag", `#version 450
layout(location = 0) out vec3 o;
void main() {
  vec3 a = o, b = a;
  for (int i = 0; i < 3; i++) { a = b; if (o.x > 0) { b.x = a.y; break; } }
}`)
	require.NoError(t, err)
	words, err := CopiedWords(t.Context(), module)
	require.NoError(t, err)
	assert.Equal(t, []int64{3 + 8*3 + 1}, slices.Collect(maps.Values(words)))
}

func TestGLSLCounts(t *testing.T) {
	g := ReadGLSL(`struct S
{
    float member;
};

float f(float x, inout float ys[2])
{
    float sum = x;
    float _12[2] = ys;
    precise vec2 _13;
    for (int i = 0, _14 = i; i < 3; i++, _14 = i)
    {
        float param_1 = sum + x;
        _13.x = sum;
        sum = uniformValue;
        sum = param_1;
    }
    if (x > 0.0)
    {
    }
    return sum;
}
`)
	assert.Equal(t, []int{6, 2, 5, 1, 1}, []int{g.Locals, g.Keeps(g), g.Copies, g.CountedLoops, g.EmptyBlocks})
}
