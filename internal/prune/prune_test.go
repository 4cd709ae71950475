package prune_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/prune"
)

func TestADeadCycleStaysDead(t *testing.T) {
	operands := [][]int32{0: {1}, 1: {2, 1}, 2: {0}, 3: {4, 0}, 4: {3}}
	var m prune.Marker[int32]
	m.Reset(len(operands))
	m.Mark(0)
	var visited []int32
	for v := range m.Pending() {
		visited = append(visited, v)
		m.Mark(operands[v]...)
	}
	assert.Equal(t, []int32{0, 1, 2}, visited)
	assert.Equal(t, []bool{true, true, true, false, false}, m.Live)
}

// Phi i heads loop i of a nest. It is entered with value i-1, and the next loop passes back its own.
func TestAValueIsFollowedThroughANestOfAnyDepth(t *testing.T) {
	const depth, changed = 100, 101
	for _, innermost := range []int32{depth, changed} {
		var phis []prune.Phi[int32]
		for i := int32(1); i < depth; i++ {
			phis = append(phis, prune.Phi[int32]{Value: i, Args: []int32{i - 1, i + 1}})
		}
		phis = append(phis, prune.Phi[int32]{Value: depth, Args: []int32{depth - 1, innermost}})
		forest := graph.Singletons(nil, changed+1)
		want := slices.Clone(forest)
		if innermost != changed {
			clear(want[:depth+1])
		}
		prune.TrivialPhis(phis, forest)
		for v := range forest {
			assert.Equal(t, want[v], graph.Find(forest, int32(v)))
		}
	}
}
