package arm64_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// computeShader compiles GLSL that has the buffer xs, of uints.
func computeShader(t *testing.T, size, source string) *ir.Module {
	testenv.Tool(t, "glslangValidator")
	text := "#version 450\n"
	for extension := range strings.FieldsSeq(`KHR_shader_subgroup_vote KHR_shader_subgroup_ballot KHR_shader_subgroup_shuffle KHR_shader_subgroup_quad
		KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_arithmetic KHR_shader_subgroup_clustered KHR_shader_subgroup_rotate
		EXT_shader_explicit_arithmetic_types EXT_shader_atomic_float EXT_shader_atomic_float2 EXT_integer_dot_product`) {
		text += "#extension GL_" + extension + ": require\n"
	}
	text += fmt.Sprintf("layout(%s) in;\nlayout(binding = 0) buffer Data { uint xs[]; };\n%s", size, source)
	data, err := tool.Compile(t.Context(), "comp", text, "--target-env", "vulkan1.3")
	require.NoError(t, err)
	read, err := spirv.Read("test.spv", data, spirv.Options{})
	require.NoError(t, err)
	return read.IR
}

func bytesOf(words []uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

// dispatcher checks shaders against words that were worked out by hand, on the interpreter and on arm64, wide and narrow.
type dispatcher struct {
	*testing.T
	batch  armrun.Batch
	checks []func()
}

func (d *dispatcher) expect(name string, m *ir.Module, groups [3]uint32, want ...uint32) {
	machine, data := interp.New(m, interp.Options{}), make([]byte, 4*len(want))
	machine.Bind(0, 0, data)
	require.NoError(d, machine.Dispatch(d.Context(), m.Entries[0], groups), name)
	assert.Equal(d, bytesOf(want), data, "%s, interpreted", name)
	for _, way := range []arm64.Dispatching{arm64.WideDispatch, arm64.NarrowDispatch} {
		p, err := arm64.Compile(d.Context(), m, arm64.Options{Dispatch: way, Check: true})
		require.NoError(d, err, name)
		listing, err := p.Assembly()
		require.NoError(d, err)
		s, unit := armrun.Shader{Module: m, Entry: m.Entries[0], Layout: p.Layout, Memory: armrun.Memory{}}, d.batch.Add(name, listing)
		s.Memory.Bind(m, 0, 0, make([]byte, 4*len(want)))
		outcomes := []*armrun.Outcome{unit.DispatchAll(s, groups), unit.DispatchInTwo(s, groups, 5)}
		d.checks = append(d.checks, func() {
			for _, got := range outcomes {
				assert.Equal(d, []shader.Status{shader.Done}, got.Statuses, name)
				for _, buffer := range got.Buffers {
					assert.Equal(d, bytesOf(want), buffer, "%s, with dispatch %d", name, way)
				}
			}
		})
	}
}

func (d *dispatcher) finish() {
	d.batch.Test(d.T)
	for _, check := range d.checks {
		check()
	}
}

var oneGroup = [3]uint32{1, 1, 1}

// Of six invocations, the second does not take part. So the first subgroup has the values 3, 7 and 9 in its
// lanes 0, 2 and 3, and the other has 11 and 13 in lanes 0 and 1.
func TestSubgroupInstructions(t *testing.T) {
	const none = math.MaxUint32
	d := dispatcher{T: t}
	var source strings.Builder
	var want []uint32
	for i, c := range []struct {
		expression string
		want       [5]uint32
	}{
		{"uint(subgroupElect())", [5]uint32{1, 0, 0, 1, 0}},
		{"uint(subgroupAll(x < 12))", [5]uint32{1, 1, 1, 0, 0}},
		{"uint(subgroupAny(x == 5 || x == 13))", [5]uint32{0, 0, 0, 1, 1}},
		{"uint(subgroupAllEqual(vec2(1, x / 10)))", [5]uint32{1, 1, 1, 1, 1}},
		{"uint(subgroupAllEqual(x / 12))", [5]uint32{1, 1, 1, 0, 0}},
		{"subgroupBroadcast(x, 0)", [5]uint32{3, 3, 3, 11, 11}},
		{"x > 3 ? subgroupBroadcastFirst(x) : 0", [5]uint32{0, 7, 7, 11, 11}},
		{"subgroupBallot(x != 7).x", [5]uint32{9, 9, 9, 3, 3}},
		{"uint(subgroupInverseBallot(uvec4(6, 0, 0, 0)))", [5]uint32{0, 1, 0, 0, 1}},
		{"uint(subgroupBallotBitExtract(uvec4(5, 0, 0, 0), 3 - gl_SubgroupInvocationID))", [5]uint32{0, 0, 1, 0, 1}},
		{"subgroupBallotBitCount(uvec4(0xfd))", [5]uint32{3, 3, 3, 3, 3}},
		{"subgroupBallotInclusiveBitCount(uvec4(13))", [5]uint32{1, 2, 3, 1, 1}},
		{"subgroupBallotExclusiveBitCount(uvec4(13))", [5]uint32{0, 1, 2, 0, 1}},
		{"subgroupBallotFindLSB(uvec4(6)) + 10 * subgroupBallotFindMSB(uvec4(0x16))", [5]uint32{21, 21, 21, 21, 21}},
		{"subgroupShuffle(x, x & 2)", [5]uint32{7, 7, 3, 0, 11}},
		{"subgroupShuffleXor(x, 1)", [5]uint32{0, 9, 7, 13, 11}},
		{"subgroupShuffleUp(x, 1)", [5]uint32{0, 0, 7, 0, 11}},
		{"subgroupShuffleDown(uvec2(0, x), 1).y", [5]uint32{0, 9, 0, 13, 0}},
		{"subgroupRotate(x, 1)", [5]uint32{0, 9, 3, 13, 0}},
		{"subgroupClusteredRotate(x, 1, 2)", [5]uint32{0, 9, 7, 13, 11}},
		{"subgroupQuadBroadcast(x, 3) + subgroupQuadSwapVertical(x)", [5]uint32{16, 12, 9, 0, 0}},
		{"subgroupAdd(x)", [5]uint32{19, 19, 19, 24, 24}},
		{"subgroupInclusiveMul(x)", [5]uint32{3, 21, 189, 11, 143}},
		{"subgroupExclusiveMin(x)", [5]uint32{none, 3, 3, none, 11}},
		{"uint(subgroupMax(int(x) - 20) + 20)", [5]uint32{9, 9, 9, 13, 13}},
		{"subgroupClusteredXor(x, 2)", [5]uint32{3, 14, 14, 6, 6}},
		{"subgroupAnd(x) + 100 * subgroupOr(x)", [5]uint32{1501, 1501, 1501, 1509, 1509}},
		{"uint(subgroupExclusiveAdd(double(x)) + subgroupMin(float(x)))", [5]uint32{3, 6, 13, 11, 22}},
		{"uint(subgroupInclusiveXor(true))", [5]uint32{1, 0, 1, 1, 0}},
		{"gl_SubgroupSize + 10 * gl_NumSubgroups + 100 * gl_SubgroupID", [5]uint32{24, 24, 24, 124, 124}},
		{"gl_SubgroupEqMask.x << 16 | gl_SubgroupGeMask.x << 12 | gl_SubgroupGtMask.x << 8 | gl_SubgroupLeMask.x << 4 | gl_SubgroupLtMask.x",
			[5]uint32{0x1fe10, 0x4c873, 0x880f7, 0x1fe10, 0x2ec31}},
	} {
		fmt.Fprintf(&source, "xs[%d + l] = %s;\n", 6*i, c.expression)
		want = append(want, slices.Insert(c.want[:], 1, 0)...)
	}
	d.expect("all", computeShader(t, "local_size_x = 6", "void main() { uint l = gl_LocalInvocationIndex, x = 2 * l + 3;\nif (l != 1) {\n"+source.String()+"} }"), oneGroup, want...)
	d.expect("rounds", computeShader(t, "local_size_x = 4", `void main() {
	uint l = gl_LocalInvocationIndex, key = l == 1 ? 5 : 8;
	for (bool done = false; !done;) {
		if (key == subgroupBroadcastFirst(key)) { xs[l] = subgroupAdd(l + 1); done = true; }
	}
}`), oneGroup, 8, 2, 8, 8)
	d.expect("a subgroup's barrier", computeShader(t, "local_size_x = 8", `shared uint s;
void main() {
	if (gl_SubgroupID == 1) { subgroupBarrier(); subgroupBarrier(); if (subgroupElect()) s = 42; subgroupBarrier(); }
	barrier();
	xs[gl_LocalInvocationIndex] = s;
}`), oneGroup, slices.Repeat([]uint32{42}, 8)...)
	d.finish()
}

// Only the invocations that leave in one round meet on their way out. Their keys are 8, 5, 8 and 8, or their own numbers.
func TestSubgroupInstructionsOnTheWayOutOfALoop(t *testing.T) {
	d := dispatcher{T: t}
	for body, want := range map[string][]uint32{
		"while (true) if (key == subgroupBroadcastFirst(key)) { xs[l] = subgroupAdd(l + 1); break; } xs[l] += 100 * sum(1);":              {408, 402, 408, 408},
		"while (true) if (key == subgroupBroadcastFirst(key)) { xs[l] = sum(l + 1); return; }":                                            {8, 2, 8, 8},
		"for (uint i = 0; i < 4; i++) if (i == l / 2) { for (uint k = 0; k <= l; k++) xs[l] += sum(1); break; }":                          {2, 3, 6, 7},
		"for (uint i = 0; i < 2; i++) for (uint k = 0; k < 2; k++) if (i == l / 3 && k == l % 3 / 2) { xs[l] = sum(l + 1); return; }":     {3, 3, 3, 4},
		"for (uint i = 0; i < 2; i++) { for (uint k = 0; k < l; k++) xs[l]++; if (i == l % 2) { xs[l] += 10 * sum(l); break; } }":         {20, 42, 22, 46},
		"for (uint i = 0; i < 2; i++) if (i == l % 2) { for (uint k = 0; k < 2; k++) if (k == l / 2) { xs[l] = sum(l); break; } break; }": {0, 1, 2, 3},
	} {
		m := computeShader(t, "local_size_x = 4", `uint sum(uint x) { return subgroupAdd(x); }
void main() { uint l = gl_LocalInvocationIndex, key = l == 1 ? 5 : 8; `+body+"}")
		d.expect(body, m, oneGroup, want...)
		d.expect(body+", as text", testenv.Parse(t, string(m.Text())), oneGroup, want...)
	}
	d.finish()
}

func TestADepthWithNoLoopIsRefused(t *testing.T) {
	m := testenv.Parse(t, "entry main GLCompute @main\nfunc @main() {\nentry:\n jump last\nlast depth 1:\n ret\n}")
	_, err := arm64.Compile(t.Context(), m, arm64.Options{})
	assert.ErrorContains(t, err, "block last has the depth 1, but does not follow the headers of so many nested loops")
}

func TestDotProductsAndFloatAtomics(t *testing.T) {
	d := dispatcher{T: t}
	negative := func(n int32) uint32 { return uint32(-n) }
	d.expect("dots", computeShader(t, "local_size_x = 1", `void main() {
	uint a = xs[0] + 0xff02fe01u, b = xs[0] + 0x80030405u;
	xs[0] = dotPacked4x8EXT(int(a), int(b));
	xs[1] = dotPacked4x8EXT(a, b);
	xs[2] = dotPacked4x8EXT(int(a), b);
	xs[3] = dotEXT(ivec3(-2, 3, int(a & 1)), ivec3(5, 1, 4));
	xs[4] = dotPacked4x8AccSatEXT(int(a), int(b), 0x7fffffff);
	xs[5] = dotPacked4x8AccSatEXT(a, b, 0xfffffff0u);
	xs[6] = dotPacked4x8AccSatEXT(int(a), b, -0x7fffffff);
	xs[7] = dotPacked4x8AccSatEXT(int(a), b, 200);
}`), oneGroup, 5-8+6+128, 5+254*4+6+255*128, negative(125), negative(3), math.MaxInt32, math.MaxUint32, 1<<31, 75)
	d.expect("atomics", computeShader(t, "local_size_x = 6", `shared float sum, least; shared double most; shared float16_t small;
void main() {
	float x = gl_LocalInvocationIndex;
	atomicAdd(sum, x); atomicMin(least, 2 - x); atomicMax(most, x); atomicAdd(small, 0.5hf);
	barrier();
	xs[0] = uint(sum); xs[1] = uint(-least); xs[2] = uint(most); xs[3] = uint(small);
}`), oneGroup, 15, 3, 5, 3)
	d.finish()
}

func TestDivisionsByConstants(t *testing.T) {
	d := dispatcher{T: t}
	dividends := []uint32{0, 6, 7, 1<<31 - 1, 1 << 31, 1<<31 + 1, math.MaxUint32 - 6, math.MaxUint32}
	var source strings.Builder
	var want []uint32
	for _, divisor := range []uint32{2, 3, 5, 7, 10, 14, 19, 64, 641, 1000, 1<<30 - 1, 1 << 30, 1<<31 - 1} {
		fmt.Fprintf(&source, "xs[%d + 2 * l] = x / %du; xs[%[1]d + 2 * l + 1] = int(x) / %[2]d;\n", len(want), divisor)
		for _, x := range dividends {
			want = append(want, x/divisor, uint32(int32(x)/int32(divisor)))
		}
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(dividends), "[]"), " ", "u, ")
	d.expect("divisions", computeShader(t, "local_size_x = 8", "void main() { uint l = gl_LocalInvocationIndex, x = uint[]("+list+"u)[l];\n"+source.String()+"}"), oneGroup, want...)
	d.finish()
}

