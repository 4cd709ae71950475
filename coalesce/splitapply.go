package coalesce

import (
	"cmp"
	"context"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// split turns to the function with some live ranges split, and goes back if that saves nothing.
func (c *Context) split(ctx context.Context) error {
	p, s := &c.problem, &c.splitter
	whole, cost := p.f, c.moveCost
	if cost == 0 {
		return nil
	}
	s.find(p, &c.groups, c.cycles.cuts)
	if len(s.splits) == 0 {
		return nil
	}
	if err := c.regroup(ctx, s.apply()); err != nil || c.moveCost < cost {
		return err
	}
	return c.group(ctx, whole, p.options, true)
}

// apply returns the function with a copy for each split, which its edges then pass. The two share their edges.
func (s *splitter) apply() *ir.Func {
	f, splits := s.f, s.splits
	slices.SortStableFunc(splits, func(a, b split) int { return cmp.Compare(a.before, b.before) })
	out := *f
	out.Source, out.Blocks = f, slices.Clone(f.Blocks)
	out.Values, out.Operands = withRoom(f.Values, len(splits)), withRoom(f.Operands, len(splits))
	out.Instrs = make([]ir.Instr, 0, len(f.Instrs)+len(splits))
	for b := range out.Blocks {
		old, start := f.Blocks[b].Instrs, int32(len(out.Instrs))
		for ; len(splits) > 0 && splits[0].before < old.End; splits = splits[1:] {
			out.Instrs = append(out.Instrs, f.Instrs[old.Start:splits[0].before]...)
			old.Start = splits[0].before
			s.appendCopy(&out, &splits[0])
		}
		out.Instrs = append(out.Instrs, f.Instrs[old.Start:old.End]...)
		out.Blocks[b].Instrs = ir.Span{Start: start, End: int32(len(out.Instrs))}
	}
	for i := range out.Instrs {
		if result := out.Instrs[i].Result; result != ir.None {
			out.Values[result].Index = int32(i)
		}
	}
	return &out
}

// withRoom returns a copy of s that has room for n more elements.
func withRoom[T any](s []T, n int) []T { return append(make([]T, 0, len(s)+n), s...) }

func (s *splitter) appendCopy(out *ir.Func, c *split) {
	result, operand := ir.Value(len(out.Values)), int32(len(out.Operands))
	param := &s.f.Values[s.affinities[c.cuts[0]].Dst]
	out.Values = append(out.Values, ir.ValueDef{
		Type: param.Type, Kind: ir.Result, Block: c.block, Class: param.Class, Flags: param.Flags | ir.Addressed, Hint: param.Hint,
	})
	out.Operands = append(out.Operands, c.value)
	out.Instrs = append(out.Instrs, ir.Instr{Op: ir.OpCopy, Result: result, Args: ir.Span{Start: operand, End: operand + 1}, Pos: s.f.Instrs[c.before].Pos})
	for _, cut := range c.cuts {
		a := &s.affinities[cut]
		out.EdgeArgs(&out.Edges[a.Edge])[out.Values[a.Dst].Index] = result
	}
}
