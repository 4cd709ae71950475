// Package mir is the text form of machines and machine functions, for bug reports and regression tests.
// It has the tokens, names and blocks of text IR, with classes for types and a constraint after each operand:
//
//	machine tiny {
//	  file r[4] bytes 8
//	  class word: r
//	}
//
//	func @sum {
//	entry:
//	  %a: word at r0, %b: word at r1 = args
//	  %s: word tied %a = add %a, %b or slot
//	  ret %s at r0
//	}
//
// [Text] writes any function that a [regalloc.Builder] made, and the command coalesce reads it.
// docs/machine-text.md has the grammar.
package mir

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// Func is a machine function with the names that it has in text.
type Func struct {
	*regalloc.Func
	File      string
	Pos       ir.Pos
	Spellings []string // by value, with the %
	Labels    []string // by block
	Ops       []string // by instruction
	Positions []ir.Pos // by instruction; nil if it was not parsed
}

// Named names the values of f after their IDs and variables, and its instructions as its errors do.
func Named(f *regalloc.Func) *Func {
	named := &Func{Func: f, Spellings: make([]string, len(f.Values))}
	for v := 1; v < len(f.Values); v++ {
		def := &f.Values[v]
		named.Spellings[v] = fmt.Sprint("%", uint32(def.ID))
		if def.Variable != 0 {
			named.Spellings[v] = fmt.Sprintf("%%var%d.%d", uint32(def.Variable), uint32(def.ID))
		}
	}
	lex.MakeUnique(named.Spellings)
	for b := range f.Blocks {
		named.Labels = append(named.Labels, "b"+strconv.Itoa(b))
	}
	for i := range f.Instrs {
		op := fmt.Sprint("op", uint32(f.Instrs[i].ID))
		if f.InstrName != nil {
			op = f.InstrName(i)
		}
		named.Ops = append(named.Ops, op)
	}
	return named
}

// PosOf returns where an instruction stands in the text, or the function for -1.
func (f *Func) PosOf(instr int) ir.Pos {
	if instr < 0 || instr >= len(f.Positions) {
		return f.Pos
	}
	return f.Positions[instr]
}

// Locate turns a *regalloc.Error about f into an *ir.Error with its place in the text. Other errors stay as they are.
func (f *Func) Locate(err error) error {
	if fault, ok := errors.AsType[*regalloc.Error](err); ok {
		return &ir.Error{File: f.File, Pos: f.PosOf(fault.Instr), Func: f.Name, Msg: fault.Msg}
	}
	return err
}

// Op returns an instruction's operation as it is written.
func (f *Func) Op(instr int) string {
	if !f.Instrs[instr].IsCopy {
		return quoteUnless(f.Ops[instr], isReserved)
	}
	results, taken, given := 0, 0, 0
	operands := f.OperandsOf(instr)
	for _, o := range operands {
		if o.Writes {
			results++
			taken += f.Halves(o.Value)
		} else {
			given += f.Halves(o.Value)
		}
	}
	switch {
	case results != 1:
		return "split"
	case len(operands) != 2:
		return "collect"
	case taken < given || f.Instrs[instr].Skip != 0:
		return "extract"
	}
	return "copy"
}

// Halves returns the size of a value in halves of a register, or 0 for class Memory.
func (f *Func) Halves(v regalloc.Value) int {
	id := f.Values[v].Class
	if id == regalloc.Memory {
		return 0
	}
	class := &f.Machine.Classes[id]
	if class.Halves {
		return class.Size
	}
	return 2 * class.Size
}

// isReserved reports whether an operation means something to the parser unless it is quoted.
func isReserved(op string) bool {
	switch op {
	case "copy", "collect", "split", "extract", "remade", "undef", "address", "func":
		return true
	}
	return false
}

func quoteUnless(name string, reserved func(string) bool) string {
	if reserved(name) || name != "" && lex.IsDigit(name[0]) {
		return strconv.Quote(name)
	}
	return lex.Quote(name)
}

// uniqueNames returns names with a default for the empty ones and a suffix for repeats.
func uniqueNames[T any](items []T, name func(*T) string, fallback string) []string {
	names := make([]string, len(items))
	for i := range items {
		names[i] = cmp.Or(name(&items[i]), fallback)
	}
	lex.MakeUnique(names)
	return names
}