func TestEveryInvocationOfAGridRunsOnce(t *testing.T) {
	d := dispatcher{T: t}
	for _, size := range [][3]int{{1, 1, 1}, {3, 2, 5}, {4, 3, 1}, {16, 1, 1}, {7, 1, 9}} {
		m := computeShader(t, fmt.Sprintf("local_size_x = %d, local_size_y = %d, local_size_z = %d", size[0], size[1], size[2]), `void main() {
	uvec3 all = gl_NumWorkGroups * gl_WorkGroupSize, at = gl_GlobalInvocationID;
	xs[(at.z * all.y + at.y) * all.x + at.x] += uint(at == gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID);
}`)
		d.expect(fmt.Sprint(size), m, [3]uint32{3, 2, 2}, append(slices.Repeat([]uint32{1}, 12*size[0]*size[1]*size[2]), 0)...)
		for _, empty := range [][3]uint32{{0, 2, 2}, {2, 0, 2}, {2, 2, 0}} {
			d.expect(fmt.Sprint(size, empty), m, empty, 0)
		}
	}
	d.finish()
}

// Invocations that pass every test of their index run a copy of a small kernel that has none.
func TestCountsAndBuffersThatEndInsideAWorkgroup(t *testing.T) {
	d := dispatcher{T: t}
	for n, c := range []struct{ start, count, words int }{{0, 48, 48}, {0, 37, 48}, {0, 48, 21}, {-3, 20, 48}, {1, -1, 48}, {5, 48, 47}, {2, 43, 48}, {0, 3, 48}} {
		test := []string{"if (i < n)", "if (n <= i) return;", "if (i >= n) return;", "if (n > i)"}[n%4]
		m := computeShader(t, fmt.Sprint("local_size_x = ", 16+n%3), fmt.Sprintf(`void main() {
	int i = int(gl_GlobalInvocationID.x) + %d, n = %d + int(gl_NumWorkGroups.z);
	%s xs[i] += 7;
}`, c.start, c.count-1, test))
		want := make([]uint32, c.words)
		for i := max(0, c.start); i < min(c.count, c.words); i++ {
			want[i] = 7
		}
		d.expect(fmt.Sprint(c), m, [3]uint32{4, 1, 1}, want...)
	}
	d.finish()
}

