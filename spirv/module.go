// Package spirv reads binary SPIR-V into the IR, and writes it back without phis.
//
//	module, err := spirv.Read("blur.spv", data, spirv.Options{})
//	plans, err := phielim.EliminateModule(ctx, module.IR, coalesce.Options{})
//	out, err := module.Write(plans)
//
// [Read] turns OpPhi into block parameters and promotes Function variables to
// values. [Module.Write] does not translate the IR back. It copies the input,
// and edits only what the plans touch, so whatever the IR has no words for
// survives. With a register for %i and %next,
//
//	%i    = OpPhi %int %zero %entry %next %loop
//	%next = OpIAdd %int %i %one
//
// becomes a store of %zero at the end of %entry, and
//
//	%1    = OpLoad %int %i_variable
//	%next = OpIAdd %int %1 %one
//	        OpStore %i_variable %next
//
// The operand tables are generated from the Khronos Group's SPIR-V grammar.
package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// MaxIDs is the limit on a module's id bound. It is SPIR-V's own universal limit.
const MaxIDs = spv.MaxIDs

// Module is a SPIR-V module with its IR. Write only reads it, so goroutines may share it.
type Module struct {
	// IR has one function for each of the module's, in order. A value's or a
	// block's ID is its SPIR-V id, and a position is a word offset.
	IR *ir.Module

	file      string
	swapped   bool // its byte order is not the machine's
	words     []uint32
	ids       []idInfo
	types     []typeInfo
	classes   [][]int32 // by IR type and class: the index in types
	constants []constant
	bodies    []body // by function
	locals    []local
	paths     []path

	namesEnd, globalsEnd int // word offsets
}

// idInfo is what is known of an id.
type idInfo struct {
	at    int32 // the word offset of its definition, or 0
	name  int32 // that of its OpName, or 0
	index int32 // see idKind
	kind  idKind
	flags ir.Flags
	marks marks
}

type marks uint8

const (
	rounded  marks = 1 << iota // a conversion with FPRoundingMode or SaturatedConversion
	volatile                   // a pointer into a variable or a member that is decorated so
	relaid                     // a pointer whose IR type has a layout that its SPIR-V type does not tell
)

type idKind uint8

const (
	otherID    idKind = iota
	typeID            // index in types
	constantID        // index in constants
	globalID          // index in IR.Globals
	functionID        // index in IR.Funcs
	labelID           // index is the block
	pathID            // index in paths: a pointer into a promoted variable
	valueID           // index is the value, in the function that defines it
	glslSetID         // imported instruction sets
	openCLSetID
	debugSetID
)

// body is where a function is in the input.
type body struct {
	start, end   int
	lastVariable int // the offset of the entry block's last variable, or else of its label
	strayDebug   int // the offset of a DebugFunctionDefinition outside the entry block, or 0
	size             // of all its instructions
	locals       int
	firstLocal   int // in locals: that of the function's variable 1
	blocks       []block
}

// size counts what is in a function.
type size struct{ instructions, results, labels int }

// defines reports whether an id's definition is in the function.
func (b *body) defines(id *idInfo) bool { return uint(int(id.at)-b.start) < uint(b.end-b.start) }

// block is where a block is in the input.
type block struct {
	label      uint32
	merge, end int32 // the offsets of its merge instruction, or 0, and of its terminator
	exit       bool  // any construct nested in a loop or switch may branch to it: it is their merge block or continue target
}

// inst returns the instruction at a word offset.
func (m *Module) inst(at int) spv.Inst { return m.words[at : at+int(m.words[at]>>16)] }

// kind returns the kind of any word taken as an id.
func (m *Module) kind(id uint32) idKind {
	if id >= uint32(len(m.ids)) {
		return otherID
	}
	return m.ids[id].kind
}

func (m *Module) nameOf(id uint32) string {
	if at := m.ids[id].name; at != 0 {
		return spv.String(m.inst(int(at))[2:])
	}
	return ""
}

func (m *Module) isDebug(in spv.Inst) bool {
	op := in.Op()
	return (op == spv.OpExtInst || op == spv.OpExtInstWithForwardRefsKHR) && m.kind(in[3]) == debugSetID
}

// operandIDs is spv.IDFinder.Find, which cannot know that six instructions of OpenCL.std end in a literal.
func (m *Module) operandIDs(finder *spv.IDFinder, in spv.Inst) ([]int, bool) {
	indices, ok := finder.Find(in)
	if in.Op() == spv.OpExtInst && m.kind(in[3]) == openCLSetID && spv.OpenCLEndsInLiteral(in[4]) {
		indices = indices[:len(indices)-1]
	}
	return indices, ok
}

// switchStride returns the words that each case of an OpSwitch takes, its label being the last.
func switchStride(selector ir.Type) int { return 2 + selector.Bits()/64 }
