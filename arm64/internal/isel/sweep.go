package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// sweeper finds the values on which an effect depends.
type sweeper struct {
	needed []bool
	work   []ir.Value
}

// sweep drops the instructions that have no effect and whose results no effect depends on.
func (s *Selector) sweep() {
	f := &s.out
	s.needed = scratch.Zeroed(s.needed, len(f.Values))
	for i := range f.Instrs {
		if in := &f.Instrs[i]; hasEffect(f, in) {
			s.needed[in.Result] = true
			s.need(f.Args(in)...)
		}
	}
	for len(s.work) > 0 {
		switch def := &f.Values[scratch.Pop(&s.work)]; def.Kind {
		case ir.Result:
			s.need(f.Args(&f.Instrs[def.Index])...)
		case ir.Param:
			for _, e := range f.In(def.Block) {
				if args := f.EdgeArgs(&f.Edges[e]); len(args) > 0 {
					s.need(args[def.Index])
				}
			}
		}
	}
	kept := int32(0)
	for _, b := range s.tree.Order {
		start := kept
		for _, in := range f.Code(b) {
			if def := &f.Values[in.Result]; s.needed[in.Result] {
				f.Instrs[kept], def.Index = in, kept
				kept++
			} else {
				def.Kind = ir.Undef // a dead parameter may still name it
			}
		}
		f.Blocks[b].Instrs = ir.Span{Start: start, End: kept}
		if s.heuristics.Has(tuning.SinkArguments) {
			s.sinkArguments(b)
		}
	}
	f.Instrs = f.Instrs[:kept]
}

func (s *Selector) need(values ...ir.Value) {
	for _, v := range values {
		if !s.needed[v] {
			s.needed[v], s.work = true, append(s.work, v)
		}
	}
}

func hasEffect(f *mach.Func, in *ir.Instr) bool {
	selected := f.Instr(in)
	return in.Result == ir.None || selected.Kind >= mach.Modify || selected.Op == asm.Ldar
}
