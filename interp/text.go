package interp

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/coalesce/coalesce/ir"
)

// Format returns v as text IR writes a literal: 7, 16.0, {1.0, {true, 2}}.
// Pointers and opaque values are shown as their words, and no value as "".
func (v Value) Format(types *ir.Types) string {
	if v.Type <= ir.Void {
		return ""
	}
	return string(appendValue(nil, types, v.Type, &v.Bits))
}

func appendValue(out []byte, types *ir.Types, t ir.Type, words *[]uint64) []byte {
	info := types.Info(t)
	if t.IsScalar() {
		out, *words = ir.AppendScalar(out, t, (*words)[0]), (*words)[1:]
		return out
	}
	if !info.IsComposite() {
		n := handleWords(info)
		out, *words = fmt.Appendf(out, "%#x", (*words)[:n]), (*words)[n:]
		return out
	}
	out = append(out, '{')
	for i := range info.Parts() {
		if i > 0 {
			out = append(out, ", "...)
		}
		part, _ := info.Part(i)
		out = appendValue(out, types, part, words)
	}
	return append(out, '}')
}

var literalToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[{},]|[^{},\s]+`) })

// Parse reads a value of type t as text IR writes a literal: a scalar, the
// parts of a composite in braces, one number for every lane of a vector, or zero.
func Parse(types *ir.Types, t ir.Type, text string) (Value, error) {
	p := parser{types: types, tokens: literalToken().FindAllString(text, -1)}
	err := p.value(t)
	if err == nil && len(p.tokens) > 0 {
		err = fmt.Errorf("%.40q follows a whole %s", p.tokens[0], types.String(t))
	}
	if err != nil {
		return Value{}, err
	}
	return Value{t, p.words}, nil
}

// ParseArgs reads one argument for each parameter of f.
func ParseArgs(f *ir.Func, texts []string) ([]Value, error) {
	if len(texts) != len(f.ParamTypes) {
		return nil, argumentCount(f, len(texts))
	}
	args := make([]Value, len(texts))
	for i, text := range texts {
		var err error
		if args[i], err = Parse(f.Module.Types, f.ParamTypes[i], text); err != nil {
			return nil, f.Errorf(f.Pos, "argument %d: %v", i+1, err)
		}
	}
	return args, nil
}

func argumentCount(f *ir.Func, given int) error {
	noun := "arguments"
	if len(f.ParamTypes) == 1 {
		noun = "argument"
	}
	return f.Errorf(f.Pos, "takes %d %s, not %d", len(f.ParamTypes), noun, given)
}

type parser struct {
	types  *ir.Types
	tokens []string
	words  []uint64
}

func (p *parser) accept(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) value(t ir.Type) error {
	info := p.types.Info(t)
	switch {
	case p.accept("zero"):
		n := 0
		eachWord(p.types, t, 0, func(ir.Type, int, int) { n++ })
		p.words = append(p.words, make([]uint64, n)...)
		return nil
	case info.IsComposite() && p.accept("{"):
		return p.parts(t)
	case len(p.tokens) == 0:
		return fmt.Errorf("a value of type %s is missing", p.types.String(t))
	case t.Lanes() == 0:
		return fmt.Errorf("%.40s is not a literal of type %s; write its parts in braces, or zero", p.tokens[0], p.types.String(t))
	}
	bits, err := ir.ParseScalar(t, p.tokens[0])
	p.tokens, p.words = p.tokens[1:], append(p.words, slices.Repeat([]uint64{bits}, t.Lanes())...)
	return err
}

func (p *parser) parts(t ir.Type) error {
	info, read := p.types.Info(t), 0
	for ; read < info.Parts() && (read == 0 || p.accept(",")); read++ {
		part, _ := info.Part(read)
		if err := p.value(part); err != nil {
			return err
		}
	}
	if read < info.Parts() || !p.accept("}") {
		return fmt.Errorf("%s needs %d parts in braces, with commas between them", p.types.String(t), info.Parts())
	}
	return nil
}
