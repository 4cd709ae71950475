package spirv

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

func (w *funcWriter) typeID(v ir.Value) uint32 { return w.typeOf(&w.f.Values[v]).id }

// own returns the id that defines v in the output, or 0 if v is only ever in a register, or nowhere.
func (w *funcWriter) own(v ir.Value) uint32 {
	v = w.plan.Origin(v)
	switch {
	case w.arguments.isReplaced(v):
		return w.newIDs[v]
	case w.arguments.isUnread(v):
		return 0
	}
	def := &w.f.Values[v]
	switch def.Kind {
	case ir.Reserved:
		return 0
	case ir.Param:
		if def.Block != ir.Entry && !w.staysPhi(v) {
			return 0
		}
	case ir.Result:
		switch in := w.f.Def(v); {
		case in.Op == ir.OpUpdate && (def.ID == 0 || w.hasRegister(v)):
			return 0
		case in.Op == ir.OpCopy && def.ID == 0:
			return w.newIDs[v]
		case in.Op == ir.OpOpaque && w.f.Names[in.Sym] == layoutCast:
			return w.own(w.f.Args(in)[0])
		}
	case ir.Const:
		if def.ID == 0 {
			return w.indexConstant(def.Bits)
		}
	default:
		return def.ID
	}
	if def.ID != 0 {
		return def.ID
	}
	if w.newIDs[v] == 0 {
		w.newIDs[v] = w.newID()
		w.decorate(w.newIDs[v], def.Flags)
	}
	return w.newIDs[v]
}

// staysPhi reports whether a parameter of a block other than the entry is an OpPhi in the output.
func (w *funcWriter) staysPhi(param ir.Value) bool {
	def := &w.f.Values[param]
	return !w.hasRegister(param) && !w.plan.Dead(param) && (w.plan.Blocks[def.Block].Reachable || def.Flags&ir.Pinned != 0)
}

// read returns an id for v, which must be live here or this block unreachable. It may write a load.
func (w *funcWriter) read(v ir.Value) uint32 {
	r := w.regOf[v]
	if r == coalesce.NoReg || w.registers[r].typ.traits&holdsArray != 0 && w.plan.Registers[r].Variable == 0 {
		if id := w.own(v); id != 0 {
			return id
		}
	}
	if r == coalesce.NoReg {
		return w.undef(w.typeID(v))
	}
	if w.loaded[v] < w.firstID {
		w.loaded[v] = w.load(r)
	}
	return w.loaded[v]
}

func (w *funcWriter) load(r coalesce.Reg) uint32 {
	id := w.newID()
	w.code.add(spv.OpLoad, w.registers[r].typ.id, id, w.registers[r].variable)
	w.decorate(id, w.plan.Registers[r].Flags)
	return id
}

// keepResult follows the definition of v: it stores v in its register, or else gives it its source name.
func (w *funcWriter) keepResult(v ir.Value) {
	switch def := &w.f.Values[v]; {
	case v == ir.None:
	case w.hasRegister(v):
		w.assign(v, w.own(v))
	case def.Hint != 0 && w.ids[def.ID].name == 0 && !w.stays[def.Variable]:
		w.name(w.own(v), w.f.Hint(v))
	}
}

func (w *funcWriter) assign(v ir.Value, id uint32) {
	reg := &w.registers[w.regOf[v]]
	w.code.add(spv.OpStore, reg.variable, id)
	reg.holds = v
}
