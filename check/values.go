package check

import (
	"encoding/binary"

	"github.com/coalesce/coalesce/ir"
)

// isMove reports whether an instruction only hands a value on.
func isMove(f *ir.Func, in *ir.Instr) bool {
	return in.Op == ir.OpMove || in.Op == ir.OpCopy && f.Type(in.Result) == f.Type(f.Args(in)[0])
}

// origin returns the value of the source that v is a copy of, through any number of copies, or else v.
func (m *matcher) origin(v ir.Value) ir.Value {
	f, first := m.source, v
	for m.origins[first] == ir.None {
		if in := f.Def(first); in != nil && isMove(f, in) {
			first = f.Args(in)[0]
		} else {
			m.origins[first] = first
		}
	}
	for ; v != first; v = f.Args(f.Def(v))[0] {
		m.origins[v] = m.origins[first]
	}
	return m.origins[first]
}

// value returns the Val of a value of the source. Literals are numbered after the others.
func (m *matcher) value(v ir.Value) Val {
	v = m.origin(v)
	switch {
	case m.source.IsUndef(v):
		return Undef
	case m.source.Values[v].IsLiteral():
		return m.literal(m.source, v)
	}
	return Val(v)
}

func (m *matcher) values(values []ir.Value) []Val {
	m.vals = m.vals[:0]
	for _, v := range values {
		m.vals = append(m.vals, m.value(v))
	}
	return m.vals
}

// literal numbers literals by their contents, in either function.
func (m *matcher) literal(f *ir.Func, v ir.Value) Val {
	m.key = appendLiteral(m.key[:0], f, v)
	val, ok := m.literals[string(m.key)]
	if !ok {
		val = Val(len(m.source.Values) + len(m.texts))
		m.literals[string(m.key)], m.texts = val, append(m.texts, f.Describe(v))
	}
	return val
}

func appendLiteral(key []byte, f *ir.Func, v ir.Value) []byte {
	def := &f.Values[v]
	key = binary.AppendUvarint(append(key, byte(def.Kind)), uint64(def.Type))
	key = binary.AppendUvarint(binary.AppendUvarint(key, def.Bits), uint64(def.ID))
	if def.Kind != ir.Composite {
		return binary.AppendUvarint(key, uint64(def.Index))
	}
	for _, part := range f.Elements(v) {
		key = appendLiteral(key, f, part)
	}
	return key
}

func (m *matcher) valName(v Val) string {
	if i := int(v) - len(m.source.Values); i >= 0 {
		return m.texts[i]
	}
	return m.source.Spelling().Value(ir.Value(v))
}
