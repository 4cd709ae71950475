package wave

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

// machine holds the bytes of registers and slots.
type machine struct {
	*program
	files  [][][]byte // by file and lane; the lanes of a uniform file share theirs
	frames [][]byte   // by lane, and one more for uniform values
	before [][]byte   // by file: lane 0 at the start
	active []int
	noise  uint64
	err    error
}

func newMachine(p *program) *machine {
	m := &machine{program: p}
	rubbish := func(n int) []byte {
		b := make([]byte, n)
		m.spoil(b)
		return b
	}
	for _, file := range p.f.Machine.Files {
		lanes := slices.Repeat([][]byte{rubbish(file.Size * file.Bytes)}, p.lanes)
		for id := 1; id < p.lanes && !file.Uniform; id++ {
			lanes[id] = rubbish(len(lanes[0]))
		}
		m.files, m.before = append(m.files, lanes), append(m.before, bytes.Clone(lanes[0]))
	}
	for range p.lanes + 1 {
		m.frames = append(m.frames, rubbish(p.r.SlotBytes))
	}
	return m
}

func (m *machine) spoil(b []byte) {
	for i := range b {
		m.noise = m.noise*6364136223846793005 + 1442695040888963407
		b[i] = byte(m.noise >> 56)
	}
}

// at returns a lane's bytes from a location on, to the end of its slot or its file.
func (m *machine) at(l regalloc.Loc, id int, uniform bool) []byte {
	if l.IsSlot() {
		if uniform {
			id = m.lanes
		}
		slot := m.r.Slots[l.Number()]
		start := slot.Offset
		if l.IsUpper() {
			start += slot.Bytes / 2
		}
		return m.frames[id][start : slot.Offset+slot.Bytes : slot.Offset+slot.Bytes]
	}
	size := m.f.Machine.Files[l.File()].Bytes
	start := l.Number() * size
	if l.IsUpper() {
		start += size / 2
	}
	return m.files[l.File()][id][start:]
}

// writers returns the lanes in whose name a write happens. A uniform one happens once, even if no lane is active.
func (m *machine) writers(uniform bool) []int {
	if uniform {
		return []int{0}
	}
	return m.active
}

// write fills the whole of dst: what the contents leave open gets rubbish.
func (m *machine) write(dst []byte, c contents) {
	m.spoil(dst)
	for i, b := range c[:min(len(c), len(dst))] {
		if b != anything {
			dst[i] = byte(b)
		}
	}
}

func (m *machine) spoilRegister(reg regalloc.Loc, kept int) {
	file := &m.f.Machine.Files[reg.File()]
	for _, id := range m.writers(file.Uniform) {
		m.spoil(m.at(reg, id, false)[min(kept, file.Bytes):file.Bytes])
	}
}

// spoilScratch spoils the scratch registers of a file, or of all for -1, from the given one on.
func (m *machine) spoilScratch(only regalloc.FileID, from int) {
	for id := range regalloc.FileID(len(m.files)) {
		for i, n := range m.f.Machine.Files[id].Scratch {
			if i >= from && (only < 0 || id == only) {
				m.spoilRegister(id.Reg(n), 0)
			}
		}
	}
}

// execute runs an instruction. Expected gives a lane's contents of an operand.
func (m *machine) execute(instr int, expected func(id, operand int) contents) {
	operands, locs := m.f.OperandsOf(instr), m.r.LocsOf(instr)
	isTiedTo := func(i int) bool {
		return slices.ContainsFunc(operands, func(o regalloc.Operand) bool { return o.Constraint == regalloc.Tied && int(o.Tie) == i })
	}
	each := func(chosen func(i int, o regalloc.Operand) bool) {
		for i, o := range operands {
			if locs[i] != regalloc.NoLoc && chosen(i, o) {
				m.access(instr, o, locs[i], func(id int) contents { return expected(id, i) })
			}
		}
	}
	each(func(i int, _ regalloc.Operand) bool { return isTiedTo(i) })
	each(func(_ int, o regalloc.Operand) bool { return o.Writes && !o.IsLate })
	each(func(i int, o regalloc.Operand) bool { return !o.Writes && !o.IsLate && !isTiedTo(i) })
	if id := m.f.Instrs[instr].Clobber; id != regalloc.NoClobber {
		clobber := &m.f.Machine.Clobbers[id]
		for _, reg := range clobber.Registers {
			m.spoilRegister(reg, 0)
		}
		for _, reg := range clobber.Trimmed {
			m.spoilRegister(reg, clobber.KeptBytes)
		}
	}
	each(func(_ int, o regalloc.Operand) bool { return o.Writes && o.IsLate })
	each(func(i int, o regalloc.Operand) bool { return !o.Writes && o.IsLate && !isTiedTo(i) })
}

