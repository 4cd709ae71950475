package shader_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

func ExampleLower() {
	m, _ := ir.Parse("double.ir", []byte(`
global @xs: struct { []f32 } storage binding 0, 0
global @id: vec3<i32> input builtin GlobalInvocationId
entry double GLCompute @double size 1, 1, 1

func @double() {
entry:
  %id: vec3<i32> = load @id
  %i: i32 = extract %id, 0
  %p: ptr<f32> = access @xs, 0, %i
  %x: f32 = load %p
  %y: f32 = fadd %x, %x
  store %p, %y
  ret
}`))
	_, layout, _ := shader.Lower(m)
	for _, f := range layout.Fields {
		fmt.Println(f.Name, f.Offset, f.Size, f.Buffer)
	}
	// Output:
	// xs 0 24 true
	// id 24 12 false
}

func glsl(t *testing.T, stage, source string) *ir.Module {
	testenv.Tool(t, "glslangValidator")
	data, err := tool.Compile(t.Context(), stage, "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types: enable\n"+source)
	require.NoError(t, err)
	read, err := spirv.Read("test.spv", data, spirv.Options{})
	require.NoError(t, err)
	return read.IR
}

// subject is a shader on both judges.
type subject struct {
	armrun.Shader
	unit    *armrun.Unit
	host    *armrun.Host
	machine *interp.Machine
}

func prepare(t *testing.T, batch *armrun.Batch, m *ir.Module) *subject {
	lowered, _, err := shader.Lower(m)
	require.NoError(t, err)
	for _, f := range lowered.Funcs {
		require.NoError(t, f.Verify())
	}
	p, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
	require.NoError(t, err)
	listing, err := p.Assembly()
	require.NoError(t, err)
	host := &armrun.Host{Types: m.Types}
	return &subject{
		armrun.Shader{Module: m, Entry: m.Entries[0], Layout: p.Layout, Memory: armrun.Memory{}},
		batch.Add(t.Name(), listing), host, interp.New(m, interp.Options{Host: host.Call}),
	}
}

// bind returns the interpreter's copy of the data.
func (s *subject) bind(binding uint32, data []byte) []byte {
	s.Memory.Bind(s.Module, 0, binding, data)
	data = slices.Clone(data)
	s.machine.Bind(0, binding, data)
	return data
}

func (s *subject) global(binding uint32) int {
	return slices.IndexFunc(s.Module.Globals, func(g ir.Global) bool { return g.Space == ir.Storage && g.Binding == binding })
}

func words(ns ...int32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, ns)
	return data
}

func TestBuffersOfEveryLengthAndIndicesOutOfRange(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, glsl(t, "comp", `
struct Item { int a; int b[2]; };
layout(binding = 0) buffer Indices { int at[]; };
layout(binding = 1) buffer Data { int count; int few[3]; Item items[]; };
void bump(int i) { items[i].b[i] += i; items[int16_t(i)].a ^= 5; }
void main() {
	int i = at[gl_GlobalInvocationID.x];
	bump(i);
	few[i] += items[i * 3].a + items[2].b[1];
	items[0].a += items[1000].a;
	count += items.length();
}`))
	indices := []int32{0, 1, 2, 3, 4, -1, 1 << 30, -1 << 31, 1<<31 - 1, 65536}
	s.bind(0, words(indices...))
	r := rand.NewChaCha8([32]byte{})
	var got []*armrun.Outcome
	var want [][]byte
	groups := [3]uint32{uint32(len(indices)) + 2, 1, 1}
	const least = 16 + 12
	for size := 0; size <= 80; size += 4 {
		data := make([]byte, size)
		_, _ = r.Read(data)
		want, got = append(want, s.bind(1, data)), append(got, s.unit.Dispatch(s.Shader, groups))
		if size >= least {
			require.NoError(t, s.machine.Dispatch(t.Context(), s.Entry, groups))
		}
	}
	batch.Test(t)
	for i, outcome := range got {
		status := shader.Done
		if len(want[i]) < least {
			status = shader.ShortBuffer
		}
		assert.Equal(t, status, outcome.Statuses[0], "%d bytes", len(want[i]))
		assert.Equal(t, want[i], outcome.Buffers[s.global(1)], "%d bytes", len(want[i]))
	}
}

