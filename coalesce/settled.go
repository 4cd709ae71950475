package coalesce

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// findSettled marks the variables that leave nothing to decide, and so need no live ranges: they
// stay, no two of their values are live together, and no other value could join them.
// In code as an author wrote it, that is nearly all of them.
func (s *scope) findSettled() {
	f := s.f
	s.settled = s.settled[:0]
	if len(s.kept) == 0 || !f.Conventional {
		return
	}
	s.settled = scratch.Zeroed(s.settled, int(s.variables)+1)
	for _, variable := range s.kept {
		s.settled[variable] = true
	}
	for _, results := range [...][]ir.Value{s.updates, s.copies} {
		for _, v := range results {
			s.unsettle(s.operand(v), v)
		}
	}
	for b := ir.Entry + 1; int(b) < len(f.Blocks); b++ {
		for i, param := range f.Params(b) {
			if !s.wanted[param] || s.keeps(&f.Values[param]) {
				continue
			}
			for _, e := range f.In(b) {
				s.unsettle(f.EdgeArgs(&f.Edges[e])[i], param)
			}
		}
	}
}

// unsettle is given the ends of an affinity.
func (s *scope) unsettle(src, dst ir.Value) {
	a, b := &s.f.Values[src], &s.f.Values[dst]
	if s.wanted[src] && s.wanted[dst] && (!s.keeps(a) || !s.keeps(b)) {
		s.settled[a.Variable], s.settled[b.Variable] = false, false
	}
}

func (s *scope) isSettled(def *ir.ValueDef) bool {
	return len(s.settled) > 0 && s.settled[def.Variable]
}
