package ir_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

func everything(tb testing.TB) string {
	text, err := os.ReadFile("testdata/everything.ir")
	require.NoError(tb, err)
	return string(text)
}

func reprint(t *testing.T, text string) string { return string(testenv.Parse(t, text).Text()) }

func TestEveryConstructRoundTrips(t *testing.T) {
	require.Equal(t, everything(t), reprint(t, everything(t)))
}

func TestTheTextMayBeReusedAfterParsing(t *testing.T) {
	text := []byte(everything(t))
	m, err := ir.Parse("t.ir", text)
	require.NoError(t, err)
	clear(text)
	require.Equal(t, everything(t), string(m.Text()))
}

// Without blanks the parser's estimate of the number of names is far too low.
func TestManyCrowdedNames(t *testing.T) {
	var crowded, tidy strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&crowded, "b%d:%%%d:i32=neg%%%[1]d\njump\tb%[2]d\n", i, i+1)
		fmt.Fprintf(&tidy, "b%d:\n  %%%d: i32 = neg %%%[1]d\n  jump b%[2]d\n", i, i+1)
	}
	const start, end = "func @f(%0: i32) {\n", "b3000:\n  ret\n}\n"
	require.Equal(t, start+tidy.String()+end, reprint(t, start+crowded.String()+end))
}

func TestRandomModulesRoundTrip(t *testing.T) {
	for seed := range uint64(300) {
		text := string(gen.Random(seed, gen.Config{Qualified: true, Undef: true}).Text())
		require.Equal(t, text, reprint(t, text))
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	clean := everything(t)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":  "\ufeff" + clean,
		"tabs":             strings.ReplaceAll(clean, "  ", "\t"),
		"no-break spaces":  strings.ReplaceAll(clean, "  ", "\u00a0\u00a0"),
		"trailing spaces":  strings.ReplaceAll(clean, "\n", " \t\n"),
		"comments":         strings.ReplaceAll(clean, "\n", " ; \xe9 %x \"\n"),
		"no final newline": strings.TrimSpace(clean),
		"broken lines":     strings.ReplaceAll(clean, ", %", ",\n %"),
	} {
		require.Equal(t, clean, reprint(t, text), name)
	}
}

func TestLooseFormsReadAsTheTidyOne(t *testing.T) {
	for loose, tidy := range map[string]string{
		"func @f(%v: V) -> T { ret zero }\ntype T = [2]V\ntype V = vec2<f32>": "type T = [2]vec2<f32>\n\nfunc @f(%v: vec2<f32>) -> T {\nentry:\n  ret zero\n}\n",
		"func @f() -> f32\n{\nentry(): ret 2\n}":                              "func @f() -> f32 {\nentry:\n  ret 2.0\n}\n",
		"func @f() -> i32 {\n %0: i32 = add 0xffffffff, 010\n ret +1\n}":      "func @f() -> i32 {\nentry:\n  %0: i32 = add -1, 10\n  ret 1\n}\n",
		"func @f() {\ntype freq 2: ret }\nfunc @g() {\ntype freq 2: ret }":    "func @f() {\ntype freq 2:\n  ret\n}\n\nfunc @g() {\ntype freq 2:\n  ret\n}\n",
		"func @f(%c: bool) {\ntop:\n br %c, top, end\nend:\n ret\n}":          "func @f(%c: bool) {\nstart:\n  jump top\ntop:\n  br %c, top, end\nend:\n  ret\n}\n",
	} {
		require.Equal(t, tidy, reprint(t, loose))
	}
}