// Each load is into a register that has just held something else.
func TestALoneAccessOfEveryTypeIsChecked(t *testing.T) {
	var batch armrun.Batch
	got, want := map[string]func() []byte{}, map[string][]byte{}
	for _, typ := range []string{"i8", "i16", "f16", "i32", "f32", "i64", "f64", "vec2<f32>", "vec3<i32>", "vec4<f32>", "vec2<f64>"} {
		s := prepare(t, &batch, testenv.Parse(t, strings.ReplaceAll(`
global @id: vec3<i32> input builtin GlobalInvocationId
global @from: [stride 16]T storage binding 0, 0
global @to: [stride 16]T storage binding 0, 1
entry main GLCompute @f size 1, 1, 1
func @f() {
entry:
  %ids: vec3<i32> = load @id
  %id: i32 = extract %ids, 0
  %0: ptr<T> = access @from, 0
  %1: ptr<T> = access @to, 0
  %first: T = load %0
  store %1, %first
  %2: ptr<T> = access @from, %id
  %3: ptr<T> = access @to, %id
  %x: T = load %2
  store %3, %x
  ret
}`, "T", typ)))
		s.bind(0, bytes.Repeat([]byte{0x31}, 32))
		want[typ] = s.bind(1, bytes.Repeat([]byte{0x77}, 64))
		groups := [3]uint32{6, 1, 1}
		outcome := s.unit.Dispatch(s.Shader, groups)
		got[typ] = func() []byte { return outcome.Buffers[s.global(1)] }
		require.NoError(t, s.machine.Dispatch(t.Context(), s.Entry, groups))
		require.Equal(t, []byte{0x31, 0}, []byte{want[typ][16], want[typ][32]})
	}
	batch.Test(t)
	for typ := range want {
		assert.Equal(t, want[typ], got[typ](), typ)
	}
}

func TestALoneAccessTakesNoBlock(t *testing.T) {
	m := glsl(t, "comp", `
layout(binding = 0) buffer Data { int xs[]; };
void main() { xs[xs[xs[1]]] = 1; }`)
	p, err := arm64.Compile(t.Context(), m, arm64.Options{})
	require.NoError(t, err)
	assert.Len(t, p.Lowered.Funcs[0].Blocks, 3, "only the test of the buffer's length branches")
	plain, _, err := shader.Lower(m)
	require.NoError(t, err)
	assert.NotContains(t, plain.Funcs[0].String(), "opaque")
}

func TestWorkgroupsAndImages(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, glsl(t, "comp", `
layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0) buffer Data { uint xs[]; };
layout(binding = 1, rgba8) uniform image2D picture;
layout(binding = 2, r32ui) uniform uimage2D counts;
shared uint total, parts[8];
void main() {
	uint me = gl_LocalInvocationIndex, mine = xs[me + 8 * gl_WorkGroupID.x];
	vec4 kept = imageLoad(picture, ivec2(gl_GlobalInvocationID)) * mine;
	parts[me] = mine + imageAtomicAdd(counts, ivec2(me), mine);
	atomicAdd(total, mine);
	barrier();
	xs[me + 8 * gl_WorkGroupID.x] = parts[me ^ 5] * total + imageSize(picture).y + gl_NumWorkGroups.x;
	imageStore(picture, ivec2(me, mine), kept);
}`))
	want := s.bind(0, words(3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3))
	s.bind(1, words(77, 88))
	require.NoError(t, s.machine.Dispatch(t.Context(), s.Entry, [3]uint32{2, 1, 1}))
	got := s.unit.Dispatch(s.Shader, [3]uint32{2, 1, 1})
	batch.Test(t)
	assert.Equal(t, want, got.Buffers[s.global(0)])
	assert.Equal(t, s.host.Effects, got.Effects)
	assert.NotZero(t, got.Effects)
}

