package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

type register struct {
	variable    uint32
	pointerType uint32 // that of the variable
	typ         *typeInfo
	initial     ir.Value // the value that the variable's declaration gives it
	holds       ir.Value // the value last written to it, in the block of that value
}

func (w *funcWriter) hasRegister(v ir.Value) bool { return w.regOf[v] != coalesce.NoReg }

// releaseLooseArrays takes their registers from the arrays that are only ever used
// by their own ids. Storing one would be a whole-array copy that nothing reads.
func (w *funcWriter) releaseLooseArrays() {
	f := w.f
	w.regOf = w.plan.RegOf
	mayRelease := func(reg coalesce.Register) bool {
		return reg.Variable == 0 && w.typeOfKey(reg.Key).traits&holdsArray != 0
	}
	if !slices.ContainsFunc(w.plan.Registers, mayRelease) {
		return
	}
	w.regOf = slices.Clone(w.regOf)
	passed := edgeArguments(f)
	release := func(v ir.Value) {
		if w.hasRegister(v) && mayRelease(w.plan.Registers[w.regOf[v]]) && f.Values[v].Flags&ir.Addressed == 0 && !passed[v] {
			w.regOf[v] = coalesce.NoReg
		}
	}
	for _, param := range f.Params(ir.Entry) {
		release(param)
	}
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if w.hasRegister(in.Result) && in.Op != ir.OpUpdate && (!f.IsAssignment(in) || !w.hasRegister(f.Args(in)[0])) {
			release(in.Result)
		}
	}
}

func (w *funcWriter) typeOfKey(key coalesce.Key) *typeInfo {
	return w.typeOf(&ir.ValueDef{Type: key.Type, Class: key.Class})
}

// isKept reports whether a path leads into a local that stays a variable.
func (w *funcWriter) isKept(p *path) bool { return w.stays[int(p.local)-w.body.firstLocal+1] }

func (w *funcWriter) declareRegisters() {
	w.variables, w.registers = w.variables[:0], scratch.Empty(w.registers, len(w.plan.Registers))
	w.stays = scratch.Zeroed(w.stays, w.body.locals+1)
	for _, reg := range w.plan.Registers {
		out := register{typ: w.typeOfKey(reg.Key)}
		initial, declaration := w.initialiser(&reg)
		switch {
		case reg.Variable != 0 && !w.stays[reg.Variable]:
			out.variable, w.stays[reg.Variable] = w.locals[w.body.firstLocal+int(reg.Variable)-1].id, true
			out.pointerType = w.typeOfID(out.variable)
			if initial != 0 && declaration == out.variable {
				out.initial = reg.Members[0]
			}
		case len(reg.Members) == 0 || slices.ContainsFunc(reg.Members, w.hasRegister):
			out.variable = w.variable(out.typ, initial, w.f.Names[reg.Name])
			out.pointerType = w.pointerType(out.typ.id)
			w.decorate(out.variable, reg.Flags)
			if initial != 0 {
				out.initial = reg.Members[0]
			}
		}
		w.registers = append(w.registers, out)
	}
}

// initialiser returns the ids of the initialiser that a register's first value is a copy of, and of its variable, or 0.
func (w *funcWriter) initialiser(reg *coalesce.Register) (value, variable uint32) {
	if len(reg.Members) > 0 {
		if in := w.f.Def(reg.Members[0]); in != nil && w.f.IsAssignment(in) {
			if at, _ := in.Pos.Word(); spv.Op(w.words[at]) == spv.OpVariable {
				return w.words[at+4], w.words[at+2]
			}
		}
	}
	return 0, 0
}

func (w *funcWriter) variable(t *typeInfo, initialiser uint32, name string) uint32 {
	id := w.newID()
	if initialiser == 0 {
		w.variables.add(spv.OpVariable, w.pointerType(t.id), id, spv.Function)
	} else {
		w.variables.add(spv.OpVariable, w.pointerType(t.id), id, spv.Function, initialiser)
	}
	w.name(id, name)
	if t.traits&physical != 0 {
		w.decorations.add(spv.OpDecorate, id, spv.AliasedPointer)
	}
	return id
}
