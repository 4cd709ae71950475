package interp

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Value is a value of an IR type. The zero Value stands for no result.
type Value struct {
	Type ir.Type
	// Bits holds every scalar in order, zero-extended. A pointer takes one word,
	// and an opaque value one for every eight bytes, at least one.
	Bits []uint64
}

// Int returns the scalar or vector of type t with the given lanes, wrapped.
func Int(t ir.Type, lanes ...int64) Value {
	v := Value{t, make([]uint64, len(lanes))}
	for i, n := range lanes {
		v.Bits[i] = ir.Truncate(t, uint64(n))
	}
	return v
}

// Float returns the scalar, vector or matrix of type t with the given lanes, rounded.
func Float(t ir.Type, lanes ...float64) Value {
	v := Value{t, make([]uint64, len(lanes))}
	for i, x := range lanes {
		v.Bits[i] = ir.FloatBits(t, x)
	}
	return v
}

// Int returns a lane of an integer scalar or vector, sign-extended.
func (v Value) Int(lane int) int64 { return ir.SignExtend(v.Type, v.Bits[lane]) }

// Float returns a lane of a float scalar, vector or matrix.
func (v Value) Float(lane int) float64 { return ir.FloatValue(v.Type, v.Bits[lane]) }

// Equal reports whether v and w have the same type and bits. All NaNs count as
// equal, because no operation defines their payload.
func (v Value) Equal(types *ir.Types, w Value) bool {
	if v.Type != w.Type || len(v.Bits) != len(w.Bits) {
		return false
	}
	if slices.Equal(v.Bits, w.Bits) {
		return true
	}
	i, equal := 0, true
	eachWord(types, v.Type, 0, func(t ir.Type, _, _ int) {
		bothNaN := t.IsFloat() && math.IsNaN(ir.FloatValue(t, v.Bits[i])) && math.IsNaN(ir.FloatValue(t, w.Bits[i]))
		equal = equal && (v.Bits[i] == w.Bits[i] || bothNaN)
		i++
	})
	return equal
}

// eachWord visits the words of a value of type t with their place in memory.
func eachWord(types *ir.Types, t ir.Type, offset int, visit func(t ir.Type, offset, size int)) {
	info := types.Info(t)
	if !info.IsComposite() {
		for at := 0; at < max(1, info.Size); at += 8 {
			visit(t, offset+at, min(8, info.Size-at))
		}
	}
	for i := range info.Parts() {
		part, at := info.Part(i)
		eachWord(types, part, offset+at, visit)
	}
}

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

func handleWords(info *ir.TypeInfo) int { return max(1, (info.Size+7)/8) }

var literalToken = regexp.MustCompile(`[{},]|[^{},\s]+`)

// Parse reads a value of type t as text IR writes a literal: a scalar, the
// parts of a composite in braces, one number for every lane of a vector, or zero.
func Parse(types *ir.Types, t ir.Type, text string) (Value, error) {
	p := parser{types: types, tokens: literalToken.FindAllString(text, -1)}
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
		return fmt.Errorf("%.40s is not a literal of type %s", p.tokens[0], p.types.String(t))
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
