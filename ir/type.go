package ir

// Type identifies a type in a module's Types. Equal types have equal ids.
// Scalars, vectors and matrices have the same ids in every module.
type Type uint32

// The types without parts. Invalid is no type at all.
const (
	Invalid Type = iota
	Void
	Bool
	I8
	I16
	I32
	I64
	F16
	F32
	F64

	firstVector = F64 + 1
	firstMatrix = firstVector + 3*(F64-Bool+1)
	firstCustom = firstMatrix + 9*(F64-F16+1)
)

// Vec returns the vector of 2 to 4 scalars, the scalar itself for 1 lane, and otherwise Invalid.
func Vec(scalar Type, lanes int) Type {
	switch {
	case !scalar.IsScalar() || lanes < 1 || lanes > 4:
		return Invalid
	case lanes == 1:
		return scalar
	}
	return firstVector + 3*(scalar-Bool) + Type(lanes-2)
}

// Mat returns the matrix of 2 to 4 columns of 2 to 4 floats, and otherwise Invalid.
func Mat(scalar Type, columns, rows int) Type {
	if scalar < F16 || scalar > F64 || columns < 2 || columns > 4 || rows < 2 || rows > 4 {
		return Invalid
	}
	return firstMatrix + 9*(scalar-F16) + Type(3*(columns-2)+rows-2)
}

// IsScalar reports whether t is bool, an integer or a float.
func (t Type) IsScalar() bool { return t >= Bool && t <= F64 }

// IsVector reports whether t is a vector in its natural layout.
func (t Type) IsVector() bool { return t >= firstVector && t < firstMatrix }

// IsMatrix reports whether t is a matrix in its natural layout.
func (t Type) IsMatrix() bool { return t >= firstMatrix && t < firstCustom }

// IsInt reports whether t is an integer or a vector of them.
func (t Type) IsInt() bool { s := t.Scalar(); return s >= I8 && s <= I64 }

// IsFloat reports whether t is a float, or a vector or matrix of them.
func (t Type) IsFloat() bool { return t.Scalar() >= F16 }

// Scalar returns the scalar that a scalar, vector or matrix is made of, and otherwise Invalid.
func (t Type) Scalar() Type { return Type(t.numeric().scalar) }

// Lanes returns 1 for a scalar, the length of a vector, and otherwise 0.
func (t Type) Lanes() int { return int(t.numeric().lanes) }

// Dims returns the columns and rows of a matrix, and zeros for any other type.
func (t Type) Dims() (columns, rows int) {
	if !t.IsMatrix() {
		return 0, 0
	}
	n := int(t-firstMatrix) % 9
	return n/3 + 2, n%3 + 2
}

// Bits returns the width of t.Scalar(): 1 for bool, and 0 if there is none.
func (t Type) Bits() int { return int(t.numeric().bits) }

// numeric is what passes ask of nearly every type that they meet.
type numeric struct{ scalar, lanes, bits, _ uint8 }

func (t Type) numeric() *numeric { return &numerics[min(t, firstCustom)] }

var numerics = func() (all [firstCustom + 1]numeric) {
	for scalar := Bool; scalar <= F64; scalar++ {
		bits := [...]uint8{Bool: 1, I8: 8, I16: 16, I32: 32, I64: 64, F16: 16, F32: 32, F64: 64}[scalar]
		for lanes := 1; lanes <= 4; lanes++ {
			all[Vec(scalar, lanes)] = numeric{scalar: uint8(scalar), lanes: uint8(lanes), bits: bits}
			for columns := 2; columns <= 4; columns++ {
				all[Mat(scalar, columns, lanes)] = numeric{scalar: uint8(scalar), bits: bits}
			}
		}
	}
	all[Invalid] = numeric{}
	return all
}()

// TypeKind tells the families of types apart.
type TypeKind uint8

// The kinds of type. Vectors, matrices, arrays and structs are the composites.
const (
	VoidKind TypeKind = iota
	ScalarKind
	VectorKind
	MatrixKind
	ArrayKind
	StructKind
	PointerKind
	OpaqueKind
)

// TypeDef describes a type. Stride and Offsets may be left out for the natural
// layout, which is C's with vectors and matrices laid out as arrays and bool as one byte.
type TypeDef struct {
	Kind    TypeKind
	Name    string // makes an array or struct distinct from its look-alikes; identifies an opaque type
	Elem    Type   // lane, column, element or pointee
	Len     int    // lanes, columns or elements; 0 for an array sized at run time; bytes of an opaque type
	Stride  int    // bytes from one element to the next
	Fields  []Type
	Offsets []int
}

// TypeInfo is a TypeDef with its layout filled in. It must not be changed.
type TypeInfo struct {
	TypeDef
	Size, Align int  // in bytes
	Words       int  // size in 32-bit words without padding, a bool counting as one; at least 1
	Shape       Type // the same type with no names and the natural layout
	MemoryOnly  bool // has an explicit layout or a run-time size, so only pointers can refer to it

	payload, scalars, depth int
}

// IsComposite reports whether extract and update apply to the type.
func (t *TypeInfo) IsComposite() bool { return t.Kind >= VectorKind && t.Kind <= StructKind }

// Parts returns the number of lanes, columns, elements or fields of a composite.
func (t *TypeInfo) Parts() int {
	switch {
	case t.Kind == StructKind:
		return len(t.Fields)
	case t.IsComposite():
		return t.Len
	}
	return 0
}

// Part returns the type and byte offset of part i of a composite.
func (t *TypeInfo) Part(i int) (Type, int) {
	if t.Kind == StructKind {
		return t.Fields[i], t.Offsets[i]
	}
	return t.Elem, i * t.Stride
}
