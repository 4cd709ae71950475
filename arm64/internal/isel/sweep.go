package isel

import (
	"slices"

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
	s.markNeeded()
	kept := int32(0)
	for _, b := range s.tree.Order {
		start := kept
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			result := f.Instrs[i].Result
			if !s.needed[result] {
				f.Values[result].Kind = ir.Undef // a dead parameter may still name it
				continue
			}
			if kept != i {
				f.Instrs[kept], f.Values[result].Index = f.Instrs[i], kept
			}
			kept++
		}
		f.Blocks[b].Instrs = ir.Span{Start: start, End: kept}
		if tuning.On(tuning.SinkArguments) {
			s.sinkArguments(b)
		}
	}
	f.Instrs = f.Instrs[:kept]
}

// markNeeded goes backwards, so that most values are met after their uses. Only
// what a loop passes back is met before, and goes through the list of work.
func (s *Selector) markNeeded() {
	f, needed := &s.out, s.needed
	for _, b := range slices.Backward(s.tree.Order) {
		code := f.Code(b)
		for i := len(code) - 1; i >= 0; i-- {
			if in := &code[i]; needed[in.Result] || hasEffect(f, in) {
				needed[in.Result] = true
				for _, arg := range f.Args(in) {
					needed[arg] = true
				}
			}
		}
		for _, param := range f.Params(b) {
			if needed[param] {
				s.markSources(param, b)
			}
		}
	}
}

// markSources marks what a parameter of b depends on, as far back as b.
func (s *Selector) markSources(param ir.Value, b ir.Block) {
	f, passed := &s.out, s.tree.Index(b)
	need := func(v ir.Value) {
		if def := &f.Values[v]; !s.needed[v] && !def.IsLiteral() && s.tree.Index(def.Block) >= passed {
			s.work = append(s.work, v)
		}
		s.needed[v] = true
	}
	for s.work = append(s.work, param); len(s.work) > 0; {
		def := &f.Values[scratch.Pop(&s.work)]
		if def.Kind == ir.Result {
			for _, arg := range f.Args(&f.Instrs[def.Index]) {
				need(arg)
			}
			continue
		}
		for _, e := range f.In(def.Block) {
			if args := f.EdgeArgs(&f.Edges[e]); len(args) > 0 {
				need(args[def.Index])
			}
		}
	}
}

func hasEffect(f *mach.Func, in *ir.Instr) bool {
	selected := f.Instr(in)
	return in.Result == ir.None || selected.Kind >= mach.Modify || selected.Op == asm.Ldar
}
