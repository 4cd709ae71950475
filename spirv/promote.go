package spirv

import (
	"strings"

	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// declareVariable gives a local that does not escape its variable of the builder, which is the nth of the function.
func (r *funcReader) declareVariable(l *local, n int) {
	name := r.nameOf(l.id)
	if isTemporary(name) {
		name = ""
	}
	l.variable = r.b.Declare(l.typ.value, name)
	def := r.b.VariableDef(l.variable)
	r.qualify(def, l.typ, l.flags)
	def.Variable = int32(n) + 1
	// These are stored where the input stores them, and not at each of the edges and updates that come to need them.
	if def.Flags&ir.Pinned == 0 && (l.edits > 0 || l.stores > 1 && l.typ.traits&holdsArray != 0) {
		def.Flags |= ir.Addressed
	}
}

// isTemporary reports whether a variable's name is one that glslang or DXC gives to its own.
func isTemporary(name string) bool {
	switch name {
	case "param", "indexable", "tempArg", "tempReturn", "swizzleTemp", "flattenTemp":
		return true
	}
	return strings.HasPrefix(name, "param.var.") || strings.HasPrefix(name, "temp.var.") || strings.HasPrefix(name, "@")
}

// place returns where p leads, for an access of type t. It is good until the next call of values.
func (r *funcReader) place(p *path, t ir.Type) promote.Place {
	r.pathIDs = r.pathIndices(r.pathIDs[:0], p)
	return promote.At(r.locals[p.local].variable, t, r.values(r.pathIDs)...)
}

// get returns what p holds, as a value of type t.
func (r *funcReader) get(p *path, t *typeInfo) ir.Value {
	if p.parent < 0 {
		return r.b.Get(r.locals[p.local].variable)
	}
	part := r.place(p, t.value).Load(r.b, t.value)
	r.qualify(r.b.Def(part), t, 0)
	r.extracts = append(r.extracts, part)
	return part
}

func (r *funcReader) loadPath(in spv.Inst, p *path) {
	t := r.typeAt(in[1])
	if v := r.get(p, t); p.parent < 0 {
		r.forward(in, v, t, ir.NonUniform)
	} else {
		r.describe(v, in, t)
	}
}

// storePath turns a store into an assignment, of an update if it is to a part.
func (r *funcReader) storePath(p *path, v ir.Value) {
	l := &r.locals[p.local]
	if p.parent < 0 {
		r.b.Set(l.variable, v)
		return
	}
	update := r.place(p, r.f.Type(v)).Store(r.b, v)
	r.qualify(r.b.Def(update), l.typ, l.flags)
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
