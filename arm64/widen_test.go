package arm64_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// agree wants from a widened dispatch the buffers that the interpreter leaves. They are given by binding.
func (d *dispatcher) agree(name string, m *ir.Module, groups uint32, buffers ...[]byte) {
	p, err := arm64.Compile(d.Context(), m, arm64.Options{Dispatch: arm64.WideDispatch, Check: true})
	require.NoError(d, err, name)
	require.Equal(d, 4, p.Layout.Dispatches[0].Lanes, name)
	listing, err := p.Assembly()
	require.NoError(d, err)
	machine, s := interp.New(m, interp.Options{}), armrun.Shader{Module: m, Entry: m.Entries[0], Layout: p.Layout, Memory: armrun.Memory{}}
	for binding, data := range buffers {
		machine.Bind(0, uint32(binding), slices.Clone(data))
		s.Memory.Bind(m, 0, uint32(binding), data)
	}
	require.NoError(d, machine.Dispatch(d.Context(), m.Entries[0], [3]uint32{groups, 1, 1}), name)
	got := d.batch.Add(name, listing).DispatchAll(s, [3]uint32{groups, 1, 1})
	d.checks = append(d.checks, func() {
		require.NotEmpty(d, got.Buffers, name)
		for global, buffer := range got.Buffers {
			want, _ := machine.Memory(global)
			assert.Equal(d, want, buffer, name)
		}
	})
}

// randomHalves returns n random 16-bit words, with the given bits set and cleared.
func randomHalves(n int, set, cleared uint16) (data []byte) {
	random := rand.New(rand.NewPCG(uint64(n), uint64(cleared)))
	for range n {
		data = binary.LittleEndian.AppendUint16(data, uint16(random.Uint32())&^cleared|set)
	}
	return data
}

var scalarTypes = strings.Fields("int8_t uint8_t int16_t uint16_t int uint int64_t float16_t float double")

// Each type goes through buffers, shared memory and locals, by indices that are consecutive, strided and
// scattered, with and without a mask. Both buffers end inside a subgroup, and some indices are negative.
func TestEveryKindOfAccessInEveryType(t *testing.T) {
	const template = `#define T %s
#define N %du
struct S { uint pad; T x[3]; };
layout(binding = 1) buffer In { T ins[]; };
layout(binding = 1) buffer Structs { S structs[]; };
layout(binding = 2) buffer Out { uint first; T outs[]; };
shared T cells[N];
void main() {
	uint l = gl_LocalInvocationIndex, id = gl_GlobalInvocationID.x, mixed = id * id * 5 %% 41, row = 0;
	bool some = mixed %% 3 != 0, flags[3] = bool[](true, some, false);
	T own[4] = T[](ins[id], ins[3 * id + 1], ins[mixed], ins[id - 2]), kept = ins[1];
#define PUT(x) outs[2 * N * row++ + id] = x;
	PUT(own[mixed %% 4]) PUT(ins[uint8_t(mixed)]) PUT(ins[mixed - 3]) PUT(structs[id].x[1]) PUT(structs[mixed %% 9].x[l %% 5])
	if (some) { own[int16_t(l) - int16_t(2)] = ins[id + 30]; flags[l %% 3] = mixed > 9; kept = own[3]; }
	cells[l] = kept;
	barrier();
	if (flags[mixed %% 3]) cells[l] = own[1];
	barrier();
	PUT(own[0]) PUT(own[2]) PUT(kept) PUT(cells[l + gl_WorkGroupID.x]) PUT(cells[mixed])
	uint at = 2 * N * row;
	if (some) { outs[at + id] = own[1]; outs[at + 2 * N + (id ^ 1)] = kept; }
	if (l < 5) outs[at + 4 * N + 2 * id] = own[3];
	if (mixed == 4 || mixed == 20) outs[at + 4 * N + 1] = own[2];
	outs[at + 8 * N + id] = own[0];
}`
	d := dispatcher{T: t}
	for typ, bytes := range map[string]int{"uint8_t": 1, "int16_t": 2, "float16_t": 2, "float": 4, "uint64_t": 8, "u8vec4": 4, "f16vec2": 4, "ivec2": 8, "vec3": 16, "vec4": 16, "uvec4": 16} {
		for _, size := range []int{8, 7} {
			m := computeShader(t, fmt.Sprint("local_size_x = ", size), fmt.Sprintf(template, typ, size))
			d.agree(fmt.Sprint(typ, size), m, 2, make([]byte, 4), randomHalves(38*bytes/2, 0, 0), make([]byte, max(4, bytes)+(30*size-1)*bytes))
		}
	}
	d.finish()
}

