package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/corpus"
)

func TestVec4BeatsIR2(t *testing.T) {
	for _, in := range []vec4Input{{"Gio", corpus.Gio, false}, {"optimised", corpus.TransitionsOptimised, false}, {"inlined", corpus.Transitions, true}} {
		t.Run(in.name, func(t *testing.T) {
			corpus.Shaders(t, in.set) // skips for want of a program
			var totals vec4Totals
			require.NoError(t, totals.addInput(t.Context(), in))
			assert.LessOrEqual(t, 10*totals.ours, 6*totals.theirs)
			assert.GreaterOrEqual(t, 100*totals.near, 95*totals.funcs)
			assert.Less(t, totals.moves, totals.theirMoves)
		})
	}
}
