package spirv

import (
	"slices"
	"strings"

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
		r.extracts = append(r.extracts, ir.Value(r.ids[in[2]].index))
	}
}

// storePath turns a store into an assignment, of an update if it is to a part.
func (r *funcReader) storePath(p *path, v ir.Value) {
	l := &r.locals[p.local]
	if p.parent >= 0 {
		r.args = append(r.pathArgs(p), v)
		v = r.derive(ir.OpUpdate, l.typ, l.flags, r.args...)
	}
	r.b.Set(l.variable, v)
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
