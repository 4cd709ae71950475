package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// local is a Function variable that may be promoted.
type local struct {
	id       uint32
	typ      *typeInfo
	variable ir.Variable
	declare  int32 // the offset of its DebugDeclare, or 0
	flags    ir.Flags
	escapes  bool

	pointers         int32 // instructions that yield one into it
	loads, stores    int32 // of the whole
	partLoads, edits int32
}

// path is a pointer to a local or to a part of one.
type path struct {
	id     uint32
	local  int32
	parent int32 // the path that the access chain continues; -1 for the whole local
	chain  int32 // its offset
	typ    *typeInfo
}

// pathAt returns the path that a pointer is, or nil if it does not point into a promoted variable.
func (m *Module) pathAt(id uint32) *path {
	if m.kind(id) != pathID {
		return nil
	}
	return &m.paths[m.ids[id].index]
}

// pathIndices appends the ids of all the indices of p. Its depth is at most that of a type.
func (m *Module) pathIndices(ids []uint32, p *path) []uint32 {
	if p.parent < 0 {
		return ids
	}
	return append(m.pathIndices(ids, &m.paths[p.parent]), m.inst(int(p.chain))[4:]...)
}

func (r *funcReader) addLocal(in spv.Inst) {
	if r.KeepVariables || in.Op() != spv.OpVariable {
		return
	}
	// Its parameters could not be variables. Nor could they be phis, which may not
	// be given every logical pointer that a variable may: not an undefined one, for instance.
	t := r.pointee(in[1])
	if t == nil || t.traits&(unstorable|holdsVolatile) != 0 || r.ids[in[2]].marks&volatile != 0 {
		return
	}
	r.banned &^= t.traits & laidOut // a module that has such a variable is not bound by the ban
	r.addPath(path{id: in[2], local: int32(len(r.locals)), parent: -1, typ: t})
	r.locals = append(r.locals, local{id: in[2], typ: t, flags: r.ids[in[2]].flags, pointers: 1, stores: int32(len(in) - 4)})
}

func (r *funcReader) addPath(p path) {
	r.declare(p.id, pathID, len(r.paths))
	r.paths = append(r.paths, p)
}

// surveyUses notes what an instruction does with pointers into locals. All but a few uses let the address escape.
func (r *funcReader) surveyUses(in spv.Inst) {
	first := 1 // the words before it are accounted for
	switch in.Op() {
	case spv.OpLoad:
		if len(in) == 4 || in[4]&spv.Volatile == 0 {
			first = 4
			r.noteLoad(in[3], in[2])
		}
	case spv.OpStore:
		if len(in) == 3 || in[3]&spv.Volatile == 0 {
			first = 2
			r.noteStore(in[1], in[2])
		}
	case spv.OpCopyMemory:
		if len(in) == 3 && !r.isUntyped(in[1]) && !r.isUntyped(in[2]) {
			first = 3
			r.noteStore(in[1], in[2])
		}
	case spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpCopyObject:
		if r.extendPath(in) {
			first = 4
		}
	case spv.OpExtInst:
		if r.isDebug(in) && in[debugNumber] == spv.DebugDeclare && len(in) >= debugIndices {
			if p := r.pathAt(in[debugOperand]); p != nil && p.parent < 0 {
				r.locals[p.local].declare, first = int32(r.at), debugOperand+1
			}
		}
	}
	if !slices.ContainsFunc(in[first:], func(word uint32) bool { return r.kind(word) == pathID }) {
		return
	}
	indices, _ := r.operandIDs(&r.finder, in)
	for _, i := range indices {
		if i >= first {
			r.escape(in[i])
		}
	}
}

// isUntyped reports whether an id is defined with a pointer type that the IR has no pointer for.
func (r *funcReader) isUntyped(id uint32) bool {
	at := int(r.id(id).at)
	return at != 0 && spv.Op(r.words[at]).Info().Result == 2 && r.pointee(r.words[at+1]) == nil
}

func (r *funcReader) escape(id uint32) {
	if p := r.promoted(id); p != nil {
		r.locals[p.local].escapes = true
	}
}

// promoted is pathAt for a pointer that the function at hand uses. During the survey, its local may yet escape.
func (r *funcReader) promoted(id uint32) *path {
	if r.kind(id) != pathID {
		return nil
	}
	index := int(r.ids[id].index)
	if index < r.firstPath {
		r.fail("%%%d is a variable of another function", id)
	}
	return &r.paths[index]
}

// accessed returns the local that a pointer leads into, or nil. A local is NonUniform
// if anything loaded from it or stored to it is: glslang decorates only those.
func (r *funcReader) accessed(pointer, value uint32) (l *local, isWhole bool) {
	p := r.promoted(pointer)
	if p == nil {
		return nil, false
	}
	l = &r.locals[p.local]
	if value < uint32(len(r.ids)) {
		l.flags |= r.ids[value].flags & ir.NonUniform
	}
	return l, p.parent < 0
}

func (r *funcReader) noteLoad(pointer, result uint32) {
	if l, isWhole := r.accessed(pointer, result); isWhole {
		l.loads++
	} else if l != nil {
		l.partLoads++
	}
}

func (r *funcReader) noteStore(pointer, value uint32) {
	l, isWhole := r.accessed(pointer, value)
	if l == nil {
		return
	}
	if isWhole {
		l.stores++
	} else {
		l.edits++
	}
}

// extendPath follows an access chain or a copy of a pointer, and reports whether it could.
func (r *funcReader) extendPath(in spv.Inst) bool {
	base := r.promoted(in[3])
	if base == nil {
		return false
	}
	r.locals[base.local].pointers++
	if len(in) == 4 {
		r.addPath(path{in[2], base.local, base.parent, base.chain, base.typ})
		return true
	}
	t := base.typ
	for _, index := range in[4:] {
		member := uint64(whole)
		if r.isFixed(index) {
			member = r.constantAt(index).bits
		}
		t = r.partType(t, member)
		if t == nil {
			return false
		}
	}
	r.addPath(path{in[2], base.local, r.ids[in[3]].index, int32(r.at), t})
	return true
}

// declareLocals ends the survey, and gives each local that does not escape a variable of the builder.
func (r *funcReader) declareLocals() {
	if len(r.locals) == r.firstLocal {
		return
	}
	for _, phi := range r.phis {
		r.at = int(phi.at)
		if in := r.inst(r.at); r.typeAt(in[1]).value.Scalar() == ir.Invalid {
			for _, id := range in[3:] {
				r.escape(id)
			}
		}
	}
	for _, p := range r.paths[r.firstPath:] {
		if r.locals[p.local].escapes {
			r.declare(p.id, otherID, 0)
		}
	}
	r.b.GrowVariables(len(r.locals)-r.firstLocal, 0)
	for i := r.firstLocal; i < len(r.locals); i++ {
		if l := &r.locals[i]; !l.escapes {
			r.declareVariable(l, i-r.firstLocal)
		}
	}
}
