package regalloc

// Operand is a value that an instruction reads or writes, with what it asks of its location.
// Make one with Use or Def, and refine it with the methods:
//
//	Def(sum).Tied(1), Use(x), Use(y).OrSlot()
//
// An instruction makes its early reads and early writes, then spoils its clobber, then makes
// its late reads and late writes. So a result may share a register only with a value that is
// read early, and only if it is written late. A Use is early and a Def is late unless it says otherwise.
type Operand struct {
	Value      Value
	Writes     bool
	IsLate     bool
	Constraint Constraint
	Class      ClassID // for InClass
	Tie        int16   // for Tied: the index of the other among the instruction's operands
	Reg        Loc     // for Fixed
}

// Constraint says where an operand may be. A value of class Memory is always in its slot, and may be Tied.
type Constraint uint8

// The constraints.
const (
	AnyReg    Constraint = iota // in registers of the value's class
	InClass                     // in those of Operand.Class
	Fixed                       // in the registers from Operand.Reg on
	Tied                        // a result, where the operand Operand.Tie is read
	RegOrSlot                   // as AnyReg, or in a slot if it takes one register
	Optional                    // a remade value: as AnyReg if one holds it already, and else NoLoc
)

// Use returns an operand that reads v early, from any register of its class.
func Use(v Value) Operand { return Operand{Value: v} }

// Def returns an operand that writes v late, to any register of its class.
func Def(v Value) Operand { return Operand{Value: v, Writes: true, IsLate: true} }

// Early makes a result one that is written before all operands have been read.
func (o Operand) Early() Operand {
	o.IsLate = false
	return o
}

// Late makes an operand one that is read after results have been written.
func (o Operand) Late() Operand {
	o.IsLate = true
	return o
}

// In asks for a register of another class than the value's own, with the same file and size.
func (o Operand) In(class ClassID) Operand {
	o.Constraint, o.Class = InClass, class
	return o
}

// At asks for one register, or for a tuple that starts there.
func (o Operand) At(reg Loc) Operand {
	o.Constraint, o.Reg = Fixed, reg
	return o
}

// Tied puts a result where the instruction's operand with the given index is read. That operand's
// constraint then holds for both. If its value is needed afterwards, the instruction gets a copy.
func (o Operand) Tied(operand int) Operand {
	o.Constraint, o.Tie = Tied, int16(operand)
	return o
}

// OrSlot allows a slot as well as a register.
func (o Operand) OrSlot() Operand {
	o.Constraint = RegOrSlot
	return o
}

// IfHeld says that the instruction can do without a remade value, but is better with it.
// Such values get the registers that a loop has to spare.
func (o Operand) IfHeld() Operand {
	o.Constraint = Optional
	return o
}
