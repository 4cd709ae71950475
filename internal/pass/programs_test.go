package pass_test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/pass/inline"
	"github.com/coalesce/coalesce/internal/pass/readonly"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// Each program in the archive is followed by what it lowers to. Its @f takes three i32s.
func TestPrograms(t *testing.T) {
	const path = "testdata/programs.txtar"
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	for pair := range slices.Chunk(archive.Files, 2) {
		m := testenv.Parse(t, string(pair[0].Data))
		requireSameResults(t, m, pair[0].Name)
		got := lowered(t, m, backEnd{roots: []int32{m.Func("f").Index}}).Text()
		if *update {
			pair[1].Data = got
		}
		assert.Equal(t, string(pair[1].Data), string(got), pair[0].Name)
	}
	if *update {
		require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o666))
	}
}

func TestLargeLayoutsAreCopiedByLoops(t *testing.T) {
	const shape = "struct { i32, [40]struct { vec3<f32>, [20]i16 } }"
	m := testenv.Parse(t, `
global @from: struct { i32 at 4, [40 stride 96]struct { vec3<f32> at 0, [20 stride 4]i16 at 16 } at 16 } uniform binding 0, 0
global @to: struct { i32 at 0, [40 stride 64]struct { vec3<f32 stride 8> at 40, [20]i16 at 0 } at 8 } storage binding 0, 1
func @f() {
entry:
  %0: `+shape+` = load @from
  store @to, %0
  ret
}`)
	from := make([]byte, 4000)
	for i := range from {
		from[i] = byte(i % 251)
	}
	run := func(m *ir.Module) []byte {
		machine, to := interp.New(m, interp.Options{}), make([]byte, 4000)
		machine.Bind(0, 0, from)
		machine.Bind(0, 1, to)
		_, err := machine.Call(t.Context(), m.Funcs[0])
		require.NoError(t, err)
		return to
	}
	want := run(m)
	require.Equal(t, from[16+96*39+16+4*19], want[8+64*39+2*19])
	for name, options := range targets {
		out := lowered(t, m, options)
		assert.Equal(t, want, run(out), name)
		assert.Less(t, len(out.Funcs[0].Instrs), 150, name)
	}
}

func TestTooManyLaidOutFieldsAreRefused(t *testing.T) {
	text := "type T0 = struct { i32 at 4 }\ntype S0 = struct { i32 }\n"
	for i := range 20 {
		text += fmt.Sprintf("type T%d = struct { T%d at 0, T%[2]d at %d }\ntype S%[1]d = struct { S%[2]d, S%[2]d }\n", i+1, i, 8<<i)
	}
	text += "func @f(%p: ptr<T20>) {\nentry:\nstore %p, S20 zero\nret\n}"
	_, err := backEnd{}.lower(t, testenv.Parse(t, text))
	assert.ErrorContains(t, err, "store: the type is past the limit of 65536 separately laid-out fields")
}

func TestInliningIsBounded(t *testing.T) {
	for calls, levels := range map[int]int{1: 3000, 2: 60} {
		text := "func @f0(%x: i32) -> i32 {\nentry:\n%y: i32 = opaque \"effect\" %x\nret %y\n}\nentry main Fragment @f" + fmt.Sprintln(levels)
		text += "func @large() {\nentry:\n%p: ptr<[4000000]i32> = local\nret\n}\n" // which earns the others no room
		for i := 1; i <= levels; i++ {
			text += fmt.Sprintf("func @f%d(%%x: i32) -> i32 {\nentry:\n%s%%y: i32 = call @f%d(%%x)\nret %%y\n}\n",
				i, strings.Repeat(fmt.Sprintf("%%z: i32 = call @f%d(%%x)\n", i-1), calls-1), i-1)
		}
		for _, policy := range []inline.Policy{inline.Small, inline.All} {
			size := 0
			for _, f := range lowered(t, testenv.Parse(t, text), backEnd{policy: policy}).Funcs {
				size += len(f.Instrs)
			}
			assert.Less(t, size, 1<<16)
		}
	}
}

func TestEntryPointsDeclareOnlyTheirOwnGlobals(t *testing.T) {
	bytesPerEntry := func(entries int) uint64 {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "global @g%[1]d: i32 private\nentry main%[1]d Fragment @f%[1]d\nfunc @f%[1]d() {\nentry:\nstore @g%[1]d, 1\nret\n}\n", i)
		}
		m := testenv.Parse(t, text.String())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		out, err := backEnd{}.lower(t, m)
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		require.Len(t, out.Funcs[entries-1].Instrs, 1)
		return (after.TotalAlloc - before.TotalAlloc) / uint64(entries)
	}
	assert.Less(t, bytesPerEntry(2000), 2*bytesPerEntry(100))
}

func TestRegistersAreRefused(t *testing.T) {
	m := testenv.Cases(t)[0].Module
	plans, err := phielim.EliminateModule(t.Context(), m, coalesce.Options{Scope: coalesce.ScopeAll})
	require.NoError(t, err)
	_, err = backEnd{}.lower(t, phielim.RewriteModule(m, plans))
	assert.ErrorContains(t, err, "only SSA can be lowered")
}

func TestReadOnlyGlobals(t *testing.T) {
	m := testenv.Parse(t, `
global @read: [2]i32 uniform binding 0, 0
global @lent: i32 uniform binding 0, 1
global @buffer: i32 storage binding 0, 2
global @position: vec4<f32> input builtin FragCoord
global @helper: bool input builtin HelperInvocation
global @distance: f32 input builtin RayTmaxKHR
func @f(%i: i32) {
entry:
  %0: ptr<i32> = access @read, %i
  %1: i32 = load %0
  store @buffer, %1
  opaque "use" @lent
  ret
}`)
	assert.Equal(t, []bool{true, false, false, true, false, false}, readonly.Globals(m))
}

// No valid function lacks a pointer to a part of what it points to, so this one indexes a scalar.
func TestAPointerThatCannotBeMadeIsRefused(t *testing.T) {
	m := testenv.Parse(t, "func @f(%p: ptr<[2]i32>) {\nentry:\n%q: ptr<i32> = access %p, 1\nstore %q, 1\nret\n}")
	f := m.Func("f")
	f.Values[f.Params(ir.Entry)[0]].Type = f.Type(f.Instrs[0].Result)
	_, err := backEnd{}.lower(t, m)
	assert.ErrorContains(t, err, "3:1: in @f: lowering needs a type that cannot be made")
}
