package split

import (
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/ir"
)

const maxLeaves = 16

// splitTypes says which types are split in one function.
type splitTypes struct {
	types      *ir.Types
	target     *pass.Target
	unsplit    uint64      // a bit for each scalar, and for each vector that is known not to be split
	facts      []typeFacts // by type
	generation uint32      // counts functions, so that a module's many types need not be cleared for each
}

type typeFacts struct {
	generation uint32
	indexed    bool  // at run time, so it has to stay in one piece
	leaves     int16 // 0 if not yet known; whole if it is not split
}

const whole = -1

func (s *splitTypes) reset(f *ir.Func, target *pass.Target) {
	s.types, s.target = f.Module.Types, target
	s.generation++
	s.unsplit = 1<<(ir.F64+1) - 1
	for i := range f.Instrs {
		switch in := &f.Instrs[i]; in.Op {
		case ir.OpExtract:
			s.markIndexed(f, f.Args(in))
		case ir.OpUpdate:
			s.markIndexed(f, f.Args(in)[:in.Args.Len()-1])
		}
	}
}

// markIndexed is given a composite and the indices into it.
func (s *splitTypes) markIndexed(f *ir.Func, args []ir.Value) {
	t := f.Type(args[0])
	for _, index := range args[1:] {
		if t.IsVector() {
			return
		}
		info := s.types.Info(t)
		field, constant := f.Int(index)
		if info.Kind == ir.StructKind {
			t = info.Fields[field]
			continue
		}
		t = info.Elem
		if !constant {
			s.factsOf(info.Shape).indexed = true
		}
	}
}

func (s *splitTypes) factsOf(t ir.Type) *typeFacts {
	if int(t) >= len(s.facts) {
		s.facts = append(s.facts, make([]typeFacts, s.types.Len()-len(s.facts))...)
	}
	facts := &s.facts[t]
	if facts.generation != s.generation {
		*facts = typeFacts{generation: s.generation}
	}
	return facts
}

// IsSplit reports whether values of type t are held as their parts.
func (s *splitTypes) IsSplit(t ir.Type) bool { return s.unsplit>>t&1 == 0 && s.leaves(t) != whole }

// IsUnsplit reports at once whether three types are known to be scalars or whole vectors.
func (s *splitTypes) IsUnsplit(a, b, c ir.Type) bool {
	return s.unsplit>>a&(s.unsplit>>b)&(s.unsplit>>c)&1 != 0
}

func (s *splitTypes) leaves(t ir.Type) int16 {
	if s.factsOf(t).leaves == 0 {
		n := s.countLeaves(t)
		s.factsOf(t).leaves = n
		if n == whole && t.IsVector() {
			s.unsplit |= 1 << t
		}
	}
	return s.facts[t].leaves
}

func (s *splitTypes) countLeaves(t ir.Type) (n int16) {
	info := s.types.Info(t)
	if info.Parts() == 0 || t.IsVector() && (s.target.Whole == nil || s.target.Whole(t)) || s.factsOf(info.Shape).indexed {
		return whole
	}
	for i := range info.Parts() {
		switch part := s.PartType(t, i); {
		case s.IsSplit(part):
			n += s.leaves(part)
		case s.isAggregate(part):
			return whole
		default:
			n++
		}
		if n > maxLeaves {
			return whole
		}
	}
	return n
}

// isAggregate reports whether t is a composite other than a vector.
func (s *splitTypes) isAggregate(t ir.Type) bool {
	return t.Lanes() == 0 && s.types.Info(t).IsComposite()
}

// PartType returns the type of part i of a composite.
func (s *splitTypes) PartType(t ir.Type, i int) ir.Type {
	part, _ := s.types.Info(t).Part(i)
	return part
}

// AppendLeafTypes appends the types of a t's leaves.
func (s *splitTypes) AppendLeafTypes(leaves []ir.Type, t ir.Type) []ir.Type {
	if !s.IsSplit(t) {
		return append(leaves, t)
	}
	for i := range s.types.Info(t).Parts() {
		leaves = s.AppendLeafTypes(leaves, s.PartType(t, i))
	}
	return leaves
}
