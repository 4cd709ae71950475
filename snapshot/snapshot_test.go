package snapshot_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/snapshot"
)

var update = flag.Bool("update", false, "record the snapshots anew")

func TestProjectSnapshots(t *testing.T) {
	dir := testenv.Path(t, "testdata", "snapshots")
	snapshot.Test(t, dir, snapshot.Options{Update: *update})
	for _, c := range testenv.Cases(t) {
		assert.Contains(t, read(t, filepath.Join(dir, c.Name+".txtar")), "-- input --\n"+source(t, c.Name)+"-- ir --\n")
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func source(t *testing.T, name string) string {
	return read(t, testenv.Path(t, "testdata", "cases", name+".ir"))
}

// recorded writes a snapshot of an input in scope all, with the given sections, and returns its path.
func recorded(t *testing.T, input, sections string) string {
	path := filepath.Join(t.TempDir(), "case.txtar")
	require.NoError(t, os.WriteFile(path, []byte("-- options --\n--scope all\n-- input --\n"+input+sections), 0o600))
	snapshot.Test(t, path, snapshot.Options{Update: true})
	return path
}

// edit changes the first occurrence of some text in a snapshot and runs it.
func edit(t *testing.T, path, from, to string, options snapshot.Options) error {
	require.Contains(t, read(t, path), from)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(read(t, path), from, to, 1)), 0o600))
	results, err := snapshot.Run(t.Context(), path, options)
	require.NoError(t, err)
	return results[0].Err
}

func TestSmallEditGivesSmallDiff(t *testing.T) {
	path := recorded(t, source(t, "far-frame"), "-- ir --\n")
	err := edit(t, path, "entry:\n", "entry:\n  %999: i8 = add 1, 2\n", snapshot.Options{})
	mismatch, ok := errors.AsType[*snapshot.Mismatch](err)
	require.True(t, ok, err)
	assert.Equal(t, mismatch.Before.Registers+1, mismatch.After.Registers)
	assert.Len(t, regexp.MustCompile(`(?m)^[-+][^-+]`).FindAllString(mismatch.Diff, -1), 4, mismatch.Diff)
}

func TestUpdateDoesNotAcceptAWrongResult(t *testing.T) {
	path := recorded(t, source(t, "swap"), "")
	assert.EqualError(t, edit(t, path, "mul %a, 10", "mul %a, 11", snapshot.Options{Update: true}), "; run: f 1 -> 38: stage ssa gives 41")
	assert.NotContains(t, read(t, path), "mul $a, 11")
}

func TestFaultsInTheFile(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"--scope all", "--scope some", "in the options"},
		{"--scope all", "all", `"all" is not a flag`},
		{"-- ir --", "-- x86 --", `the section "x86"`},
		{"-- ir --", "-- stats --", `two sections "stats"`},
		{"-- input --", "-- source --", "no section -- input --"},
		{"ret %2", "ret %3", "input:17:"},
		{"f 1 -> 38", "f 1 38", "expected FUNC ARGS -> RESULT"},
	} {
		assert.ErrorContains(t, edit(t, recorded(t, source(t, "swap"), "-- ir --\n"), c.from, c.to, snapshot.Options{}), c.want)
	}
}

func TestCompositeArgumentsAndWindowsLineEnds(t *testing.T) {
	path := recorded(t, "; run: f {1, 2} -> { 1, 2 }\nfunc @f(%v: vec2<i32>) -> vec2<i32> {\nentry:\n  ret %v\n}\n", "")
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(read(t, path), "\n", "\r\n")), 0o600))
	snapshot.Test(t, path, snapshot.Options{})
}

func ExampleRun() {
	results, err := snapshot.Run(context.Background(), "../testdata/snapshots/swap.txtar", snapshot.Options{})
	if err != nil {
		fmt.Println(err)
	}
	for _, result := range results {
		fmt.Println(filepath.Base(result.Path), result.Err)
	}
	// Output: swap.txtar <nil>
}
