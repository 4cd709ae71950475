package check

import (
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

func (r *rules) checkInstr(instr int32, b regalloc.Block) {
	in := &r.f.Instrs[instr]
	for i := in.Operands.Start; i < in.Operands.End; i++ {
		if o := &r.f.Operands[i]; o.Constraint == regalloc.Tied {
			r.tiedTo[in.Operands.Start+int32(o.Tie)] = true
		}
	}
	for i := in.Operands.Start; i < in.Operands.End; i++ {
		o, l := &r.f.Operands[i], r.Locs[i]
		if o.Constraint == regalloc.Optional && l == regalloc.NoLoc {
			continue
		}
		s, uniform := r.cells.shapeOf(&r.f.Values[o.Value]), r.isUniform(o.Value)
		if !r.touch(l, s, uniform, o.Writes) {
			return
		}
		if !r.viewOf(uniform).reached[b] {
			r.failf("%s is an operand in a block that its edges do not reach", r.f.DescribeValue(o.Value))
		}
		if why := r.objection(in, i); why != "" {
			r.failf("%s is in %s, %s", r.f.DescribeValue(o.Value), r.m.LocName(l), why)
		}
		for cell := r.cells.at(l); o.Writes && cell < r.cells.at(l)+Loc(s.cells); cell++ {
			if r.lastDef[cell] == 1+instr {
				r.failf("two results are in %s", r.cells.name(cell))
			}
			r.lastDef[cell] = 1 + instr
		}
	}
	if in.Clobber != regalloc.NoClobber && !r.clobbers[in.Clobber] {
		r.clobbers[in.Clobber] = true
		for _, reg := range r.m.Clobbers[in.Clobber].Registers {
			if cell := r.cells.at(reg); r.roles[cell] != reserved {
				r.checkSaved(cell)
			}
		}
	}
}

// objection says why an operand may not be where it is, or returns "".
func (r *rules) objection(in *regalloc.Instr, operand int32) string {
	o, l, isTiedTo := &r.f.Operands[operand], r.Locs[operand], r.tiedTo[operand]
	id := r.f.Values[o.Value].Class
	switch {
	case o.Constraint == regalloc.Tied && l != r.Locs[in.Operands.Start+int32(o.Tie)]:
		return "not where the operand that it is tied to is"
	case id == regalloc.Memory && (!l.IsSlot() || l != r.Values[o.Value].Slot && !isTiedTo):
		return "not in its slot"
	case id == regalloc.Memory, o.Constraint == regalloc.Tied:
		return ""
	case o.Constraint == regalloc.Fixed && l != o.Reg:
		return "not in " + r.m.LocName(o.Reg)
	case l.IsSlot() && o.Constraint != regalloc.RegOrSlot:
		return "not in a register"
	case l.IsSlot(), o.Constraint == regalloc.Fixed:
		return ""
	case o.Constraint == regalloc.InClass:
		id = o.Class
	}
	class := &r.m.Classes[id]
	if !r.starts(class, l) {
		return "which is not of class " + class.Name
	}
	first := r.cells.at(l)
	for _, role := range r.roles[first : first+Loc(r.cells.shapeOf(&r.f.Values[o.Value]).cells)] {
		if role != allocatable && (role != passing || !o.Writes && !isTiedTo) {
			return "which is not among the registers to allocate"
		}
	}
	return ""
}

// starts reports whether a value of the class may start at a register.
func (r *rules) starts(class *regalloc.Class, l regalloc.Loc) bool {
	start := l.Number()
	if class.Halves {
		start = int(r.cells.at(l) - r.cells.first[l.File()])
	}
	return l.File() == class.File && (class.Halves || !l.IsUpper()) && start%class.Align == 0 &&
		(len(class.Only) == 0 || slices.Contains(class.Only, l.Number()))
}
