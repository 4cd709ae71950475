package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// sweeper drops the instructions that have no effect and whose results no effect depends on.
type sweeper struct{ needed prune.Marker[ir.Value] }

func (s *sweeper) sweep(f *mach.Func) {
	s.markNeeded(f)
	kept := int32(0)
	for _, b := range f.Tree.Order {
		start := kept
		for _, in := range f.Code(b) {
			if !s.needed.Live[in.Result] {
				f.Values[in.Result].Kind = ir.Undef // a dead parameter may still name it
				continue
			}
			f.Instrs[kept], f.Values[in.Result].Index = in, kept
			kept++
		}
		f.Blocks[b].Instrs = ir.Span{Start: start, End: kept}
		if tuning.On(tuning.SinkArguments) {
			sinkArguments(f, b)
		}
	}
	f.Instrs = f.Instrs[:kept]
}

func (s *sweeper) markNeeded(f *mach.Func) {
	needed := &s.needed
	needed.Reset(len(f.Values))
	for i := range f.Instrs {
		if in := &f.Instrs[i]; hasEffect(f, in) {
			needed.Mark(in.Result)
			needed.Mark(f.Args(in)...)
		}
	}
	for v := range needed.Pending() {
		switch def := &f.Values[v]; def.Kind {
		case ir.Result:
			needed.Mark(f.Args(&f.Instrs[def.Index])...)
		case ir.Param:
			for _, e := range f.In(def.Block) {
				if args := f.EdgeArgs(&f.Edges[e]); len(args) > 0 { // an edge that is never taken has none
					needed.Mark(args[def.Index])
				}
			}
		}
	}
}

func hasEffect(f *mach.Func, in *ir.Instr) bool {
	selected := f.Instr(in)
	return in.Result == ir.None || selected.Kind >= mach.Modify || selected.Op == asm.Ldar
}
