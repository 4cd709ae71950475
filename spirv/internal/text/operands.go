// Package text prints SPIR-V in the assembly language of SPIRV-Tools, and reads that back for tests.
package text

import (
	"slices"
	"strings"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// operands yields the kinds of an instruction's operands, which depend on the values of earlier ones.
type operands struct{ ahead []string }

// next returns "" after the last.
func (o *operands) next() string {
	if len(o.ahead) == 0 {
		return ""
	}
	if o.ahead[0] == "*" {
		o.ahead = slices.Concat(o.ahead[1:], o.ahead)
	}
	kind := o.ahead[0]
	o.ahead = o.ahead[1:]
	return kind
}

// expect puts kinds before those that were ahead.
func (o *operands) expect(kinds string) { o.ahead = append(strings.Fields(kinds), o.ahead...) }

// numberType is how an OpTypeInt or an OpTypeFloat writes its constants.
type numberType struct {
	bits            uint32
	isFloat, signed bool
}

func (t numberType) words() int { return int(max(t.bits, 1)+31) / 32 }

// context is what the spelling of operands depends on.
type context struct {
	numbers map[uint32]numberType // by type, and by value of such a type
	sets    map[uint32]string     // the names of extended instruction sets
}

func newContext() context { return context{map[uint32]numberType{}, map[uint32]string{}} }

// note takes in a whole instruction.
func (c context) note(in spv.Inst) {
	switch op := in.Op(); {
	case op == spv.OpTypeInt:
		c.numbers[in[1]] = numberType{bits: in[2], signed: in[3] != 0}
	case op == spv.OpTypeFloat:
		c.numbers[in[1]] = numberType{bits: in[2], isFloat: true}
	case op == spv.OpExtInstImport:
		c.sets[in[1]] = spv.String(in[2:])
	case op.Info().Result == 2 && c.numbers[in[1]].bits != 0:
		c.numbers[in[2]] = c.numbers[in[1]]
	}
}

// enumeration returns the names for the next operand of an instruction, or nil.
func (c context) enumeration(kind string, before spv.Inst) *spv.Enum {
	if kind == "extended" && c.sets[before[len(before)-1]] == "GLSL.std.450" {
		kind = "GLSL"
	}
	return spv.Enumeration(kind)
}