func (m *machine) access(instr int, o regalloc.Operand, l regalloc.Loc, expected func(id int) contents) {
	uniform := m.isUniform(o.Value)
	total, _, _ := m.layout(o.Value)
	place := func(id int) []byte {
		b := m.at(l, id, uniform)
		return b[:min(total, len(b))]
	}
	if o.Writes && uniform && len(m.active) == 0 {
		m.spoil(place(0))
	}
	for _, id := range m.active {
		if o.Writes {
			m.write(place(id), expected(id))
			continue
		}
		found := place(id)
		for i, b := range expected(id) {
			if b != anything && (i >= len(found) || found[i] != byte(b)) && m.err == nil {
				m.err = fmt.Errorf("%s: lane %d does not find %s in %s", m.f.DescribeInstr(instr), id, m.f.DescribeValue(o.Value), m.f.Machine.LocName(l))
			}
		}
	}
}

// fileOf returns the file that an edit writes, or whose value it stores; -1 for class Memory.
func (m *machine) fileOf(e *regalloc.Edit) regalloc.FileID {
	for _, l := range []regalloc.Loc{e.Dst, e.Src} {
		if l.IsReg() {
			return l.File()
		}
	}
	class := m.f.Values[e.Value].Class
	if e.For != regalloc.None {
		class = m.f.Values[e.For].Class
	}
	if class == regalloc.Memory {
		return -1
	}
	return m.f.Machine.Classes[class].File
}

// edits makes those that write the lanes' own places, the uniform ones, or both.
func (m *machine) edits(edits []regalloc.Edit, ofLanes, ofWave bool) {
	for i := range edits {
		e := &edits[i]
		file := m.fileOf(e)
		uniform := file >= 0 && m.f.Machine.Files[file].Uniform
		if uniform && !ofWave || !uniform && !ofLanes {
			continue
		}
		for _, id := range m.writers(uniform) {
			m.edit(e, file, id, uniform)
		}
		if e.Dst.IsSlot() && !e.Src.IsReg() {
			m.spoilScratch(file, min(int(file)+1, 1))
		}
	}
}

func (m *machine) edit(e *regalloc.Edit, file regalloc.FileID, id int, uniform bool) {
	size := int(e.Bytes)
	if file >= 0 {
		size = m.f.Machine.Files[file].Bytes
	}
	if e.Half {
		size /= 2
	}
	place := func(l regalloc.Loc) []byte {
		if l.IsSlot() {
			return m.at(l, id, uniform)[:e.Bytes]
		}
		return m.at(l, id, uniform)[:size]
	}
	load := func(l regalloc.Loc) (c contents) {
		for _, b := range place(l)[:e.Bytes] {
			c = append(c, int16(b))
		}
		return c
	}
	if e.Kind == regalloc.Remake {
		c := m.literal(e.Value)[int(e.Part)*size:]
		m.write(place(e.Dst), c[:min(len(c), int(e.Bytes))])
		return
	}
	carried := load(e.Src)
	if e.Kind == regalloc.Exchange {
		m.write(place(e.Src), load(e.Dst))
	}
	m.write(place(e.Dst), carried)
}

// checkSaved looks at the registers that the caller expects back. Those that a clobber trims are its own business.
func (m *machine) checkSaved() {
	machine := m.f.Machine
	for id := range regalloc.FileID(len(m.files)) {
		size := machine.Files[id].Bytes
		for _, reg := range id.Regs(machine.Files[id].CalleeSaved...) {
			trimmed := slices.ContainsFunc(machine.Clobbers, func(c regalloc.Clobber) bool { return slices.Contains(c.Trimmed, reg) })
			kept := bytes.Equal(m.at(reg, 0, false)[:size], m.before[id][reg.Number()*size:][:size])
			if !kept && !trimmed && !slices.Contains(m.r.Saved, reg) && m.err == nil {
				m.err = fmt.Errorf("%s is changed and not saved", machine.LocName(reg))
			}
		}
	}
}
