package ir

import (
	"fmt"
	"strconv"

	"github.com/coalesce/coalesce/internal/lex"
)

// String returns t as text IR writes it.
func (ts *Types) String(t Type) string {
	return string(typePrinter{types: ts}.append(nil, t))
}

type typePrinter struct {
	types *Types
	names []string // by type: unique names; nil leaves look-alikes as they are
}

func newTypePrinter(types *Types) typePrinter {
	if types == nil {
		types = newTypes()
	}
	p := typePrinter{types, make([]string, types.Len())}
	for t := range p.names {
		if info := types.Info(Type(t)); info.IsComposite() {
			p.names[t] = info.Name
		}
	}
	lex.MakeUnique(p.names[firstCustom:])
	return p
}

func (p typePrinter) append(out []byte, t Type) []byte {
	if t <= F64 {
		return append(out, scalarName(t)...)
	}
	if int(t) >= p.types.Len() {
		return append(out, scalarName(Invalid)...)
	}
	info := p.types.Info(t)
	name := info.Name
	if name == "" || !info.IsComposite() {
		return p.appendDef(out, t)
	}
	if int(t) < len(p.names) {
		name = p.names[t]
	}
	if isTypeKeyword(name) || lex.IsDigit(name[0]) {
		return strconv.AppendQuote(out, name)
	}
	return append(out, lex.Quote(name)...)
}

func (p typePrinter) appendDef(out []byte, t Type) []byte {
	info := p.types.Info(t)
	natural := !info.MemoryOnly || naturallyLaidOut(*p.types.infos.Load(), &info.TypeDef)
	stride := ""
	if !natural {
		stride = " stride " + strconv.Itoa(info.Stride)
	}
	switch columns, rows := t.Dims(); {
	case t.IsMatrix():
		out = p.append(append(out, 'm', 'a', 't', '0'+byte(columns), 'x', '0'+byte(rows), '<'), t.Scalar())
	case info.Kind == MatrixKind:
		out = p.append(append(out, 'm', 'a', 't', '0'+byte(info.Len), '<'), info.Elem)
	case info.Kind == VectorKind:
		out = p.append(append(out, 'v', 'e', 'c', '0'+byte(info.Len), '<'), info.Elem)
	case info.Kind == PointerKind:
		out = p.append(append(out, "ptr<"...), info.Elem)
	case info.Kind == OpaqueKind:
		out = append(append(out, "opaque<"...), lex.Quote(info.Name)...)
		if info.Len > 0 {
			out = fmt.Appendf(out, ", %d", info.Len)
		}
	case info.Kind == ArrayKind && info.Len == 0:
		return p.append(fmt.Appendf(out, "[%s]", stride[min(1, len(stride)):]), info.Elem)
	case info.Kind == ArrayKind:
		return p.append(fmt.Appendf(out, "[%d%s]", info.Len, stride), info.Elem)
	default:
		return p.appendFields(out, info, natural)
	}
	return append(append(out, stride...), '>')
}

func (p typePrinter) appendFields(out []byte, info *TypeInfo, natural bool) []byte {
	if len(info.Fields) == 0 {
		return append(out, "struct {}"...)
	}
	out = append(out, "struct { "...)
	for i, field := range info.Fields {
		out = p.append(separate(out, i), field)
		if !natural {
			out = fmt.Appendf(out, " at %d", info.Offsets[i])
		}
	}
	return append(out, " }"...)
}
