package isel_test

import (
	"fmt"
	"math/rand/v2"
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

func listing(t *testing.T, m *ir.Module) []byte {
	p, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
	require.NoError(t, err)
	text, err := p.Assembly()
	require.NoError(t, err)
	return text
}

// loop is a function of type T that sums a table over a counter. Fuel ends it if the test does not.
const loop = `
func @NAME(%n: T) -> i32 {
entry:
  %some: T = and %n, 7
  jump head(START, 0, 0)
head(%i: T, %sum: i32, %fuel: i32):
  %next: T = add %i, STEP
  %early: T = EARLY
  %e: i32 = extract [8]i32 {2, 3, 5, 7, 11, 13, 17, 19}, %early
  %test: bool = TEST
  br %test, EDGES
body:
  %late: T = LATE
  %x: i32 = extract [8]i32 {23, 29, 31, 37, 41, 43, 47, 53}, %late
  %y: i32 = mul %sum, %x
  %sum.1: i32 = add %y, %e
  %fuel.1: i32 = add %fuel, 1
  switch %fuel, head(%next, %sum.1, %fuel.1), 20: done AGAIN
done:
  %z: i32 = extract [8]i32 {59, 61, 67, 71, 73, 79, 83, 89}, %i
  %result: i32 = add %sum, %z
  ret %result
}`

func TestCountersInRangeNeedNoClamp(t *testing.T) {
	for _, holes := range [][]string{
		{"START", "0", "STEP", "1", "TEST", "slt %i, 7", "EDGES", "body, done"},
		{"START", "0", "STEP", "2", "TEST", "uge %next, %some", "EDGES", "done, body"},
		{"START", "7", "STEP", "-1", "TEST", "sgt %i, 0", "EDGES", "body, done"},
		{"START", "%some", "STEP", "-3", "TEST", "sge %next, 0", "EDGES", "body, done"},
	} {
		holes = append(holes, "EARLY", "copy %i", "LATE", "sub 7, %i", "AGAIN", "", "T", "i32")
		m := testenv.Parse(t, strings.NewReplacer(holes...).Replace(loop))
		assert.NotContains(t, string(listing(t, m)), "csel", "%q", holes)
	}
}

func TestRangesHoldWhereCountersWrap(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var text strings.Builder
	for i := range 3000 {
		typ := [...]ir.Type{ir.I32, ir.I64}[i%2]
		number := func() string {
			return fmt.Sprint(ir.SignExtend(typ, ir.Truncate(typ, uint64(r.IntN(4)/3)<<(typ.Bits()-1)+uint64(r.IntN(12)-3))))
		}
		counter := func() string { return one("%i", "%next") }
		index := func() string {
			return one("copy "+counter(), "add "+counter()+", "+one("1", "2", "3"), "sub "+number()+", "+counter(), one("add ", "mul ", "shl ", "smin ", "smax ")+counter()+", "+number())
		}
		operands := []string{counter(), one("%n", "%some", number(), number(), counter())}
		r.Shuffle(2, func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
		text.WriteString(strings.NewReplacer(
			"NAME", fmt.Sprint("f", i), "START", one("%n", "%some", number(), number()), "STEP", one("1", "-1", "2", "-3"),
			"EARLY", index(), "LATE", index(), "TEST", one("s", "u")+one("lt ", "le ", "gt ", "ge ")+strings.Join(operands, ", "),
			"EDGES", one("body, done", "done, body"), "AGAIN", one("", "", ", 2: head(%early, %e, %fuel.1)", ", 2: head(%next, %e, %fuel.1)"),
			"T", fmt.Sprint("i", typ.Bits())).Replace(loop))
	}
	m := testenv.Parse(t, text.String())
	var batch armrun.Batch
	unit, machine := batch.Add("loops", listing(t, m)), interp.New(m, interp.Options{})
	var got []*armrun.Result
	var want []interp.Value
	for _, f := range m.Funcs {
		arg := interp.Int(f.ParamTypes[0], int64(r.IntN(2))<<(f.ParamTypes[0].Bits()-1)+int64(r.IntN(14)-4))
		value, err := machine.Call(t.Context(), f, arg)
		require.NoError(t, err)
		got, want = append(got, unit.Call(f, arg)), append(want, value)
	}
	batch.Test(t)
	for i, f := range m.Funcs {
		if !got[i].Value.Equal(m.Types, want[i]) {
			t.Fatalf("got %v, want %v\n%s", got[i].Value, want[i], m.TextOf(f))
		}
	}
}