func TestHints(t *testing.T) {
	f := testenv.Parse(t, `func @f(%acc: i32, %acc.1: i32, %0: i32, %a.b: i32, %x1: i32, %"x.1": i32, %合計.2.3: i32) { ret }`).Funcs[0]
	var hints []string
	for _, v := range f.Params(ir.Entry) {
		hints = append(hints, f.Hint(v))
	}
	require.Equal(t, []string{"acc", "acc", "", "a.b", "x1", "x.1", "合計"}, hints)
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for body, want := range map[string]string{
		"br %c, a, b|a:|%x: i32 = add 1, 2|jump b|b:|ret %x": "8:1: in @f: ret: %x is used in block b, which its definition in block a at 5:1 does not dominate",
		"%x: i32 = add %y, 1|%y: i32 = add 1, 1|ret %x":      "3:1: in @f: add: %y is used before its definition at 4:1",
		"%x: i32 = add %x, 1|ret %x":                         "3:1: in @f: add: %x is used before its definition at 3:1",
		"%x: i32 = add 1, 1|%x: i32 = add 2, 2|ret %x":       "4:1: %x is defined twice; the first definition is at 3:1",
		"ret %nothing":                         "3:5: %nothing is never defined",
		"jump a(1, 2)|a(%x: i32):|ret %x":      "3:1: in @f: jump: block a at 4:1 takes 1 argument, not 2",
		"jump a(%c)|a(%x: i32):|ret %x":        "3:1: in @f: jump: %c (defined at 1:1) is bool where i32 is needed for %x of block a at 4:1",
		"%x: i32 = add 1, 1|a:|ret %x":         "2:1: in @f: block entry has no terminator: end it with jump, br, switch or ret",
		"ret 1|ret 2":                          "4:1: in @f: ret follows the terminator of block entry",
		"jump nowhere":                         "3:6: there is no block nowhere in @f, which starts at 1:1",
		"jump a|a:|ret 1|a:|ret 2":             "6:1: block a is defined twice; the first definition is at 4:1",
		"%x: i32 = frobnicate 1|ret %x":        `3:11: there is no operation "frobnicate"`,
		"%x: i32 = phi 1, 2":                   `3:11: there is no operation "phi": give the block a parameter, as in head(%i: i32):, and each edge an argument`,
		"ret 1|func @g() {":                    `4:1: there is no operation "func": the function above lacks its "}"`,
		"%x: i32 = 5":                          `3:11: expected an operation, such as copy 5, found "5"`,
		"ret %\"\x1b[31m\"":                    `3:5: the quoted text holds a control character or is not UTF-8: write it with escapes, as in \x1b`,
		"ret 1 // one":                         `3:7: unexpected character '/': a comment starts with ;`,
		"%x: int = zero":                       `3:5: there is no type "int"; the scalars are bool, i8 to i64 and f16 to f64`,
		"; é\r\n\r%é: i32 = add %é.1, 1|ret 0": "5:15: %é.1 is never defined",
		"%x: i32 = add 1|ret %x":               "3:1: in @f: add: takes 2 operands, not 1",
		"%x: i32 = fadd 1, 2|ret %x":           "3:1: in @f: fadd: works on floats, not on i32",
		"%x: i32 = slt 1, 2|ret %x":            "3:1: in @f: slt: yields bool, not i32",
		"%x = add 1, 2|ret %x":                 `3:4: expected ":" and the type of %x, found "="`,
		"add 1, 2|ret 0":                       "3:1: in @f: add: yields i32, which needs a name, as in %x: i32 = add",
		"ret 4294967296":                       "3:5: 4294967296 does not fit in i32",
		"ret 1.5":                              "3:5: 1.5 is not a literal of type i32",
		"ret c":                                `3:5: expected an operand, found "c": the name of a value starts with %`,
		"ret":                                  "3:1: in @f: ret: takes 1 operand, not 0",
		"%x: i32 = call @g()|ret %x":           "3:16: there is no function @g",
		"%x: i32 = extract zero, 0|ret 0":      "3:19: nothing here gives this literal a type: write one before it, as in vec2<f32> zero",
		"%x: i32 = extract %c, 0|ret 0":        "3:1: in @f: extract: cannot index bool",
		"%x: [2]i32 = construct 1|ret 0":       "3:1: in @f: construct: [2]i32 has 2 parts, not 1",
		"switch 1, a, 2: a, 2: a|a:|ret 0":     "3:1: in @f: switch: case 2 appears twice",
		"switch %c, a, 1: a|a:|ret 0":          "3:1: in @f: switch: selector %c is not an integer",
		"br %c, a|a:|ret 0":                    "3:1: in @f: br: needs 2 targets, not 1",
		"%é: i32 = add 1, ?":                   `3:18: unexpected character '?'`,
		"%x: vec5<f32> = zero":                 "3:5: a vector has 2 to 4 scalar lanes",
		"%x: [4000000000]i32 = zero":           `3:6: the size of an array must be a whole number up to the limit of 1073741824, not "4000000000"`,
		"%x: [10000000]i32 = zero|ret 0":       "3:1: in @f: [10000000]i32 is past the size limit of 16777216 bytes or scalars for a value",
		"%x: [2 stride 8]i32 = zero|ret 0":     "3:1: in @f: [2 stride 8]i32 has a layout or a run-time size, so only a pointer can refer to it",
		"%x: struct { i32 } = zero|%y: i32 = extract %x, 1|ret 0": "4:1: in @f: extract: a field of struct { i32 } is chosen by a literal below 1, not by 1",
	} {
		_, err := ir.Parse("t.ir", []byte("func @f(%c: bool) -> i32 {\nentry:\n"+strings.ReplaceAll(body, "|", "\n")+"\n}"))
		var fault *ir.Error
		require.ErrorAs(t, err, &fault, body)
		require.EqualError(t, err, "t.ir:"+want, body)
	}
}

