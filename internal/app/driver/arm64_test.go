package driver

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/ir"
)

func TestARM64StatisticsCountTheWholeListing(t *testing.T) {
	m, err := ir.Parse("count.ir", []byte(`
global @buffer: struct { i32 at 0 } storage binding 0, 0
entry count GLCompute @count size 8, 1, 1
func @count() {
entry:
  %at: ptr<i32> = access @buffer, 0
  store %at, 1
  ret
}`))
	require.NoError(t, err)
	out, err := Compile(t.Context(), &Input{Name: "count.ir", Module: m}, Options{Emit: ARM64, Stats: true, Prefix: "my_"})
	require.NoError(t, err)
	var names []string
	for _, f := range out.Stats {
		names = append(names, f.Name)
	}
	require.Equal(t, []string{"count", "count_dispatch_range", "count_dispatch"}, names)
	require.Len(t, regexp.MustCompile(`(?m)^\t[a-z]`).FindAll(out.Code, -1), int(out.Stats.Total().Get("instructions")))
}
