package spirv

import (
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// Write returns the module, in its own byte order, with each plan's registers
// as Function variables. The plans are those of phielim.EliminateModule for m.IR.
// A function whose plan is nil is written as it was read.
func (m *Module) Write(plans []*phielim.Plan) (_ []byte, err error) {
	defer guard.Recover(&err, "the SPIR-V writer")
	defer catchRefusal(&err)
	if len(plans) != len(m.bodies) {
		return nil, fmt.Errorf("%s has %d functions, but there are %d plans", m.file, len(m.bodies), len(plans))
	}
	w := &writer{
		Module: m, bound: uint32(len(m.ids)), gone: make([]bool, len(m.ids)),
		derived: make([]derivedIDs, len(m.types)), indexIDs: map[uint64]uint32{},
	}
	w.findReusable()
	functions := funcWriter{writer: w, code: make(section, 0, len(m.words)*9/8)}
	at := m.globalsEnd
	for i, plan := range plans {
		if plan == nil {
			continue
		}
		if plan.Func != m.IR.Funcs[i] && plan.Func.Source != m.IR.Funcs[i] {
			return nil, fmt.Errorf("plan %d is not for function @%s of %s", i, m.IR.Funcs[i].Name, m.file)
		}
		functions.code = append(functions.code, m.words[at:m.bodies[i].start]...)
		functions.write(plan)
		at = m.bodies[i].end
	}
	if w.bound > MaxIDs {
		return nil, &ir.Error{File: m.file, Msg: fmt.Sprintf("the output needs %d ids, which is past the limit of %d", w.bound, MaxIDs)}
	}
	return w.assemble(functions.code, m.words[at:]), nil
}

// section is a run of instructions.
type section []uint32

func (s *section) add(op spv.Op, operands ...uint32) {
	*s = append(append(*s, op.Head(1+len(operands))), operands...)
}

// addWith is add for an instruction that ends in a list.
func (s *section) addWith(list []uint32, op spv.Op, operands ...uint32) {
	*s = append(append(append(*s, op.Head(1+len(operands)+len(list))), operands...), list...)
}

// writer collects what the functions need added to the rest of the module, or taken from it.
type writer struct {
	*Module
	bound                       uint32
	gone                        []bool // by id of the input: is not defined in the output
	names, decorations, globals section

	parameters parameterUse // found when first needed

	intType  uint32
	derived  []derivedIDs      // by index in types
	indexIDs map[uint64]uint32 // 32-bit integer constants
}

// derivedIDs are a type's pointer of the Function class, and its OpUndef. They are 0 until needed.
type derivedIDs struct{ pointer, undef uint32 }

func (w *writer) derivedFrom(t uint32) *derivedIDs { return &w.derived[w.ids[t].index] }

// findReusable finds the types and constants that need not be declared again.
func (w *writer) findReusable() {
	for i := range w.types {
		switch in := w.inst(int(w.ids[w.types[i].id].at)); {
		case in.Op() == spv.OpTypePointer && in[2] == spv.Function && w.kind(in[3]) == typeID:
			w.derivedFrom(in[3]).pointer = in[1]
		case w.types[i].value == ir.I32 && (w.intType == 0 || in[3] == 1):
			w.intType = in[1]
		}
	}
	for i := range w.constants {
		if c := &w.constants[i]; c.fixed && c.typ.id == w.intType && c.bits < 256 {
			w.indexIDs[c.bits] = c.id
		}
	}
}

func (w *writer) newID() uint32 {
	w.bound++
	return w.bound - 1
}

func (w *writer) pointerType(pointee uint32) uint32 {
	d := w.derivedFrom(pointee)
	if d.pointer == 0 {
		d.pointer = w.newID()
		w.globals.add(spv.OpTypePointer, d.pointer, spv.Function, pointee)
	}
	return d.pointer
}

func (w *writer) undef(t uint32) uint32 {
	d := w.derivedFrom(t)
	if d.undef == 0 {
		d.undef = w.newID()
		w.globals.add(spv.OpUndef, t, d.undef)
	}
	return d.undef
}

func (w *writer) indexConstant(n uint64) uint32 {
	if w.intType == 0 {
		w.intType = w.newID()
		w.globals.add(spv.OpTypeInt, w.intType, 32, 1)
	}
	if w.indexIDs[n] == 0 {
		w.indexIDs[n] = w.newID()
		w.globals.add(spv.OpConstant, w.intType, w.indexIDs[n], uint32(n))
	}
	return w.indexIDs[n]
}

func (w *writer) name(id uint32, name string) {
	if start := len(w.names); name != "" {
		w.names = spv.AppendString(append(w.names, 0, id), name)
		w.names[start] = spv.OpName.Head(len(w.names) - start)
	}
}

func (w *writer) decorate(id uint32, flags ir.Flags) {
	if flags&ir.Relaxed != 0 {
		w.decorations.add(spv.OpDecorate, id, spv.RelaxedPrecision)
	}
	if flags&ir.NonUniform != 0 {
		w.decorations.add(spv.OpDecorate, id, spv.NonUniform)
	}
}

func (w *writer) isGone(id uint32) bool { return id < uint32(len(w.gone)) && w.gone[id] }

// keep appends the input's instructions between two offsets, less the names and decorations of what is gone.
func (w *writer) keep(out section, from, to int) section {
	for at := from; at < to; {
		in := w.inst(at)
		at += len(in)
		switch in.Op() {
		case spv.OpName, spv.OpDecorate, spv.OpDecorateId, spv.OpDecorateString:
			if !w.isGone(in[1]) {
				out = append(out, in...)
			}
		case spv.OpGroupDecorate:
			out.addWith(slices.DeleteFunc(slices.Clone(in[2:]), w.isGone), spv.OpGroupDecorate, in[1])
		default:
			out = append(out, in...)
		}
	}
	return out
}

// assemble puts the rest of the module round the code, in its memory.
func (w *writer) assemble(code, rest section) []byte {
	annotations := w.namesEnd
	for annotations < w.globalsEnd && spv.Op(w.words[annotations]) == spv.OpModuleProcessed {
		annotations += len(w.inst(annotations))
	}
	head := append(make(section, 0, w.globalsEnd+len(w.names)+len(w.decorations)+len(w.globals)), w.words[:spv.HeaderWords]...)
	head[spv.BoundWord] = w.bound
	head = append(w.keep(head, spv.HeaderWords, w.namesEnd), w.names...)
	head = append(w.keep(head, w.namesEnd, annotations), w.decorations...)
	head = w.keep(head, annotations, w.globalsEnd)
	return w.encode(slices.Insert(append(code, rest...), 0, append(head, w.globals...)...))
}
