package arm64_test

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// FuzzCompile compiles and checks a random program with any registers, with or without
// fixed homes and names, and with any policy for those.
func FuzzCompile(f *testing.F) {
	for seed := range uint64(600) {
		f.Add(seed, seed*0x9e3779b97f4a7c15, uint32(seed%2*seed*0x85ebca6b>>8), uint8(seed*37))
	}
	f.Fuzz(func(t *testing.T, seed, extra uint64, names uint32, shape uint8) {
		config := gen.Config{Blocks: 4 << (shape & 3), Params: 3 << (shape >> 2 & 3), Undef: shape&16 != 0, Qualified: shape&32 != 0}
		if seed%5 == 0 {
			config.Bulky, config.Observed = true, 3
		}
		m := gen.Random(seed, config)
		if seed%3 == 0 {
			m = gen.Shader(seed, 50+int(shape))
		}
		if extra>>18&1 != 0 { // the bit of x18, which no set has
			stripNames(m)
		}
		set := anyRegisters(seed) | arm64.Registers(extra&(extra>>1))&arm64.AllRegisters
		options := arm64.Options{Registers: set, FixedHomes: shape>>6 == 3, Names: coalesce.NamePolicy(names % 3), Check: true}
		program, err := arm64.Compile(t.Context(), m, options)
		require.NoError(t, err)
		_, err = program.MachineCode()
		require.NoError(t, err)
	})
}

func stripNames(m *ir.Module) {
	for _, f := range m.Funcs {
		for v := range f.Values {
			f.Values[v].Name, f.Values[v].Hint = 0, 0
		}
	}
}

func TestShapes(t *testing.T) {
	tr := newTrial(t)
	for i, shape := range gen.Shapes {
		m := shape.Build(2000)
		for _, options := range []arm64.Options{{}, variants[1+i%(len(variants)-1)]} {
			tr.expect(shape.Name, tr.add(t.Context(), shape.Name, m, options), m.Func("f"), interp.Int(ir.I32, 3))
		}
	}
	tr.finish()
}

func TestValuesStayInTheirRegisters(t *testing.T) {
	outside := regexp.MustCompile(`\b[wx](18|19|2[0-8])\b|\b[bhsdqv](8|9|1[0-5])\b`)
	for seed := range uint64(20) {
		program, err := arm64.Compile(t.Context(), gen.Random(seed, gen.Config{}), arm64.Options{})
		require.NoError(t, err)
		for _, f := range program.Functions {
			for _, line := range f.Lines() {
				require.NotRegexp(t, outside, line.Text)
			}
		}
	}
	program, err := arm64.Compile(t.Context(), gen.Shader(1, 2000), arm64.Options{Registers: arm64.AllRegisters, Target: arm64.Go})
	require.NoError(t, err)
	listing, err := program.Assembly()
	require.NoError(t, err)
	assert.Regexp(t, `\bx26\b`, string(listing))
	assert.NotRegexp(t, `\b[wx](18|27|28)\b`, string(listing))
}

func TestFixedHomesAreForLife(t *testing.T) {
	program, err := arm64.Compile(t.Context(), gen.Shader(3, 500), arm64.Options{FixedHomes: true})
	require.NoError(t, err)
	homes, slots := map[int]arm64.Location{}, 0
	for _, p := range program.Functions[0].Placement() {
		if p.Location.Register&^arm64.DefaultRegisters != 0 {
			continue // it is on its way to an instruction
		}
		if home, ok := homes[p.Virtual]; ok {
			require.Equal(t, home, p.Location, p.Value)
		} else if homes[p.Virtual] = p.Location; p.Location.Register == 0 {
			slots++
		}
	}
	assert.Positive(t, slots)
	assert.Greater(t, len(homes), slots)
}

