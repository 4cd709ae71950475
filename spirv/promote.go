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
	// Parameters of other unstorable types could be neither variables nor phis.
	t := r.pointee(in[1])
	if t == nil || t.traits&unstorable != 0 && r.IR.Types.Info(t.value).Kind != ir.PointerKind {
		return
	}
	r.addPath(in[2], path{local: int32(len(r.locals)), parent: -1, typ: t})
	r.locals = append(r.locals, local{id: in[2], typ: t, pointers: 1, stores: int32(len(in) - 4)})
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
			r.noteLoad(in[3])
		}
	case spv.OpStore:
		if len(in) == 3 || in[3]&spv.Volatile == 0 {
			first = 2
			r.noteStore(in[1])
		}
	case spv.OpCopyMemory:
		if len(in) == 3 {
			first = 3
			r.noteStore(in[1])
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
	if first == len(in) {
		return
	}
	r.indices, _ = r.operandIDs(r.indices, in)
	for _, i := range r.indices {
		if i >= first {
			r.escape(in[i])
		}
	}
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

func (r *funcReader) noteLoad(pointer uint32) {
	switch p := r.promoted(pointer); {
	case p == nil:
	case p.parent < 0:
		r.locals[p.local].loads++
	default:
		r.locals[p.local].partLoads++
	}
}

func (r *funcReader) noteStore(pointer uint32) {
	switch p := r.promoted(pointer); {
	case p == nil:
	case p.parent < 0:
		r.locals[p.local].stores++
	default:
		r.locals[p.local].edits++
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
		for _, id := range r.inst(r.at)[3:] {
			r.escape(id)
		}
	}
	r.b.GrowVariables(len(r.locals)-r.firstLocal, 0)
	for i := r.firstLocal; i < len(r.locals); i++ {
		if l := &r.locals[i]; !l.escapes {
			l.variable = r.b.Declare(l.typ.value, r.nameOf(l.id))
			qualify(r.b.VariableDef(l.variable), l.typ, r.ids[l.id].flags)
		}
	}
}

// pathArgs returns what a local holds, and then the indices of p.
func (r *funcReader) pathArgs(p *path) []ir.Value {
	r.pathIDs = r.pathIndices(r.pathIDs[:0], p)
	r.args = slices.Insert(r.values(r.pathIDs), 0, r.b.Get(r.locals[p.local].variable))
	return r.args
}

// derive emits an instruction that the module has no id for, but that Write will spell out.
func (r *funcReader) derive(op ir.Op, t *typeInfo, flags ir.Flags, args ...ir.Value) ir.Value {
	v := r.b.Op(op, t.value, args...)
	qualify(r.b.Def(v), t, flags)
	return v
}

func (r *funcReader) loadPath(in spv.Inst, p *path) {
	if p.parent < 0 {
		r.forward(in, r.b.Get(r.locals[p.local].variable), ir.NonUniform)
	} else {
		r.emit(ir.OpExtract, in, r.pathArgs(p)...)
		r.extracts = append(r.extracts, r.ids[in[2]].value)
	}
}

// storePath turns a store into an update or an assignment.
//
// A large or edited local must be written whole only where the input does so. Its
// value therefore goes to a register at once, in every scope, and not at each of
// the edges and updates that come to need it. A literal, or a value that cannot
// share the local's register, needs a copy for that.
func (r *funcReader) storePath(p *path, v ir.Value) {
	l := &r.locals[p.local]
	flags := r.ids[l.id].flags
	switch def := &r.f.Values[v]; {
	case p.parent >= 0:
		r.args = append(r.pathArgs(p), v)
		v = r.derive(ir.OpUpdate, l.typ, flags, r.args...)
	case l.edits == 0 && (l.typ.traits&holdsArray == 0 || l.stores < 2) || def.Kind == ir.Undef:
	case def.IsLiteral() || def.Flags != flags:
		v = r.derive(ir.OpCopy, l.typ, flags, v)
		fallthrough
	default:
		r.stored = append(r.stored, v)
	}
	r.b.Set(l.variable, v)
}

// markAddressed flags the values that Write needs in a variable.
func (r *funcReader) markAddressed() {
	f := r.f
	mark := func(v ir.Value) {
		if def := &f.Values[v]; (def.Kind == ir.Result || def.Kind == ir.Param) && def.Flags&ir.Pinned == 0 {
			def.Flags |= ir.Addressed
		}
	}
	for _, v := range r.stored {
		mark(r.b.Actual(v))
	}
	for _, v := range r.extracts {
		if args := f.Args(f.Def(v)); !r.isDirect(f, args) {
			mark(args[0])
		}
	}
}

// touchesLocal reports whether an instruction loads or stores a promoted variable.
func (m *Module) touchesLocal(in spv.Inst) bool {
	switch in.Op() {
	case spv.OpLoad:
		return m.pathAt(in[3]) != nil
	case spv.OpStore:
		return m.pathAt(in[1]) != nil
	case spv.OpCopyMemory:
		return m.pathAt(in[1]) != nil || m.pathAt(in[2]) != nil
	}
	return false
}

// isDirect reports whether OpCompositeExtract can stand for an extract with
// these operands, however the module is specialised.
func (m *Module) isDirect(f *ir.Func, args []ir.Value) bool {
	t := f.Type(args[0])
	for _, index := range args[1:] {
		id, info := f.Values[index].ID, m.IR.Types.Info(t)
		n, ok := f.Int(index)
		if !ok || n < 0 || n >= int64(info.Parts()) || !m.isFixed(id) {
			return false
		}
		t, _ = info.Part(int(n))
	}
	return m.typeOf(&f.Values[args[0]]).traits&specSized == 0
}
