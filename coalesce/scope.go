package coalesce

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// scope decides which values get registers.
type scope struct {
	f       *ir.Func
	options Options

	wanted    []bool     // by value
	updates   []ir.Value // their results
	copies    []ir.Value // their results
	values    int        // parameters and results
	variables int32      // the highest ValueDef.Variable
	kept      []int32    // the variable of each value that must stay in its own
	settled   []bool     // by variable, or empty
	needed    bool       // there is a phi, or something in scope
	chains    chains
}

func (s *scope) choose(f *ir.Func, options Options) error {
	s.f, s.options = f, options
	s.wanted = scratch.Sized(s.wanted, len(f.Values))
	kinds := s.chooseByKind()
	if kinds[ir.Register] > 0 {
		return f.Errorf(f.Pos, "the function has registers: it is phi-free already, and coalescing needs SSA")
	}
	s.values = int(kinds[ir.Param] + kinds[ir.Result])
	hasPhis := int(kinds[ir.Param]) > len(f.ParamTypes)
	for b := ir.Entry + 1; hasPhis && int(b) < len(f.Blocks); b++ {
		for _, param := range f.Params(b) {
			s.chooseLikePhi(param)
		}
	}
	s.chooseResults()
	s.needed = s.needed || hasPhis || len(s.updates) > 0 || options.Scope == ScopeAll
	s.chains.follow(s)
	s.findSettled()
	return nil
}

// chooseByKind takes the values that are in scope whatever defines them, and counts those of each kind.
func (s *scope) chooseByKind() (kinds [16]int32) {
	s.needed, s.variables, s.kept = false, 0, s.kept[:0]
	var byKind [16]bool
	byKind[ir.Param] = s.options.Scope == ScopeAll
	byKind[ir.Result] = s.options.Scope == ScopeAll
	values := s.f.Values
	wanted := s.wanted[:len(values)]
	for v := range values {
		def := &values[v]
		kinds[def.Kind%16]++
		wanted[v] = byKind[def.Kind%16]
		if (def.Variable != 0 || def.Flags&(ir.Addressed|ir.Pinned) != 0) && (def.Kind == ir.Param || def.Kind == ir.Result) {
			wanted[v] = s.isMarkedInScope(def)
		}
	}
	return kinds
}

func (s *scope) isMarkedInScope(def *ir.ValueDef) bool {
	s.variables = max(s.variables, def.Variable)
	s.needed = s.needed || def.Variable != 0 || def.Flags&ir.Addressed != 0
	switch {
	case def.Flags&ir.Pinned != 0:
		return false
	case s.keeps(def):
		s.kept = append(s.kept, def.Variable)
		return true
	case s.options.Scope == ScopeAll || def.Variable != 0 && def.Kind == ir.Param:
		return true
	}
	return def.Flags&ir.Addressed != 0 && s.covers(def.Type)
}

func (s *scope) chooseResults() {
	s.updates, s.copies = s.updates[:0], s.copies[:0]
	instrs := s.f.Instrs
	for i := range instrs {
		in := &instrs[i]
		switch in.Op {
		case ir.OpUpdate:
			s.chooseLikePhi(in.Result)
			s.updates = append(s.updates, in.Result)
		case ir.OpCopy:
			s.copies = append(s.copies, in.Result)
		case ir.OpUndef:
			s.wanted[in.Result] = false
		}
	}
}

// addCopies turns to f, whose further values are results of copies. All of them are in scope.
func (s *scope) addCopies(f *ir.Func) {
	for v := ir.Value(len(s.f.Values)); int(v) < len(f.Values); v++ {
		s.wanted, s.copies = append(s.wanted, true), append(s.copies, v)
		if len(s.chains.of) > 0 {
			s.chains.of = append(s.chains.of, chain{})
		}
	}
	s.f = f
}

// chooseLikePhi takes v if a phi of its type is in scope.
func (s *scope) chooseLikePhi(v ir.Value) {
	if def := &s.f.Values[v]; def.Flags&ir.Pinned == 0 && s.covers(def.Type) {
		s.wanted[v] = true
	}
}

func (s *scope) covers(t ir.Type) bool {
	return s.options.Scope != ScopeComposite || s.f.Module.Types.Info(t).IsComposite()
}

// keeps reports whether a value belongs to a variable that must stay as the source has it.
func (s *scope) keeps(def *ir.ValueDef) bool {
	if def.Variable == 0 || s.options.KeepGroups {
		return false
	}
	return def.Hint != 0 && s.options.Names != NamesIgnore || !s.covers(def.Type)
}

// operand returns what a copy copies, or the base of an update.
func (s *scope) operand(result ir.Value) ir.Value { return s.f.Args(s.f.Def(result))[0] }
