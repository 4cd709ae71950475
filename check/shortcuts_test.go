package check

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// The oracle walks back from each block and requires every path to meet the shortcut's end first.
func TestShortcutsSkipNothingThatMatters(t *testing.T) {
	taken := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		n := 2 + random.IntN(30)
		var trace Trace
		preds, matters, made := make([][]int32, n), make([]bool, n), random.IntN(n)
		for b := range n {
			trace.Block(b)
			if matters[b] = random.IntN(8) == 0; matters[b] || b == 0 {
				trace.Clobber(0)
			}
			for _, to := range []int{b + 1, b + random.IntN(9) - 4, random.IntN(8 * n)} {
				if to >= 0 && to < n && random.IntN(8) > 0 {
					trace.Edge(to)
					preds[to] = append(preds[to], int32(b))
				}
			}
		}
		matters[0], matters[made] = true, true
		s := newShortcuts(&trace)
		for b := range int32(n) {
			end := s.skip(b, 0, int32(made))
			if end == b {
				continue
			}
			taken++
			seen := map[int32]bool{b: true, end: true}
			for queue := []int32{b}; len(queue) > 0; queue = queue[1:] {
				require.False(t, matters[queue[0]], "seed %d: from %d to %d past %d", seed, b, end, queue[0])
				for _, pred := range preds[queue[0]] {
					if !seen[pred] {
						seen[pred], queue = true, append(queue, pred)
					}
				}
			}
		}
	}
	require.Greater(t, taken, 3000)
}

func TestAShortcutCrossesLoopsAndDiamonds(t *testing.T) {
	const repeats = 1000
	var trace Trace
	for i := range repeats {
		head := 1 + 4*i
		for b, targets := range [][]int{{head}, {head + 1, head + 3}, {head + 2, head}, {head}} {
			trace.Block(head - 1 + b)
			for _, to := range targets {
				trace.Edge(to)
			}
		}
	}
	require.Zero(t, newShortcuts(&trace).skip(4*repeats, Nowhere, 0))
}