func TestArithmeticAndConversionsInEveryType(t *testing.T) {
	d := dispatcher{T: t}
	for _, typ := range scalarTypes {
		expressions := []string{"a + b", "a - b", "a * b", "-a", "a / b", "min(a, b)", "abs(a)", "a < b ? a : T(3)", "T(l)"}
		if !strings.Contains(typ, "float") && typ != "double" {
			expressions = append(slices.DeleteFunc(expressions, func(e string) bool { return e == "abs(a)" }), "~a", "a & b | T(9)", "a ^ b", "a >> 3", "a << (l & 7)", "a % T(7)")
		}
		for _, other := range scalarTypes {
			expressions = append(expressions, fmt.Sprintf("T(%s(a))", other), fmt.Sprintf("T(%s(ins[0]) + %[1]s(b))", other))
		}
		source := fmt.Sprintf("#define T %s\nlayout(binding = 1) buffer In { T ins[]; };\nlayout(binding = 2) buffer Out { double outs[]; };\n", typ)
		source += "double number(double x) { return isnan(x) ? 1.5 : x; }\n"
		source += "void main() { uint l = gl_LocalInvocationIndex; T a = ins[l], b = ins[l + 32];\n"
		for i, e := range expressions {
			source += fmt.Sprintf("outs[%d + l] = number(double(T(%s)));\n", 32*i, e)
		}
		// As floats, they are all of a moderate size.
		inputs := randomHalves(256, 0x4000, 0x3c00)
		if strings.Contains(typ, "int") {
			inputs = randomHalves(256, 0, 0)
		}
		d.agree(typ, computeShader(t, "local_size_x = 32", source+"}"), 1, make([]byte, 4), inputs, make([]byte, 8*32*len(expressions)))
	}
	d.finish()
}

// The indices are -2^32 + 1, 1, 2^32 + 1 and 2^33 + 1, and then 100, -56, 44 and -112.
func TestIndicesOfOtherWidths(t *testing.T) {
	d := dispatcher{T: t}
	d.expect("indices", testenv.Parse(t, `
global @xs: []i32 storage binding 0, 0
global @l: i32 input builtin LocalInvocationIndex
global @cells: [3]i32 workgroup
entry main GLCompute @main size 4, 1, 1
func @main() {
entry:
  %l: i32 = load @l
  %wide: i64 = zext %l
  %high: i64 = shl %wide, 32
  %long: i64 = sub %high, 4294967295
  %low: i8 = narrow %l
  %times: i8 = mul %low, 100
  %short: i8 = add %times, 100
  %p: ptr<i32> = access @xs, %long
  %0: i32 = atomic.add %p, 1000
  %q: ptr<i32> = access @cells, %long
  %1: i32 = atomic.add %q, 1
  barrier
  %r: ptr<i32> = access @cells, %short
  %x: i32 = load %r
  %s: ptr<i32> = access @xs, %l
  %2: i32 = atomic.add %s, %x
  ret
}`), oneGroup, 2, 1001, 2, 1)
	d.finish()
}

// With few digits in the factors, many products lie halfway between two f16s, and a tiny addend decides.
func TestAFusedMultiplyAddOfHalvesRoundsOnce(t *testing.T) {
	const n = 1 << 14
	m := computeShader(t, "local_size_x = 64", `layout(binding = 1) buffer In { f16vec4 ins[]; };
void main() {
	f16vec4 v = ins[gl_GlobalInvocationID.x];
	float16_t x = fma(v.x, v.y, v.z);
	xs[gl_GlobalInvocationID.x] = isnan(x) ? 1 : packFloat2x16(f16vec2(x, v.w));
}`)
	d := dispatcher{T: t}
	for _, cleared := range []uint16{0, 0x0f, 0x1f} {
		d.agree(fmt.Sprint(cleared), m, n/64, make([]byte, 4*n), randomHalves(4*n, 0, cleared))
	}
	d.finish()
}

// The lanes of one atomic go in order, so each finds the old value that the interpreter does.
func TestAtomicsOnOneAddress(t *testing.T) {
	source := "layout(binding = 1) buffer Counters { uint fixed_[7]; int signed_[2]; uint rest[]; };\n"
	source += "void main() { uint l = gl_LocalInvocationIndex, x = l * 0x9e3779b9u; if (l % 5 == 1) return;\n"
	for i, atomic := range []string{
		"Add(fixed_[0], x)", "Add(fixed_[1], 1)", "And(fixed_[2], x | 0xff00)", "Or(fixed_[3], x & 0x3030)", "Xor(fixed_[4], l)", "Min(fixed_[5], ~x)", "Max(fixed_[6], x)",
		"Min(signed_[0], int(x))", "Max(signed_[1], int(x))", "Add(rest[0], x)", "Add(rest[1], x)", "Add(rest[2], x)",
	} {
		source += fmt.Sprintf("xs[%d + l] = atomic%s;\n", 11*i, atomic)
	}
	d := dispatcher{T: t}
	d.agree("atomics", computeShader(t, "local_size_x = 11", source+"}"), 1, make([]byte, 4*11*12), randomHalves(2*11, 0, 0))
	d.finish()
}

// Where a bound on the dividend is known, a division is one multiplication.
func TestDivisionsOfSmallNumbers(t *testing.T) {
	source := "void main() { uint id = gl_GlobalInvocationID.x, sum = 0;\n"
	for _, divisor := range []int{3, 7, 11, 100, 1000, 65535} {
		for _, bound := range []int{0xff, 0x7fff, 0xffff, 0x1ffff} {
			source += fmt.Sprintf("sum = sum * 31 + (~(id * 257) & %d) / %d + int(id * 771 & %[1]d) %% %[2]d;\n", bound, divisor)
		}
	}
	d := dispatcher{T: t}
	d.agree("divisions", computeShader(t, "local_size_x = 64", source+"xs[id] = sum; }"), 64, make([]byte, 4*64*64))
	d.finish()
}
