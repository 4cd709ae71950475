package arm64_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

var passedTypes = []string{
	"bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64",
	"vec2<f32>", "vec3<f32>", "vec4<i32>", "vec2<f64>", "vec3<bool>", "vec3<f64>", "vec4<i64>", "vec3<i8>", "vec2<f16>",
	"[3]i8", "[7]i8", "[9]i8", "[3]i32", "[17]i8", "[4]f32", "[5]f32", "[75]i32", "[333]i8",
	"struct { }", "struct { f32, vec2<f32> }", "struct { f64, f64 }", "struct { f32, i32 }", "struct { f32, f64 }", "struct { i8, [3]i16, vec2<bool> }",
}

func anyValue(r *rand.Rand, types *ir.Types, t ir.Type) interp.Value {
	if t.Lanes() > 0 {
		return awkwardValue(r, t)
	}
	v, info := interp.Value{Type: t}, types.Info(t)
	for i := range info.Parts() {
		part, _ := info.Part(i)
		v.Bits = append(v.Bits, anyValue(r, types, part).Bits...)
	}
	return v
}

// TestCallingConvention has gcc call @f with many arguments. It is recursive, so
// that its own call stays, and passes them on with those of one type exchanged.
func TestCallingConvention(t *testing.T) {
	tr := newTrial(t)
	for seed := range uint64(2 * len(passedTypes)) {
		r := rand.New(rand.NewPCG(seed, *firstSeed))
		result := passedTypes[int(seed)%len(passedTypes)]
		params, args, types := "%n: i32, %a: "+result, "%m, %b", []string{result, result}
		var fields []string
		for i := range r.IntN(18) {
			types = append(types, passedTypes[r.IntN(len(passedTypes))])
			params, args, fields = fmt.Sprintf("%s, %%p%d: %s", params, i, types[i+2]), fmt.Sprintf("%s, %%p%d", args, i), append(fields, fmt.Sprintf(", %%p%d", i))
		}
		all := "struct { " + strings.Join(types, ", ") + " }"
		function := func(name, result, returned string) string {
			return fmt.Sprintf(`
func @%[1]s(%[2]s, %%b: %[3]s) -> %[4]s {
entry:
  %%more: bool = sgt %%n, 0
  br %%more, again, done
again:
  %%m: i32 = sub %%n, 1
  %%r: %[4]s = call @%[1]s(%[5]s, %%a)
  ret %%r
done:
  %%all: %[6]s = construct %%a, %%b%[7]s
  ret %[8]s
}`, name, params, types[0], result, args, all, strings.Join(fields, ""), returned)
		}
		m := testenv.Parse(t, function("f", all, "%all")+function("g", result, "%a"))
		unit := tr.add(t.Context(), params, m, variants[r.IntN(len(variants))])
		for _, f := range m.Funcs {
			values := []interp.Value{interp.Int(ir.I32, r.Int64N(3)+1)}
			for _, param := range f.ParamTypes[1:] {
				values = append(values, anyValue(r, m.Types, param))
			}
			tr.expect(params, unit, f, values...)
		}
	}
	tr.finish()
}

func assembly(t *testing.T, text string, options arm64.Options) string {
	options.Check = true
	program, err := arm64.Compile(t.Context(), testenv.Parse(t, text), options)
	require.NoError(t, err)
	listing, err := program.Assembly()
	require.NoError(t, err)
	return string(listing)
}

func TestApplePacksTheStack(t *testing.T) {
	const text = `
func @f(%a: i8, %b: i8, %c: i8, %d: i8, %e: i8, %f: i8, %g: i8, %h: i8, %i: i8, %j: i16) -> i32 {
entry:
  %wide: i32 = zext %j
  ret %wide
}`
	assert.Contains(t, assembly(t, text, arm64.Options{}), "[sp, #8]")
	apple := assembly(t, text, arm64.Options{Target: arm64.Apple})
	assert.Contains(t, apple, "[sp, #2]")
	assert.Contains(t, apple, "_f:")
}

func TestAppleRefusesToGuessASign(t *testing.T) {
	const passes = "func @g(%si16) -> i8\nfunc @f(%%x: i16) {\nentry:\n  %%y: i8 = call @g(%s%%x)\n  ret\n}"
	for text, cause := range map[string]string{
		"func @f(%x: i8) -> i8 {\nentry:\n  ret %x\n}": "cannot return an i8",
		fmt.Sprintf(passes, "", ""):                    "call cannot pass an i16 to @g",
	} {
		assembly(t, text, arm64.Options{})
		_, err := arm64.Compile(t.Context(), testenv.Parse(t, text), arm64.Options{Target: arm64.Apple})
		var refusal *ir.Error
		require.ErrorAs(t, err, &refusal)
		assert.Contains(t, refusal.Msg, cause)
	}
	onStack := fmt.Sprintf(passes, strings.Repeat("i32, ", 8), strings.Repeat("0, ", 8))
	assert.Regexp(t, `strh w\d+, \[sp\]`, assembly(t, onStack, arm64.Options{Target: arm64.Apple}))
}

func TestFrames(t *testing.T) {
	const array = `
func @f(%%i: i32) -> i32 {
entry:
  %%a: [%d]i32 = update zero, %%i, 7
  %%x: i32 = extract %%a, 1
  ret %%x
}`
	leaf := assembly(t, "func @f(%a: i32) -> i32 {\nentry:\n  ret %a\n}", arm64.Options{Registers: arm64.AllRegisters})
	assert.NotContains(t, leaf, "sp")
	assert.NotContains(t, leaf, "mov")

	small := assembly(t, fmt.Sprintf(array, 50), arm64.Options{})
	assert.Contains(t, small, "sub sp, sp, #208\n")
	assert.NotContains(t, small, "x29")
	assert.Contains(t, assembly(t, fmt.Sprintf(array, 5000), arm64.Options{}), "sub sp, sp, #1, lsl #12\n\tstr xzr, [sp]\n", "each page is probed")
	assert.Regexp(t, `sub sp, sp, #2400\n(\t\.cfi_.*\n)*\tstr xzr, \[sp]\n`, assembly(t, fmt.Sprintf(array, 600), arm64.Options{}), "and so is half of one")

	calling := assembly(t, "func @host()\nfunc @f() {\nentry:\n  call @host()\n  ret\n}", arm64.Options{})
	assert.Contains(t, calling, "stp x29, x30, [sp, #-16]!")
}
