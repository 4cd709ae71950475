package main

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/regalloc"
)

// value is a virtual register of the compiler's own machine code. It indexes function.values, from 1.
type value = regalloc.Value

type valueInfo struct {
	isFloat    bool
	isConstant bool
	bits       uint64
}

type function struct {
	name       string
	values     []valueInfo
	blocks     []*block
	instrs     []*instr // of all blocks, in order
	edges      []*edge  // likewise
	stackBytes int      // for the arguments of calls
}

type block struct {
	params []value
	code   []*instr
	edges  []*edge
}

type edge struct {
	to    int
	args  []value
	moves []string // from allocation
}

// form says what an instruction asks of its operands.
type form int

const (
	anywhere   form = iota
	twoAddress      // the result overwrites the first operand
	shift           // so too, and the count is in cl
	wide            // two results in rax and rdx, of an operand in rax and another
	search          // the result is a temporary, written while the operand is still needed
	boundary        // the operands are where System V passes them
	call            // so too, and most registers are spoiled
	plainCopy
)

// instr is one or a few lines of assembly. In its text, {1l} is the second of the results
// and operands as a 32-bit register, or with b, w and q as another size. {e0} is the first edge.
type instr struct {
	id                int32
	text              string
	form              form
	results, operands []value
	takesMemory       bool // as its last operand

	// These come from allocation.
	before []string
	places []place
}

// place is a register under its four names from 8 to 64 bits, or memory.
type place [4]string

func sameAtAllSizes(name string) place { return place{name, name, name, name} }

// The numbers of the general registers.
const (
	rax = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
)

func sseRegister(n int) place { return sameAtAllSizes(fmt.Sprintf("%%xmm%d", n)) }

func (f *function) slotsStart() int { return (f.stackBytes + 15) / 16 * 16 }

func (f *function) slot(offset int) place {
	return sameAtAllSizes(fmt.Sprintf("%d(%%rsp)", f.slotsStart()+offset))
}

func generalNames() []string {
	return strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15")
}

func generalRegister(n int) place {
	name := generalNames()[n]
	switch {
	case n >= r8:
		return place{"%" + name + "b", "%" + name + "w", "%" + name + "d", "%" + name}
	case n >= rsp:
		return place{"%" + name[1:] + "l", "%" + name[1:], "%e" + name[1:], "%" + name}
	}
	return place{"%" + name[1:2] + "l", "%" + name[1:], "%e" + name[1:], "%" + name}
}

// System V passes so many arguments in registers.
const (
	generalArguments = 6
	floatArguments   = 8
)
