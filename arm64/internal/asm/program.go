package asm

// Program is a set of functions that call each other by index.
type Program struct {
	Funcs []Func
	// Protected says that indirect branches land on marks, and that return addresses are signed before they are stored.
	Protected bool
}

// Func is a function. One without Code is supplied by the host, and appears
// in the output only where it is called.
type Func struct {
	Name     string // any text; Program.Symbols makes it safe
	Local    bool   // not visible to the linker
	Optional bool   // the host need not supply it: a listing has a weak stand-in that traps
	Code     []Inst
	Labels   int      // labels are numbered from 0 to Labels-1
	Literals []string // the bytes of constants, which follow the code
	Notes    [][]byte // any text, for comments

	// The rest serves callers that do not know AAPCS64, such as Go.

	Frame  int // the most bytes by which the function itself lowers sp
	Params []Place
	Result Place
}

// Place says where an argument or a result travels.
type Place struct {
	Reg      Reg  // the first of Count consecutive registers
	Count    int  // 0 if it is on the stack, or there is none
	Stride   int  // how many bytes of the value each register holds
	Offset   int  // from sp at the call, if it is on the stack
	Indirect bool // what travels is the address of a copy; for a result, Reg is x8
}
