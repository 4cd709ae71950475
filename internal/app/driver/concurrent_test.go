package driver

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/internal/test/gen"
)

// TestConcurrentStagesShareOneModule says most under go test -race.
func TestConcurrentStagesShareOneModule(t *testing.T) {
	for seed := range uint64(6) {
		in := &Input{Name: "random", Module: gen.Random(seed, gen.Config{})}
		var jobs []Options
		for _, format := range []Format{IR, SSA, ARM64, Vec4, HTML} {
			jobs = append(jobs, Options{Emit: format, Check: true, Stats: true, Vec4Registers: 1000})
			for _, f := range in.Bodies() {
				jobs = append(jobs, Options{Emit: format, Func: f.Name, Vec4Registers: 1000})
			}
		}
		compile := func(o Options) string {
			out, err := Compile(t.Context(), in, o)
			if !assert.NoError(t, err) {
				return ""
			}
			page, err := report.Page(out.Report)
			assert.NoError(t, err)
			return string(out.Code) + string(out.Stats.JSON()) + string(page)
		}
		together := make([]string, len(jobs))
		var group sync.WaitGroup
		for i, o := range jobs {
			group.Go(func() { together[i] = compile(o) })
		}
		group.Wait()
		for i, o := range jobs {
			require.Equal(t, compile(o), together[i], "seed %d, %s of %q", seed, o.Emit, o.Func)
		}
	}
}