// The loop has two entries, so it can be neither analysed nor widened.
func TestBarriersInAnIrreducibleLoop(t *testing.T) {
	d := dispatcher{T: t}
	d.expect("irreducible", testenv.Parse(t, `
global @xs: []i32 storage binding 0, 0
global @l: i32 input builtin LocalInvocationIndex
global @group: vec3<i32> input builtin WorkgroupId
global @sum: i32 workgroup
entry main GLCompute @main size 3, 1, 1
func @main() {
entry:
  %l: i32 = load @l
  %group: vec3<i32> = load @group
  %g: i32 = extract %group, 0
  %first: bool = eq %g, 0
  br %first, add(0, %l), read(0, %l)
add(%i: i32, %x: i32):
  %0: i32 = atomic.add @sum, %x
  barrier
  jump read(%i, %x)
read(%j: i32, %y: i32):
  %s: i32 = load @sum
  barrier
  %z: i32 = add %y, %s
  %next: i32 = add %j, 1
  %more: bool = slt %next, 2
  br %more, add(%next, %z), done
done:
  %base: i32 = mul %g, 3
  %at: i32 = add %base, %l
  %p: ptr<i32> = access @xs, %at
  store %p, %z
  ret
}`), [3]uint32{2, 1, 1}, 18, 19, 20, 3, 4, 5)
	d.finish()
}

