// Package mutants shows that the tests can fail: it plants one plausible fault
// at a time, through the go command's overlays, and expects a test to notice.
package mutants

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

var plant = flag.Bool("plant", false, "run the tests against each fault, which takes minutes")

// fault replaces text that occurs once in a file. The tests of the package judge must then fail.
type fault struct{ name, file, right, wrong, judge string }

func TestEveryFaultIsCaught(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			path := testenv.Path(t, f.file)
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), f.right), "the fault no longer fits the code")
			if !*plant {
				return
			}
			faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
			require.NoError(t, os.WriteFile(faulty, []byte(strings.Replace(string(source), f.right, f.wrong, 1)), 0o600))
			replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: faulty}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, replace, 0o600))
			output, err := judge(t, f)
			require.NoError(t, err, "the tests fail without the fault:\n%s", output)
			output, err = judge(t, f, "-overlay", overlay)
			require.Error(t, err, "the fault survived")
			require.Regexp(t, "--- FAIL|panic:", output, "the faulty code did not get as far as a test")
		})
	}
}

func judge(t *testing.T, f fault, flags ...string) (string, error) {
	args := append([]string{"test", "-vet=off", "-failfast", "-timeout=3m"}, flags...)
	output, err := exec.CommandContext(t.Context(), "go", append(args, testenv.Path(t, f.judge))...).CombinedOutput()
	return string(output), err
}
