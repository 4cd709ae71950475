package vec4

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/ir"
)

// forwardCopies returns f with each use of a copy reading what was copied, since lanes are
// not bound by the source's variables. The copies stay, unread, so that every id holds.
func forwardCopies(f *ir.Func) *ir.Func {
	var forest []int32 // union-find over values, in which a copy leads to its operand
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op == ir.OpCopy && isForwarded(f, in) {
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
	forwarded.Operands = slices.Clone(f.Operands)
	for i, v := range forwarded.Operands {
		forwarded.Operands[i] = ir.Value(graph.Find(forest, int32(v)))
	}
	return &forwarded
}

// isForwarded rules out a constant that is copied in order to be edited: that is best done once, where it stands.
func isForwarded(f *ir.Func, copied *ir.Instr) bool {
	result, operand := &f.Values[copied.Result], &f.Values[f.Args(copied)[0]]
	return result.Type == operand.Type && (result.Flags&ir.Addressed == 0 || !operand.IsLiteral())
}
