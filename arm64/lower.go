package arm64

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/isel"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/pass/inline"
	"github.com/coalesce/coalesce/internal/pass/relayout"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/ir"
)

// lower leaves only what instruction selection takes, in the roots and in what they still call.
func (c *Context) lower(ctx context.Context, m *ir.Module, roots []int32) (*ir.Module, *shader.Layout, error) {
	m, err := c.passes.Run(ctx, m,
		inline.Pass(inline.Small, roots),
		relayout.Pass,
		simplify.Pass(isel.Target()),
	)
	if err != nil {
		return nil, nil, err
	}
	isRoot := make([]bool, len(m.Funcs))
	for _, root := range roots {
		isRoot[root] = true
	}
	// An entry point that was not asked for is a function like any other.
	m.Entries = slices.DeleteFunc(slices.Clone(m.Entries), func(e ir.EntryPoint) bool { return !isRoot[e.Func] })
	return shader.Lower(m)
}
