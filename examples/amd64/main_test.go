package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

var programs = flag.Uint64("programs", 300, "how many random programs to run")

// native collects calls, makes them from C on this processor, and holds the results against the interpreter's.
type native struct {
	t               *testing.T
	assembly, calls strings.Builder
	names           []string
	want            []interp.Value
}

const harness = `#include <stdint.h>
#include <stdio.h>
#include <string.h>
typedef uint8_t bool_t, i8_t; typedef uint16_t i16_t; typedef uint32_t i32_t; typedef uint64_t i64_t; typedef float f32_t; typedef double f64_t;
#define ARG(T, bits) ((union { uint64_t n; T v; }){bits}.v)
#define SHOW(call) { __auto_type v = call; uint64_t n = 0; memcpy(&n, &v, sizeof v); printf("%%lu\n", n); }
int main(void) {
%s}
`

func (n *native) add(m *ir.Module) {
	assembly, err := compile(n.t.Context(), m)
	require.NoError(n.t, err, "%s", m.Text())
	n.assembly.WriteString(assembly)
}

// call calls f on each list of arguments.
func (n *native) call(f *ir.Func, lists ...[]uint64) {
	cType := func(t ir.Type) string { return f.Module.Types.String(t) + "_t" }
	var params, args, rows []string
	for i, t := range f.ParamTypes {
		params, args = append(params, cType(t)), append(args, fmt.Sprintf("ARG(%s, a[i][%d])", cType(t), i))
	}
	machine := interp.New(f.Module, interp.Options{})
	for _, list := range lists {
		var values []interp.Value
		row := "{"
		for i, t := range f.ParamTypes {
			values = append(values, interp.Value{Type: t, Bits: []uint64{list[i]}})
			row += fmt.Sprintf("%dul,", list[i])
		}
		want, err := machine.Call(n.t.Context(), f, values...)
		require.NoError(n.t, err)
		rows, n.want, n.names = append(rows, row+"}"), append(n.want, want), append(n.names, f.Name+row+"}")
	}
	fmt.Fprintf(&n.calls, "{ %s %s(%s); static const uint64_t a[][%d] = {%s}; for (int i = 0; i < %d; i++) SHOW(%[2]s(%[7]s)) }\n",
		cType(f.Result), f.Name, strings.Join(params, ", "), len(params), strings.Join(rows, ","), len(rows), strings.Join(args, ", "))
}

func (n *native) run() {
	t := n.t
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("needs Linux on amd64")
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "code.s"), []byte(n.assembly.String()), 0o600))
	_, err := tool.Run(t.Context(), dir, fmt.Appendf(nil, harness, &n.calls), testenv.Tool(t, "gcc"), "-O1", "code.s", "-xc", "-", "-o", "run")
	require.NoError(t, err)
	out, err := tool.Run(t.Context(), dir, nil, filepath.Join(dir, "run"))
	require.NoError(t, err)
	lines := strings.Fields(string(out))
	require.Len(t, lines, len(n.want))
	for i, want := range n.want {
		got := interp.Value{Type: want.Type, Bits: make([]uint64, 1)}
		_, err := fmt.Sscan(lines[i], &got.Bits[0])
		require.NoError(t, err)
		if !want.Type.IsFloat() || !math.IsNaN(want.Float(0)) || !math.IsNaN(got.Float(0)) {
			require.Equal(t, want.Bits, got.Bits, n.names[i])
		}
	}
}

