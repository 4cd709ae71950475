package regalloc

// Loc is a register, a slot, or the upper half of either. The zero Loc is NoLoc.
type Loc int32

// NoLoc is the absence of a location.
const NoLoc Loc = 0

// A register is a positive number with these fields, and a slot is a negative one without a file.
const (
	upperBit    = 1
	numberShift = 1
	fileShift   = 16
)

// Reg returns register n of a file.
func (file FileID) Reg(n int) Loc { return Loc(file+1)<<fileShift | Loc(n)<<numberShift }

// Regs returns the registers of a file with the given numbers.
func (file FileID) Regs(numbers ...int) []Loc {
	regs := make([]Loc, len(numbers))
	for i, n := range numbers {
		regs[i] = file.Reg(n)
	}
	return regs
}

// Range returns the numbers from first to last, both included.
func Range(first, last int) []int {
	var numbers []int
	for n := first; n <= last; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// SlotLoc returns the location of Result.Slots[n].
func SlotLoc(n int) Loc { return ^Loc(n) << numberShift }

// IsReg reports whether l is a register or half of one.
func (l Loc) IsReg() bool { return l > 0 }

// IsSlot reports whether l is a slot or half of one.
func (l Loc) IsSlot() bool { return l < 0 }

// File returns the file of a register.
func (l Loc) File() FileID { return FileID(l>>fileShift) - 1 }

// Number returns a register's number in its file, or a slot's index in Result.Slots.
func (l Loc) Number() int {
	if l.IsSlot() {
		return int(^l >> numberShift)
	}
	return int(uint16(l) >> numberShift)
}

// Upper returns the upper half of a register, or of a slot, which starts at half its bytes. The lower half goes by the Loc of the whole.
func (l Loc) Upper() Loc { return l | upperBit }

// IsUpper reports whether l is the upper half of a register or a slot.
func (l Loc) IsUpper() bool { return l&upperBit != 0 }
