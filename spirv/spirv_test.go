package spirv_test

import (
	"context"
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/spirv/internal/text"
)

var seeds = flag.Uint64("seeds", 3, "modules of random control flow to try")

var scopes = []coalesce.Scope{coalesce.ScopePhi, coalesce.ScopeComposite, coalesce.ScopeAll}

const preamble = `
OpCapability Shader
OpCapability Linkage
OpCapability Int64
OpMemoryModel Logical GLSL450
`

// The assembler numbers ids anew, so %3 is only a name, that of the constant 3.
const types = `
%bool = OpTypeBool
%int = OpTypeInt 32 1
%long = OpTypeInt 64 1
%0 = OpConstant %int 0
%1 = OpConstant %int 1
%2 = OpConstant %int 2
%3 = OpConstant %int 3
%4 = OpConstant %int 4
%31 = OpConstant %int 31
%array = OpTypeArray %int %4
%table = OpConstantComposite %array %3 %31 %1 %2
%pint = OpTypePointer Function %int
%parray = OpTypePointer Function %array
%fn = OpTypeFunction %int %int %int
`

func assemble(tb testing.TB, assembly string) []byte {
	tb.Helper()
	data, err := new(text.Assembler).Assemble(0x010300, assembly)
	require.NoError(tb, err)
	return data
}

func compile(tb testing.TB, stage, glsl string, flags ...string) []byte {
	tb.Helper()
	testenv.Tool(tb, "glslangValidator")
	data, err := tool.Compile(tb.Context(), stage, glsl, flags...)
	require.NoError(tb, err)
	return data
}

func disassemble(tb testing.TB, data []byte) string {
	tb.Helper()
	testenv.Tool(tb, "spirv-dis")
	text, err := tool.Disassemble(tb.Context(), data, "--no-indent", "--no-header")
	require.NoError(tb, err)
	return text
}

func validate(tb testing.TB, data []byte) {
	tb.Helper()
	if testenv.Has(tb, "spirv-val") {
		require.NoError(tb, tool.Validate(tb.Context(), data))
	}
}

func read(tb testing.TB, data []byte, options spirv.Options) *spirv.Module {
	tb.Helper()
	m, err := spirv.Read("test.spv", data, options)
	require.NoError(tb, err)
	return m
}

func write(tb testing.TB, m *spirv.Module, options coalesce.Options) []byte {
	tb.Helper()
	plans, err := phielim.EliminateModule(context.Background(), m.IR, options)
	require.NoError(tb, err)
	out, err := m.Write(plans)
	require.NoError(tb, err)
	return out
}

// roundTrip returns a module without its phis, which must be valid.
func roundTrip(tb testing.TB, data []byte, scope coalesce.Scope) []byte {
	tb.Helper()
	return roundTripWith(tb, data, coalesce.Options{Scope: scope, Split: true})
}

// withPhis returns a module with phis for its scalar variables, which scope composite leaves once they are mere values.
func withPhis(tb testing.TB, data []byte) []byte {
	tb.Helper()
	m := read(tb, data, spirv.Options{})
	for _, f := range m.IR.Funcs {
		for v := range f.Values {
			if f.Type(ir.Value(v)).IsScalar() {
				f.Values[v].Variable = 0
			}
		}
	}
	out := write(tb, m, coalesce.Options{Scope: coalesce.ScopeComposite})
	require.NoError(tb, spirv.Check(data, out))
	return out
}

func roundTripWith(tb testing.TB, data []byte, options coalesce.Options) []byte {
	tb.Helper()
	out := write(tb, read(tb, data, spirv.Options{}), options)
	require.NoError(tb, spirv.Check(data, out))
	validate(tb, out)
	return out
}

// results runs each function (int, int) -> int of a module, with its variables in memory, on a few arguments.
func results(tb testing.TB, data []byte) (all []string) {
	tb.Helper()
	m := read(tb, data, spirv.Options{KeepVariables: true}).IR
	machine := interp.New(m, interp.Options{})
	for i, f := range m.Funcs {
		for n := range int64(16) {
			result, err := machine.Call(tb.Context(), f, interp.Int(ir.I32, n%4+12*n), interp.Int(ir.I32, n/4+100*n))
			require.NoError(tb, err)
			all = append(all, fmt.Sprintf("function %d, run %d: %v", i, n, result.Bits))
		}
	}
	return all
}

// A proof of the plan says nothing of how it is written, so the output is read back and run.
func TestRandomControlFlowSurvives(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			variables := assemble(t, generate(seed, 25))
			validate(t, variables)
			want := results(t, variables)
			for _, scope := range scopes {
				require.Equal(t, want, results(t, roundTrip(t, variables, scope)), "scope %s", scope)
			}
			phis := withPhis(t, variables)
			require.Contains(t, listing(t, phis), "OpPhi")
			for _, scope := range scopes {
				require.Equal(t, want, results(t, roundTrip(t, phis, scope)), "from phis, scope %s", scope)
			}
			require.NotContains(t, listing(t, roundTrip(t, phis, coalesce.ScopePhi)), "OpPhi")
		})
	}
}
