package explain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
)

func TestEveryCopyHasACause(t *testing.T) {
	for seed := range uint64(300) {
		options := coalesce.Options{Scope: coalesce.Scope(seed % 3), Names: coalesce.NamePolicy(seed / 3 % 3), Effort: coalesce.EffortFast}
		a, err := New(t.Context(), gen.Random(seed, gen.Config{Qualified: seed%2 == 0}).Func("f"), options)
		require.NoError(t, err)
		var cost int64
		for _, c := range a.Copies() {
			cost += c.Cost
			reasons := strings.Join(c.Reasons, "\n")
			if !strings.Contains(reasons, "is kept alive by") {
				require.Regexp(t, "qualifiers|--names separate|ran out of steps", reasons, "seed %d", seed)
				assert.False(t, a.Stats.Proven() && a.Totals.Early == 0 && strings.Contains(reasons, "ran out of steps"), "seed %d: an optimum leaves no needless copy", seed)
			}
		}
		if a.Totals.Early == 0 {
			assert.Len(t, a.Copies(), a.Stats.Copies)
			assert.Equal(t, a.Stats.Cost, cost)
		}
	}
}

func TestClashAgreesWithLiveness(t *testing.T) {
	for seed := range uint64(40) {
		a, err := New(t.Context(), gen.Random(seed, gen.Config{Blocks: 6}).Func("f"), coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore})
		require.NoError(t, err)
		for i, r := range a.Registers {
			for _, s := range a.Registers[:i] {
				want := false
				for _, x := range r.Members {
					for _, y := range s.Members {
						want = want || a.Live.Interfere(x, y)
					}
				}
				p, q := a.clash(a.spansOf(r.Members...), a.spansOf(s.Members...))
				require.Equal(t, want, p != ir.None && a.Live.Interfere(p, q), "seed %d", seed)
			}
		}
	}
}

func TestADistantUseIsNotSearchedFor(t *testing.T) {
	a, err := New(t.Context(), gen.NestOfCopies.Build(6*maxSearch).Func("f"), coalesce.Options{})
	require.NoError(t, err)
	assert.Contains(t, a.Text(), "is kept alive by its use in `")
	for _, c := range a.Copies() {
		assert.Contains(t, strings.Join(c.Reasons, "\n"), "is kept alive by")
	}
}