func TestOnlyRunningLanesCallTheHost(t *testing.T) {
	m := computeShader(t, "local_size_x = 7", `layout(binding = 1, r32ui) uniform uimage2D images[2];
void main() {
	uint l = gl_LocalInvocationIndex;
	if (l % 3 == 0) return;
	xs[l] = subgroupAdd(imageAtomicAdd(images[l & 1], ivec2(l, 1), 5u)) + imageLoad(images[0], ivec2(l)).y;
	imageStore(images[l & 1], ivec2(2, l), uvec4(l));
}`)
	host, handles, want := armrun.Host{Types: m.Types}, bytesOf([]uint32{7, 0, 9, 0}), make([]byte, 4*7)
	machine := interp.New(m, interp.Options{Host: host.Call})
	machine.Bind(0, 0, want)
	machine.Bind(0, 1, handles)
	require.NoError(t, machine.Dispatch(t.Context(), m.Entries[0], oneGroup))
	p, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
	require.NoError(t, err)
	listing, err := p.Assembly()
	require.NoError(t, err)
	var batch armrun.Batch
	s := armrun.Shader{Module: m, Entry: m.Entries[0], Layout: p.Layout, Memory: armrun.Memory{}}
	s.Memory.Bind(m, 0, 0, make([]byte, len(want)))
	s.Memory.Bind(m, 0, 1, handles)
	got := batch.Add("images", listing).DispatchAll(s, oneGroup)
	batch.Test(t)
	assert.Equal(t, [][]byte{want}, slices.Collect(maps.Values(got.Buffers)))
	assert.Equal(t, host.Effects, got.Effects)
}

