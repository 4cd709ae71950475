package decl

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// Go spells types for Go on arm64.
type Go struct {
	Types  *ir.Types
	Prefix string // of the structs that it defines
	Names  *Names // the package's

	definitions strings.Builder
	defined     map[ir.Type]string
}

var goScalars = [...]string{
	ir.Bool: "bool", ir.I8: "int8", ir.I16: "int16", ir.I32: "int32", ir.I64: "int64",
	ir.F16: "uint16", ir.F32: "float32", ir.F64: "float64",
}

// Definitions returns the declarations that what has been spelt so far refers to.
func (g *Go) Definitions() string { return g.definitions.String() }

// Memory returns a type with the size and layout of t. A pointer is a uintptr,
// because compiled code stores it without telling the collector.
func (g *Go) Memory(t ir.Type) string {
	switch info := g.Types.Info(t); {
	case t.IsScalar():
		return goScalars[t]
	case info.Kind == ir.PointerKind:
		return "uintptr"
	case info.Kind == ir.OpaqueKind && info.Size == info.Align:
		return fmt.Sprintf("uint%d", 8*info.Size)
	case info.Kind == ir.OpaqueKind:
		return fmt.Sprintf("[%d]uint%d", info.Size/info.Align, 8*info.Align)
	case info.MemoryOnly:
		return fmt.Sprintf("[%d]byte", info.Size)
	case info.Kind != ir.StructKind:
		return fmt.Sprintf("[%d]%s", info.Len, g.Memory(info.Elem))
	}
	if g.defined == nil {
		g.defined = map[ir.Type]string{}
	}
	if g.defined[t] == "" {
		info, fields := g.Types.Info(t), ""
		g.defined[t] = g.Names.Unique(g.Prefix + Exported(info.Name, "Struct"))
		for i, field := range info.Fields {
			if g.Types.Info(field).Size > 0 { // Go pads an empty last field
				fields += fmt.Sprintf("F%d %s\n", i, g.Memory(field))
			}
		}
		fmt.Fprintf(&g.definitions, "\n// %s is a struct of the compiled code.\ntype %[1]s struct {\n%s}\n", g.defined[t], fields)
	}
	return g.defined[t]
}
