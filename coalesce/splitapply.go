package coalesce

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
)

// apply returns the function with a copy for each split, which its edges then pass.
func (s *splitter) apply() *ir.Func {
	f, splits := s.f, s.splits
	slices.SortStableFunc(splits, func(a, b split) int { return cmp.Compare(a.before, b.before) })
	e := edit.New(f)
	e.Begin(len(splits))
	e.Out.Source, e.Out.Conventional = f, f.Conventional
	at, next := int32(0), 0
	for in := range e.Instrs() {
		for ; next < len(splits) && splits[next].before == at; next++ {
			param := &f.Values[s.affinities[splits[next].cuts[0]].Dst]
			result := e.Add(ir.ValueDef{Type: param.Type, Class: param.Class, Flags: param.Flags | ir.Addressed, Hint: param.Hint})
			e.Emit(ir.Instr{Op: ir.OpCopy, Result: result, Pos: in.Pos}, splits[next].value)
		}
		e.Copy(in)
		at++
	}
	out := e.Finish()
	for i, c := range splits {
		for _, cut := range c.cuts {
			a := &s.affinities[cut]
			out.EdgeArgs(&out.Edges[a.Edge])[f.Values[a.Dst].Index] = ir.Value(len(f.Values) + i)
		}
	}
	return out
}
