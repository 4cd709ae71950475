package snapshot_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/snapshot"
)

func save(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func only(t *testing.T, path string, options snapshot.Options) snapshot.Result {
	results, err := snapshot.Run(t.Context(), path, options)
	require.NoError(t, err)
	require.Len(t, results, 1)
	return results[0]
}

func mismatchOf(t *testing.T, result snapshot.Result) (m *snapshot.Mismatch, changedLines int) {
	require.ErrorAs(t, result.Err, &m)
	return m, len(regexp.MustCompile(`(?m)^[-+]`).FindAllString(m.Diff, -1)) - 2
}

func section(t *testing.T, path, name string) string {
	for _, f := range txtar.Parse([]byte(read(t, path))).Files {
		if f.Name == name {
			return string(f.Data)
		}
	}
	return ""
}

// Every id and value after the new operation is numbered anew.
func TestOneMoreOperationInALargeShaderIsASmallDiff(t *testing.T) {
	testenv.Tool(t, "glslangValidator")
	source, dir := read(t, testenv.Path(t, "spirv", "testdata", "generated.comp")), t.TempDir()
	build := func(source string) {
		data, err := tool.Compile(t.Context(), "comp", source)
		require.NoError(t, err)
		save(t, filepath.Join(dir, "a.spv"), string(data))
	}
	build(source)
	snapshot.Test(t, dir, snapshot.Options{Update: true, Record: []string{"ir", "spirv", "vec4"}, Flags: "--registers 200"})
	require.Greater(t, strings.Count(read(t, filepath.Join(dir, "a.txtar")), "\n"), 4000)

	first := regexp.MustCompile(`(?m)^\s*hash = .*;$`).FindString(source)
	build(strings.Replace(source, first, first+"hash ^= 9u;", 1))
	mismatch, changed := mismatchOf(t, only(t, dir, snapshot.Options{}))
	assert.LessOrEqual(t, changed, 60, mismatch.Diff)
	assert.Len(t, mismatch.Funcs, 1)
}

// chain is a front end's module, without names: n branches, each around an operation. The one at extra has two.
func chain(t *testing.T, n, extra int) *ir.Module {
	m := ir.NewModule()
	b := ir.NewBuilder(m.Declare("chain", ir.I32, ir.I32))
	x := b.Arg(0)
	for i := range n {
		then, join := b.NewBlock(""), b.NewBlock("")
		joined := b.AddParam(join, ir.I32)
		b.Branch(b.Op(ir.OpSLt, ir.Bool, x, b.Const(ir.I32, uint64(i%50))), ir.Target{Block: then}, ir.Target{Block: join, Args: []ir.Value{x}})
		b.SetBlock(then)
		if i == extra {
			x = b.Op(ir.OpNot, ir.I32, x)
		}
		b.Jump(join, b.Op(ir.OpAdd, ir.I32, x, b.Const(ir.I32, uint64(i%7+1))))
		b.SetBlock(join)
		x = joined
	}
	b.Ret(x)
	require.NoError(t, b.Finish())
	return m
}

func TestModuleFromGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "chain.txtar")
	assert.ErrorIs(t, snapshot.RunModule(t.Context(), path, chain(t, 300, -1), snapshot.Options{}).Err, snapshot.ErrNotRecorded)
	snapshot.TestModule(t, path, chain(t, 300, -1), snapshot.Options{Update: true})
	snapshot.TestModule(t, path, chain(t, 300, -1), snapshot.Options{})
	snapshot.Test(t, path, snapshot.Options{})
	assert.Contains(t, section(t, path, "arm64"), "chain:")

	before := read(t, path)
	result := snapshot.RunModule(t.Context(), path, chain(t, 300, 20), snapshot.Options{})
	mismatch, changed := mismatchOf(t, result)
	assert.LessOrEqual(t, changed, 60, mismatch.Diff)
	assert.True(t, result.NeedsUpdate())
	assert.True(t, strings.HasSuffix(mismatch.Error(), "\nchanged: @chain"))

	// The names depend on the input alone, and the diff is that between the two files.
	fresh := filepath.Join(t.TempDir(), "chain.txtar")
	snapshot.TestModule(t, fresh, chain(t, 300, 20), snapshot.Options{Update: true})
	snapshot.TestModule(t, path, chain(t, 300, 20), snapshot.Options{Update: true})
	assert.Equal(t, read(t, fresh), read(t, path))
	assert.Equal(t, udiff.Unified(path, path, before, read(t, path)), mismatch.Diff)
}

func TestManyScatteredChangesGiveTheShortestDiff(t *testing.T) {
	path, changed := filepath.Join(t.TempDir(), "a.txtar"), 0
	lines := snapshot.Section{Name: "lines", Emit: func(context.Context, *ir.Module, coalesce.Options) (text []byte, _ error) {
		for i := range 5000 {
			if changed == 0 || i%10 != 0 {
				text = fmt.Appendln(text, i%997)
			}
		}
		return text, nil
	}}
	snapshot.TestModule(t, path, chain(t, 1, -1), snapshot.Options{Update: true, Sections: []snapshot.Section{lines}})
	changed = 1
	_, changed = mismatchOf(t, snapshot.RunModule(t.Context(), path, chain(t, 1, -1), snapshot.Options{Sections: []snapshot.Section{lines}}))
	assert.Equal(t, 500, changed)
}