// The callee is too large to inline, so the discard and the private variables cross a call.
func TestDiscardPrivatesAndHandles(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, glsl(t, "frag", `
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D pictures[3];
layout(binding = 1) uniform texture3D volume;
layout(binding = 2) uniform sampler filtered;
float seen[40];
int calls = 2;
float visit(float x) {
	if (x > 6) discard;
	seen[calls++] += x;
	`+strings.Repeat("x = sin(x) + texture(pictures[calls & 3], vec2(x, seen[calls - 1])).y;\n", 40)+`
	return x;
}
void main() {
	if (uv.x == 1) discard;
	if (uv.x == 2) return;
	colour = vec4(visit(uv.x), visit(uv.y), fwidth(uv)) + textureLod(sampler3D(volume, filtered), uv.xyx, seen[2]);
	colour += texelFetch(pictures[1], textureSize(pictures[0], calls), 1) * visit(seen[5]);
}`))
	s.bind(0, words(1, 2, 3, 4, 5, 6))
	in, out := s.machine.Location(ir.Input, 0), s.machine.Location(ir.Output, 0)
	var inputs []armrun.Memory
	for x := range 8 {
		inputs = append(inputs, armrun.Memory{in: armrun.Bytes(s.Module.Types, interp.Float(ir.Vec(ir.F32, 2), float64(x), float64(9-x)))})
	}
	s.Memory[out] = words(1, 2, 3, 4)
	got := s.unit.Invoke(s.Shader, inputs...)
	batch.Test(t)
	assert.Equal(t, []shader.Status{1, 1, 0, 0, 0, 0, 0, 1}, got.Statuses)
	for i, input := range inputs {
		s.machine.SetMemory(in, input[in])
		err := s.machine.Invoke(t.Context(), s.Entry)
		require.Equal(t, got.Statuses[i] == shader.Discarded, errors.Is(err, interp.ErrDiscarded))
		want, err := s.machine.Memory(out)
		require.NoError(t, err)
		assert.Equal(t, want, got.Outputs[i][out], "invocation %d", i)
	}
}

func TestOutputsStartWithTheirInitialContents(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, testenv.Parse(t, `
global @out: struct { i32 at 0, [2 stride 8]i16 at 4 } output location 0, 0 init "01000000020000000000000003000000"
entry main Vertex @main
func @main() {
entry:
  %p: ptr<i32> = access @out, 0
  %x: i32 = load %p
  %y: i32 = add %x, 8
  store %p, %y
  ret
}`))
	s.Memory[0] = bytes.Repeat([]byte{7}, 16)
	got := s.unit.Invoke(s.Shader, nil)
	batch.Test(t)
	assert.Equal(t, []byte{9, 0, 0, 0, 2, 0, 7, 7, 7, 7, 7, 7, 3, 0, 7, 7}, got.Outputs[0][0])
}

func TestWideIndices(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, testenv.Parse(t, `
global @xs: []i64 storage binding 0, 0
entry main GLCompute @main
func @main() {
entry:
  %first: ptr<i64> = access @xs, 0
  %i: i64 = load %first
  %p: ptr<i64> = access @xs, %i
  store %p, 7
  ret
}`))
	s.bind(0, words(1, 1, 0, 0, 0, 0))
	far := s.unit.Invoke(s.Shader, nil)
	s.bind(0, words(1, -1, 0, 0, 0, 0))
	negative := s.unit.Invoke(s.Shader, nil)
	s.bind(0, words(2, 0, 0, 0, 0, 0))
	last := s.unit.Invoke(s.Shader, nil)
	batch.Test(t)
	assert.Equal(t, words(2, 0, 0, 0, 7, 0), last.Buffers[0])
	assert.Equal(t, words(1, 1, 0, 0, 0, 0), far.Buffers[0])
	assert.Equal(t, words(1, -1, 0, 0, 0, 0), negative.Buffers[0])
}

