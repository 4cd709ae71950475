package asm

import (
	"encoding/binary"
	"fmt"
)

// AppendWords writes p for Go's assembler, given its code with the calls linked. That
// assembler knows few of NEON's instructions, so each is a WORD with its GNU form beside it.
func (p *Program) AppendWords(b []byte, code *Code) []byte {
	w, at := listing{text: b, symbols: p.Symbols()}, 0
	word := func() {
		w.printf("\tWORD $0x%08x", binary.LittleEndian.Uint32(code.Text[at:]))
		at += 4
	}
	dataUpTo := func(end int) {
		for at < end {
			word()
			w.printf("\n")
		}
	}
	for index, symbol := range code.Symbols {
		if symbol.Size == 0 {
			continue
		}
		f := &p.Funcs[index]
		dataUpTo(symbol.Offset)
		w.printf("\n// %s:\n", w.symbols[index])
		w.stem = fmt.Sprint("L", index)
		w.place(f)
		for i := range w.code {
			switch in := &w.code[i]; in.Op {
			case Nothing, Unwind:
				continue
			case Label:
				w.printf("// %s:", w.name(in))
			case Remark:
				w.text = AppendComment(append(w.text[:len(w.text)-1], ' '), f.Notes[in.Imm])
			default:
				word()
				w.text = appendInst(append(w.text, " // "...), in, w.name(in))
			}
			w.printf("\n")
		}
		for i, offset := range w.literals {
			dataUpTo(symbol.Offset + offset)
			w.printf("// %s:\n", w.name(&Inst{Op: Adr, Imm: int64(i)}))
		}
	}
	dataUpTo(len(code.Text))
	return w.text
}
