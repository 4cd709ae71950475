package regalloc

import "github.com/coalesce/coalesce/coalesce"

// Options steer an allocation. The zero Options are the defaults.
type Options struct {
	// Names says how ValueDef.Variable bears on which values coalescing joins.
	Names  coalesce.NamePolicy
	Effort coalesce.Effort
	// Budget, by file, keeps all but fixed operands below that register number. The default, 0, is no limit.
	Budget []int
}
