package lower_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/armrun"
	"github.com/coalesce/coalesce/internal/testenv"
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
