// Package spv knows how SPIR-V instructions are encoded.
package spv

import (
	"fmt"
	"math/bits"
	"slices"
)

//go:generate go run ./generate ../../../.cache/tools/include/spirv/unified1

// Op is an opcode.
type Op uint16

// Info is what the grammar says of an opcode.
type Info struct {
	Name string
	// operands has a letter for each operand after the result: i for an id, l for
	// a literal word, s for a string, I or L for all the remaining words, and a
	// digit for one of the masks whose bits bring parameters.
	operands string
	Result   uint8 // the word that holds the result id: 2 after a result type, else 1, or 0 for none
	Least    uint8 // the fewest words that the instruction can have
	plain    uint8 // an instruction of no more words has only ids after its result
}

// Info describes op, or is nil if the grammar does not know it.
func (op Op) Info() *Info {
	if int(op) >= len(instructions) || instructions[op].Least == 0 {
		return nil
	}
	return &instructions[op]
}

// String returns the opcode's name, or its number if it has none.
func (op Op) String() string {
	if info := op.Info(); info != nil {
		return info.Name
	}
	return fmt.Sprintf("opcode %d", op)
}

// Head returns the first word of an instruction of that many words.
func (op Op) Head(words int) uint32 { return uint32(words)<<16 | uint32(op) }

// MaxIDs is SPIR-V's universal limit on a module's id bound.
const MaxIDs = 1<<22 - 1

// MaxWords is the length of the longest instruction.
const MaxWords = 1<<16 - 1

// Inst is the words of one instruction.
type Inst []uint32

// Op returns the opcode.
func (in Inst) Op() Op { return Op(in[0]) }

// IDFinder tells the ids of instructions from their literals. The zero IDFinder is ready for use.
type IDFinder struct{ indices []int }

var ascending = [...]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}

// Find returns the indices of the words after the result that hold ids, in a slice that is only to be read,
// and until the next call. It reports whether the grammar accounts for every word. It is for instructions
// in functions, other than OpPhi and OpSwitch, whose opcode is known.
func (f *IDFinder) Find(in Inst) ([]int, bool) {
	info := &instructions[in.Op()]
	first := int(info.Result) + 1
	if len(in) <= min(int(info.plain), len(ascending)) {
		return ascending[first:len(in)], true
	}
	var end int
	f.indices, end = in.match(f.indices[:0], first, info.operands, new(Masks))
	return f.indices, end == len(in)
}

// Masks holds the bits of each kind of mask that can bring parameters.
type Masks [len(masks)]uint32

// Masks returns the union of the instruction's masks of each kind. It is for the same instructions as IDFinder.Find.
func (in Inst) Masks() (found Masks) {
	info := &instructions[in.Op()]
	in.match(make([]int, 0, 16), int(info.Result)+1, info.operands, &found)
	return found
}

func (in Inst) match(indices []int, at int, pattern string, found *Masks) ([]int, int) {
	for i := 0; i < len(pattern) && at < len(in); i++ {
		at++
		switch code := pattern[i]; code {
		case 'i':
			indices = append(indices, at-1)
		case 'l':
		case 'I':
			for at--; at < len(in); at++ {
				indices = append(indices, at)
			}
		case 'L':
			at = len(in)
		case 's':
			for at < len(in) && in[at-1]>>24 != 0 {
				at++
			}
		default:
			found[code-'0'] |= in[at-1]
			for mask := in[at-1]; mask != 0; mask &= mask - 1 {
				indices, at = in.match(indices, at, masks[code-'0'][bits.TrailingZeros32(mask)], found)
			}
		}
	}
	return indices, at
}

// OpenCLEndsInLiteral reports whether an instruction of OpenCL.std ends in a literal, which IDFinder takes for
// an id. They are vloadn, vload_halfn, vloada_halfn and the rounding vstores.
func OpenCLEndsInLiteral(number uint32) bool {
	return slices.Contains([]uint32{171, 174, 176, 178, 179, 181}, number)
}

// String decodes the string at the start of words, up to 1,024 bytes of it.
func String(words []uint32) string {
	text := make([]byte, 0, 64)
	for _, word := range words[:min(len(words), 1024/4)] {
		for shift := 0; shift < 32; shift += 8 {
			if byte(word>>shift) == 0 {
				return string(text)
			}
			text = append(text, byte(word>>shift))
		}
	}
	return string(text)
}

// AppendString appends the words of a string.
func AppendString(words []uint32, text string) []uint32 {
	for i := 0; i <= len(text); i++ {
		if i%4 == 0 {
			words = append(words, 0)
		}
		if i < len(text) {
			words[len(words)-1] |= uint32(text[i]) << (i % 4 * 8)
		}
	}
	return words
}

// Storage classes.
const (
	UniformConstant       = 0
	Input                 = 1
	Uniform               = 2
	Output                = 3
	Workgroup             = 4
	Private               = 6
	Function              = 7
	PushConstant          = 9
	Image                 = 11
	StorageBuffer         = 12
	PhysicalStorageBuffer = 5349
)

// Decorations.
const (
	RelaxedPrecision    = 0
	SpecID              = 1
	Block               = 2
	BufferBlock         = 3
	RowMajor            = 4
	ArrayStride         = 6
	MatrixStride        = 7
	BuiltIn             = 11
	VolatileDecoration  = 21
	SaturatedConversion = 28
	Location            = 30
	Component           = 31
	Binding             = 33
	DescriptorSet       = 34
	Offset              = 35
	FPRoundingMode      = 39
	LinkageAttributes   = 41
	NonUniform          = 5300
	AliasedPointer      = 5356
)

// Capabilities.
const (
	Linkage = 5
	Float16 = 9
	Int16   = 22
	Int8    = 39
	Demote  = 5379
)

// Scopes.
const (
	WorkgroupScope  = 2
	InvocationScope = 4
)

// Execution modes, a built-in, a memory operand and a rounding mode.
const (
	LocalSize          = 17
	LocalSizeID        = 38
	WorkgroupSize      = 25
	Volatile           = 1
	RoundToNearestEven = 0
)

// Instructions of the sets for debug information, which number them alike.
const (
	DebugDeclare            = 28
	DebugValue              = 29
	DebugFunctionDefinition = 101
)

// The header of a module: its first word, the places of two others, and its length.
const (
	Magic       = 0x07230203
	VersionWord = 1
	BoundWord   = 3
	HeaderWords = 5
)
