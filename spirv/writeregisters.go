package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

type register struct {
	variable uint32
	typ      *typeInfo
	holds    ir.Value // the value last written to it, in the block of that value
}

func (w *funcWriter) hasRegister(v ir.Value) bool { return w.regOf[v] != coalesce.NoReg }

// releaseLooseArrays takes their registers from the arrays that are only ever used
// by their own ids. Storing one would be a whole-array copy that nothing reads.
func (w *funcWriter) releaseLooseArrays() {
	f := w.f
	w.regOf = w.plan.RegOf
	var loose []ir.Value
	for _, reg := range w.plan.Registers {
		if w.typeOf(&ir.ValueDef{Type: reg.Type, Class: reg.Class}).traits&holdsArray == 0 {
			continue
		}
		for _, v := range reg.Members {
			def, in := &f.Values[v], f.Def(v)
			if def.Flags&ir.Addressed == 0 && (in == nil && def.Block == ir.Entry || in != nil && in.Op != ir.OpUpdate) {
				loose = append(loose, v)
			}
		}
	}
	if len(loose) == 0 {
		return
	}
	w.regOf = slices.Clone(w.regOf)
	for _, v := range loose {
		w.regOf[v] = coalesce.NoReg
	}
	for e := range f.Edges {
		for _, v := range f.EdgeArgs(&f.Edges[e]) {
			w.regOf[v] = w.plan.RegOf[v]
		}
	}
}

func (w *funcWriter) declareRegisters() {
	w.variables, w.registers = w.variables[:0], w.registers[:0]
	for r, reg := range w.plan.Registers {
		t := w.typeOf(&ir.ValueDef{Type: reg.Type, Class: reg.Class})
		id := uint32(0)
		if slices.ContainsFunc(reg.Members, w.hasRegister) || len(reg.Members) == 0 {
			id = w.variable(t, w.initialiser(coalesce.Reg(r)), w.f.Names[reg.Name])
			w.decorate(id, reg.Flags)
		}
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