func TestTypesPastALimitAreRefused(t *testing.T) {
	doubling := func(leaf string) string {
		text := "type T0 = struct {" + leaf + "}\n"
		for i := range 60 {
			text += fmt.Sprintf("type T%d = struct { T%d, T%[2]d }\n", i+1, i)
		}
		return text
	}
	for text, want := range map[string]string{
		"type T = struct { i32, [2]T }": "type T contains itself",
		doubling("i32"):                 "past the size limit",
		doubling(""):                    "past the size limit",
		"type T = " + strings.Repeat("[1]", 1e6) + "i32":   "past the limit of 256 levels",
		"type T = " + strings.Repeat("[1]", 257) + "i32":   "past the limit of 256 levels",
		"func @f() {\n opaque " + strings.Repeat("{", 1e6): "past the limit of 256 levels",
	} {
		_, err := ir.Parse("t.ir", []byte(text))
		require.ErrorContains(t, err, want)
	}
}

func TestEveryHalfFloatRoundTrips(t *testing.T) {
	for bits := range uint64(1 << 16) {
		got, err := ir.ParseScalar(ir.F16, string(ir.AppendScalar(nil, ir.F16, bits)))
		if err != nil || got != bits {
			t.Fatalf("%#x comes back as %#x, %v", bits, got, err)
		}
		if bits < 0x7bff { // halfway to the next one rounds to even
			half := (ir.FloatValue(ir.F16, bits) + ir.FloatValue(ir.F16, bits+1)) / 2
			if ir.FloatBits(ir.F16, half) != bits+bits&1 || ir.FloatBits(ir.F16, math.Nextafter(half, 0)) != bits {
				t.Fatalf("rounding next to %#x is wrong", bits)
			}
		}
	}
	require.Equal(t, 1.0, ir.FloatValue(ir.F16, 0x3c00))
	require.Equal(t, 0x1p-24, ir.FloatValue(ir.F16, 1))
}

func FuzzParse(f *testing.F) {
	// Small seeds, because the fuzzer spends most of its time shrinking what it derives from large ones.
	for paragraph := range strings.SplitSeq(everything(f), "\n\n") {
		f.Add(paragraph)
	}
	f.Add(everything(f))
	paths, _ := filepath.Glob(testenv.Path(f, "testdata", "cases", "*.ir"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ir.Parse("fuzz.ir", []byte(text))
		if err != nil {
			var fault *ir.Error
			require.ErrorAs(t, err, &fault)
			require.NotZero(t, fault.Pos.Line, err)
			return
		}
		printed := string(m.Text())
		require.Equal(t, printed, reprint(t, printed))
	})
}
