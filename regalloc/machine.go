package regalloc

import (
	"fmt"
	"slices"
	"strconv"
)

// The limits of a description.
const (
	MaxFiles     = 64
	MaxRegisters = 1024 // of a file
	MaxTuple     = 16   // registers of a value
	maxClasses   = 1 << 12
	maxClobbers  = 1 << 12
)

// FileID indexes Description.Files.
type FileID int16

// ClassID indexes Description.Classes.
type ClassID int16

// Memory is the class of a value that lives in a slot, such as an array.
const Memory ClassID = -1

// ClobberID indexes Description.Clobbers.
type ClobberID int16

// NoClobber is the clobber of an instruction that writes nothing but its results.
const NoClobber ClobberID = -1

// Description is all that the allocator knows of a machine.
type Description struct {
	Name     string
	Files    []File
	Classes  []Class
	Clobbers []Clobber
}

// File is a bank of registers, numbered from 0.
//
// A register that is in none of Order, Reserved and Scratch is for passing: it holds
// fixed operands, and results and tied operands that are on their way to being those.
type File struct {
	Name  string
	Size  int      // the number of registers
	Bytes int      // of each
	Names []string // of the registers, for messages; the default is the file's name and a number

	// Order lists the registers to allocate, the best first. The default is all
	// but the reserved and scratch ones, in ascending order.
	Order       []int
	Reserved    []int // never read or written
	CalleeSaved []int // cost a save and a restore if they are written; see Result.Saved
	// Scratch registers hold nothing across an instruction. The first breaks
	// cycles of moves, and the last carries values from slot to slot. A file needs none.
	Scratch []int

	// Exchanges says that the machine can exchange two registers, which then breaks cycles if there is no scratch.
	Exchanges bool
	// SlotToSlot says that the caller can fill a slot from a slot or with a remade
	// value, spoiling at most the scratch registers after the first. Otherwise such a move takes two edits.
	SlotToSlot bool
	// Uniform says that all lanes of a wave share each register. See EdgeKind.
	Uniform bool
	// Granule, unless 0, says that registers are paid for in steps of so many, counted
	// from register 0. The allocator then keeps to the lowest step that holds the function.
	Granule int
}

// Class is a kind of value: so many consecutive registers of one file.
// Classes of different sizes overlap, as pairs do with single registers.
type Class struct {
	Name   string
	File   FileID
	Size   int   // in registers; the default is 1
	Align  int   // the number of the first register is a multiple of this; the default is 1
	Halves bool  // Size and Align count halves of registers
	Bytes  int   // how much of each register a value takes; the default is all of it, or of the half
	Only   []int // the registers in which an operand may start; the default is any
}

// Clobber is a set of registers that an instruction spoils, as a call does.
// That happens after the early reads and before the late writes.
type Clobber struct {
	Name      string
	Registers []Loc
	Trimmed   []Loc // these keep their low KeptBytes bytes
	KeptBytes int
}

// Machine is a checked Description with its defaults filled in. It must not be changed, and goroutines may share it.
type Machine struct {
	Description

	whole, halved *layout // for functions without and with halves
}

// NewMachine checks a description.
func NewMachine(d Description) (*Machine, error) {
	d.Files, d.Classes, d.Clobbers = slices.Clone(d.Files), slices.Clone(d.Classes), slices.Clone(d.Clobbers)
	m := &Machine{Description: d}
	if len(d.Files) > MaxFiles || len(d.Classes) > maxClasses || len(d.Clobbers) > maxClobbers {
		return nil, fmt.Errorf("machine %s is past the limit of %d files, %d classes and %d clobbers", d.Name, MaxFiles, maxClasses, maxClobbers)
	}
	for i := range d.Files {
		if err := d.Files[i].complete(); err != nil {
			return nil, fmt.Errorf("file %s: %w", d.Files[i].Name, err)
		}
	}
	for i := range d.Classes {
		if err := d.Classes[i].complete(d.Files); err != nil {
			return nil, fmt.Errorf("class %s: %w", d.Classes[i].Name, err)
		}
	}
	for _, clobber := range d.Clobbers {
		for _, l := range slices.Concat(clobber.Registers, clobber.Trimmed) {
			if !m.has(l) || l.IsUpper() {
				return nil, fmt.Errorf("clobber %s: %s is not a whole register of the machine", clobber.Name, m.LocName(l))
			}
		}
	}
	m.whole = newLayout(&m.Description, false)
	if slices.ContainsFunc(d.Classes, func(c Class) bool { return c.Halves }) {
		m.halved = newLayout(&m.Description, true)
	}
	return m, nil
}

