package text

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// Assembler lets tests write modules without spirv-as. A name is the same id in all the modules that one Assembler makes.
type Assembler struct {
	ids map[string]uint32
	context
}

var (
	token   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|;[^\n]*|[^\s;]+`) })
	escape  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\\(.)`) })
	opcodes = sync.OnceValue(func() map[string]spv.Op {
		byName := map[string]spv.Op{}
		for op := range spv.Op(math.MaxUint16) {
			if info := op.Info(); info != nil {
				byName[info.Name] = op
			}
		}
		return byName
	})
)

// Assemble returns a little-endian module of the given version, such as 0x010300.
func (a *Assembler) Assemble(version uint32, text string) ([]byte, error) {
	if a.ids == nil {
		a.ids = map[string]uint32{}
	}
	a.context = newContext()
	tokens := slices.DeleteFunc(token().FindAllString(text, -1), func(t string) bool { return t[0] == ';' })
	words := []uint32{spv.Magic, version, 0, 0, 0}
	for len(tokens) > 0 {
		result := ""
		if len(tokens) > 2 && tokens[1] == "=" {
			result, tokens = tokens[0], tokens[2:]
		}
		end := 1
		for end < len(tokens) && !startsInstruction(tokens[end:]) {
			end++
		}
		in, err := a.instruction(result, tokens[:end])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(tokens[:end], " "), err)
		}
		words, tokens = append(words, in...), tokens[end:]
	}
	words[3] = uint32(len(a.ids) + 1)
	return binary.Append(nil, binary.LittleEndian, words)
}

func startsInstruction(tokens []string) bool {
	_, isOpcode := opcodes()[tokens[0]]
	return isOpcode || len(tokens) > 1 && tokens[1] == "="
}

func (a *Assembler) id(name string) uint32 {
	if a.ids[name] == 0 {
		a.ids[name] = uint32(len(a.ids) + 1)
	}
	return a.ids[name]
}

func (a *Assembler) instruction(result string, tokens []string) (in spv.Inst, err error) {
	op, known := opcodes()[tokens[0]]
	if !known || (result != "") != (op.Info().Result != 0) || len(tokens) < int(op.Info().Result) {
		return nil, fmt.Errorf("not an opcode with the result %q", result)
	}
	var kinds operands
	kinds.expect(strings.Repeat("id ", int(op.Info().Result)) + op.Syntax())
	if result != "" {
		a.id(result) // before its type, as spirv-as numbers them
		tokens = slices.Insert(slices.Clone(tokens), int(op.Info().Result), result)
	}
	in = spv.Inst{0}
	for _, t := range tokens[1:] {
		if in, err = a.operand(in, t, &kinds); err != nil {
			return nil, err
		}
	}
	if len(in) < int(op.Info().Least) {
		return nil, fmt.Errorf("%d words are too few", len(in))
	}
	in[0] = op.Head(len(in))
	a.note(in)
	return in, nil
}

func (a *Assembler) operand(in spv.Inst, text string, kinds *operands) (spv.Inst, error) {
	kind := kinds.next()
	switch enum := a.enumeration(kind, in); {
	case text[0] == '!':
		return appendNumber(in, numberType{bits: 32}, text[1:])
	case enum != nil:
		return appendEnumerants(in, enum, text, kinds)
	case kind == "id" && text[0] == '%':
		return append(in, a.id(text)), nil
	case kind == "word" || kind == "extended" || kind == "float":
		return appendNumber(in, numberType{bits: 32, isFloat: kind == "float"}, text)
	case kind == "number":
		return appendNumber(in, a.numbers[in[1]], text)
	case kind == "string" && text[0] == '"':
		return spv.AppendString(in, escape().ReplaceAllString(text[1:len(text)-1], "$1")), nil
	case kind == "opcode" && opcodes()["Op"+text] != 0:
		kinds.expect(opcodes()["Op"+text].Syntax())
		return append(in, uint32(opcodes()["Op"+text])), nil
	}
	return nil, fmt.Errorf("%s is not an operand of the kind %q", text, kind)
}

func appendEnumerants(in spv.Inst, enum *spv.Enum, text string, kinds *operands) (spv.Inst, error) {
	var word uint32
	for name := range strings.SplitSeq(text, "|") {
		i := slices.IndexFunc(enum.Values, func(e spv.Enumerant) bool { return e.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s is not known here", name)
		}
		word |= enum.Values[i].Value
	}
	enumerants(enum, word, kinds)
	return append(in, word), nil
}

func appendNumber(in spv.Inst, t numberType, text string) (spv.Inst, error) {
	var n uint64
	var err error
	switch {
	case t.isFloat && t.bits != 32 && t.bits != 64:
		return nil, fmt.Errorf("write a float of %d bits as a word, such as !0x3c00", t.bits)
	case t.isFloat:
		var value float64
		value, err = strconv.ParseFloat(text, int(t.bits))
		n = math.Float64bits(value)
		if t.bits == 32 {
			n = uint64(math.Float32bits(float32(value)))
		}
	case strings.HasPrefix(text, "-"):
		var signed int64
		signed, err = strconv.ParseInt(text, 0, int(t.bits))
		n = uint64(signed)
	default:
		n, err = strconv.ParseUint(text, 0, int(t.bits))
	}
	return append(in, []uint32{uint32(n), uint32(n >> 32)}[:min(t.words(), 2)]...), err
}
