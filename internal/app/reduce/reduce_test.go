package reduce

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

func TestShrinksToTheCause(t *testing.T) {
	needsCycleMove := func(text []byte) bool {
		m, err := ir.Parse("", text)
		require.NoError(t, err, "valid input must stay valid")
		plans, err := phielim.EliminateModule(t.Context(), m, coalesce.Options{})
		require.NoError(t, err)
		for _, plan := range plans {
			if plan != nil && plan.Totals.CycleMoves > 0 {
				return true
			}
		}
		return false
	}
	reduced := 0
	for seed := range uint64(8) {
		for _, m := range []*ir.Module{gen.Random(seed, gen.Config{}), gen.Shader(seed, 300)} {
			if text := m.Text(); needsCycleMove(text) {
				small := Text(t.Context(), text, needsCycleMove)
				assert.True(t, needsCycleMove(small))
				assert.LessOrEqual(t, bytes.Count(small, []byte("\n")), 20, "%s", small)
				reduced++
			}
		}
	}
	assert.Greater(t, reduced, 4)
}

func TestTextThatDoesNotParseIsReducedByLines(t *testing.T) {
	small := Text(t.Context(), []byte("a\nb\nc\nd\ne\n"), func(text []byte) bool { return bytes.ContainsRune(text, 'b') && bytes.ContainsRune(text, 'e') })
	assert.Equal(t, "b\ne\n", string(small))
}

func TestInterruptKeepsTheBestSoFar(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	small := Text(ctx, []byte("a\nb\nc\nd\n"), func(text []byte) bool {
		if len(text) > 0 {
			interrupt()
		}
		return len(text) > 0
	})
	assert.Equal(t, "c\nd\n", string(small))
}