func TestOwnSections(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.txtar")
	run := func(name, text string, err error) error {
		emit := func(_ context.Context, m *ir.Module, options coalesce.Options) ([]byte, error) {
			return fmt.Appendf(nil, "%s in scope %s\r\n%s", m.Funcs[0].Name, options.Scope, text), err
		}
		options := snapshot.Options{Update: true, Flags: "--scope all", Sections: []snapshot.Section{{Name: name, Emit: emit}}}
		return snapshot.RunModule(t.Context(), path, chain(t, 1, -1), options).Err
	}
	require.NoError(t, run("metal", "kernel", nil))
	assert.Equal(t, "chain in scope all\nkernel\n", section(t, path, "metal"))
	assert.ErrorContains(t, only(t, path, snapshot.Options{Update: true}).Err, `the section "metal" is not one of`)
	assert.ErrorContains(t, run("metal", "", errors.New("no doubles")), `in the section "metal": no doubles`)
	assert.ErrorContains(t, run("metal", "-- ir --\n", nil), "would start another")
	assert.ErrorContains(t, run("ir", "", nil), "not built in")
	assert.Equal(t, "chain in scope all\nkernel\n", section(t, path, "metal"))
}

func TestSPIRVIsRecordedAndMustStay(t *testing.T) {
	dir := t.TempDir()
	input, path := filepath.Join(dir, "a.spv"), filepath.Join(dir, "a.txtar")
	save(t, input, read(t, testenv.Path(t, "spirv", "testdata", "features-optimised.spv")))
	snapshot.Test(t, dir, snapshot.Options{Update: true, Record: []string{"spirv"}})
	assert.Contains(t, section(t, path, "spirv"), "%main = OpFunction %void None")
	assert.NotContains(t, section(t, path, "spirv"), "OpPhi")
	assert.Empty(t, section(t, path, "arm64"))
	assert.ErrorContains(t, only(t, dir, snapshot.Options{Flags: "--spec size=5"}).Err, "[6]f32")

	require.NoError(t, os.Remove(input))
	result := only(t, dir, snapshot.Options{Update: true})
	assert.ErrorContains(t, result.Err, "its input a.spv is gone")
	assert.False(t, result.NeedsUpdate())
}

func TestNothingToTestFails(t *testing.T) {
	dir := t.TempDir()
	_, err := snapshot.Run(t.Context(), dir, snapshot.Options{Update: true})
	assert.ErrorContains(t, err, "holds no snapshots")
	save(t, filepath.Join(dir, "a.ir"), "func @f(i32) -> i32\n")
	assert.ErrorContains(t, only(t, dir, snapshot.Options{Update: true}).Err, "nothing to test")
}

// The files are as commit 5e97836 wrote them, and must stay so.
func TestReleasedSnapshotsOpenAndUpdate(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/released")))
	results, err := snapshot.Run(t.Context(), dir, snapshot.Options{})
	require.NoError(t, err)
	require.Len(t, results, 3)
	for _, result := range results {
		assert.True(t, result.Err == nil || result.NeedsUpdate(), result.Err)
	}
	snapshot.Test(t, dir, snapshot.Options{Update: true})
	snapshot.Test(t, dir, snapshot.Options{})
	for _, result := range results {
		old := txtar.Parse([]byte(read(t, filepath.Join("testdata/released", filepath.Base(result.Path)))))
		assert.True(t, strings.HasPrefix(read(t, result.Path), string(old.Comment)+"-- options --\n"+string(old.Files[0].Data)))
		for _, f := range old.Files {
			assert.NotEmpty(t, section(t, result.Path, f.Name), f.Name)
		}
	}
	assert.Equal(t, section(t, "testdata/released/alone.txtar", "input"), section(t, filepath.Join(dir, "alone.txtar"), "input"))
	assert.Equal(t, "fibonacci.spv\n", section(t, filepath.Join(dir, "fibonacci.txtar"), "file"))
}

func TestGoToolsAreNotLinked(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), "golang.org/x/tools/txtar")
	assert.NotContains(t, string(out), "golang.org/x/tools/go/")
}

func TestMachineFunctionsKeepTheirDiffsLocalToo(t *testing.T) {
	dir := t.TempDir()
	build := func(extra int) {
		text, n := "machine m {\n  file b[4] bytes 8\n  class word: b\n}\nfunc @f {\nb1:\n  %0: word at b1 = args\n", 0
		for i := range 200 {
			if i == extra {
				text, n = text+fmt.Sprintf("  %%%d: word = extra %%%d\n", n+1, n), n+1
			}
			text, n = text+fmt.Sprintf("  %%%d: word = step%d %%%d\n", n+1, i, n), n+1
		}
		save(t, filepath.Join(dir, "a.ir"), text+fmt.Sprintf("  ret %%%d at b1\n}\n", n))
	}
	build(-1)
	snapshot.Test(t, dir, snapshot.Options{Update: true})
	build(10)
	mismatch, changed := mismatchOf(t, only(t, dir, snapshot.Options{}))
	assert.LessOrEqual(t, changed, 60, mismatch.Diff)
	assert.Equal(t, []string{"f"}, mismatch.Funcs)
}
