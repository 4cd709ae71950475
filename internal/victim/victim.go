// Package victim ranks the values that could leave a full register file, for
// every allocator that spills. The rule is Belady's: the one needed last goes
// first, and sooner still if it is cheap to let go.
package victim

import "math"

// Distance is how soon a value is needed, in instructions.
type Distance int64

const (
	// LoopExit is added for each loop that is left on the way, since that is further than anything in it (Braun and Hack 2009).
	LoopExit Distance = 1 << 32
	// Never is the distance of a value that is not read again.
	Never Distance = math.MaxInt64 >> 8
	// MaxLoops is how many of the loops around a place a search for the next use looks through.
	MaxLoops = 4
)

// Ease says how much sooner a value goes for what its eviction costs.
type Ease Distance

// The kinds of eviction.
const (
	NeedsStore Ease = 1
	Stored     Ease = 3 // already, or outside the loop at hand
	Remade     Ease = 8 // by one instruction
)

// Rank is greatest for the value to evict. Ease counts only within a loop.
func Rank(nextUse Distance, ease Ease) Distance {
	if nextUse >= LoopExit/2 {
		return nextUse
	}
	return nextUse * Distance(ease)
}