// Both edges into inner exchange the same two homes, but each passes values of its own.
func TestFixedHomesSayWhatACycleCarriesOnEachEdge(t *testing.T) {
	const text = `
func @make() -> T
func @use(T)
func @f(%c: bool, %d: bool) {
entry:
  jump outer(zero)
outer(%kept: T):
  call @use(%kept)
  %made: T = call @make()
  jump middle(%made, %kept)
middle(%a: T, %b: T):
  jump inner(%a, %b)
inner(%x: T, %y: T):
  br %c, inner(%y, %x), next
next:
  br %d, middle(%y, %x), outer(%x)
}`
	for _, typ := range []string{"i64", "mat3x3<f32>", "[40]i32"} {
		_, err := arm64.Compile(t.Context(), testenv.Parse(t, strings.ReplaceAll(text, "T", typ)), arm64.Options{FixedHomes: true, Check: true})
		assert.NoError(t, err, typ)
	}
}

func TestSameBytesOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range uint64(10) {
		var listings [2][]byte
		for i := range listings {
			runtime.GOMAXPROCS(1 + 7*i)
			program, err := arm64.Compile(t.Context(), gen.Random(seed, gen.Config{}), arm64.Options{})
			require.NoError(t, err)
			listings[i], err = program.Assembly()
			require.NoError(t, err)
		}
		assert.Equal(t, string(listings[0]), string(listings[1]))
	}
}

