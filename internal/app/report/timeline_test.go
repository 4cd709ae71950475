package report

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

func TestEveryResultThatIsReadHasABarUpToItsRead(t *testing.T) {
	reads := 0
	for seed := range uint64(100) {
		f := mir.Named(machgen.Random(seed, machgen.Config{Divergent: seed%2 == 0, Tuples: true, Halves: seed%3 == 0, Blocks: 12}))
		r, err := new(regalloc.Context).Allocate(t.Context(), f.Func, regalloc.Options{})
		require.NoError(t, err)
		require.Len(t, DescribeMachine(f, r, nil).Copies, len(r.Edits))
		listing := f.Lines(r)
		chart := newTimeline(f, r, nil, listing)
		for _, row := range chart.Rows {
			for i := 1; i < len(row.Bars); i++ {
				require.LessOrEqual(t, row.Bars[i-1].To, row.Bars[i].From, "seed %d, row %s", seed, row.Label)
			}
		}
		isResult := map[regalloc.Value]bool{} // a parameter or a copy may be undefined, and then is nowhere
		for i, o := range f.Operands {
			isResult[o.Value] = isResult[o.Value] || o.Writes && r.Locs[i].IsReg()
		}
		for point, l := range listing {
			for _, a := range chart.accesses(l) {
				if a.writes || !isResult[a.value] {
					continue
				}
				reads++
				reaches := func(b *bar) bool { return b.From < point && point <= b.To && slices.Contains(b.Values, a.value) }
				require.True(t, slices.ContainsFunc(chart.Rows[a.row].Bars, reaches), "seed %d: %s in %s", seed, l.Text, chart.Rows[a.row].Label)
			}
		}
	}
	require.Greater(t, reads, 1000)
}
