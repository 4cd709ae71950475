package spv

// Enum is a kind of operand whose values have names.
type Enum struct {
	IsMask bool // each value is a bit, or 0
	Values []Enumerant
}

// Enumerant is a named value.
type Enumerant struct {
	Value      uint32
	Name       string
	Parameters string // the operands that it brings, as Op.Syntax gives them
}

// Find returns the zero Enumerant for a value that has no name.
func (e *Enum) Find(value uint32) Enumerant {
	for _, enumerant := range e.Values {
		if enumerant.Value == value {
			return enumerant
		}
	}
	return Enumerant{}
}
