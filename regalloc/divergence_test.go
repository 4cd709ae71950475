package regalloc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/wave"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// Lanes that broke out in one round still wait when the others all return in a later one.
func TestTheWaveComesBackForLanesThatLeftALoop(t *testing.T) {
	r := allocateText(t, `
		jump loop
		loop:
		branch quit, body
		quit:
		ret
		body divergent:
		branch latch, done
		latch:
		jump loop
		done:
		ret`)
	text := string(mir.Text(mir.Named(r.Func)))
	assert.Contains(t, text, `"ret in line 12" wave b5`)
	assert.Contains(t, text, `" b4, lane b5, wave b5`)
	assert.Contains(t, text, `" b1, wave b5`)
	for seed := range uint64(50) {
		require.NoError(t, wave.Run(r, seed))
	}
}

func TestAnEdgeThatOnlyTheWaveReachesHasAWeight(t *testing.T) {
	r := allocateText(t, `
		jump lane done, wave detour
		detour:
		jump done
		done:
		ret`)
	for e, edge := range r.Edges {
		assert.InDelta(t, 1, edge.Weight, 0, "edge %d", e)
	}
}
