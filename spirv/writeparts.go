package spirv

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// spell writes one of the instructions that promotion made.
func (w *funcWriter) spell(in *ir.Instr) {
	args := w.f.Args(in)
	switch v := in.Result; {
	case in.Op == ir.OpExtract:
		w.extract(in)
	case in.Op == ir.OpUpdate:
		w.update(in)
	case in.Op == ir.OpStore || in.Op == ir.OpAtomicStore:
		w.code.add(spv.OpStore, w.read(args[0]), w.read(args[1]))
	case in.Op == ir.OpLoad || in.Op == ir.OpAtomicLoad:
		w.code.add(spv.OpLoad, w.typeID(v), w.own(v), w.read(args[0]))
		w.keepResult(v)
	case in.Op == ir.OpCopy && w.f.Values[v].ID != 0:
		w.code.add(spv.OpCopyObject, w.typeID(v), w.own(v), w.read(args[0]))
		w.keepResult(v)
	case in.Op == ir.OpCopy:
		w.copy(v, args[0])
	}
}

// copy writes a copy that the input has no instruction for. Without a register, it is a load or only a name.
func (w *funcWriter) copy(v, from ir.Value) {
	switch r := w.regOf[v]; {
	case w.plan.Dead(v) || w.plan.Origin(v) != v:
	case r == coalesce.NoReg:
		w.newIDs[v] = w.read(from)
	case r == w.regOf[from] && !w.isSelfAssignment(v, from):
		w.registers[r].holds = v
	case w.f.Values[from].Variable == 0 && w.own(from) != 0:
		w.assign(v, w.own(from))
	default:
		w.assign(v, w.read(from))
	}
}

// isSelfAssignment reports whether the source says x = x of a variable that stays. That may be all that an arm does.
func (w *funcWriter) isSelfAssignment(v, from ir.Value) bool {
	variable := w.f.Values[v].Variable
	return w.stays[variable] && w.f.Values[from].Variable == variable
}

// update writes in place. It has a register unless nothing reaches it.
func (w *funcWriter) update(in *ir.Instr) {
	args, r := w.f.Args(in), w.regOf[in.Result]
	if r == coalesce.NoReg {
		return
	}
	base, part := args[0], args[len(args)-1]
	if w.regOf[base] != r && !w.f.IsUndef(w.plan.Origin(base)) {
		w.code.add(spv.OpStore, w.registers[r].variable, w.read(base))
	}
	element := w.read(part)
	w.code.add(spv.OpStore, w.chain(w.registers[r].variable, part, args[:len(args)-1]), element)
	w.registers[r].holds = in.Result
}

func (w *funcWriter) extract(in *ir.Instr) {
	args, v := w.f.Args(in), in.Result
	switch base := w.plan.Origin(args[0]); {
	case w.hasRegister(base):
		w.code.add(spv.OpLoad, w.typeID(v), w.own(v), w.chain(w.registers[w.regOf[base]].variable, v, args))
	case w.f.IsUndef(base) || !w.plan.Blocks[w.block].Reachable:
		w.code.add(spv.OpCopyObject, w.typeID(v), w.own(v), w.undef(w.typeID(v)))
	case w.isDirect(w.f, args):
		w.operands = w.operands[:0]
		for _, index := range args[1:] {
			w.operands = append(w.operands, uint32(w.f.Values[index].Bits))
		}
		w.code.addWith(w.operands, spv.OpCompositeExtract, w.typeID(v), w.own(v), w.read(base))
	default:
		w.code.add(spv.OpLoad, w.typeID(v), w.own(v), w.chain(w.table(w.typeOf(&w.f.Values[base]), w.read(base), w.sourceName(in)), v, args))
	}
	w.keepResult(v)
}

// sourceName returns the name of the local that an extract reads, if it stands for a load.
func (w *funcWriter) sourceName(extract *ir.Instr) string {
	if at, _ := extract.Pos.Word(); spv.Op(w.words[at]) == spv.OpLoad {
		return w.nameOf(w.locals[w.pathAt(w.words[at+3]).local].id)
	}
	return ""
}

// table returns a variable that holds a constant for good.
func (w *funcWriter) table(t *typeInfo, constant uint32, name string) uint32 {
	if w.tables[constant] == 0 {
		w.tables[constant] = w.variable(t, constant, name)
	}
	return w.tables[constant]
}

// chain returns a pointer to a part of a variable, which has the type of like. The
// path is the value that the variable holds, and then the indices.
func (w *funcWriter) chain(variable uint32, like ir.Value, path []ir.Value) uint32 {
	w.operands = w.operands[:0]
	for _, index := range path[1:] {
		w.operands = append(w.operands, w.read(index))
	}
	w.hideStrayIndices(w.operands, w.f.Type(path[0]))
	id := w.newID()
	w.code.addWith(w.operands, spv.OpAccessChain, w.pointerType(w.typeID(like)), id, variable)
	return id
}
