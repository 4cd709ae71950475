package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// pathArgs returns what a local holds, and then the indices of p.
func (r *funcReader) pathArgs(p *path) []ir.Value {
	r.pathIDs = r.pathIndices(r.pathIDs[:0], p)
	r.args = slices.Insert(r.values(r.pathIDs), 0, r.b.Get(r.locals[p.local].variable))
	return r.args
}

// derive emits an instruction that the module has no id for, but that Write will spell out.
func (r *funcReader) derive(op ir.Op, t *typeInfo, flags ir.Flags, args ...ir.Value) ir.Value {
	v := r.b.Op(op, t.value, args...)
	r.qualify(r.b.Def(v), t, flags)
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

// storePath turns a store into an update or an assignment. From is the id of v, or the pointer of an OpCopyMemory.
func (r *funcReader) storePath(p *path, v ir.Value, from uint32) {
	l := &r.locals[p.local]
	switch {
	case p.parent >= 0:
		r.args = append(r.pathArgs(p), v)
		v = r.derive(ir.OpUpdate, l.typ, l.flags, r.args...)
	case l.typ.traits&holdsArray != 0:
		v = r.assignArray(l, v, from)
	case l.edits > 0:
		v = r.settle(l, v, false)
	}
	r.b.Set(l.variable, v)
}

// assignArray returns the value that an assignment gives a local that holds an array.
// The input's own variables stay a possible allocation, so the best one copies no more than they do.
func (r *funcReader) assignArray(l *local, v ir.Value, from uint32) ir.Value {
	switch source := r.sourceOf(from); {
	case source != nil && source != l && r.needsAnchor(l, source, from):
		return r.anchor(l, v)
	case !l.changes():
		return v
	case source != nil:
		return r.settle(l, v, false)
	}
	taken := r.ids[from].marks&assigned != 0
	r.ids[from].marks |= assigned
	return r.settle(l, v, taken)
}

// needsAnchor reports whether one of two arrays may change while the other is still
// needed. It goes by the order of the text; either answer is correct.
func (r *funcReader) needsAnchor(to, source *local, from uint32) bool {
	return to.edits > 0 || source.changes() && (to.changes() || source.lastWrite > r.ids[from].at)
}

// sourceOf returns the local that an id points to or is loaded from as a whole, or nil.
func (r *funcReader) sourceOf(id uint32) *local {
	if in := r.words[r.ids[id].at:]; spv.Op(in[0]) == spv.OpLoad {
		id = in[3]
	}
	if p := r.pathAt(id); p != nil && p.parent < 0 {
		return &r.locals[p.local]
	}
	return nil
}

// settle sends a local's new value to a register at once, in every scope, and not
// at each of the edges and updates that come to need it. That takes a copy if the
// value is a literal, is taken by another local, or cannot share this one's register.
func (r *funcReader) settle(l *local, v ir.Value, taken bool) ir.Value {
	def := &r.f.Values[v]
	if def.Kind == ir.Undef {
		return v
	}
	if taken || def.IsLiteral() || def.Flags != l.flags {
		v = r.derive(ir.OpCopy, l.typ, l.flags, v)
	}
	r.stored = append(r.stored, v)
	return v
}

// anchor returns an update of v that changes nothing. If two arrays cannot share
// a register, the copy can then stay where the input has it, instead of moving to each of the edits.
func (r *funcReader) anchor(l *local, v ir.Value) ir.Value {
	args, t := []ir.Value{v}, l.typ
	for ; len(t.parts) > 0; t = r.partType(t, 0) {
		args = append(args, r.number(0))
	}
	part := r.pin(r.derive(ir.OpExtract, t, 0, args...))
	return r.derive(ir.OpUpdate, l.typ, l.flags, append(args, part)...)
}

// isAnchorPart reports whether v is the part that an anchor takes out and puts back.
func isAnchorPart(f *ir.Func, v ir.Value) bool {
	in := f.Def(v)
	return in != nil && in.Op == ir.OpExtract && f.Values[v].ID == 0 && f.Values[v].Flags&ir.Pinned != 0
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
