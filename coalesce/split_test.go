package coalesce_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// A copy shares a point with the instruction before it, so it may meet a little more than it would at a point of its own.
func TestLivenessAfterSplittingIsThatOfTheSplitFunction(t *testing.T) {
	var c coalesce.Context
	split := 0
	for seed := range uint64(150) {
		f := gen.Random(seed, gen.Config{Copies: seed%2 == 0}).Func("f")
		a, err := c.Allocate(t.Context(), f, coalesce.Options{Scope: coalesce.ScopeAll, Split: true})
		require.NoError(t, err)
		if a.Func == f {
			continue
		}
		split++
		require.NoError(t, a.Func.Verify())
		fresh, err := reach.New(a.Func, &c.Tree)
		require.NoError(t, err)
		require.Subset(t, fresh.Values, c.Live.Values)
		for _, x := range c.Live.Values {
			for _, y := range c.Live.Values {
				want, got := fresh.Interfere(x, y), c.Live.Interfere(x, y)
				if isCopy := max(x, y) >= ir.Value(len(f.Values)); got != want && (want || !isCopy) {
					t.Fatalf("%s interferes with %s: want %t\n%s", a.Func.Describe(x), a.Func.Describe(y), want, a.Func)
				}
			}
		}
	}
	require.Greater(t, split, 10)
}
