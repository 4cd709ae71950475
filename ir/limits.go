package ir

// Limits on input. Anything past one is refused with an error that names it.
const (
	MaxFileSize  = 128 << 20 // bytes of text IR or SPIR-V
	MaxValues    = 1 << 24   // values and literals in a function
	MaxBlocks    = 1 << 22   // blocks in a function
	MaxTypeDepth = 256       // levels of nesting in a type or a literal
	MaxTypeSize  = 1 << 30   // bytes, and also scalars, in any type
	MaxValueSize = 16 << 20  // bytes, and also scalars, in the type of a value
)