func TestRandomProgramsAgreeWithTheInterpreter(t *testing.T) {
	n := &native{t: t}
	for seed := range *programs {
		m := gen.Random(seed, gen.Config{Scalars: true, Instrs: 4 + int(seed%16), Observed: 40})
		for _, f := range m.Funcs {
			f.Name += fmt.Sprint("_", seed)
		}
		n.add(m)
		n.call(m.Funcs[len(m.Funcs)-1], []uint64{0, 1, 2}, []uint64{7, 0xfffffff0, seed}, []uint64{0x80000000, 0xffffffff, 3})
	}
	n.run()
	for _, pattern := range []string{`xchgq`, `%cl,`, `idiv. \d+\(%rsp\)`, `add. \d+\(%rsp\)`, `adds. \d+\(%rsp\)`, `pushq %r15`, `movq 16\(%rbp\)`} {
		assert.True(t, regexp.MustCompile(pattern).MatchString(n.assembly.String()), "no program has %s", pattern)
	}
}

func samples(t ir.Type) (all []uint64) {
	if t.IsFloat() {
		for _, x := range []float64{0, math.Copysign(0, -1), 1.5, -2.75, 127.5, -129, 3e9, -1e19, 1e19, math.Inf(1), math.NaN()} {
			all = append(all, interp.Float(t, x).Bits[0])
		}
		return all
	}
	for _, x := range []int64{0, 1, -1, 7, -100, 33, 1 << (t.Bits() - 1), 0x123456789abcdef} {
		all = append(all, interp.Int(t, x).Bits[0])
	}
	return all
}

func TestEveryOperationOnEdgeCases(t *testing.T) {
	n, count := &native{t: t}, 0
	try := func(ops, result string, params ...string) {
		for op := range strings.FieldsSeq(ops) {
			count++
			signature, operands := "%x: "+params[0], "%x"
			if len(params) > 1 {
				signature, operands = signature+", %y: "+params[1], "%x, %y"
			}
			m := testenv.Parse(t, fmt.Sprintf("func @%s_%d(%s) -> %s {\n%%r: %[4]s = %[1]s %[5]s\nret %%r\n}", op, count, signature, result, operands))
			f := m.Funcs[0]
			var lists [][]uint64
			for _, x := range samples(f.ParamTypes[0]) {
				for _, y := range samples(f.ParamTypes[len(params)-1]) {
					lists = append(lists, []uint64{x, y})
				}
			}
			n.add(m)
			n.call(f, lists...)
		}
	}
	integers := []string{"i8", "i16", "i32", "i64"}
	for i, t := range integers {
		try("add sub mul and or xor shl lshr ashr sdiv udiv srem urem", t, t, t)
		try("eq ne slt sle sgt sge ult ule ugt uge", "bool", t, t)
		try("neg not copy", t, t)
		for _, wider := range integers[i+1:] {
			try("sext zext", wider, t)
			try("narrow", t, wider)
		}
	}
	for t, other := range map[string]string{"f32": "f64", "f64": "f32"} {
		try("fadd fsub fmul fdiv", t, t, t)
		try("feq fne flt fle fgt fge", "bool", t, t)
		try("sqrt fneg fabs", t, t)
		try("fconvert", other, t)
		try("bitcast", t, "i"+t[1:])
		try("bitcast", "i"+t[1:], t)
		for _, integer := range integers {
			try("sitofp", t, integer)
			try("fptosi", integer, t)
		}
	}
	try("and or xor eq ne", "bool", "bool", "bool")
	try("not", "bool", "bool")
	n.run()
}

func TestGlueIsUnder150Lines(t *testing.T) {
	text, err := os.ReadFile("allocate.go")
	require.NoError(t, err)
	assert.Less(t, strings.Count(string(text), "\n"), 150)
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"func @f(%x: f32) -> f32 {\n%y: f32 = sin %x\nret %y\n}": "test.ir:2:1: in @f: this compiler cannot take the operation sin",
		"func @f(%x: vec2<f32>) {\nret\n}":                       "test.ir:1:1: in @f: this compiler cannot take the type vec2<f32>",
		"func @\"a;b\"() {\nret\n}":                              `test.ir:1:1: in @"a;b": this compiler cannot take the name "a;b", which is not one of C`,
	} {
		_, err := compile(t.Context(), testenv.Parse(t, text))
		assert.EqualError(t, err, want)
	}
}
