package corpus_test

import (
	"cmp"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/corpus"
)

func TestSetsAreWhole(t *testing.T) {
	want := map[corpus.Set]int{corpus.Gio: 25, corpus.GioOptimised: 25, corpus.GioCompute: 7, corpus.GioLines: 7, corpus.GioDebug: 7}
	for _, set := range append([]corpus.Set{corpus.GioCompute}, corpus.Sets()...) {
		t.Run(string(set), func(t *testing.T) {
			assert.Len(t, corpus.Shaders(t, set), cmp.Or(want[set], 125))
		})
	}
}

func TestUniformsHoldTheDefaults(t *testing.T) {
	shaders := corpus.Shaders(t, corpus.TransitionsOptimised)
	i := slices.IndexFunc(shaders, func(s corpus.Shader) bool { return s.Name == "squareswire" })
	type block struct {
		Progress, Ratio float32
		Squares         [2]int32
		Direction       [2]float32
		Smoothness      float32
	}
	var got block
	_, err := binary.Decode(shaders[i].Uniforms(0.25, 1.5), binary.LittleEndian, &got)
	require.NoError(t, err)
	assert.Equal(t, block{0.25, 1.5, [2]int32{10, 10}, [2]float32{1, -0.5}, 1.6}, got)
}
