// Package snapshot runs regression tests on recorded allocations.
//
// A snapshot is a txtar file that holds options, an input, and what the
// pipeline made of it:
//
//	-- options --
//	--scope all --names prefer --effort fast
//	-- input --
//	; run: twice 21 -> 42
//	func @twice(%x: i32) -> i32 {
//	entry:
//	  %x.1: i32 = add %x, %x
//	  ret %x.1
//	}
//	-- stats --
//	@twice: values 2, registers 1, copies 0, cost 0
//
// One call checks a folder of them, and go test -update records them anew:
//
//	var update = flag.Bool("update", false, "record the snapshots anew")
//
//	func TestShaders(t *testing.T) {
//		snapshot.Test(t, "testdata", snapshot.Options{Update: *update})
//	}
//
// [TestModule] takes the input from a front end instead, and [Options.Sections] add
// the output of a caller's own emitter. The command coalesce test does the same
// without Go. docs/snapshots.md describes the sections.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/ir"
)

const extension = ".txtar"

// Options steer a run. The zero Options only compare.
type Options struct {
	// Update records what differs instead of failing on it. A wrong "; run:"
	// line and a failed check are still errors, and leave the file as it is.
	Update bool
	// Flags, if set, are each snapshot's options, such as "--scope all".
	Flags string
	// Record lists built-in sections that each snapshot must have, such as "spirv".
	// A new snapshot gets these in place of the usual ones.
	Record []string
	// Sections are the caller's own, which each snapshot must have.
	Sections []Section
}

// Section is a part of a snapshot that the caller makes.
type Section struct {
	Name string
	// Emit returns the text for a module, given the snapshot's options. The module is
	// read from the snapshot's input, so its values have the names that they have
	// there. Emit may be called for several snapshots at once, and must not change the module.
	Emit func(ctx context.Context, m *ir.Module, options coalesce.Options) ([]byte, error)
}

// Result is the outcome for one snapshot.
type Result struct {
	Path    string
	Updated *Mismatch // what an update changed, or nil
	Err     error     // nil if it passed; a *Mismatch if only the recorded output differs
}

// Totals are the main figures of a snapshot, summed over its functions. For machine
// functions, Copies are the moves, Cost counts all edits, and Registers are those of all files.
type Totals struct{ Copies, Cost, Registers int64 }

// Mismatch is how today's output differs from a snapshot.
type Mismatch struct {
	Diff          string // unified, from the file as it is to the file as an update would write it
	Before, After Totals
	Funcs         []string // the functions that have a line in Diff, without their @
}

// Change returns the change in the totals, such as "copies 2 -> 3 (+1), cost 16 -> 24 (+8), registers 3".
func (m *Mismatch) Change() string {
	figure := func(before, after int64) string {
		if before == after {
			return fmt.Sprint(after)
		}
		return fmt.Sprintf("%d -> %d (%+d)", before, after, after-before)
	}
	return fmt.Sprintf("copies %s, cost %s, registers %s",
		figure(m.Before.Copies, m.After.Copies), figure(m.Before.Cost, m.After.Cost), figure(m.Before.Registers, m.After.Registers))
}

// Error returns the change in the totals, the diff, and the functions that changed.
func (m *Mismatch) Error() string {
	text := "the output differs: " + m.Change() + "\n" + strings.TrimSuffix(m.Diff, "\n")
	if len(m.Funcs) > 0 {
		text += "\nchanged: " + driver.Printable("@"+strings.Join(m.Funcs, ", @"))
	}
	return text
}

// ErrNotRecorded is the error for an input that has no snapshot yet.
var ErrNotRecorded = errors.New("the snapshot does not exist yet")

// NeedsUpdate reports whether the snapshot failed in a way that an update would accept.
func (r Result) NeedsUpdate() bool {
	_, differs := errors.AsType[*Mismatch](r.Err)
	return differs || errors.Is(r.Err, ErrNotRecorded)
}

// T is the part of *testing.T that Test uses.
type T interface {
	Context() context.Context
	Errorf(format string, args ...any)
	Helper()
}

// Test is Run for a Go test: it fails t for each snapshot that fails.
func Test(t T, path string, options Options) {
	t.Helper()
	results, err := Run(t.Context(), path, options)
	if err != nil {
		t.Errorf("%v", err)
	}
	for _, result := range results {
		report(t, result)
	}
}

// TestModule is RunModule for a Go test.
func TestModule(t T, path string, m *ir.Module, options Options) {
	t.Helper()
	report(t, RunModule(t.Context(), path, m, options))
}

func report(t T, result Result) {
	t.Helper()
	if result.NeedsUpdate() {
		t.Errorf("%s: %v\nif that is as it should be, run the test with Options.Update set, as by go test -update", result.Path, result.Err)
	} else if result.Err != nil {
		t.Errorf("%s: %v", result.Path, result.Err)
	}
}

// RunModule checks the snapshot at path, whose name must end in .txtar, with m as its input.
func RunModule(ctx context.Context, path string, m *ir.Module, options Options) Result {
	switch {
	case filepath.Ext(path) != extension:
		return Result{Path: path, Err: fmt.Errorf("a snapshot's name ends in %s", extension)}
	case m == nil:
		return Result{Path: path, Err: errors.New("the module is nil")}
	}
	return run(ctx, path, m, options)
}

// Run checks, in parallel, the snapshot at path or every snapshot below it.
// The results are sorted by path. It is an error if there is none.
//
// A file NAME.ir or NAME.spv is the input of the snapshot NAME.txtar beside it, which an
// update creates. The snapshot fails if that file is gone.
func Run(ctx context.Context, path string, options Options) ([]Result, error) {
	paths, err := find(path)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(paths))
	err = parallel.Each(ctx, len(paths), func(_ *struct{}, i int) error {
		results[i] = run(ctx, paths[i], nil, options)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func find(root string) (paths []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, errors.Unwrap(err))
	}
	if info.IsDir() {
		root = filepath.Clean(root) + string(filepath.Separator) // follows a link
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && !entry.IsDir() && (ext == extension || slices.Contains(driver.Extensions(), ext)) {
			paths = append(paths, strings.TrimSuffix(path, ext)+extension)
		}
		return err
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s holds no snapshots (%s) and no inputs for any (%s)", root, extension, strings.Join(driver.Extensions(), ", "))
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
