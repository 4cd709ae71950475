package check

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
)

// Error is a use that may read something other than it did in SSA, or code that
// does not match its source. It means a fault in the allocator, not in the input.
type Error ir.Error

// Error returns the place and the cause.
func (e *Error) Error() string {
	placed := ir.Error(*e)
	placed.Msg = "check failed: " + e.Msg
	return placed.Error()
}

func errorAt(f *ir.Func, pos ir.Pos, format string, args ...any) error {
	return &Error{File: f.File, Pos: pos, Func: f.Name, Msg: fmt.Sprintf(format, args...)}
}
