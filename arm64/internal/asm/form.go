package asm

import "strings"

// form is a row of the table, taken apart for speed.
type form struct {
	row
	count    uint8
	operands [4]Operand
	views    [4]byte
	shifts   [4]uint8
	allowed  [4]regSet
}

// regSet is a set of the kinds of register.
type regSet uint8

const (
	general regSet = 1 << iota
	stack
	vector
	zero
)

var forms [NumOps]form

// Every run of the command pays for this, so it neither allocates nor copies a table.
func init() {
	for op := range table {
		f := &forms[op]
		f.row = table[op]
		for _, rest, found := strings.Cut(f.text, "{"); found; _, rest, found = strings.Cut(rest, "{") {
			role := Read
			if i := strings.IndexByte("=+", rest[0]); i >= 0 {
				role, rest = [...]Role{Written, Read | Written}[i], rest[1:]
			}
			allowed := vector
			switch rest[0] {
			case 'r', 'w', 'x', 'i', 'j':
				allowed = general | zero
			case 'p', 'b':
				allowed = general | stack
			}
			f.operands[f.count] = Operand{role, allowed == vector}
			f.views[f.count], f.allowed[f.count] = rest[0], allowed
			f.shifts[f.count] = [...]uint8{0, 5, 10, 16}[strings.IndexByte("dnam", rest[1])]
			f.count++
		}
	}
}

// registers gives the kind and the encoding of each machine register.
var registers = func() (all [FirstVirtual]struct {
	kind   regSet
	number uint8
}) {
	for r := range FirstVirtual {
		all[r].kind, all[r].number = general, uint8(r&31)
		if r.IsVector() {
			all[r].kind = vector
		}
	}
	all[SP].kind = stack
	all[ZR].kind, all[ZR].number = zero, 31
	return all
}()

// sizeRule says which sizes an operation takes, and how they are encoded.
type sizeRule uint8

const (
	anySize sizeRule = iota
	ints
	intsAlike
	fields
	floats
	halfOrDouble
	halfOrSingle
	intAccess
	shortAccess
	signedAccess
	floatAccess
	floatPair
	intLiteral
	lanes
	laneToInt
	vectors
	shortLanes
	tinyLanes
	across
	bitwise
	floatLanes
	halves
	lowHalf
	narrowFloats
	lowFloats
	numSizeRules
)

const (
	// ok marks a size as allowed. No size is encoded in this bit.
	ok   = 1
	full = 1<<30 | ok // all 16 bytes of a vector
)

var sizeBits = [numSizeRules][numSizes]uint32{
	anySize:      {ok, ok, ok, ok, ok, ok, ok, ok, ok, ok, ok, ok},
	ints:         {W: ok, X: 1<<31 | ok},
	intsAlike:    {W: ok, X: ok},
	fields:       {W: ok, X: 1<<31 | 1<<22 | ok},
	floats:       {S: ok, D: 1<<22 | ok},
	halfOrDouble: {H: 3<<22 | ok, D: 1<<22 | ok},
	halfOrSingle: {H: 3<<22 | ok, S: ok},
	intAccess:    {B: ok, H: 1<<30 | ok, W: 2<<30 | ok, X: 3<<30 | ok},
	shortAccess:  {B: ok, H: 1<<30 | ok},
	signedAccess: {B: ok, H: 1<<30 | ok, W: 2<<30 | ok},
	floatAccess:  {B: ok, H: 1<<30 | ok, S: 2<<30 | ok, D: 3<<30 | ok, Q: 1<<23 | ok},
	floatPair:    {S: ok, D: 1<<30 | ok, Q: 2<<30 | ok},
	intLiteral:   {W: ok, X: 1<<30 | ok},
	lanes:        {B: ok, H: ok, S: ok, D: ok},
	laneToInt:    {B: ok, H: ok, S: ok, D: full},
	vectors:      {B8: ok, B16: full, H4: 1<<22 | ok, H8: 1<<22 | full, S2: 2<<22 | ok, S4: 2<<22 | full, D2: 3<<22 | full},
	shortLanes:   {B8: ok, B16: full, H4: 1<<22 | ok, H8: 1<<22 | full, S2: 2<<22 | ok, S4: 2<<22 | full},
	tinyLanes:    {B8: ok, B16: full, H4: 1<<22 | ok, H8: 1<<22 | full},
	across:       {B8: ok, B16: full, H4: 1<<22 | ok, H8: 1<<22 | full, S4: 2<<22 | full},
	bitwise:      {B8: ok, B16: full, H4: ok, H8: full, S2: ok, S4: full, D2: full},
	floatLanes:   {S2: ok, S4: full, D2: 1<<22 | full},
	halves:       {B8: ok, B16: full, H4: ok, H8: full, S2: ok, S4: full},
	lowHalf:      {B8: ok, H4: 1<<22 | ok, S2: 2<<22 | ok},
	narrowFloats: {H4: ok, H8: full, S2: 1<<22 | ok, S4: 1<<22 | full},
	lowFloats:    {H4: ok, S2: 1<<22 | ok},
}