func TestSurplusInvocationsChangeNothing(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, glsl(t, "comp", `
layout(local_size_x = 5) in;
layout(binding = 0) buffer Data { int xs[]; };
layout(binding = 1) buffer Seen { ivec2 seen[]; };
void main() {
	uint i = gl_GlobalInvocationID.x;
	xs[i] += 1;
	seen[i] = ivec2(xs[i], atomicAdd(xs[i], 10));
}`))
	data, seen := s.bind(0, words(1, 2, 3)), s.bind(1, slices.Repeat(words(9), 10))
	require.NoError(t, s.machine.Dispatch(t.Context(), s.Entry, [3]uint32{1, 1, 1}))
	got := s.unit.Dispatch(s.Shader, [3]uint32{1, 1, 1})
	batch.Test(t)
	assert.Equal(t, words(12, 13, 14), data)
	assert.Equal(t, words(2, 2, 3, 3, 4, 4, 0, 0, 0, 0), seen)
	assert.Equal(t, armrun.Memory{s.global(0): data, s.global(1): seen}, got.Buffers)
}

// The callee is recursive, so that the pointer is really passed.
func TestAPointerOutOfRangeStaysSoWhereverItGoes(t *testing.T) {
	var batch armrun.Batch
	s := prepare(t, &batch, testenv.Parse(t, `
global @xs: []struct { i32, i32 } storage binding 0, 0
global @id: vec3<i32> input builtin GlobalInvocationId
entry main GLCompute @main size 4, 1, 1
func @bump(%p: ptr<struct { i32, i32 }>, %n: i32) -> i32 {
entry:
  %q: ptr<i32> = access %p, 1
  %old: i32 = atomic.add %q, 5
  %more: bool = sgt %n, 0
  br %more, again, done
again:
  %last: i32 = call @bump(%p, 0)
  ret %last
done:
  ret %old
}
func @main() {
entry:
  %id: vec3<i32> = load @id
  %i: i32 = extract %id, 0
  %p: ptr<struct { i32, i32 }> = access @xs, %i
  %first: ptr<struct { i32, i32 }> = access @xs, 0
  %isOne: bool = eq %i, 1
  %chosen: ptr<struct { i32, i32 }> = select %isOne, %first, %p
  %old: i32 = call @bump(%chosen, 1)
  %sum: ptr<i32> = access %first, 0
  %0: i32 = atomic.add %sum, %old
  ret
}`))
	want := s.bind(0, words(0, 100, 0, 200, 0, 300))
	require.NoError(t, s.machine.Dispatch(t.Context(), s.Entry, [3]uint32{1, 1, 1}))
	got := s.unit.Dispatch(s.Shader, [3]uint32{1, 1, 1})
	batch.Test(t)
	assert.Equal(t, words(105+115+305, 120, 0, 200, 0, 310), want)
	assert.Equal(t, want, got.Buffers[0])
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		`%x: i32 = opaque "OpGroupNonUniformElect"`:                           `t.ir:8:3: in @main: arm64 cannot run the operation "OpGroupNonUniformElect"`,
		`%x: i32 = load @strange`:                                             "no place for the foreign global @strange",
		"%p: ptr<[]i32> = select true, @xs, @xs\n%n: i32 = arraylen %p":       "arraylen: arm64 knows the length",
		"%p: ptr<[]i32> = select true, @xs, @xs\n%q: ptr<i32> = access %p, 0": "access: arm64 knows the length",
		`%h: opaque<"h", 4> = load @handle`:                                   "cannot have initial contents",
		"call @main()":                                                        "can have no parameter, result or caller",
		"barrier":                                                             "coalesce_barrier, which a function has taken",
	} {
		m, err := ir.Parse("t.ir", []byte(`global @xs: []i32 storage binding 0, 0
global @strange: i32 foreign
global @handle: opaque<"h", 4> private init "07000000"
entry main GLCompute @main
func @coalesce_barrier()
func @main() {
entry:
  `+body+"\nret\n}"))
		require.NoError(t, err)
		_, _, err = shader.Lower(m)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*ir.Error))
	}
}
