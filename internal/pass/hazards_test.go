package pass_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/vec4"
)

// eachHazard gives visit every program of the archive with each set of arguments, and the result in SSA.
func eachHazard(t *testing.T, visit func(t *testing.T, m *ir.Module, args []interp.Value, want interp.Value)) {
	archive, err := txtar.ParseFile("testdata/hazards.txtar")
	require.NoError(t, err)
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			m := testenv.Parse(t, string(file.Data))
			for _, args := range arguments(m.Func("f")) {
				visit(t, m, args, runBound(t, m, args))
			}
		})
	}
}

func runBound(t *testing.T, m *ir.Module, args []interp.Value) interp.Value {
	machine := interp.New(m, interp.Options{})
	machine.Bind(0, 0, make([]byte, 32))
	result, err := machine.Call(t.Context(), m.Func("f"), args...)
	require.NoError(t, err)
	return result
}

func TestHazardsWhenLowered(t *testing.T) {
	eachHazard(t, func(t *testing.T, m *ir.Module, args []interp.Value, want interp.Value) {
		for target, options := range targets {
			assert.Equal(t, want, runBound(t, lowered(t, m, options), args), "%s %v", target, args)
		}
	})
}

func TestHazardsOnVec4(t *testing.T) {
	eachHazard(t, func(t *testing.T, m *ir.Module, args []interp.Value, want interp.Value) {
		for _, inline := range []bool{false, true} {
			p, err := vec4.AllocateModule(t.Context(), m, vec4.Options{Inline: inline})
			require.NoError(t, err)
			require.NoError(t, p.Funcs[m.Func("f").Index].Check())
			s := vec4.NewSimulator(p, interp.Options{})
			s.Memory.Bind(0, 0, make([]byte, 32))
			got, err := s.Run(t.Context(), m.Func("f"), args...)
			require.NoError(t, err)
			assert.Equal(t, want, got, "%v\n%s", args, p.Text())
		}
	})
}

func TestHazardsOnArm64(t *testing.T) {
	var batch armrun.Batch
	var results []*armrun.Result
	var wanted []interp.Value
	eachHazard(t, func(t *testing.T, m *ir.Module, args []interp.Value, want interp.Value) {
		if len(m.Globals) > 0 { // these need the convention of an entry point
			return
		}
		program, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
		require.NoError(t, err)
		listing, err := program.Assembly()
		require.NoError(t, err)
		results, wanted = append(results, batch.Add(t.Name(), listing).Call(m.Func("f"), args...)), append(wanted, want)
	})
	batch.Test(t)
	for i, want := range wanted {
		assert.Equal(t, want, results[i].Value, "run %d", i)
	}
}

func TestLoadsAreNotSharedAcrossABarrier(t *testing.T) {
	m := testenv.Parse(t, `
global @id: i32 input builtin LocalInvocationIndex
global @last: i32 workgroup
global @seen: [3]i32 storage binding 0, 0
entry main GLCompute @f size 3, 1, 1
func @f() {
entry:
  %id: i32 = load @id
  store @last, %id
  %before: i32 = load @last
  barrier
  %after: i32 = load @last
  %0: i32 = sub %after, %before
  %1: ptr<i32> = access @seen, %id
  store %1, %0
  ret
}`)
	for target, options := range targets {
		machine, seen := interp.New(lowered(t, m, options), interp.Options{}), make([]byte, 12)
		machine.Bind(0, 0, seen)
		require.NoError(t, machine.Dispatch(t.Context(), m.Entries[0], [3]uint32{1, 1, 1}))
		assert.Equal(t, []byte{0: 2, 4: 1, 11: 0}, seen, target)
	}
}

// The shader has two views of one buffer, arguments that alias, laid-out aggregates and wide and narrow types.
func TestHazardsInGLSL(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	source, err := os.ReadFile("testdata/hazards.comp")
	require.NoError(t, err)
	binary, err := tool.Compile(t.Context(), "comp", string(source))
	require.NoError(t, err)
	bind := func(machine *interp.Machine) (buffers [3][]byte) {
		for binding := range buffers {
			for i := range 2048 {
				buffers[binding] = append(buffers[binding], byte(i*7+binding)%64)
			}
			machine.Bind(0, uint32(binding), buffers[binding])
		}
		return buffers
	}
	run := func(m *ir.Module) [3][]byte {
		machine := interp.New(m, interp.Options{})
		buffers := bind(machine)
		require.NoError(t, machine.Invoke(t.Context(), m.Entries[0]))
		return buffers
	}
	for _, keepVariables := range []bool{false, true} {
		m := read(t, corpus.Shader{Name: "hazards", SPIRV: binary}, keepVariables)
		want := run(m)
		require.NotEqual(t, bind(interp.New(m, interp.Options{})), want)
		for target, options := range targets {
			assert.Equal(t, want, run(lowered(t, m, options)), target)
		}
		for _, inline := range []bool{false, true} {
			p, err := vec4.AllocateModule(t.Context(), m, vec4.Options{Registers: 1024, Inline: inline})
			require.NoError(t, err)
			s := vec4.NewSimulator(p, interp.Options{})
			got := bind(s.Memory)
			_, err = s.Run(t.Context(), m.Funcs[m.Entries[0].Func])
			require.NoError(t, err)
			assert.Equal(t, want, got, "vec4, inlining %v", inline)
		}
	}
}
