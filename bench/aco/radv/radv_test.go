package radv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// written is in ACO's format. Its allocator has moved %5 in one arm and joined the two names with a phi.
const written = `ACO shader stage: compute_cs
BB0
/* logical preds: / linear preds: / kind: top-level, branch, */
	 s1: %1:s[0],  v2: %2:v[0-1] = p_startpgm
	p_logical_start
	 v1: %4:v[0],  v1: %5:v[2] = p_split_vector %2:v[0-1]
	 s2: %6:vcc = v_cmp_eq_i32 0, %4:v[0]
	p_logical_end
	 s2: %20:s[2-3],  s1: %21:scc,  s2: %0:exec = s_and_saveexec_b64 %6:vcc, %0:exec
	 s2: %22:s[4-5] = p_cbranch_z %0:exec BB2, BB1
BB1
/* logical preds: BB0, / linear preds: BB0, / kind: uniform, */
	p_logical_start
	 v1: %30:v[1] = p_parallelcopy %5:v[2]
	 s1: %31:m0 = p_parallelcopy %1:s[0]
	 v1: %7:v[0] = v_interp_p2_f32 (latekill)%30:v[1], %31:m0, %4:v[0] attr0.x
	p_logical_end
	 s2: %23:s[4-5] = p_branch BB2
BB2
/* logical preds: BB0, / linear preds: BB0, BB1, / kind: uniform, */
	p_logical_start
	p_logical_end
	 s2: %24:s[4-5] = p_branch BB3
BB3
/* logical preds: BB1, BB2, / linear preds: BB2, / kind: top-level, merge, */
	 v1: %8:v[0] = p_phi %7:v[0], %1:s[0]
	 v1: %32:v[1] = p_phi %30:v[1], %5:v[2]
	 s2: %0:exec = p_parallelcopy %20:s[2-3]
	p_logical_start
	 v3: %9:v[0-2] = p_create_vector %8:v[0], %32:v[1], 1.0
	exp %9:v[0-2]
	p_logical_end
	s_endpgm
`

func TestConversionUndoesTheAllocation(t *testing.T) {
	s, err := Convert("f", written)
	require.NoError(t, err)
	assert.Equal(t, Counts{Phis: 1, Splits: 1, Tuples: 1, Registers: 3, Constants: 1}, s.ACO)
	require.NoError(t, check.Allocation(s.Assignment))
	text := string(mir.Text(s.Func))
	for _, line := range []string{
		"%1: s1 at s0, %2: v2 at v0 = p_startpgm\n",
		"%6: s2 = v_cmp_eq_i32 %4\n",
		"%31: m0 = s_mov %1\n",
		"%7: v1 tied %4 = v_interp_p2_f32 %5 late, %31, %4\n",
		"p_branch wave BB2, lane BB3(%7)\n",
		": v1 = copy %1\n",
		"BB3(%8: v1):\n",
		"%9: v3 = collect %8, %5, %k1.0.v1\n",
	} {
		assert.Contains(t, text, line)
	}
}

func TestRealShadersConvertAndAllocate(t *testing.T) {
	testenv.Tool(t, "gcc")
	testenv.Tool(t, "spirv-cross")
	testenv.Tool(t, "glslangValidator")
	var paths []string
	for _, s := range corpus.Shaders(t, corpus.GioCompute) {
		paths = append(paths, s.Path)
	}
	dir := t.TempDir()
	save := func(name string, module []byte, err error) {
		require.NoError(t, err)
		paths = append(paths, filepath.Join(dir, name))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), module, 0o600))
	}
	for seed := range uint64(8) {
		module, err := tool.Compile(t.Context(), "comp", Kernel(seed), "--target-env", "vulkan1.2")
		save(fmt.Sprintf("k%d.spv", seed), module, err)
	}
	vertex, err := tool.Compile(t.Context(), "vert", "#version 450\nlayout(location = 0) in vec4 p;\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = p.zw; gl_Position = p; }")
	save("pair.vert.spv", vertex, err)
	fragment := corpus.Shaders(t, corpus.Transitions)[0].SPIRV
	save("pair.frag.spv", fragment, nil)
	save("alone.frag.spv", fragment, nil)

	shaders, omitted, err := Load(t.Context(), paths)
	if errors.Is(err, ErrNoDriver) {
		testenv.Missing(t, "mesa-vulkan-drivers")
	}
	require.NoError(t, err)
	require.Len(t, omitted, 1)
	assert.ErrorContains(t, omitted[0], "alone.frag.spv: a fragment shader NAME.frag.spv needs a vertex shader")
	require.Len(t, shaders, 17)
	assert.Equal(t, "pair.frag fragment_fs, pair.vert vertex_ngg", shaders[15].Name+" "+shaders[15].Stage+", "+shaders[16].Name+" "+shaders[16].Stage)
	for _, s := range shaders {
		require.NoError(t, check.Allocation(s.Assignment))
		read, err := mir.Parse(s.Name, mir.Text(s.Func))
		require.NoError(t, err)
		r, err := regalloc.Allocate(t.Context(), read[0].Func, regalloc.Options{})
		require.NoError(t, err)
		require.NoError(t, check.Allocation(r))
		assert.Zero(t, r.Stats.Spills, s.Name)
	}
}