func TestAPrivateArrayTooLargeToPromote(t *testing.T) {
	d := dispatcher{T: t}
	d.expect("private", computeShader(t, "local_size_x = 5", `uint big[17000];
void main() {
	uint l = gl_LocalInvocationIndex;
	big[4000 * l] += l + 1;
	barrier();
	xs[gl_GlobalInvocationID.x] = big[4000 * l] + big[8000];
}`), [3]uint32{2, 1, 1}, 1, 2, 6, 4, 5, 1, 2, 6, 4, 5)
	d.finish()
}

// withBarriers puts one at the start of some blocks of f. Invocations that share nothing may meet anywhere.
func withBarriers(f *ir.Func, random *rand.Rand) *ir.Func {
	e := edit.New(f)
	e.Begin(len(f.Blocks))
	for in := range e.Instrs() {
		if in == &f.Code(e.Source())[0] && random.IntN(4) == 0 {
			e.Op(ir.OpBarrier, ir.Void)
		}
		e.Copy(in)
	}
	return e.Finish()
}

// GLSL cannot say such control flow: loops with several exits and latches, and edges across the arms of a branch.
func TestRandomProgramsInADispatch(t *testing.T) {
	d := dispatcher{T: t}
	for seed := *firstSeed; seed < *firstSeed+2**seeds; seed++ {
		m, random := randomProgram(seed), rand.New(rand.NewPCG(seed, 0))
		f, size := m.Func("f"), []int{4, 6, 8, 11}[random.IntN(4)]
		if seed%3 == 0 {
			m = m.With(withBarriers(f, random))
		}
		var args []string
		for range f.ParamTypes {
			args = append(args, []string{"%l", "%mixed", "%g", "3"}[random.IntN(4)])
		}
		m = testenv.Parse(t, fmt.Sprintf(`%s
global @xs: []i32 storage binding 0, 0
global @l: i32 input builtin LocalInvocationIndex
global @group: vec3<i32> input builtin WorkgroupId
entry main GLCompute @main size %d, 1, 1
func @main() {
entry:
  %%l: i32 = load @l
  %%group: vec3<i32> = load @group
  %%g: i32 = extract %%group, 0
  %%first: i32 = mul %%g, %[2]d
  %%id: i32 = add %%first, %%l
  %%mixed: i32 = mul %%id, %%id
  %%x: i32 = call @f(%s)
  %%p: ptr<i32> = access @xs, %%id
  store %%p, %%x
  ret
}`, m.Text(), size, strings.Join(args, ", ")))
		want, data := make([]uint32, 2*size), make([]byte, 8*size)
		machine := interp.New(m, interp.Options{})
		machine.Bind(0, 0, data)
		require.NoError(t, machine.Dispatch(t.Context(), m.Entries[0], [3]uint32{2, 1, 1}))
		_, _ = binary.Decode(data, binary.LittleEndian, want)
		d.expect(fmt.Sprint("seed ", seed), m, [3]uint32{2, 1, 1}, want...)
	}
	d.finish()
}

