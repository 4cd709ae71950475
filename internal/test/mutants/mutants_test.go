// Package mutants shows that the tests and --check can fail: it plants one plausible
// fault at a time, through the go command's overlays, and expects it to be noticed.
package mutants

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

var (
	plantAll = flag.Bool("plant", false, "plant every fault, which takes many minutes")
	some     = flag.Int("some", 0, "plant so many faults of each list")
	turn     = flag.Uint64("turn", 0, "the seed that chooses those")
)

// fault replaces text that occurs once in a file. The tests of the package judge must then fail.
type fault struct{ name, file, right, wrong, judge string }

// overlay returns the flag that makes the go command build with the fault.
func (f fault) overlay(t *testing.T) string {
	path := testenv.Path(t, f.file)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), f.right), "the fault %q no longer fits %s", f.name, f.file)
	faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, os.WriteFile(faulty, []byte(strings.Replace(string(source), f.right, f.wrong, 1)), 0o600))
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: faulty}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, replace, 0o600))
	return "-overlay=" + overlay
}

// plant runs a subtest for each fault that the flags choose.
func plant(t *testing.T, faults []fault, test func(*testing.T, fault)) {
	if !*plantAll {
		faults = slices.Clone(faults)
		rand.New(rand.NewPCG(*turn, 0)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		faults = faults[:min(*some, len(faults))]
	}
	if len(faults) == 0 {
		t.Skip("no fault was planted; pass -some 2, as .ci/run does, or -plant for all")
	}
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) { test(t, f) })
	}
}

func TestEveryFaultStillFitsTheCode(t *testing.T) {
	for _, f := range slices.Concat(faults, writerFaults) {
		t.Run(f.name, func(t *testing.T) { f.overlay(t) })
	}
}

func TestEveryFaultIsCaught(t *testing.T) {
	plant(t, faults, func(t *testing.T, f fault) {
		output, err := judge(t, f, f.overlay(t))
		require.Error(t, err, "the fault survived")
		require.Regexp(t, "--- FAIL|panic:", output, "the faulty code did not get as far as a test")
		failed := "" // all of them, after a panic outside a test
		if match := regexp.MustCompile(`--- FAIL: (\w+)`).FindStringSubmatch(output); match != nil {
			failed = "^" + match[1] + "$"
		}
		t.Log("caught by", failed)
		output, err = judge(t, f, "-run="+failed)
		require.NoError(t, err, "the test fails without the fault too:\n%s", output)
	})
}

func judge(t *testing.T, f fault, flag string) (string, error) {
	output, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-failfast", "-timeout=3m", flag, testenv.Path(t, f.judge)).CombinedOutput()
	return string(output), err
}

// The first fault is always planted: it shows that the flag reaches the proof.
func TestTheCommandChecksTheModuleThatItWrites(t *testing.T) { checkRefuses(t, writerFaults[0]) }

func TestCheckCatchesFaultsOfPromotionAndTheWriter(t *testing.T) {
	plant(t, writerFaults[1:], checkRefuses)
}

// checkRefuses builds the command with a fault. It must write some module without complaint, and with --check refuse to.
func checkRefuses(t *testing.T, f fault) {
	dir := t.TempDir()
	command := filepath.Join(dir, "coalesce")
	output, err := exec.CommandContext(t.Context(), "go", "build", f.overlay(t), "-o", command, testenv.Path(t, "cmd", "coalesce")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	inputs, err := filepath.Glob(testenv.Path(t, "spirv", "testdata", "*.spv"))
	require.NoError(t, err)
	for _, input := range inputs {
		for _, options := range []string{"--scope phi", "--scope composite --names ignore", "--scope all --names ignore"} {
			args := append(strings.Fields(options), input, "--emit", "spirv", "-o")
			output, _ := exec.CommandContext(t.Context(), command, append(args, filepath.Join(dir, "refused.spv"), "--check")...).CombinedOutput()
			if !strings.Contains(string(output), "check failed") {
				_ = os.Remove(filepath.Join(dir, "refused.spv")) // it may not have been written
				continue
			}
			t.Logf("%s", output)
			require.NoFileExists(t, filepath.Join(dir, "refused.spv"))
			require.NoError(t, exec.CommandContext(t.Context(), command, append(args, filepath.Join(dir, "wrong.spv"))...).Run())
			return
		}
	}
	t.Fatal("--check accepted every module")
}
