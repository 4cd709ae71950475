package isel

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// sweeper drops the instructions that have no effect and whose results nothing reads. Going
// backwards it meets every read before the definition, but for what a loop passes to its header.
type sweeper struct {
	read   []bool // by value
	sinker sinker
}

func (s *sweeper) sweep(f *mach.Func) {
	s.read = scratch.Zeroed(s.read, len(f.Values))
	s.read[none] = true
	kept := int32(len(f.Instrs)) // they gather at the end
	for _, b := range slices.Backward(f.Tree.Order) {
		s.readArguments(f, b)
		block := &f.Blocks[b]
		block.Instrs = ir.Span{Start: s.sweepCode(f, block.Instrs, kept), End: kept}
		kept = block.Instrs.Start
	}
	f.Instrs = slices.Delete(f.Instrs, 0, int(kept))
	for _, b := range f.Tree.Order {
		f.Blocks[b].Instrs.Start -= kept
		f.Blocks[b].Instrs.End -= kept
		if tuning.On(tuning.SinkArguments) {
			s.sinker.sinkArguments(f, b)
		}
	}
}

func (s *sweeper) readArguments(f *mach.Func, b ir.Block) {
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		to := f.Edges[e].To
		params, backwards := f.Params(to), f.Tree.Index(to) <= f.Tree.Index(b)
		for i, arg := range f.Args(int(e)) {
			if backwards || s.read[params[i]] {
				s.read[arg] = true
			}
		}
	}
}

// sweepCode moves what it keeps of some instructions to just before end, and returns where that starts.
func (s *sweeper) sweepCode(f *mach.Func, span ir.Span, end int32) int32 {
	read, instrs, operands := s.read, f.Instrs, f.Operands
	code := instrs[span.Start:span.End]
	selected := f.Selected[span.Start:][:len(code)]
	for i := len(code) - 1; i >= 0; i-- {
		in, what := &code[i], &selected[i]
		if !read[what.Result] && what.Kind < mach.Modify && what.Op != asm.Ldar {
			forget(f, operands[in.Operands.Start:in.Operands.End])
			continue
		}
		for k := in.Operands.Start; k < in.Operands.End; k++ {
			read[operands[k].Value] = true
		}
		end--
		instrs[end] = *in
	}
	return end
}

// forget leaves undefined the values that only a dropped instruction had. A dead parameter may still name its result.
func forget(f *mach.Func, operands []regalloc.Operand) {
	for _, o := range operands {
		if o.Writes || o.Constraint == regalloc.Optional {
			f.Values[o.Value] = regalloc.ValueDef{Kind: regalloc.Undefined, ID: int32(o.Value)}
		}
	}
}
