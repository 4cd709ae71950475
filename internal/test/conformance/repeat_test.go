package conformance

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/corpus"
)

var runs = flag.Int("runs", 3, "how often to compile each real shader; the runs take turns at 1, 2 and 8 threads")

// The test is not parallel, because the number of threads is the whole process's.
func TestRealShadersPassTheCheckerAndRepeat(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	first := map[string][sha256.Size]byte{}
	for run := range *runs {
		threads := []int{1, 2, 8}[run%3]
		runtime.GOMAXPROCS(threads)
		for _, set := range corpus.Sets() {
			for _, shader := range corpus.Shaders(t, set) {
				for _, stage := range checkedStages() {
					name := fmt.Sprintf("%s/%s to %s with %+v", set, shader.Name, stage.Emit, stage.Options)
					code, err := compile(t.Context(), shader.SPIRV, stage.Emit, stage.Options)
					require.NoError(t, err, name)
					if run == 0 {
						first[name] = sha256.Sum256(code)
					}
					require.Equal(t, first[name], sha256.Sum256(code), "%s, run %d at %d threads", name, run, threads)
				}
			}
		}
	}
}

func checkedStages() []driver.Options {
	stages := []driver.Options{
		{Emit: driver.ARM64},
		{Emit: driver.Vec4},
		{Emit: driver.IR, Options: coalesce.Options{Scope: coalesce.ScopeAll, Effort: coalesce.EffortExact}},
	}
	for _, options := range settings {
		stages = append(stages, driver.Options{Emit: driver.SPIRV, Options: options})
	}
	return stages
}
