package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

func TestGLSLGetsShorterAndKeepsNamesAndLoops(t *testing.T) {
	testenv.Tool(t, "spirv-cross")
	for _, set := range []corpus.Set{corpus.Gio, corpus.GioLines, corpus.Transitions, corpus.TransitionsOptimised} {
		corpus.Shaders(t, set)
		without, with, err := readBothWays(t.Context(), set)
		require.NoError(t, err)
		assert.Less(t, with.locals, without.locals, set)
		assert.Less(t, with.copies, without.copies/2, set)
		assert.GreaterOrEqual(t, 100*with.named, 98*without.named, set)
		assert.GreaterOrEqual(t, with.loops, without.loops, set)
		assert.LessOrEqual(t, with.empty, without.empty, set)
	}
}
