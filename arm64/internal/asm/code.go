package asm

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// maxText keeps every branch and call within the 128 MiB that it can reach, with room for Link's veneers.
const maxText = 120 << 20

// Code is machine code. Package arm64 documents these types, and has its own so that go doc shows them.
type Code struct {
	Text        []byte
	Symbols     []Symbol
	Relocations []Relocation
}

// Symbol says where a function lies in the text.
type Symbol struct {
	Name         string
	Offset, Size int
}

// Relocation is a call whose distance is yet to be filled in.
type Relocation struct{ Offset, Symbol int }

// Encode returns p's machine code. It fails if the machine lacks an instruction in it.
func (p *Program) Encode() (*Code, error) {
	c := &Code{Symbols: make([]Symbol, len(p.Funcs))}
	estimate := 0
	for i := range p.Funcs {
		estimate += 4*len(p.Funcs[i].Code) + 16*len(p.Funcs[i].Literals) + funcAlign
	}
	c.Text = make([]byte, 0, estimate)
	var l layout
	for i := range p.Funcs {
		f := &p.Funcs[i]
		c.Symbols[i].Name = f.Name
		if len(f.Code) == 0 {
			continue
		}
		for len(c.Text)%funcAlign != 0 {
			c.Text = binary.LittleEndian.AppendUint32(c.Text, forms[Nop].bits)
		}
		l.place(f)
		c.Symbols[i].Offset, c.Symbols[i].Size = len(c.Text), l.size
		if err := c.add(f, &l); err != nil {
			return nil, err
		}
	}
	c.Relocations = slices.DeleteFunc(c.Relocations, func(r Relocation) bool {
		local := p.Funcs[r.Symbol].Local && c.Symbols[r.Symbol].Size > 0
		if local {
			patch(c.Text, r.Offset, c.Symbols[r.Symbol].Offset)
		}
		return local
	})
	return c, nil
}

func (c *Code) add(f *Func, l *layout) error {
	start := len(c.Text)
	if start+l.size > maxText {
		return fmt.Errorf("@%s: the machine code is larger than the limit of %d MiB", f.Name, maxText>>20)
	}
	c.Text = append(c.Text, make([]byte, l.size)...)
	text, at := c.Text[start:], 0
	code := l.code
	for i := range code {
		in := &code[i]
		if !in.Op.IsCode() {
			continue
		}
		n := in.Imm
		if kind := forms[in.Op].imm; kind >= literal {
			n = l.immediate(in, at)
			if kind == function {
				c.Relocations = append(c.Relocations, Relocation{start + at, int(in.Imm)})
			}
		}
		word, exists := encode(in, n)
		if !exists {
			return fmt.Errorf("@%s: arm64 has no instruction %q", f.Name, in)
		}
		binary.LittleEndian.PutUint32(text[at:at+4], word)
		at += 4
	}
	for i, data := range f.Literals {
		copy(text[l.literals[i]:], data)
	}
	return nil
}

func patch(text []byte, at, target int) {
	field, _ := function.bits(&Inst{}, int64(target-at))
	binary.LittleEndian.PutUint32(text[at:], binary.LittleEndian.Uint32(text[at:])|field)
}

// Link returns a copy of the text with every relocation applied, and a veneer for each host function.
func (c *Code) Link(host map[string]uint64) ([]byte, error) {
	text := slices.Clone(c.Text)
	veneers := map[int]int{}
	for _, r := range c.Relocations {
		s := c.Symbols[r.Symbol]
		if s.Size == 0 {
			address, known := host[s.Name]
			if !known {
				return nil, fmt.Errorf("no address for the host function %q", s.Name)
			}
			if veneers[r.Symbol] == 0 {
				veneers[r.Symbol] = len(text)
				const loadAndJump = 0xd61f0200_58000050 // ldr x16, .+8; br x16
				text = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(text, loadAndJump), address)
			}
			s.Offset = veneers[r.Symbol]
		}
		patch(text, r.Offset, s.Offset)
	}
	return text, nil
}
