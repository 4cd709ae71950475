// Package regalloc gives the values of a machine function registers and slots, for any machine.
package regalloc

import "context"

// Context holds the memory that allocation needs.
type Context struct{}

// Allocate allocates f.
func Allocate(ctx context.Context, f *Func, options Options) (*Result, error) {
	return new(Context).Allocate(ctx, f, options)
}

// Allocate is the function Allocate. The result is valid until the next call.
func (c *Context) Allocate(_ context.Context, f *Func, _ Options) (*Result, error) {
	return nil, f.errorAt(0, nil, "no machine is supported yet")
}
