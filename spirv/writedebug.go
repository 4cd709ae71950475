package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// The words of DebugDeclare and DebugValue.
const (
	debugNumber  = 4
	debugOperand = 6 // the variable or the value
	debugIndices = 8
)

// debug writes an instruction of debug information. These are not in the IR, so
// that they change no allocation, and the values that they name may be dead.
func (w *funcWriter) debug(in spv.Inst) {
	if in[debugNumber] == spv.DebugDeclare && len(in) >= debugIndices {
		if p := w.pathAt(in[debugOperand]); p != nil && w.isKept(p) {
			w.code = append(w.code, in...)
			w.code[len(w.code)-len(in)+debugOperand] = w.locals[p.local].id
			return
		} else if p != nil {
			w.gone[in[2]] = true
			if variable := w.inst(int(w.ids[w.locals[p.local].id].at)); len(variable) > 4 {
				w.debugValue(in, variable[4], nil)
			}
			return
		}
	}
	w.operands = append(w.operands[:0], in...)
	for i := debugNumber + 1; i < len(in); i++ {
		w.operands[i] = w.peek(in[i])
	}
	w.code = append(w.code, w.operands...)
}

// debugStore tells a debugger what a store to a promoted variable would have shown it.
func (w *funcWriter) debugStore(p *path, value uint32) {
	declare := w.locals[p.local].declare
	if declare == 0 || w.isKept(p) {
		return
	}
	w.pathIDs = w.pathIndices(w.pathIDs[:0], p)
	if !slices.ContainsFunc(w.pathIDs, func(id uint32) bool { return !w.isFixed(id) }) {
		w.debugValue(w.inst(int(declare)), w.peek(value), w.pathIDs)
	}
}

func (w *funcWriter) debugValue(declare spv.Inst, value uint32, indices []uint32) {
	if len(declare)+len(indices) > spv.MaxWords {
		return
	}
	start := len(w.code)
	w.code.addWith(indices, spv.OpExtInst, declare[1:]...)
	in := w.code[start:]
	in[2], in[debugNumber], in[debugOperand] = w.newID(), spv.DebugValue, value
	for i := debugIndices; i < len(declare); i++ {
		if !w.isFixed(in[i]) {
			w.code = w.code[:start]
		}
	}
}

// peek is read for an id whose value may be dead. What is no longer to be had is undefined.
func (w *funcWriter) peek(id uint32) uint32 {
	v := w.localValue(id)
	if v == ir.None {
		return id
	}
	if own := w.own(v); own != 0 {
		return own
	}
	if r := w.regOf[v]; r != coalesce.NoReg && w.registers[r].typ.traits&holdsArray == 0 {
		if w.loaded[v] >= w.firstID || w.registers[r].holds == v && w.f.Values[v].Block == w.block {
			return w.read(v)
		}
	}
	return w.undef(w.typeID(v))
}
