package arm64_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/coalesce/coalesce/arm64"
)

// TestIdioms checks that each body becomes the named instruction, and computes what it should.
func TestIdioms(t *testing.T) {
	// Dividing keeps the arms from becoming a select.
	const arms = "; br %c, one, two; one:; %p: T = udiv %y, %x; %q: T = udiv %p, %z; jump done(%q); two:; %s: T = sdiv %z, %y; %t: T = sdiv %s, %x; jump done(%t); done(%r: T):"
	idioms := []struct{ want, types, body string }{
		{"madd", "i32 i64", "%p: T = mul %x, %y; %r: T = add %p, %z"},
		{"msub", "i32 i64", "%r: T = urem %x, %y"},
		{"lsl #3", "i32 i64", "%p: T = mul %x, 8; %r: T = sub %y, %p"},
		{"sxtb #2", "i32 i64", "%n: i8 = narrow %x; %w: T = sext %n; %p: T = shl %w, 2; %r: T = add %y, %p"},
		{"smull", "i64", "%a: i32 = narrow %x; %b: i32 = narrow %y; %p: T = sext %a; %q: T = sext %b; %r: T = mul %p, %q"},
		{"umull", "i64", "%a: i32 = narrow %x; %b: i32 = narrow %y; %p: T = zext %a; %q: T = zext %b; %r: T = mul %p, %q"},
		{"ror", "i32", "%a: T = shl %x, 7; %b: T = lshr %x, 25; %p: T = or %a, %b; %r: T = xor %y, %p"},
		{"extr", "i64", "%a: T = lshr %x, 9; %b: T = shl %y, 55; %r: T = or %a, %b"},
		{"ubfx", "i32 i64", "%a: T = ashr %x, 5; %r: T = and %a, 1023"},
		{"ubfiz", "i32 i64", "%a: T = and %x, 255; %r: T = shl %a, 12"},
		{"bic", "i32 i64 vec2<i32>", "%a: T = not %y; %r: T = and %x, %a"},
		{"asr", "i32 i64", "%n: T = and %y, 63; %r: T = ashr %x, %n"},
		{"tst", "i32 i64", "%a: T = and %x, 6; %c: bool = eq %a, 0; %r: T = select %c, %y, %z"},
		{"ccmp", "i32 i64", "%a: bool = slt %x, %y; %b: bool = ugt %z, 3; %c: bool = or %a, %b; %r: T = select %c, %y, %z"},
		{"fccmp", "f32 f64", "%a: bool = flt %x, %y; %b: bool = fge %z, %y; %c: bool = and %a, %b; %r: T = select %c, %x, %z"},
		{"csinc", "i32 i64", "%c: bool = ult %x, %y; %a: T = add %z, 1; %r: T = select %c, %a, %y"},
		{"cb", "i32 i64", "%c: bool = eq %x, 0" + arms},
		{"tb", "i32 i64", "%c: bool = sgt %x, -1" + arms},
		{"tb", "i32 i64", "%a: T = and %x, 4; %c: bool = ne %a, 0" + arms},
		{"tb", "i64", "%a: T = and %x, 0x10000000000; %c: bool = eq %a, 0" + arms},
		{"fmsub", "f32 f64", "%n: T = fneg %x; %r: T = fma %n, %y, %z"},
		{".s[2]", "vec3<f32> vec4<f32>", "%s: f32 = extract %y, 2; %r: T = scale %x, %s"},
		{"fmla", "vec2<f32> vec2<f64>", "%s: T = shuffle %y, %y, 1, 1; %r: T = fma %x, %s, %z"},
		{"fmaxnm", "f32 vec4<f32>", "%r: T = fmin %x, %y"}, // which quiets a signalling NaN
		{"brk", "i32", "%n: T = or %x, 1; switch %n, done, 0: dead; dead:; unreachable; done:; %r: T = add %n, %y"},
	}
	tr, r := newTrial(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for _, idiom := range idioms {
		for name := range strings.FieldsSeq(idiom.types) {
			text := strings.NewReplacer("T", name, "; ", "\n").Replace("func @f(%x: T, %y: T, %z: T) -> T {; entry:; " + idiom.body + "; ret %r; }")
			assert.Contains(t, assembly(t, text, arm64.Options{}), idiom.want, text)
			tr.addText(text, 24, r)
		}
	}
	tr.finish()
}
