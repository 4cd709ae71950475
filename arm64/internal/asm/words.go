package asm

import (
	"encoding/binary"
	"fmt"
)

// AppendWords writes function number index of p, which code encodes, for Go's
// assembler. That knows few of NEON's instructions, so each is a WORD with its
// GNU form beside it. Calls go to the given symbols.
func (p *Program) AppendWords(b []byte, code *Code, index int, symbols []string) []byte {
	f, at := &p.Funcs[index], code.Symbols[index].Offset
	end := at + code.Symbols[index].Size
	w := listing{text: b, symbols: symbols, stem: fmt.Sprint("L", index)}
	w.place(f)
	word := func() {
		w.printf("\tWORD $0x%08x", binary.LittleEndian.Uint32(code.Text[at:]))
		at += 4
	}
	for i := range w.code {
		switch in := &w.code[i]; in.Op {
		case Nothing:
			continue
		case Label:
			w.printf("// %s:", w.name(in))
		case Remark:
			w.text = AppendComment(append(w.text[:len(w.text)-1], ' '), f.Notes[in.Imm])
		case Comment:
			w.text = AppendComment(append(w.text, '\t'), f.Notes[in.Imm])
		case Call:
			w.printf("\tCALL %s", w.name(in))
			at += 4
		case TailCall:
			w.printf("\tJMP %s", w.name(in))
			at += 4
		default:
			word()
			w.text = appendInst(append(w.text, " // "...), in, w.name(in))
		}
		w.printf("\n")
	}
	for next := 0; at < end; w.printf("\n") {
		starts := next < len(w.literals) && at >= code.Symbols[index].Offset+w.literals[next]
		if word(); starts {
			w.printf(" // %s", w.name(&Inst{Op: Adr, Imm: int64(next)}))
			next++
		}
	}
	return w.text
}