func (f *File) complete() error {
	switch {
	case f.Size < 1 || f.Size > MaxRegisters:
		return fmt.Errorf("it has %d registers, and a file has 1 to %d", f.Size, MaxRegisters)
	case f.Bytes < 1 || f.Bytes > maxValueBytes:
		return fmt.Errorf("a register cannot have %d bytes", f.Bytes)
	case f.Granule < 0:
		return fmt.Errorf("the granule cannot be %d", f.Granule)
	case len(f.Names) > 0 && len(f.Names) != f.Size:
		return fmt.Errorf("it has %d names for %d registers", len(f.Names), f.Size)
	}
	if err := f.checkNumbers(f.Order, f.Reserved, f.Scratch, f.CalleeSaved); err != nil {
		return err
	}
	listed := make([]bool, f.Size)
	for _, n := range slices.Concat(f.Order, f.Reserved, f.Scratch) {
		if listed[n] {
			return fmt.Errorf("register %d is listed twice among those to allocate, the reserved and the scratch", n)
		}
		listed[n] = true
	}
	if len(f.Order) == 0 {
		f.Order = slices.DeleteFunc(Range(0, f.Size-1), func(n int) bool { return listed[n] })
	}
	if len(f.Order) == 0 {
		return fmt.Errorf("none of its %d registers is left to allocate", f.Size)
	}
	return nil
}

func (f *File) checkNumbers(lists ...[]int) error {
	for _, n := range slices.Concat(lists...) {
		if n < 0 || n >= f.Size {
			return fmt.Errorf("there is no register %d among the %d of %s", n, f.Size, f.Name)
		}
	}
	return nil
}

func (c *Class) complete(files []File) error {
	if c.File < 0 || int(c.File) >= len(files) {
		return fmt.Errorf("there is no file %d", c.File)
	}
	file := &files[c.File]
	room, most := file.Bytes, min(MaxTuple, file.Size)
	if c.Halves {
		room, most = room/2, 2*most
	}
	if c.Size == 0 {
		c.Size = 1
	}
	if c.Align == 0 {
		c.Align = 1
	}
	if c.Bytes == 0 {
		c.Bytes = room
	}
	switch {
	case c.Halves && file.Bytes%2 != 0:
		return fmt.Errorf("a register of %d bytes has no halves", file.Bytes)
	case c.Size < 1 || c.Size > most:
		return fmt.Errorf("its size is %d, and must be 1 to %d", c.Size, most)
	case c.Align < 1 || c.Align > MaxRegisters:
		return fmt.Errorf("the alignment cannot be %d", c.Align)
	case c.Bytes < 1 || c.Bytes > room:
		return fmt.Errorf("it takes %d bytes of %d", c.Bytes, room)
	}
	return file.checkNumbers(c.Only)
}

func (m *Machine) has(l Loc) bool {
	return l.IsReg() && l.File() >= 0 && int(l.File()) < len(m.Files) && l.Number() < m.Files[l.File()].Size
}

// LocName returns a location as "v3", "v3.hi" or "slot2".
func (m *Machine) LocName(l Loc) string {
	switch {
	case l == NoLoc:
		return "nowhere"
	case l.IsUpper() && l.IsSlot():
		return m.LocName(l&^upperBit) + ".hi"
	case l.IsSlot():
		return "slot" + strconv.Itoa(l.Number())
	case !m.has(l):
		return fmt.Sprintf("register %d of file %d", l.Number(), l.File())
	}
	file := &m.Files[l.File()]
	name := file.Name + strconv.Itoa(l.Number())
	if len(file.Names) > 0 {
		name = file.Names[l.Number()]
	}
	if l.IsUpper() {
		name += ".hi"
	}
	return name
}
