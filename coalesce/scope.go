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
	needed    bool       // there is a phi, or something in scope
	chains    chains
}

func (s *scope) choose(f *ir.Func, options Options) error {
	s.f, s.options = f, options
	// This loop runs for every function, so it is written to need no branch.
	var kinds [16]int32
	flags, variables := ir.Flags(0), int32(0)
	for v := range f.Values {
		def := &f.Values[v]
		kinds[def.Kind%16]++
		flags |= def.Flags
		variables = max(variables, def.Variable)
	}
	if kinds[ir.Register] > 0 {
		return f.Errorf(f.Pos, "the function has registers: it is phi-free already, and coalescing needs SSA")
	}
	s.values, s.variables = int(kinds[ir.Param]+kinds[ir.Result]), variables
	s.wanted = scratch.Zeroed(s.wanted, len(f.Values))
	hasPhis := int(kinds[ir.Param]) > len(f.ParamTypes)
	hasMarks := flags&ir.Addressed != 0 || variables > 0
	if hasMarks || options.Scope == ScopeAll {
		s.chooseMarked()
	}
	for b := ir.Entry + 1; hasPhis && int(b) < len(f.Blocks); b++ {
		for _, param := range f.Params(b) {
			s.chooseLikePhi(param)
		}
	}
	s.chooseResults()
	s.needed = hasPhis || hasMarks || len(s.updates) > 0 || options.Scope == ScopeAll
	s.chains.follow(s)
	return nil
}

// chooseMarked takes the values that are in scope whatever defines them.
func (s *scope) chooseMarked() {
	all := s.options.Scope == ScopeAll
	for v := range ir.Value(len(s.f.Values)) {
		switch def := &s.f.Values[v]; {
		case def.Kind != ir.Param && def.Kind != ir.Result || def.Flags&ir.Pinned != 0:
		case all || def.Variable != 0 && (def.Kind == ir.Param || s.keeps(def)):
			s.wanted[v] = true
		case def.Flags&ir.Addressed != 0:
			s.chooseLikePhi(v)
		}
	}
}

func (s *scope) chooseResults() {
	s.updates, s.copies = s.updates[:0], s.copies[:0]
	for i := range s.f.Instrs {
		switch in := &s.f.Instrs[i]; in.Op {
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
