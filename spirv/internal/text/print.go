package text

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

type printer struct {
	context
	names
}

// line is an instruction as text, with the ids that it reads.
type line struct {
	in     spv.Inst
	fields []string
	reads  []uint32
}

// Print returns the instructions that keep accepts, less the strings and
// constants that none of them reads. The grammar must know each one's opcode and least length.
func Print(instructions []spv.Inst, keep func(spv.Inst) bool) []byte {
	p := printer{context: newContext()}
	p.nameAll(instructions)
	var lines []line
	isRead := map[uint32]bool{}
	for _, in := range instructions {
		if !keep(in) {
			continue
		}
		l := p.spell(in)
		for _, id := range l.reads {
			isRead[id] = true
		}
		lines = append(lines, l)
	}
	var out []byte
	inFunction := false
	for _, l := range lines {
		op := l.in.Op()
		switch {
		case (op == spv.OpString || op == spv.OpConstant) && !isRead[l.in[op.Info().Result]]:
			continue
		case op == spv.OpFunction:
			out = append(out, '\n')
		case inFunction && op != spv.OpLabel && op != spv.OpFunctionEnd:
			out = append(out, "  "...)
		}
		inFunction = op == spv.OpFunction || inFunction && op != spv.OpFunctionEnd
		out = append(append(out, strings.Join(l.fields, " ")...), '\n')
	}
	return out
}

func (p *printer) spell(in spv.Inst) line {
	l, result := line{in: in}, int(in.Op().Info().Result)
	if result != 0 {
		l.fields = append(l.fields, p.id(in[result]), "=")
	}
	l.fields = append(l.fields, in.Op().String())
	if result == 2 {
		l.fields = append(l.fields, p.id(in[1]))
	}
	var kinds operands
	kinds.expect(in.Op().Syntax())
	for at := result + 1; at < len(in); {
		kind := kinds.next()
		if kind == "id" {
			l.reads = append(l.reads, in[at])
		}
		text, words := p.operand(kind, in, at, &kinds)
		l.fields, at = append(l.fields, text), at+words
	}
	return l
}

func (p *printer) operand(kind string, in spv.Inst, at int, kinds *operands) (text string, words int) {
	word := in[at]
	if enum := p.enumeration(kind, in[:at]); enum != nil {
		return enumerants(enum, word, kinds), 1
	}
	switch kind {
	case "id":
		return p.id(word), 1
	case "word", "extended":
		return fmt.Sprint(word), 1
	case "float":
		return number(numberType{bits: 32, isFloat: true}, in[at:])
	case "number":
		return number(p.numbers[in[1]], in[at:])
	case "string":
		return quote(in[at:])
	case "opcode":
		kinds.expect(spv.Op(word).Syntax())
		return strings.TrimPrefix(spv.Op(word).String(), "Op"), 1
	}
	return raw(word), 1
}

// raw is the spelling for a word that has no other.
func raw(word uint32) string { return fmt.Sprintf("!%#x", word) }

func enumerants(enum *spv.Enum, word uint32, kinds *operands) string {
	values := []uint32{word}
	if enum.IsMask && word != 0 {
		values = nil
		for rest := word; rest != 0; rest &= rest - 1 {
			values = append(values, 1<<bits.TrailingZeros32(rest))
		}
	}
	var names, parameters []string
	for _, value := range values {
		e := enum.Find(value)
		if e.Name == "" {
			return raw(word)
		}
		names, parameters = append(names, e.Name), append(parameters, e.Parameters)
	}
	kinds.expect(strings.Join(parameters, " "))
	return strings.Join(names, "|")
}

func number(t numberType, words []uint32) (text string, used int) {
	if t.bits == 0 || t.bits > 64 || t.words() > len(words) {
		return raw(words[0]), 1
	}
	n := uint64(words[0])
	value := float64(math.Float32frombits(words[0]))
	if t.words() == 2 {
		n |= uint64(words[1]) << 32
		value = math.Float64frombits(n)
	}
	switch {
	case t.signed:
		return fmt.Sprint(int64(n) << (64 - t.bits) >> (64 - t.bits)), t.words()
	case !t.isFloat:
		return fmt.Sprint(n), t.words()
	case t.bits != 32 && t.bits != 64 || math.IsNaN(value) || math.IsInf(value, 0):
		return raw(words[0]), 1
	}
	return strconv.FormatFloat(value, 'g', -1, int(t.bits)), t.words()
}

// quote keeps a string on one line. The language has no escape for a line break, so one does not read back.
func quote(words []uint32) (text string, used int) {
	var bytes []byte
	for i := 0; i < 4*len(words) && byte(words[i/4]>>(i%4*8)) != 0; i++ {
		bytes = append(bytes, byte(words[i/4]>>(i%4*8)))
	}
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(string(bytes))
	return `"` + escaped + `"`, len(bytes)/4 + 1
}