func TestAShaderTooLargeToInlineIsCalled(t *testing.T) {
	m := computeShader(t, "local_size_x = 3", `shared uint arrived;
uint steps = 1;
void step() {`+strings.Repeat("if (steps % 3 == gl_LocalInvocationIndex) xs[7] |= 1; steps++;", 60)+`}
void main() {`+strings.Repeat("step();", 300)+`xs[gl_GlobalInvocationID.x] = steps + atomicAdd(arrived, 1); }`)
	p, err := arm64.Compile(t.Context(), m, arm64.Options{})
	require.NoError(t, err)
	assert.Contains(t, p.Lowered.Funcs[p.Layout.Dispatches[0].Range].String(), "call @main(")
	assert.Equal(t, 4, p.Layout.Dispatches[0].WorkgroupBytes)
	d := dispatcher{T: t}
	d.expect("large", m, [3]uint32{2, 1, 1}, 18001, 18002, 18003, 18001, 18002, 18003, 0, 1)
	d.finish()
}

func TestWhatHasNoDispatch(t *testing.T) {
	for body, obstacle := range map[string]string{
		"call @again()":         "barriers or subgroup instructions in a shader that is recursive",
		"store @out, 1":         "the output variable @out",
		"call @main_dispatch()": "a function that has taken the name main_dispatch",
	} {
		text := "global @out: i32 output location 0, 0\nentry main GLCompute @main\nfunc @again() {\nentry:\n call @again()\n ret\n}\n"
		if strings.Contains(body, "main_dispatch") {
			text += "func @main_dispatch()\n"
		}
		m := testenv.Parse(t, text+"func @main() {\nentry:\n barrier\n"+body+"\nret\n}")
		p, err := arm64.Compile(t.Context(), m, arm64.Options{})
		require.NoError(t, err)
		assert.Contains(t, p.Layout.Dispatches[0].Obstacle, obstacle)
		assert.Contains(t, string(p.Header()), "@main has no dispatch, which cannot have "+obstacle)
		_, err = arm64.Compile(t.Context(), m, arm64.Options{Target: arm64.Go})
		assert.ErrorContains(t, err, "can run only as a dispatch, which cannot have "+obstacle)
	}
}

func TestACastInTheInputIsRefused(t *testing.T) {
	m := testenv.Parse(t, `
global @xs: []i32 storage binding 0, 0
entry main GLCompute @main
func @main() {
entry:
  barrier
  %p: ptr<[99]i32> = opaque "shader.cast" @xs
  store %p, zero
  ret
}`)
	for _, target := range []arm64.Target{arm64.Linux, arm64.Go} {
		_, err := arm64.Compile(t.Context(), m, arm64.Options{Target: target})
		assert.ErrorContains(t, err, "shader.cast")
	}
}
