package edit

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/ir"
)

// ForwardCopies returns f with each use of a copy reading what was copied, for a stage that is
// not bound by the source's variables. The copies stay, unread, so that every id holds.
func ForwardCopies(f *ir.Func) *ir.Func {
	var forest []int32 // union-find over values, in which a copy leads to its operand
	for i := range f.Instrs {
		if in := &f.Instrs[i]; IsForwarded(f, in) {
			if forest == nil {
				forest = graph.Singletons(nil, len(f.Values))
			}
			forest[in.Result] = graph.Find(forest, int32(f.Args(in)[0]))
		}
	}
	if forest == nil {
		return f
	}
	forwarded := *f
	forwarded.Operands, forwarded.Conventional = slices.Clone(f.Operands), false
	for i, v := range forwarded.Operands {
		forwarded.Operands[i] = ir.Value(graph.Find(forest, int32(v)))
	}
	return &forwarded
}

// IsForwarded reports whether ForwardCopies leaves an instruction unread. It spares
// a constant that is copied in order to be edited: that is best done once, where it stands.
func IsForwarded(f *ir.Func, copied *ir.Instr) bool {
	if copied.Op != ir.OpCopy {
		return false
	}
	result, operand := &f.Values[copied.Result], &f.Values[f.Args(copied)[0]]
	return result.Type == operand.Type && (result.Flags&ir.Addressed == 0 || !operand.IsLiteral())
}
