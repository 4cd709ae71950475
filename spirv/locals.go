package spirv

import (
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
	if p := &m.paths[m.ids[id].index]; !m.locals[p.local].escapes {
		return p
	}
	return nil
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
	r.addPath(in[2], path{local: int32(len(r.locals)), parent: -1, typ: t})
	r.locals = append(r.locals, local{id: in[2], typ: t, flags: r.ids[in[2]].flags, pointers: 1, stores: int32(len(in) - 4)})
}

func (r *funcReader) addPath(id uint32, p path) {
	r.declare(id, pathID, len(r.paths))
	r.paths = append(r.paths, p)
}

// surveyUses notes what an instruction does with pointers into locals. All but a few uses let the address escape.
func (r *funcReader) surveyUses(in spv.Inst) {
	first := 0 // the words before it are accounted for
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
	// Arithmetic takes no pointers, bitcasts aside. If it is given one, reading its operands fails.
	if first == len(in) || coreOp(in.Op()) != ir.OpInvalid && in.Op() != spv.OpBitcast {
		return
	}
	r.indices, _ = r.operandIDs(r.indices, in)
	for _, i := range r.indices {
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
	if r.kind(id) == pathID {
		r.locals[r.ownPath(id).local].escapes = true
	}
}

// ownPath returns the path of an id of that kind, which must be of this function.
func (r *funcReader) ownPath(id uint32) *path {
	p := &r.paths[r.ids[id].index]
	if int(p.local) < r.firstLocal {
		r.fail("%%%d is a variable of another function", id)
	}
	return p
}

// promoted is pathAt for a pointer that the function at hand uses.
func (r *funcReader) promoted(id uint32) *path {
	if r.pathAt(id) == nil {
		return nil
	}
	return r.ownPath(id)
}

// accessed returns the local that a pointer leads into, or nil. A local is NonUniform
// if anything loaded from it or stored to it is: glslang decorates only those.
func (r *funcReader) accessed(pointer, value uint32) (l *local, isWhole bool) {
	p := r.promoted(pointer)
	if p == nil {
		return nil, false
	}
	r.locals[p.local].flags |= r.id(value).flags & ir.NonUniform
	return &r.locals[p.local], p.parent < 0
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
	if r.locals[base.local].pointers++; len(in) == 4 {
		r.declare(in[2], pathID, int(r.ids[in[3]].index))
		return true
	}
	t := base.typ
	for _, index := range in[4:] {
		member := uint64(whole)
		if r.isFixed(index) {
			member = r.constantAt(index).bits
		}
		if t = r.partType(t, member); t == nil {
			return false
		}
	}
	r.addPath(in[2], path{base.local, r.ids[in[3]].index, int32(r.at), t})
	return true
}

// declareLocals ends the survey, and gives each local that does not escape a variable of the builder.
func (r *funcReader) declareLocals() {
	if len(r.locals) == r.firstLocal {
		return
	}
	for _, r.at = range r.phis {
		if in := r.inst(r.at); r.typeAt(in[1]).value.Scalar() == ir.Invalid {
			for _, id := range in[3:] {
				r.escape(id)
			}
		}
	}
	r.b.GrowVariables(len(r.locals)-r.firstLocal, 0)
	for i := r.firstLocal; i < len(r.locals); i++ {
		if l := &r.locals[i]; !l.escapes {
			r.declareVariable(l, i-r.firstLocal)
		}
	}
}
