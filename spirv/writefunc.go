package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// funcWriter writes one function after the other. It walks the input's
// instructions, with a cursor in the IR's for those that promotion changed.
type funcWriter struct {
	*writer
	code section

	f       *ir.Func
	plan    *phielim.Plan
	body    *body
	block   ir.Block
	label   uint32     // of the piece of block being written
	firstID uint32     // the first id given out in that piece
	pending []ir.Instr // those of block that are not passed yet

	variables section
	registers []register
	loaded    []uint32            // by value: the result of the latest load from its register
	newIDs    map[ir.Value]uint32 // of the values that have none in the input
	tables    map[ir.Value]uint32 // the variables of literals that are indexed at run time
	indices   []int
	operands  []uint32
	pathIDs   []uint32
	edgeWriter
}

type register struct {
	variable uint32
	typ      *typeInfo
	holds    ir.Value // the value last written to it, in the block of that value
}

func (w *funcWriter) write(plan *phielim.Plan) {
	w.f, w.plan, w.body = plan.Func, plan, &w.bodies[plan.Func.Index]
	w.loaded = scratch.Zeroed(w.loaded, len(w.f.Values))
	w.newIDs, w.tables = map[ir.Value]uint32{}, map[ir.Value]uint32{}
	w.declareRegisters()
	w.beginEdges()
	entry := 0
	for at := w.body.start; at < w.body.end; {
		in := w.inst(at)
		if w.instruction(at, in); in.Op() == spv.OpLabel && w.block == ir.Entry {
			entry = len(w.code)
		}
		if at == w.body.lastVariable {
			w.prologue()
		}
		at += len(in)
	}
	w.completePhis()
	w.code = slices.Insert(w.code, entry, w.variables...)
}

func (w *funcWriter) declareRegisters() {
	w.variables, w.registers = w.variables[:0], w.registers[:0]
	for r, reg := range w.plan.Registers {
		t := w.typeOf(&ir.ValueDef{Type: reg.Type, Class: reg.Class})
		id := w.variable(t, w.initialiser(coalesce.Reg(r)), w.f.Names[reg.Name])
		w.decorate(id, reg.Flags)
		w.registers = append(w.registers, register{variable: id, typ: t})
	}
}

// initialiser returns the id of the initialiser that a register's first value is a copy of, or 0.
func (w *funcWriter) initialiser(r coalesce.Reg) uint32 {
	if members := w.plan.Registers[r].Members; len(members) > 0 {
		if in := w.f.Def(members[0]); in != nil && in.Op == ir.OpCopy {
			if at, _ := in.Pos.Word(); spv.Op(w.words[at]) == spv.OpVariable {
				return w.words[at+4]
			}
		}
	}
	return 0
}

func (w *funcWriter) variable(t *typeInfo, initialiser uint32, name string) uint32 {
	id := w.newID()
	if initialiser == 0 {
		w.variables.add(spv.OpVariable, w.pointerType(t.id), id, spv.Function)
	} else {
		w.variables.add(spv.OpVariable, w.pointerType(t.id), id, spv.Function, initialiser)
	}
	if w.name(id, name); t.traits&physical != 0 {
		w.decorations.add(spv.OpDecorate, id, spv.AliasedPointer)
	}
	return id
}

// prologue follows the entry block's variables, as no code may come before them.
func (w *funcWriter) prologue() {
	// glslang puts this after the branches of global initialisers, where it is not valid.
	if w.body.strayDebug != 0 {
		w.code = append(w.code, w.inst(w.body.strayDebug)...)
	}
	for _, param := range w.f.Params(ir.Entry) {
		w.keepResult(param)
	}
	for _, in := range w.take(w.body.lastVariable) {
		at, _ := in.Pos.Word()
		r := w.plan.RegOf[in.Result]
		if spv.Op(w.words[at]) == spv.OpVariable && w.pathAt(w.words[at+2]) != nil && (r == coalesce.NoReg || w.plan.Registers[r].Members[0] != in.Result) {
			w.spell(&in)
		}
	}
}

// take passes and returns the IR's instructions up to those from the given offset.
func (w *funcWriter) take(at int) []ir.Instr {
	n, pos := 0, ir.WordPos(at)
	for n < len(w.pending) && w.pending[n].Pos.Col <= pos.Col {
		n++
	}
	taken := w.pending[:n]
	w.pending = w.pending[n:]
	return taken
}

func (w *funcWriter) instruction(at int, in spv.Inst) {
	switch op := in.Op(); {
	case op == spv.OpLabel:
		w.block = ir.Block(w.ids[in[1]].index)
		w.pending = w.f.Code(w.block)
		w.startPiece(in[1])
		w.enter()
	case op == spv.OpPhi || op == spv.OpSelectionMerge || op == spv.OpLoopMerge: // written with the label or the terminator
	case at == w.body.strayDebug: // written with the prologue
	case op == spv.OpFunction || op == spv.OpFunctionParameter || op == spv.OpUndef:
		w.code = append(w.code, in...)
	case isTerminator(op):
		w.leave(in)
	case w.touchesLocal(in):
		w.accessLocal(at, in)
	case w.isDebug(in):
		w.debug(in)
	case op.Info().Result != 2:
		w.copy(in)
	default:
		w.compute(in)
	}
}

// compute writes an instruction that has a result.
func (w *funcWriter) compute(in spv.Inst) {
	v := w.ids[in[2]].value
	switch def := w.f.Def(v); {
	case w.pathAt(in[2]) != nil || v != ir.None && w.f.Values[v].ID != in[2]:
		w.gone[in[2]] = true
	case def != nil && def.Op == ir.OpUpdate && w.plan.RegOf[v] != coalesce.NoReg:
		w.gone[in[2]] = true
		w.update(def)
	case in.Op() == spv.OpCompositeExtract && def.Op == ir.OpExtract && w.isBulky(w.f.Args(def)[0]):
		w.extract(def)
	default:
		w.copy(in)
		w.keepResult(v)
	}
}

