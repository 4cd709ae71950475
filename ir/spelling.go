package ir

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/internal/lex"
)

func flagName(flag Flags) string {
	return [...]string{Relaxed: "relaxed", NonUniform: "nonuniform", Pinned: "pinned", Addressed: "addressed", Exclusive: "exclusive"}[flag]
}

// Label returns the label of b for messages. It need not be unique.
func (f *Func) Label(b Block) string {
	if label := f.Names[f.Blocks[b].Label]; label != "" {
		return lex.Quote(label)
	}
	return "b" + strconv.Itoa(int(b))
}

// Describe returns v's name or literal for messages. It is quick and works on
// invalid functions, but only Spelling gives the names that are printed.
func (f *Func) Describe(v Value) string {
	def := &f.Values[v]
	switch {
	case def.Kind == Const && def.Type.Lanes() > 0:
		return string(AppendScalar(nil, def.Type, def.Bits))
	case def.IsLiteral():
		return "the literal"
	case def.Name != 0:
		return sigil(def) + f.Names[def.Name]
	case def.Hint != 0:
		return sigil(def) + lex.QuoteHint(f.Hint(v))
	}
	return "value " + strconv.Itoa(int(v))
}

func sigil(def *ValueDef) string {
	if def.Kind == Register {
		return "$"
	}
	return "%"
}

// Spelling holds the unique names under which a function's values and blocks are printed.
type Spelling struct {
	f      *Func
	types  typePrinter
	stems  []string // by Name: the quoted hint, filled when first needed
	suffix []int32  // by value
	labels []string
	// ordinals tells variables of one name apart. It is by variable, and counts from 1.
	ordinals []int32
}

// Spelling names f's values and blocks.
func (f *Func) Spelling() *Spelling {
	return f.spelling(newTypePrinter(cmp.Or(f.Module, new(Module)).Types))
}

func (f *Func) spelling(types typePrinter) *Spelling {
	s := &Spelling{f: f, types: types, stems: make([]string, len(f.Names)), suffix: make([]int32, len(f.Values))}
	plain, registers := make([]Value, 0, len(f.Values)), []Value(nil)
	source := cmp.Or(f.Source, f)
	for b := range Block(len(source.Blocks)) {
		plain = append(plain, source.Params(b)...)
		for _, in := range source.Code(b) {
			plain = append(plain, in.Result)
		}
	}
	for v := range Value(len(f.Values)) {
		if f.Values[v].Kind == Register {
			registers = append(registers, v)
		} else if int(v) >= len(source.Values) {
			plain = append(plain, v)
		}
	}
	s.numberVariables(plain)
	s.number(plain, false)
	s.number(registers, true)
	s.labels = make([]string, len(f.Blocks))
	for b := range s.labels {
		s.labels[b] = f.Names[f.Blocks[b].Label]
		if s.labels[b] == "" {
			s.labels[b] = f.Label(Block(b))
		}
	}
	lex.MakeUnique(s.labels)
	return s
}

// number gives each value that has no spelling of its own the next free suffix of its hint.
func (s *Spelling) number(values []Value, registers bool) {
	f := s.f
	values = slices.DeleteFunc(values, func(v Value) bool { return v == None || (f.Values[v].Kind == Register) != registers })
	if !slices.ContainsFunc(values, func(v Value) bool { return f.Values[v].Name == 0 }) {
		return
	}
	var taken lex.Table
	taken.Reset(0)
	next := make([]int32, len(f.Names))
	for _, v := range values {
		if name := f.Values[v].Name; name != 0 {
			taken.Add(f.Names[name], 0)
		}
	}
	var text []byte
	for _, v := range values {
		for hint := f.Values[v].Hint; f.Values[v].Name == 0; {
			s.suffix[v] = next[hint]
			next[hint]++
			if taken.IsEmpty() {
				break
			}
			text = s.AppendValue(text[:0], v)
			if !taken.Has(string(text[1:])) {
				break
			}
		}
	}
}

func (s *Spelling) numberVariables(values []Value) {
	var count []int32 // by hint
	for _, v := range values {
		def := &s.f.Values[v]
		if def.Variable == 0 {
			continue
		}
		if count == nil {
			count = make([]int32, len(s.f.Names))
		}
		for int(def.Variable) >= len(s.ordinals) {
			s.ordinals = append(s.ordinals, 0)
		}
		if s.ordinals[def.Variable] == 0 {
			count[def.Hint]++
			s.ordinals[def.Variable] = count[def.Hint]
		}
	}
}

// Block returns the label of b.
func (s *Spelling) Block(b Block) string { return lex.Quote(s.labels[b]) }

// Value returns v as an operand: its name with the sigil, or a literal without its type.
func (s *Spelling) Value(v Value) string { return string(s.AppendValue(nil, v)) }

// AppendValue appends what Value returns.
func (s *Spelling) AppendValue(out []byte, v Value) []byte {
	f := s.f
	def := &f.Values[v]
	switch def.Kind {
	case Const:
		return AppendScalar(out, def.Type, def.Bits)
	case Zero:
		return append(out, "zero"...)
	case Undef:
		return append(out, "undef"...)
	case GlobalRef:
		return append(append(out, '@'), lex.Quote(f.Module.Globals[def.Index].Name)...)
	case Composite:
		out = append(out, '{')
		for i, part := range f.Elements(v) {
			out = s.AppendValue(separate(out, i), part)
		}
		return append(out, '}')
	}
	out = append(out, sigil(def)...)
	if def.Name != 0 {
		return append(out, f.Names[def.Name]...)
	}
	if def.Hint != 0 {
		if s.stems[def.Hint] == "" {
			s.stems[def.Hint] = lex.QuoteHint(f.Names[def.Hint])
		}
		out = append(out, s.stems[def.Hint]...)
		if s.suffix[v] == 0 {
			return out
		}
		out = append(out, '.')
	}
	return strconv.AppendInt(out, int64(s.suffix[v]), 10)
}

// separate appends a comma before every item but the first.
func separate(out []byte, i int) []byte {
	if i > 0 {
		return append(out, ", "...)
	}
	return out
}
