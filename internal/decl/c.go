// Package decl spells IR types and names in C and in Go, for code that calls compiled functions.
package decl

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// C spells types for a C or C++ compiler that follows AAPCS64 and has <stdint.h> and <stdbool.h>.
type C struct {
	Types  *ir.Types
	Prefix string // of the structs that it defines

	definitions strings.Builder
	defined     map[string]bool
}

var cScalars = [...]string{
	ir.Void: "void", ir.Bool: "bool", ir.I8: "int8_t", ir.I16: "int16_t", ir.I32: "int32_t", ir.I64: "int64_t",
	ir.F16: "__fp16", ir.F32: "float", ir.F64: "double",
}

// Definitions returns the text that must precede what has been spelt so far.
func (c *C) Definitions() string { return c.definitions.String() }

func (c *C) define(name string, text func() string) string {
	if c.defined == nil {
		c.defined = map[string]bool{}
	}
	if !c.defined[name] {
		c.defined[name] = true
		definition := text()
		c.definitions.WriteString(definition + ";\n")
	}
	return name
}

// Field declares name as memory of type t. What has no natural layout is bytes.
func (c *C) Field(t ir.Type, name string) string {
	switch info := c.Types.Info(t); {
	case t <= ir.F64:
		return cScalars[t] + " " + name
	case info.Kind == ir.PointerKind:
		return "void *" + name
	case info.MemoryOnly || info.Kind == ir.OpaqueKind && info.Size != info.Align:
		return fmt.Sprintf("uint8_t %s[%d] __attribute__((aligned(%d)))", name, info.Size, info.Align)
	case info.Kind == ir.OpaqueKind:
		return fmt.Sprintf("uint%d_t %s", 8*info.Size, name)
	case info.Kind != ir.StructKind:
		return c.Field(info.Elem, fmt.Sprintf("%s[%d]", name, info.Len))
	}
	return c.Value(t) + " " + name
}

// IsShortVector reports whether t lives and is passed in one NEON register: bools as
// masks of 32 bits, lanes of 32 bits, or two of 64. Other vectors are aggregates.
func IsShortVector(t ir.Type) bool {
	return t.IsVector() && (t.Bits() == 1 || t.Bits() == 32 || t.Bits() == 64 && t.Lanes() == 2)
}

// Value returns the type in which a value of type t is passed.
func (c *C) Value(t ir.Type) string {
	info := c.Types.Info(t)
	switch {
	case IsShortVector(t):
		lane := max(info.Elem, ir.I32)
		size := (info.Len*lane.Bits()/8 + 7) &^ 7
		name := fmt.Sprintf("coalesce_%sx%d", c.Types.String(lane), 8*size/lane.Bits())
		return c.define(name, func() string {
			return fmt.Sprintf("typedef %s %s __attribute__((vector_size(%d)))", cScalars[lane], name, size)
		})
	case !info.IsComposite() && (info.Kind != ir.OpaqueKind || info.Size == info.Align):
		return strings.TrimSpace(c.Field(t, ""))
	}
	name := fmt.Sprintf("struct %s%d", c.Prefix, t)
	return c.define(name, func() string {
		if info.Kind != ir.StructKind {
			return name + " { " + c.Field(t, "e") + "; }"
		}
		// C++ would give a byte to a struct with no member.
		if info.Size == 0 {
			return "__extension__ " + name + " { uint8_t none[0]; }"
		}
		var fields strings.Builder
		for i, field := range info.Fields {
			if c.Types.Info(field).Size > 0 {
				fields.WriteString(c.Field(field, fmt.Sprintf("f%d", i)) + "; ")
			}
		}
		return name + " { " + fields.String() + "}"
	})
}

// Params returns a parameter list, with the parameters named a0, a1 and so on.
func (c *C) Params(types []ir.Type) []string {
	params := make([]string, len(types))
	for i, t := range types {
		params[i] = strings.ReplaceAll(fmt.Sprintf("%s a%d", c.Value(t), i), "* ", "*")
	}
	return params
}
