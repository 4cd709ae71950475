package asm

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// likeRegister matches the symbols that LLVM's assembler might read as a register or a shift, unless they are quoted.
var likeRegister = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([a-z]{1,2}\d+[a-z]?|[a-z]?(sp|zr)|fp|lr|za|vg|ffr|nzcv|fp[cs]r|fpmr|[lam]s[lr]|ror|[su]xt[bhwx]|mul)(\.|$)`)
})

func isLikeRegister(symbol string) bool {
	stem, _, _ := strings.Cut(symbol, ".")
	return !strings.Contains(stem, "_") && likeRegister().MatchString(symbol) // so most programs need no pattern
}

// Format is a kind of object file.
type Format uint8

// The formats.
const (
	ELF   Format = iota
	MachO        // Apple's: symbols start with an underscore
)

// spaces reach to the column where a comment that follows an instruction starts.
const spaces = "                                            "

// protectionNote lets the linker keep branch protection, which it does only if every object has such a note.
const protectionNote = `
	.section .note.gnu.property,"a"
	.p2align 3
	.long 4, 16, 5 // NT_GNU_PROPERTY_TYPE_0
	.asciz "GNU"
	.long 0xc0000000, 4, 7, 0 // GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI, PAC and GCS
`

// standIns define a function that traps, for the host's own to replace.
var standIns = [...]string{
	ELF:   "\n\t.section .text.%[1]s,\"ax\",%%progbits\n\t.p2align 2\n\t.type %[1]s, %%function; .weak %[1]s\n%[1]s:\n\tbrk #1\n",
	MachO: "\n\t.p2align 2\n\t.globl %[1]s\n\t.weak_definition %[1]s\n%[1]s:\n\tbrk #1\n",
}

// GNU returns p as assembly. It fails where Encode does.
func (p *Program) GNU(format Format) ([]byte, error) {
	code, err := p.Encode()
	if err != nil {
		return nil, err
	}
	w := listing{text: make([]byte, 0, 14*len(code.Text)+1024), symbols: p.Symbols()}
	local := ".L" // keeps a label out of the symbol table
	if format == MachO {
		local = "L"
		for i, s := range w.symbols {
			w.symbols[i] = "_" + s
		}
	}
	w.printf("\t.text\n")
	for i := range p.Funcs {
		f, symbol := &p.Funcs[i], w.symbols[i]
		if len(f.Code) == 0 {
			continue
		}
		w.printf("\n\t.p2align 4\n")
		if !f.Local {
			w.printf("\t.globl %s\n", symbol)
		}
		if format == ELF {
			w.printf("\t.type %s, %%function\n", symbol)
		}
		w.printf("%s:\n\t.cfi_startproc\n", symbol)
		w.stem = local + labelStem(symbol, i)
		w.body(f)
		w.printf("\t.cfi_endproc\n")
		if format == ELF {
			w.printf("\t.size %s, .-%[1]s\n", symbol)
		}
	}
	for i := range p.Funcs {
		if p.Funcs[i].Optional {
			w.printf(standIns[format], w.symbols[i])
		}
	}
	if format == ELF && p.Protected {
		w.text = append(w.text, protectionNote...)
	}
	if format == ELF {
		w.printf("\n\t.section .note.GNU-stack,\"\",%%progbits\n")
	}
	return w.text, nil
}

// listing is assembly in the making.
type listing struct {
	layout
	text    []byte
	symbols []string
	stem    string // of the labels of the function at hand
	target  []byte
}

func (w *listing) printf(format string, args ...any) { w.text = fmt.Appendf(w.text, format, args...) }

// name returns the label, literal or function that in refers to.
func (w *listing) name(in *Inst) []byte {
	b := w.target[:0]
	switch kind := forms[in.Op].imm; {
	case kind == function:
		if symbol := w.symbols[in.Imm]; isLikeRegister(symbol) {
			b = strconv.AppendQuote(b, symbol)
		} else {
			b = append(b, symbol...)
		}
	case kind == literal || kind == address:
		b = appendNumber(append(b, w.stem...), "_c", in.Imm)
	case kind > address || in.Op == Label:
		b = appendNumber(append(b, w.stem...), "_", in.Imm)
	}
	w.target = b
	return b
}

// labelStem names a function's labels after its symbol, so that listings can be
// joined. A long symbol is cut short, since each branch repeats it.
func labelStem(symbol string, index int) string {
	const longest = 128
	if len(symbol) > longest {
		return symbol[:longest] + "$$" + strconv.Itoa(index)
	}
	return symbol
}

func (w *listing) body(f *Func) {
	w.place(f)
	line := -1 // where the last line starts, if a remark may join it
	for i := range w.code {
		start := len(w.text)
		switch in := &w.code[i]; {
		case in.Op == Nothing:
			continue
		case in.Op == Label:
			w.text = append(append(w.text, w.name(in)...), ':')
		case in.Op == Unwind:
			w.text, start = appendUnwind(append(w.text, '\t'), in), -1
		case in.Op == Remark && line >= 0:
			w.text = append(w.text[:start-1], ' ')
			if w.text[line] == '\t' {
				line -= 7
			}
			w.text = append(w.text, spaces[min(len(w.text)-line, len(spaces)):]...)
			w.text, start = AppendComment(w.text, f.Notes[in.Imm]), -1
		case in.Op == Remark:
			w.text, start = AppendComment(append(w.text, '\t'), f.Notes[in.Imm]), -1
		default:
			w.text = appendInst(append(w.text, '\t'), in, w.name(in))
		}
		w.text, line = append(w.text, '\n'), start
	}
	for i, data := range f.Literals {
		w.text = append(appendNumber(w.text, "\t.p2align ", int64(bits.TrailingZeros(uint(literalAlign(data))))), ", 0\n"...)
		w.text = append(append(w.text, w.name(&Inst{Op: Adr, Imm: int64(i)})...), ":\n"...)
		padded := append([]byte(data), make([]byte, -len(data)&3)...)
		for row := range slices.Chunk(padded, 16) {
			separator := "\t.long "
			for chunk := range slices.Chunk(row, 4) {
				w.text, separator = appendHex(w.text, separator, uint64(binary.LittleEndian.Uint32(chunk))), ", "
			}
			w.text = append(w.text, '\n')
		}
	}
}
