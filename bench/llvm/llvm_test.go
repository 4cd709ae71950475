package llvm_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/bench/llvm"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/kernels"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

func compile(t *testing.T, m *ir.Module) []byte {
	t.Helper()
	text, err := llvm.Export(t.Context(), m)
	require.NoError(t, err)
	listing, err := tool.Run(t.Context(), "", text, testenv.Tool(t, "llc-22"), "-O2", "-mattr=+reserve-x18")
	require.NoError(t, err)
	return listing
}

// comparison holds calls to make under qemu, with what the interpreter gives for them.
type comparison struct {
	armrun.Batch
	checks []func()
}

func (c *comparison) add(t *testing.T, unit *armrun.Unit, f *ir.Func, args ...interp.Value) {
	want, err := interp.Run(t.Context(), f, args...)
	require.NoError(t, err)
	call := unit.Call(f, args...)
	c.checks = append(c.checks, func() { assert.Equal(t, want, call.Value, "%s%v", f.Name, args) })
}

func (c *comparison) run(t *testing.T) {
	c.Test(t)
	for _, check := range c.checks {
		check()
	}
}

func TestExportAgreesWithTheInterpreter(t *testing.T) {
	var c comparison
	for seed := range uint64(20) {
		m := gen.Random(seed, gen.Config{})
		lowered, err := new(pass.Runner).Run(t.Context(), m, relayout.Pass, simplify.Pass(pass.Target{}))
		require.NoError(t, err)
		c.add(t, c.Add(fmt.Sprint("seed ", seed), compile(t, lowered)), m.Func("f"), interp.Int(ir.I32, 7), interp.Int(ir.I32, -300), interp.Int(ir.I32, int64(seed)))
	}
	m, err := kernels.Load(t.Context())
	require.NoError(t, err)
	unit := c.Add("kernels", compile(t, m))
	for _, kernel := range kernels.All() {
		c.add(t, unit, m.Func(kernel.Name), interp.Int(ir.I32, 99))
	}
	c.run(t)
}

func TestExportDefinesWhatLLVMDoesNot(t *testing.T) {
	var text strings.Builder
	for _, op := range strings.Fields("sdiv udiv srem urem shl lshr ashr smulhi umulhi") {
		for _, width := range []string{"i8", "i32", "i64"} {
			fmt.Fprintf(&text, "func @%s_%s(%%a: %[2]s, %%b: %[2]s) -> %[2]s {\nentry:\n  %%r: %[2]s = %[1]s %%a, %%b\n  ret %%r\n}\n", op, width)
		}
	}
	m := testenv.Parse(t, text.String())
	var c comparison
	unit := c.Add("edges", compile(t, m))
	for _, f := range m.Funcs {
		lowest := int64(math.MinInt64) >> (64 - f.Result.Bits())
		for _, operands := range [][2]int64{{7, 0}, {lowest, -1}, {-100, 7}, {-5, 65}} {
			c.add(t, unit, f, interp.Int(f.Result, operands[0]), interp.Int(f.Result, operands[1]))
		}
	}
	c.run(t)
}

func TestExportBranchesRoundAConditionalAccess(t *testing.T) {
	m := testenv.Parse(t, `
func @f(%load: bool, %store: bool) -> i32 {
entry:
  %p: ptr<i32> = local
  store %p, 1
  opaque "shader.storeif" %p, i32 2, %store
  %0: i32 = opaque "shader.loadif" %p, %load
  ret %0
}`)
	var batch armrun.Batch
	unit := batch.Add("conditional", compile(t, m))
	var calls []*armrun.Result
	for _, conditions := range [][2]int64{{0, 1}, {1, 0}, {1, 1}} {
		calls = append(calls, unit.Call(m.Func("f"), interp.Int(ir.Bool, conditions[0]), interp.Int(ir.Bool, conditions[1])))
	}
	batch.Test(t)
	for want, call := range calls {
		assert.Equal(t, interp.Int(ir.I32, int64(want)), call.Value)
	}
}

func TestExportRefusesDerivedOperations(t *testing.T) {
	_, err := llvm.Export(t.Context(), testenv.Parse(t, "func @f(%x: f32) -> f32 {\nentry:\n  %y: f32 = sin %x\n  ret %y\n}"))
	assert.ErrorContains(t, err, "sin has no form in LLVM IR")
}

func TestOutlineGivesLLVMAboutTheSameWork(t *testing.T) {
	testenv.Tool(t, "llc-22")
	f := gen.Shader(1, 2000).Func("f")
	phis := -len(f.ParamTypes)
	for _, block := range f.Blocks {
		phis += block.Params.Len()
	}
	outline := llvm.Outline([]*ir.Func{f})
	theirs, theirPhis, err := llvm.CountWork(t.Context(), outline)
	require.NoError(t, err)
	assert.InEpsilon(t, len(f.Instrs)+phis, theirs, 0.35)
	assert.InEpsilon(t, phis, theirPhis, 0.25)
	_, _, err = llvm.TimePasses(t.Context(), outline)
	assert.NoError(t, err)
}
