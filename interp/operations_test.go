package interp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// Each line is "TYPE = INSTRUCTION -> RESULT", with the result worked out from the operation's definition.
const operations = `
[2]i8 = undef -> {0, 0}
struct { f32, bool } = zero -> {0.0, false}
i32 = copy 5 -> 5
[2]i32 = select false, {1, 2}, {3, 4} -> {3, 4}
vec2<i32> = select vec2<bool> {true, false}, {1, 2}, {3, 4} -> {1, 4}
vec4<i8> = construct 1, vec2<i8> {2, 3}, 4 -> {1, 2, 3, 4}
i32 = extract [2][2]i32 {{1, 2}, {3, 4}}, 7, -1 -> 3
[2]vec2<i8> = update zero, 9, 0, 5 -> {{0, 0}, {5, 0}}
vec3<i8> = shuffle vec2<i8> {1, 2}, vec3<i8> {3, 4, 5}, 4, 0, 2 -> {5, 1, 3}
i8 = add 127, 1 -> -128
i16 = sub 0, 1 -> -1
i64 = mul 0x100000001, 0x100000000 -> 4294967296
vec4<i32> = sdiv {-7, 7, -2147483648, 1}, {2, 0, -1, -1} -> {-3, 0, -2147483648, -1}
i64 = sdiv -9223372036854775808, -1 -> -9223372036854775808
vec2<i8> = udiv {-1, 5}, {2, 0} -> {127, 0}
vec4<i32> = srem {-7, 7, -2147483648, 7}, {2, 0, -1, -4} -> {-1, 7, 0, 3}
vec2<i8> = urem {-1, 5}, {10, 0} -> {5, 5}
vec4<i32> = smod {-7, -7, 7, 8}, {3, 0, -4, -4} -> {2, -7, -1, 0}
i8 = smin -1, 1 -> -1
i8 = smax -1, 1 -> 1
i8 = umin -1, 1 -> 1
i8 = umax -1, 1 -> -1
vec2<i8> = smulhi {-128, 100}, {-128, -3} -> {64, -2}
vec2<i64> = smulhi {-1, 0x4000000000000000}, {-1, -8} -> {0, -2}
i32 = umulhi -1, -1 -> -2
i64 = umulhi -1, 16 -> 15
i8 = and 12, 10 -> 8
i8 = or 12, 10 -> 14
bool = xor true, true -> false
bool = not false -> true
vec2<i8> = shl 1, {7, 9} -> {-128, 2}
i32 = lshr -1, i8 60 -> 15
i16 = ashr -16, 18 -> -4
i8 = neg -128 -> -128
vec3<i64> = abs {-5, 5, -9223372036854775808} -> {5, 5, -9223372036854775808}
vec3<i32> = sign {-9, 0, 9} -> {-1, 0, 1}
i16 = popcount -2 -> 15
i8 = bitreverse 3 -> -64
vec3<i32> = findlsb {0, 12, -2147483648} -> {-1, 2, 31}
vec3<i32> = findumsb {0, 12, -1} -> {-1, 3, 31}
vec4<i32> = findsmsb {0, -1, 12, -13} -> {-1, -1, 3, 3}
vec3<i32> = sclamp {-9, 1, 9}, -2, 3 -> {-2, 1, 3}
vec3<i32> = uclamp {-9, 0, 2}, 1, 3 -> {3, 1, 2}
i32 = bitinsert 0xffff, 0x35, 4, 4 -> 65375
i32 = bitinsert 1, 2, 0, 32 -> 2
i32 = bitinsert 1, 2, 32, 0 -> 1
vec2<i32> = sbitextract {0xf0, 0x70}, 4, 4 -> {-1, 7}
i32 = sbitextract -1, 4, 0 -> 0
i32 = sbitextract -5, 0, 32 -> -5
i64 = ubitextract -1, 60, 4 -> 15
i32 = ubitextract -5, 0, 32 -> -5
struct { i32, i32 } = addcarry -1, 3 -> {2, 1}
struct { i32, i32 } = subborrow 1, 3 -> {-2, 1}
struct { i32, i32 } = smulwide -2, 3 -> {-6, -1}
struct { i32, i32 } = umulwide -2, 3 -> {-6, 2}
vec3<bool> = eq vec3<i8> {-1, 0, 1}, 0 -> {false, true, false}
vec3<bool> = ne vec3<i8> {-1, 0, 1}, 0 -> {true, false, true}
vec3<bool> = slt vec3<i8> {-1, 0, 1}, 0 -> {true, false, false}
vec3<bool> = sle vec3<i8> {-1, 0, 1}, 0 -> {true, true, false}
vec3<bool> = sgt vec3<i8> {-1, 0, 1}, 0 -> {false, false, true}
vec3<bool> = sge vec3<i8> {-1, 0, 1}, 0 -> {false, true, true}
vec3<bool> = ult vec3<i8> {-1, 0, 1}, 1 -> {false, true, false}
vec3<bool> = ule vec3<i8> {-1, 0, 1}, 1 -> {false, true, true}
vec3<bool> = ugt vec3<i8> {-1, 0, 1}, 1 -> {true, false, false}
vec3<bool> = uge vec3<i8> {-1, 0, 1}, 1 -> {true, false, true}
vec4<bool> = feq vec4<f32> {-1, -0.0, 1, nan}, 0 -> {false, true, false, false}
vec4<bool> = fne vec4<f32> {-1, -0.0, 1, nan}, 0 -> {true, false, true, true}
vec4<bool> = flt vec4<f32> {-1, -0.0, 1, nan}, 0 -> {true, false, false, false}
vec4<bool> = fle vec4<f32> {-1, -0.0, 1, nan}, 0 -> {true, true, false, false}
vec4<bool> = fgt vec4<f32> {-1, -0.0, 1, nan}, 0 -> {false, false, true, false}
vec4<bool> = fge vec4<f32> {-1, -0.0, 1, nan}, 0 -> {false, true, true, false}
vec4<bool> = fone vec4<f32> {-1, -0.0, 1, nan}, 0 -> {true, false, true, false}
vec4<bool> = fueq vec4<f32> {-1, -0.0, 1, nan}, 0 -> {false, true, false, true}
vec4<bool> = fult vec4<f32> {-1, -0.0, 1, nan}, 0 -> {true, false, false, true}
vec4<bool> = fule vec4<f32> {-1, -0.0, 1, nan}, 0 -> {true, true, false, true}
vec4<bool> = fugt vec4<f32> {-1, -0.0, 1, nan}, 0 -> {false, false, true, true}
vec4<bool> = fuge vec4<f32> {-1, -0.0, 1, nan}, 0 -> {false, true, true, true}
vec3<bool> = isnan vec3<f16> {1, -inf, nan} -> {false, false, true}
vec3<bool> = isinf vec3<f16> {1, -inf, nan} -> {false, true, false}
bool = any vec3<bool> {false, false, true} -> true
bool = all vec3<bool> {true, true, false} -> false
vec2<f16> = fadd {2048, 2050}, 1 -> {2048.0, 2052.0}
f32 = fsub 1, 1 -> 0.0
f16 = fmul 256, 256 -> inf
vec2<f64> = fdiv {1, -1}, {4, 0} -> {0.25, -inf}
vec2<f32> = frem {-7, 7}, {4, -4} -> {-3.0, 3.0}
vec2<f32> = fmod {-7, 7}, {4, -4} -> {1.0, -1.0}
vec4<f32> = fmin {nan, 1, 0, -0.0}, {2, nan, -0.0, 0} -> {2.0, 1.0, -0.0, -0.0}
vec4<f32> = fmax {nan, 1, 0, -0.0}, {2, nan, -0.0, 0} -> {2.0, 1.0, 0.0, 0.0}
vec3<f32> = step 2, {1, 2, 3} -> {0.0, 1.0, 1.0}
f32 = pow 4, 1.5 -> 8.0
vec2<f32> = atan2 {1, -0.0}, {0, -1} -> {1.5707964, -3.1415927}
f32 = fneg 0 -> -0.0
f16 = fabs -2 -> 2.0
vec3<f32> = fsign {-3, 0, 0.1} -> {-1.0, 0.0, 1.0}
vec2<f32> = floor {-0.5, 2.5} -> {-1.0, 2.0}
vec2<f32> = ceil {-0.5, 2.5} -> {-0.0, 3.0}
vec2<f32> = trunc {-1.5, 2.5} -> {-1.0, 2.0}
vec2<f32> = round {-0.5, 2.5} -> {-1.0, 3.0}
vec2<f32> = roundeven {-1.5, 2.5} -> {-2.0, 2.0}
f32 = fract -1.25 -> 0.75
f64 = sqrt 2 -> 1.4142135623730951
f32 = rsqrt 16 -> 0.25
f32 = radians 180 -> 3.1415927
f64 = degrees 3.141592653589793 -> 180.0
vec4<f32> = quantize {2049, 1e6, -1e-5, 0.1} -> {2048.0, inf, -0.0, 0.099975586}
f32 = sin 1.5707964 -> 1.0
f32 = cos 3.1415927 -> -1.0
f16 = tan 1 -> 1.5576172
f32 = asin -1 -> -1.5707964
f32 = acos -1 -> 3.1415927
f32 = atan inf -> 1.5707964
f16 = sinh -1 -> -1.1748047
f16 = cosh -1 -> 1.5429688
f32 = tanh -100 -> -1.0
f16 = asinh -1 -> -0.88134766
f16 = acosh 2 -> 1.3173828
f16 = atanh 0.5 -> 0.5493164
f16 = exp 1 -> 2.71875
f32 = exp2 -3 -> 0.125
f32 = log 2 -> 0.6931472
f64 = log2 1024 -> 10.0
f32 = fma 4097, 4097, -16785408 -> 1.0
f32 = fma 4097, 4097, 1e-30 -> 16785410.0
vec3<f32> = fclamp {-5, nan, 5}, 0, 1 -> {0.0, 0.0, 1.0}
f32 = mix 2, 10, 0.25 -> 4.0
vec3<f32> = smoothstep 2, 6, {0, 3, 9} -> {0.0, 0.15625, 1.0}
f32 = ldexp 3, -2 -> 0.75
struct { f32, i32 } = frexp -12 -> {-0.75, 4}
struct { f32, f32 } = modf -2.25 -> {-0.25, -2.0}
f32 = dot vec3<f32> {1, 2, 3}, {4, 5, 6} -> 32.0
f32 = length vec2<f32> {3, -4} -> 5.0
f32 = distance 1.0, 3.0 -> 2.0
vec2<f32> = normalize {3, -4} -> {0.6, -0.8}
vec3<f32> = cross {1, 2, 3}, {5, 7, 11} -> {1.0, 4.0, -3.0}
vec2<f32> = reflect {2, -3}, {0, 1} -> {2.0, 3.0}
vec2<f32> = faceforward {1, 2}, {1, 0}, {1, 0} -> {-1.0, -2.0}
vec2<f32> = refract {1, -0.5}, {0, 1}, 1 -> {1.0, -0.5}
vec2<f32> = refract {0.75, -0.5}, {0, 1}, 2 -> {0.0, 0.0}
mat2x2<f32> = scale {{1, 2}, {3, 4}}, 2 -> {{2.0, 4.0}, {6.0, 8.0}}
vec2<f32> = matmul mat3x2<f32> {{1, 2}, {3, 4}, {5, 6}}, vec3<f32> {1, 10, 100} -> {531.0, 642.0}
vec3<f32> = matmul vec2<f32> {1, 10}, mat3x2<f32> {{1, 2}, {3, 4}, {5, 6}} -> {21.0, 43.0, 65.0}
mat2x2<f32> = matmul mat2x2<f32> {{1, 2}, {3, 4}}, mat2x2<f32> {{5, 6}, {7, 8}} -> {{23.0, 34.0}, {31.0, 46.0}}
mat3x2<f32> = outer vec2<f32> {1, 2}, vec3<f32> {3, 4, 5} -> {{3.0, 6.0}, {4.0, 8.0}, {5.0, 10.0}}
mat2x3<f32> = transpose mat3x2<f32> {{1, 2}, {3, 4}, {5, 6}} -> {{1.0, 3.0, 5.0}, {2.0, 4.0, 6.0}}
f32 = determinant mat4x4<f32> {{1, 0, 2, -1}, {3, 0, 0, 5}, {2, 1, 4, -3}, {1, 0, 5, 0}} -> 30.0
mat3x3<f32> = inverse mat3x3<f32> {{1, 2, 3}, {0, 1, 4}, {5, 6, 0}} -> {{-24.0, 18.0, 5.0}, {20.0, -15.0, -4.0}, {-5.0, 4.0, 1.0}}
i64 = sext i8 -1 -> -1
i16 = zext i8 -1 -> 255
i8 = narrow 0x180 -> -128
f32 = sitofp i64 0x1000001000000001 -> 1152921600000000000.0
f64 = uitofp i32 -1 -> 4294967295.0
vec4<i8> = fptosi vec4<f32> {-1.9, 200, -inf, nan} -> {-1, 127, -128, 0}
vec2<i64> = fptosi vec2<f64> {1e19, -1e19} -> {9223372036854775807, -9223372036854775808}
vec4<i32> = fptoui vec4<f32> {-1, 3e9, 5e9, nan} -> {0, -1294967296, -1, 0}
f16 = fconvert f64 2049.0000001 -> 2050.0
vec2<i16> = bitcast f32 1 -> {0, 16256}
i32 = packsnorm4x8 {1, -2, 0, 0.5} -> 1073774975
vec4<f32> = unpacksnorm4x8 0x0080817f -> {1.0, -1.0, -1.0, 0.0}
i32 = packunorm4x8 {2, -1, 0.2, 0} -> 3342591
vec4<f32> = unpackunorm4x8 0xff003300 -> {0.0, 0.2, 0.0, 1.0}
i32 = packsnorm2x16 {-1, 0} -> 32769
vec2<f32> = unpacksnorm2x16 0x7fff8000 -> {-1.0, 1.0}
i32 = packunorm2x16 {0, 1} -> -65536
vec2<f32> = unpackunorm2x16 0x3333ffff -> {1.0, 0.2}
i32 = packhalf2x16 {1, 2} -> 1073757184
vec2<f32> = unpackhalf2x16 0xc0003c00 -> {1.0, -2.0}`

