package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// sweeper drops the instructions that have no effect and whose results no effect depends on.
type sweeper struct{ needed prune.Marker[value] }

func (s *sweeper) sweep(f *mach.Func) {
	s.markNeeded(f)
	needed, instrs, kept := s.needed.Live, f.Instrs, int32(0)
	for _, b := range f.Tree.Order {
		code, start := &f.Blocks[b].Instrs, kept
		for i := code.Start; i < code.End; i++ {
			if result := f.Selected[i].Result; needed[result] {
				instrs[kept], f.Facts[result].Index = instrs[i], kept
				kept++
			} else {
				forget(f, f.OperandsOf(int(i)))
			}
		}
		*code = ir.Span{Start: start, End: kept}
		if tuning.On(tuning.SinkArguments) {
			sinkArguments(f, b)
		}
	}
	f.Instrs = instrs[:kept]
}

func (s *sweeper) markNeeded(f *mach.Func) {
	needed := &s.needed
	needed.Reset(len(f.Values))
	markOperands := func(instr int32) {
		for k := f.Instrs[instr].Operands; k.Start < k.End; k.Start++ {
			needed.Mark(f.Operands[k.Start].Value)
		}
	}
	needed.Live[none] = true
	for i := range f.Selected {
		if in := &f.Selected[i]; in.Result == none || in.Kind >= mach.Modify || in.Op == asm.Ldar {
			markOperands(int32(i))
		}
	}
	for v := range needed.Pending() {
		switch facts := &f.Facts[v]; {
		case facts.Block == ir.NoBlock:
		case facts.Index >= 0:
			markOperands(facts.Index)
		default:
			for _, e := range f.Source.In(facts.Block) {
				if f.Tree.Reachable(f.Source.Edges[e].From) {
					needed.Mark(f.Args(int(e))[^facts.Index])
				}
			}
		}
	}
}

// forget leaves undefined the values that only a dropped instruction had. A dead parameter may still name its result.
func forget(f *mach.Func, operands []regalloc.Operand) {
	for _, o := range operands {
		if o.Writes || o.Constraint == regalloc.Optional {
			f.Values[o.Value] = regalloc.ValueDef{Kind: regalloc.Undefined, ID: int32(o.Value)}
		}
	}
}
