package reach

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// NewBySummaries is New without the plain walks that come first.
func NewBySummaries(f *ir.Func, tree *dom.Tree) (*Liveness, error) {
	l := &Liveness{Sets: Sets{impatient: true}}
	return l, l.Compute(f, tree, slices.Repeat([]bool{true}, len(f.Values)))
}
