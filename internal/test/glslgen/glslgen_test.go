package glslgen_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

func TestSeedDecidesTheShader(t *testing.T) {
	first := glslgen.Compute(1, 50)
	assert.Equal(t, first, glslgen.Compute(1, 50))
	assert.NotEqual(t, first, glslgen.Compute(2, 50))
}

func TestLargeShaderCompilesAndHasEveryConstruct(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	source := glslgen.Compute(1, 1000)
	for _, construct := range []string{"for (", "do {", "while (", "continue;", "break;", "default:", "return hash;", "^= helper"} {
		assert.Contains(t, source, construct)
	}
	_, err := tool.Compile(t.Context(), "comp", source)
	require.NoError(t, err)
}