// isBulky reports whether v is in a register that should not be loaded whole for the sake of a part.
func (w *funcWriter) isBulky(v ir.Value) bool {
	return w.plan.RegOf[v] != coalesce.NoReg && !w.f.Type(v).IsVector()
}

// copy writes an instruction as it is, but for loads of its operands.
func (w *funcWriter) copy(in spv.Inst) {
	in = w.readOperands(in)
	w.code = append(w.code, in...)
}

// readOperands returns in with the ids that its operands have now, in a slice that is good until the next call.
func (w *funcWriter) readOperands(in spv.Inst) spv.Inst {
	w.operands = append(w.operands[:0], in...)
	w.indices, _ = w.operandIDs(w.indices, in)
	for _, i := range w.indices {
		if v := w.localValue(in[i]); v != ir.None {
			w.operands[i] = w.read(v)
		}
	}
	return w.operands
}

// localValue returns the value of an id that the function defines, or None.
func (w *funcWriter) localValue(id uint32) ir.Value {
	if w.kind(id) != valueID || w.ids[id].owner != w.f.Index+1 {
		return ir.None
	}
	return w.ids[id].value
}

func (w *funcWriter) accessLocal(at int, in spv.Inst) {
	for _, derived := range w.take(at) {
		if derived.Pos == ir.WordPos(at) {
			w.spell(&derived)
		}
	}
	switch in.Op() {
	case spv.OpLoad:
		w.gone[in[2]] = w.f.Values[w.ids[in[2]].value].ID != in[2]
	case spv.OpStore:
		w.debugStore(w.pathAt(in[1]), in[2])
	}
}

// spell writes one of the instructions that promotion made.
func (w *funcWriter) spell(in *ir.Instr) {
	args := w.f.Args(in)
	switch v := in.Result; {
	case in.Op == ir.OpExtract && !isAnchorPart(w.f, v):
		w.extract(in)
	case in.Op == ir.OpUpdate:
		w.update(in)
	case in.Op == ir.OpStore:
		w.code.add(spv.OpStore, w.read(args[0]), w.read(args[1]))
	case in.Op == ir.OpLoad:
		w.code.add(spv.OpLoad, w.typeID(v), w.own(v), w.read(args[0]))
		w.keepResult(v)
	case in.Op == ir.OpCopy && w.f.Values[v].ID != 0:
		w.code.add(spv.OpCopyObject, w.typeID(v), w.own(v), w.read(args[0]))
		w.keepResult(v)
	case in.Op == ir.OpCopy && w.plan.RegOf[v] != coalesce.NoReg:
		w.assign(v, w.read(args[0]))
	}
}

// update writes in place. It has a register unless nothing reaches it.
func (w *funcWriter) update(in *ir.Instr) {
	args, r := w.f.Args(in), w.plan.RegOf[in.Result]
	if r == coalesce.NoReg {
		return
	}
	base, part := args[0], args[len(args)-1]
	if w.plan.RegOf[base] != r && !w.f.IsUndef(base) {
		w.code.add(spv.OpStore, w.registers[r].variable, w.read(base))
	}
	if !isAnchorPart(w.f, part) {
		element := w.read(part)
		w.code.add(spv.OpStore, w.chain(w.registers[r].variable, part, args[1:len(args)-1]), element)
	}
	w.registers[r].holds = in.Result
}

func (w *funcWriter) extract(in *ir.Instr) {
	args, v := w.f.Args(in), in.Result
	switch base := args[0]; {
	case w.plan.RegOf[base] != coalesce.NoReg:
		w.code.add(spv.OpLoad, w.typeID(v), w.own(v), w.chain(w.registers[w.plan.RegOf[base]].variable, v, args[1:]))
	case w.f.IsUndef(base) || !w.plan.Blocks[w.block].Reachable:
		w.code.add(spv.OpCopyObject, w.typeID(v), w.own(v), w.undef(w.typeID(v)))
	case w.isDirect(w.f, args):
		w.operands = w.operands[:0]
		for _, index := range args[1:] {
			w.operands = append(w.operands, uint32(w.f.Values[index].Bits))
		}
		w.code.addWith(w.operands, spv.OpCompositeExtract, w.typeID(v), w.own(v), w.read(base))
	default:
		w.code.add(spv.OpLoad, w.typeID(v), w.own(v), w.chain(w.table(base, in), v, args[1:]))
	}
	w.keepResult(v)
}

// table returns a variable that holds a constant for good. It is named after the local that an extract reads.
func (w *funcWriter) table(constant ir.Value, extract *ir.Instr) uint32 {
	if w.tables[constant] == 0 {
		name := ""
		if at, _ := extract.Pos.Word(); spv.Op(w.words[at]) == spv.OpLoad {
			name = w.nameOf(w.locals[w.pathAt(w.words[at+3]).local].id)
		}
		w.tables[constant] = w.variable(w.typeOf(&w.f.Values[constant]), w.own(constant), name)
	}
	return w.tables[constant]
}

// chain returns a pointer to a part of a variable, which has the type of the given value.
func (w *funcWriter) chain(variable uint32, like ir.Value, indices []ir.Value) uint32 {
	w.operands = w.operands[:0]
	for _, index := range indices {
		w.operands = append(w.operands, w.read(index))
	}
	id := w.newID()
	w.code.addWith(w.operands, spv.OpAccessChain, w.pointerType(w.typeID(like)), id, variable)
	return id
}