func TestRefusals(t *testing.T) {
	m := testenv.Parse(t, "func @f() -> i32 {\nentry:\n  %x: i32 = opaque \"mystery\"\n  ret %x\n}\nfunc @g() {\nentry:\n  ret\n}")
	_, err := arm64.Compile(t.Context(), m, arm64.Options{})
	var refusal *ir.Error
	require.ErrorAs(t, err, &refusal)
	assert.Contains(t, refusal.Msg, "mystery")
	assert.EqualValues(t, 3, refusal.Pos.Line)

	program, err := arm64.Compile(t.Context(), m, arm64.Options{Funcs: []string{"g"}})
	require.NoError(t, err)
	assert.Len(t, program.Functions, 1)
	_, err = arm64.Compile(t.Context(), m, arm64.Options{Funcs: []string{"h"}})
	assert.ErrorContains(t, err, "@h")
	_, err = arm64.Compile(t.Context(), m, arm64.Options{Registers: 1 << 18})
	assert.ErrorContains(t, err, "x18")

	const unsized = "func @f(%p: ptr<[]i32>, %i: i32) {\nentry:\n  %j: i32 = CLAMP\n  %q: ptr<i32> = access %p, %j\n  store %q, 1\n  ret\n}\n"
	unclamped := strings.Replace(unsized, "CLAMP", "copy %i", 1)
	_, err = arm64.Compile(t.Context(), testenv.Parse(t, unclamped+twoEntries), arm64.Options{Funcs: []string{"f", "first"}})
	assert.ErrorContains(t, err, "sized at run time", "an entry point elsewhere says nothing of this array")
	for text, cause := range map[string]string{
		unclamped: "sized at run time",
		strings.Replace(unsized, "CLAMP", "smin %i, 5", 1):                   "sized at run time",
		"func @f(%x: opaque<image>) -> opaque<image> {\nentry:\n  ret %x\n}": "size is unknown",
	} {
		_, err = arm64.Compile(t.Context(), testenv.Parse(t, text), arm64.Options{})
		assert.ErrorContains(t, err, cause)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = arm64.Compile(cancelled, m, arm64.Options{})
	assert.ErrorIs(t, err, context.Canceled)
}

const twoEntries = `
global @out: i32 output location 0, 0
entry first Fragment @first
entry second Fragment @second
func @first() {
entry:
  store @out, 1
  ret
}
func @second() {
entry:
  store @out, 2
  ret
}
func @plain() {
entry:
  ret
}`

func TestFuncsMayLeaveOutEntryPoints(t *testing.T) {
	m := testenv.Parse(t, twoEntries)
	for name, declaration := range map[string]string{"second": "int32_t second(struct second_invocation *)", "plain": "void plain(void)"} {
		program, err := arm64.Compile(t.Context(), m, arm64.Options{Funcs: []string{name}, Target: arm64.Go})
		require.NoError(t, err)
		assert.Len(t, program.Functions, 1)
		assert.Contains(t, string(program.Header()), declaration)
		_, _, err = program.GoAssembly("p")
		assert.NoError(t, err)
	}
	assert.Len(t, m.Entries, 2)
}

// TestFarFrame has offsets past what two additions reach. It is too large for qemu's stack.
func TestFarFrame(t *testing.T) {
	listing := assembly(t, `
func @f(%i: i32) -> i64 {
entry:
  %a: [2000000]i64 = update zero, %i, 1
  %b: [2000000]i64 = update %a, 5, 2
  %c: [2000000]i64 = update %a, 6, 3
  %x: i64 = extract %b, %i
  %y: i64 = extract %c, 1999999
  %z: i64 = extract %a, %y
  %sum: i64 = add %x, %z
  ret %sum
}`, arm64.Options{})
	assert.Contains(t, listing, "add sp, sp, x30")
	assert.Contains(t, listing, "stp x29, x30", "the link register is scratch here")
}

func TestFrameLimit(t *testing.T) {
	var text strings.Builder
	text.WriteString("func @host(%p: ptr<[4000000]i32>)\nfunc @f() {\nentry:\n")
	for i := range 70 {
		fmt.Fprintf(&text, "  %%p%d: ptr<[4000000]i32> = local\n  call @host(%%p%[1]d)\n", i)
	}
	_, err := arm64.Compile(t.Context(), testenv.Parse(t, text.String()+"  ret\n}"), arm64.Options{})
	assert.ErrorContains(t, err, "past the limit of 1073741824")
}

func TestRegistersAsText(t *testing.T) {
	assert.Equal(t, "x9-x15,v16-v31", arm64.DefaultRegisters.String())
	assert.Equal(t, "x0-x15,x19-x28,v0-v31", arm64.AllRegisters.String())
	assert.Equal(t, arm64.AllRegisters, registers(arm64.AllRegisters.String()))
	assert.Equal(t, arm64.DefaultRegisters|1<<19, registers("default, x19"))
	for _, text := range []string{"", "x9", "x9-x15", "x0-x30,v0-v31", "x9-v31", "x15-x9,v0-v7", "r1", "v32"} {
		assert.Error(t, new(arm64.Registers).UnmarshalText([]byte(text)), text)
	}
}

func TestStatsCountEveryInstructionOfATable(t *testing.T) {
	m := testenv.Parse(t, `
func @pick(%n: i32) -> i32 {
entry:
  switch %n, done(0), 0: done(3), 1: done(1), 2: done(4), 3: done(5), 4: done(9), 5: done(2), 6: done(6)
done(%digit: i32):
  ret %digit
}`)
	program, err := arm64.Compile(t.Context(), m, arm64.Options{})
	require.NoError(t, err)
	text, err := program.Assembly()
	require.NoError(t, err)
	require.Contains(t, string(text), "br x17")
	code, err := program.MachineCode()
	require.NoError(t, err)
	assert.Equal(t, len(code.Text)/4, program.Stats.Instructions)
}

func TestLaterCompilesLeaveAProgramAndItsInputAlone(t *testing.T) {
	const shader = `
global @in: f32 input location 0, 0
global @out: f32 output location 0, 0
entry main Fragment @main

func @main() {
entry:
  %x: f32 = load @in
  %y: f32 = OP %x
  store @out, %y
  ret
}`
	describe := func(m *ir.Module, p *arm64.Program) string {
		text, err := p.Assembly()
		require.NoError(t, err)
		return m.Funcs[0].String() + p.Lowered.Funcs[0].String() + string(text)
	}
	var reused arm64.Context
	var modules []*ir.Module
	var programs []*arm64.Program
	var want []string
	for _, op := range []string{"atan", "fneg", "sin", "exp", "sqrt", "log"} {
		m := testenv.Parse(t, strings.Replace(shader, "OP", op, 1))
		alone, err := new(arm64.Context).Compile(t.Context(), m, arm64.Options{})
		require.NoError(t, err)
		want = append(want, describe(m, alone))
		p, err := reused.Compile(t.Context(), m, arm64.Options{})
		require.NoError(t, err)
		modules, programs = append(modules, m), append(programs, p)
	}
	for i, p := range programs {
		assert.Equal(t, want[i], describe(modules[i], p))
	}
}
