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
	labelAt int        // where that starts in code
	firstID uint32     // the first id given out in that piece
	pending []ir.Instr // those of block that are not passed yet

	variables section
	registers []register
	regOf     []coalesce.Reg    // the plan's, less the loose arrays
	stays     []bool            // by variable: its declaration is kept
	loaded    []uint32          // by value: the result of the latest load from its register
	newIDs    []uint32          // by value: the id of one that has none in the input, or another than there
	splitsIn  []bool            // by block: it has a copy that splits a live range
	tables    map[uint32]uint32 // by constant: the variable that holds it
	finder    spv.IDFinder
	operands  []uint32
	pathIDs   []uint32
	arguments arguments
	edgeWriter
}

func (w *funcWriter) write(plan *phielim.Plan) {
	w.f, w.plan, w.body = plan.Func, plan, &w.bodies[plan.Func.Index]
	w.loaded = scratch.Zeroed(w.loaded, len(w.f.Values))
	w.newIDs = scratch.Zeroed(w.newIDs, len(w.f.Values))
	w.tables = map[uint32]uint32{}
	w.findSplits()
	w.releaseLooseArrays()
	w.declareRegisters()
	w.findArguments()
	w.beginEdges()
	w.code = append(w.code, w.words[w.body.start:w.ids[w.body.blocks[ir.Entry].label].at]...)
	entry := len(w.code) + 2 // past the label
	for b := range ir.Block(len(w.body.blocks)) {
		w.writeBlock(b)
	}
	w.completePhis()
	w.code = slices.Insert(w.code, entry, w.variables...)
}

func (w *funcWriter) findSplits() {
	w.splitsIn = scratch.Zeroed(w.splitsIn, len(w.f.Blocks))
	if w.f.Source != nil {
		for _, def := range w.f.Values[len(w.f.Source.Values):] {
			w.splitsIn[def.Block] = true
		}
	}
}

// writeBlock also writes the remarks that follow the block.
func (w *funcWriter) writeBlock(b ir.Block) {
	w.block, w.pending = b, w.f.Code(b)
	label, splits := w.body.blocks[b].label, w.splitsIn[b]
	for at := int(w.ids[label].at); at < w.body.end; {
		in := w.inst(at)
		if in.Op() == spv.OpLabel && in[1] != label {
			return
		}
		if splits {
			w.splitBefore(at, in)
		}
		w.instruction(at, in)
		if at == w.body.lastVariable {
			w.prologue()
		}
		at += len(in)
	}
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
		if in.Op == ir.OpCopy && (!w.hasRegister(in.Result) || w.registers[w.regOf[in.Result]].initial != in.Result) {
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

// splitBefore writes the copies that split a live range just before an instruction.
func (w *funcWriter) splitBefore(at int, in spv.Inst) {
	if at <= w.body.lastVariable || w.touchesLocal(in) {
		return // those write their own
	}
	passed := w.pending
	if isTerminator(in.Op()) {
		w.pending = nil
	} else {
		passed = w.take(at)
	}
	for i := range passed {
		if int(passed[i].Result) >= len(w.f.Source.Values) {
			w.spell(&passed[i])
		}
	}
}

func (w *funcWriter) instruction(at int, in spv.Inst) {
	switch op := in.Op(); op {
	case spv.OpLabel:
		w.startPiece(in[1])
		w.enter()
	case spv.OpPhi, spv.OpSelectionMerge, spv.OpLoopMerge: // written with the label or the terminator
	case spv.OpUndef:
		w.code = append(w.code, in...)
	case spv.OpVariable:
		w.declaration(in)
	case spv.OpLoad, spv.OpStore, spv.OpCopyMemory:
		w.transfer(at, in)
	case spv.OpSetMeshOutputsEXT:
		w.setMeshOutputs(in)
	default:
		switch {
		case isTerminator(op):
			w.leave(in)
			w.dropIfEmptyArm()
		case !w.isDebug(in):
			w.compute(in)
		case at != w.body.strayDebug: // written with the prologue
			w.debug(in)
		}
	}
}

// declaration writes an OpVariable of the input.
func (w *funcWriter) declaration(in spv.Inst) {
	switch p := w.pathAt(in[2]); {
	case p != nil && w.isKept(p):
		w.code = append(w.code, in...)
	case w.arguments.isReplaced(w.localValue(in[2])):
		w.gone[in[2]] = true
	default:
		w.compute(in)
	}
}

// transfer writes a load, a store or a copy.
func (w *funcWriter) transfer(at int, in spv.Inst) {
	switch op := in.Op(); {
	case w.touchesLocal(in):
		w.accessLocal(at, in)
	case op == spv.OpStore && w.arguments.isReplaced(w.localValue(in[1])):
	case op == spv.OpLoad && w.arguments.isUnread(w.localValue(in[2])):
		w.gone[in[2]] = true
	default:
		w.compute(in)
	}
}

// compute writes an instruction with the operands that it has now, unless its result is gone.
func (w *funcWriter) compute(in spv.Inst) {
	if in.Op().Info().Result != 2 {
		in = w.readOperands(in)
		w.code = append(w.code, in...)
		return
	}
	v := w.localValue(in[2])
	switch def := w.f.Def(v); {
	case w.kind(in[2]) == pathID || v != ir.None && w.f.Values[v].ID != in[2]:
		w.gone[in[2]] = true
	case def != nil && def.Op == ir.OpUpdate && w.hasRegister(v):
		w.gone[in[2]] = true
		w.update(def)
	case in.Op() == spv.OpCompositeExtract && def.Op == ir.OpExtract && w.isBulky(w.f.Args(def)[0]):
		w.extract(def)
	default:
		in = w.readOperands(in)
		if t, first := w.indexedType(in, def); first > 0 && first < len(in) {
			w.hideStrayIndices(in[first:], t)
		}
		w.code = append(w.code, in...)
		w.keepResult(v)
	}
}

// isBulky reports whether v is in a register that should not be loaded whole for the sake of a part.
func (w *funcWriter) isBulky(v ir.Value) bool {
	return w.hasRegister(v) && !w.f.Type(v).IsVector()
}

// readOperands returns in with the ids that its operands have now, in a slice that is good until the next call.
func (w *funcWriter) readOperands(in spv.Inst) spv.Inst {
	w.operands = append(w.operands[:0], in...)
	indices, _ := w.operandIDs(&w.finder, in)
	for _, i := range indices {
		if v := w.localValue(in[i]); v != ir.None {
			w.operands[i] = w.read(v)
		}
	}
	return w.operands
}

// localValue returns the value of an id that the function defines, or None.
func (w *funcWriter) localValue(id uint32) ir.Value {
	if w.kind(id) != valueID || !w.body.defines(&w.ids[id]) {
		return ir.None
	}
	return ir.Value(w.ids[id].index)
}

func (w *funcWriter) accessLocal(at int, in spv.Inst) {
	taken := w.take(at)
	for i := range taken {
		if taken[i].Pos == ir.WordPos(at) {
			w.spell(&taken[i])
		}
	}
	switch in.Op() {
	case spv.OpLoad:
		w.gone[in[2]] = w.f.Values[w.ids[in[2]].index].ID != in[2]
	case spv.OpStore:
		w.debugStore(w.pathAt(in[1]), in[2])
	}
}
