package llvm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// typeName spells everything but scalars and vectors as a pointer.
func typeName(t ir.Type) string {
	switch {
	case t <= ir.Void:
		return "void"
	case t.IsVector():
		return fmt.Sprintf("<%d x %s>", t.Lanes(), typeName(t.Scalar()))
	case !t.IsScalar():
		return "ptr"
	case t.IsFloat():
		return [...]string{ir.F16: "half", ir.F32: "float", ir.F64: "double"}[t]
	}
	return fmt.Sprint("i", t.Bits())
}

func scalar(t ir.Type, bits uint64) string {
	switch {
	case t == ir.Bool:
		return strconv.FormatBool(bits != 0)
	case t == ir.F16:
		return fmt.Sprintf("0xH%04X", bits)
	case t.IsFloat():
		return fmt.Sprintf("0x%016X", math.Float64bits(ir.FloatValue(t, bits)))
	}
	return strconv.FormatInt(ir.SignExtend(t, bits), 10)
}

func splat(t ir.Type, bits uint64) string {
	if t.IsVector() {
		return fmt.Sprintf("splat (%s %s)", typeName(t.Scalar()), scalar(t.Scalar(), bits))
	}
	return scalar(t, bits)
}

func symbol(name string) string { return "@" + quote([]byte(name)) }

func quote(text []byte) string {
	var out strings.Builder
	for _, c := range text {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&out, `\%02X`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}

func (w *writer) typeOf(v ir.Value) string { return typeName(w.f.Type(v)) }

func (w *writer) typed(v ir.Value) string { return w.typeOf(v) + " " + w.value(v) }

// value spells an aggregate as its address.
func (w *writer) value(v ir.Value) string {
	def := &w.f.Values[v]
	switch {
	case !def.IsLiteral() && !w.f.IsUndef(v):
		return fmt.Sprintf("%%v%d", v)
	case w.inMemory(def.Type):
		contents := make([]byte, w.f.Info(v).Size)
		w.encode(contents, v)
		w.temps++
		return w.data(fmt.Sprint("@", quote(fmt.Append(nil, "literal ", w.temps))), "private unnamed_addr constant", len(contents), contents)
	case w.f.IsUndef(v):
		return "undef"
	case def.Kind == ir.Const:
		return splat(def.Type, def.Bits)
	case def.Kind == ir.GlobalRef && !w.outline:
		return symbol(w.f.Module.Globals[def.Index].Name)
	case def.Kind == ir.Composite && def.Type.IsVector():
		return "<" + w.list(w.f.Elements(v), w.typed) + ">"
	}
	return "zeroinitializer"
}

func (w *writer) list(values []ir.Value, spell func(ir.Value) string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = spell(v)
	}
	return strings.Join(parts, ", ")
}

func (w *writer) encode(out []byte, v ir.Value) {
	switch def, info := &w.f.Values[v], w.f.Info(v); def.Kind {
	case ir.Const:
		width := info.Size / def.Type.Lanes()
		for i := range info.Size {
			out[i] = byte(def.Bits >> (i % width * 8))
		}
	case ir.Composite:
		for i, part := range w.f.Elements(v) {
			_, offset := info.Part(i)
			w.encode(out[offset:], part)
		}
	}
}

// data defines a global, padded so that it can be read in whole words, and returns its name.
func (w *writer) data(name, kind string, size int, contents []byte) string {
	padded := make([]byte, 8*words(size))
	copy(padded, contents)
	fmt.Fprintf(&w.head, "%s = %s [%d x i8] c%s, align 16\n", name, kind, len(padded), quote(padded))
	return name
}

func words(size int) int { return (size + 7) / 8 }
