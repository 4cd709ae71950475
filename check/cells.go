package check

import (
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

// cells cuts registers and slots into the locations of a trace. A cell is a
// register, or half of one if the function has halves. Tuples overlap by sharing cells.
type cells struct {
	m         *regalloc.Machine
	perReg    int32 // 1 or 2
	first     []Loc // by file
	firstSlot Loc
	spare     Loc // after the slots; an exchange goes through it
}

func newCells(r *regalloc.Result) *cells {
	f := r.Func
	c := &cells{m: f.Machine, perReg: 1}
	if slices.ContainsFunc(f.Values[1:], func(v regalloc.ValueDef) bool { return v.Class != regalloc.Memory && c.m.Classes[v.Class].Halves }) ||
		slices.ContainsFunc(f.Instrs, func(in regalloc.Instr) bool { return in.Skip%2 != 0 }) ||
		slices.ContainsFunc(r.Edits, func(e regalloc.Edit) bool { return e.Half }) {
		c.perReg = 2
	}
	for i := range c.m.Files {
		c.first = append(c.first, c.firstSlot)
		c.firstSlot += Loc(c.m.Files[i].Size) * Loc(c.perReg)
	}
	c.spare = c.firstSlot + Loc(len(r.Slots))*Loc(c.perReg)
	return c
}

// at returns the first cell of a location.
func (c *cells) at(l regalloc.Loc) Loc {
	number := Loc(l.Number()) * Loc(c.perReg)
	if l.IsUpper() {
		number++
	}
	if l.IsSlot() {
		return c.firstSlot + number
	}
	return c.first[l.File()] + number
}

// fileOf returns the file of a register's cell.
func (c *cells) fileOf(cell Loc) regalloc.FileID {
	next, _ := slices.BinarySearch(c.first, cell+1)
	return regalloc.FileID(next - 1)
}

func (c *cells) name(cell Loc) string {
	if cell >= c.firstSlot {
		return c.m.LocName(regalloc.SlotLoc(int(cell-c.firstSlot) / int(c.perReg)))
	}
	file := c.fileOf(cell)
	offset := int32(cell - c.first[file])
	reg := file.Reg(int(offset / c.perReg))
	if offset%c.perReg != 0 {
		reg = reg.Upper()
	}
	return c.m.LocName(reg)
}

// shape says how a value, or what an edit carries, lies in consecutive cells.
type shape struct {
	cells int32
	bytes [2]int32 // that matter in the even and the odd cells
}

func (c *cells) shapeOf(v *regalloc.ValueDef) shape {
	if v.Class == regalloc.Memory {
		return shape{1, [2]int32{v.Bytes}}
	}
	class := &c.m.Classes[v.Class]
	s := c.register(class.File, class.Halves, int32(class.Bytes))
	s.cells *= int32(class.Size)
	return s
}

// register returns the shape of so many bytes of one register, or of one half.
func (c *cells) register(file regalloc.FileID, half bool, bytes int32) shape {
	if half || c.perReg == 1 {
		return shape{1, [2]int32{bytes, bytes}}
	}
	lower := min(bytes, int32(c.m.Files[file].Bytes+1)/2)
	return shape{2, [2]int32{lower, bytes - lower}}
}
