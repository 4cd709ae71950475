package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
)

// Options steer an allocation. The zero Options are the defaults.
type Options struct {
	// Names says how ValueDef.Variable bears on which values coalescing joins.
	Names  coalesce.NamePolicy
	Effort coalesce.Effort
	// Budget, by file, keeps all but fixed operands, and what is on its way to them in a passing register, below that register number.
	// The default, 0, is no limit.
	Budget []int
}

func (o *Options) check(f *Func) error {
	if len(o.Budget) > len(f.Machine.Files) || slices.ContainsFunc(o.Budget, func(n int) bool { return n < 0 }) {
		return f.errorf("%v is no budget for the %d files of the machine", o.Budget, len(f.Machine.Files))
	}
	return nil
}
