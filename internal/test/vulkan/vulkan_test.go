package vulkan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/internal/test/vulkan"
)

const sum = `#version 450
layout(constant_id = 0) const uint k = 0;
layout(binding = 0) buffer In { uint xs[]; };
layout(binding = 1) buffer Out { uint ys[]; };
layout(binding = 2) uniform Uniforms { uint u; };
layout(push_constant) uniform Push { uint p; };
void main() { ys[gl_WorkGroupID.x] = xs[gl_WorkGroupID.x] + k + u + p; }`

func TestEveryInputReachesTheShader(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	module, err := tool.Compile(t.Context(), "comp", sum)
	require.NoError(t, err)
	first := vulkan.Job{
		SPIRV: module, Groups: 2, Constants: []uint32{4}, Push: []byte{16, 0, 0, 0},
		Buffers: vulkan.Buffers{{1, 0, 0, 0, 2, 0, 0, 0}, make([]byte, 8), {8, 0, 0, 0}},
	}
	second := first
	second.Groups, second.Constants = 1, nil
	results, err := vulkan.Open(t).Run(t.Context(), first, second)
	require.NoError(t, err)
	assert.Equal(t, []byte{29, 0, 0, 0, 30, 0, 0, 0}, results[0][1])
	assert.Equal(t, []byte{25, 0, 0, 0, 0, 0, 0, 0}, results[1][1])
}