func TestEveryOperation(t *testing.T) {
	covered := map[ir.Op]bool{ir.OpMove: true}
	for line := range strings.Lines(strings.TrimSpace(operations)) {
		instr, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		typ, _, _ := strings.Cut(instr, " = ")
		f := testenv.Parse(t, fmt.Sprintf("func @f() -> %s {\nentry:\n%%r: %s\nret %%r\n}", typ, instr)).Funcs[0]
		got, err := interp.RunText(t.Context(), f)
		require.NoError(t, err, instr)
		assert.Equal(t, want, got, instr)

		m, in := interp.New(f.Module, interp.Options{}), &f.Instrs[0]
		var args []interp.Value
		for _, operand := range f.Args(in) {
			arg, err := m.Literal(f, operand)
			require.NoError(t, err)
			args = append(args, arg)
		}
		alone, err := m.Eval(in.Op, f.Result, args...)
		require.NoError(t, err, instr)
		assert.Equal(t, want, alone.Format(f.Module.Types), "Eval of %s", instr)
		covered[in.Op] = true
	}
	for op := range ir.Ops() {
		assert.True(t, covered[op] || !op.IsArithmetic(), "%s has no line", op)
	}
}

func TestAtomics(t *testing.T) {
	for instr, want := range map[string]int64{
		"swap @x, 3": 3, "cas @x, -6, 3": 3, "cas @x, 3, 4": -6, "add @x, 3": -3, "sub @x, 3": -9, "and @x, 3": 2,
		"or @x, 3": -5, "xor @x, 3": -7, "smin @x, 3": -6, "smax @x, 3": 3, "umin @x, 3": 3, "umax @x, 3": -6, "load @x": -6,
	} {
		module := testenv.Parse(t, "global @x: i16 workgroup\nfunc @f() -> i16 {\nentry:\natomic.store @x, -6\nfence\n%old: i16 = atomic."+instr+"\nret %old\n}")
		m := interp.New(module, interp.Options{})
		old, err := m.Call(t.Context(), module.Funcs[0])
		require.NoError(t, err)
		now, err := m.Read(0)
		require.NoError(t, err)
		assert.Equal(t, []int64{-6, want}, []int64{old.Int(0), now.Int(0)}, instr)
	}
}
