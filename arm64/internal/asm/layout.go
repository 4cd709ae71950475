package asm

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
)

const (
	funcAlign = 16
	longest   = 4 * 12   // the most bytes that one instruction becomes
	addReach  = 0xfff000 // of one addition
)

// layout is a function made of machine instructions, all within reach of their targets.
type layout struct {
	code     []Inst
	labels   []int // offsets from the start of the function
	literals []int
	size     int // with the literals
}

// place lays out f.
//
// If a target is out of reach, it measures the function as if every reference
// took its long form, and gives that form to those still out of reach. No true
// distance is greater than that estimate, so one round is enough.
func (l *layout) place(f *Func) {
	l.code = f.Code
	l.measure(f, f.Labels, false)
	if l.size < 1<<15 || l.inReach() {
		return
	}
	l.measure(f, f.Labels, true)
	l.measure(f, l.lengthen(f), false)
	l.completeAddresses()
}

// bytes returns the size of an instruction, or with long set, of the most that lengthen makes of it.
func (in *Inst) bytes(long bool) int {
	if !in.Op.IsCode() {
		return 0
	}
	if long {
		switch forms[in.Op].imm {
		case label19, conditionLabel, bitLabel:
			return 8
		case literal:
			return 8 + in.Size.Bytes()
		case address:
			return longest
		}
	}
	return 4
}

func (l *layout) measure(f *Func, labels int, long bool) {
	l.labels = scratch.Filled(l.labels, labels, -1)
	at := 0
	code := l.code
	for i := range code {
		in := &code[i]
		if in.Op == Label {
			l.labels[in.Imm] = at
		}
		at += in.bytes(long)
	}
	l.literals = l.literals[:0]
	for _, data := range f.Literals {
		align := literalAlign(data)
		at = round.Up(at, align)
		if long {
			at += align
		}
		l.literals = append(l.literals, at)
		at += len(data)
	}
	l.size = round.Up(at, 4)
}

func literalAlign(data string) int { return min(max(len(data)&-len(data), 4), funcAlign) }

// immediate returns the Imm of the instruction at the given offset, or the distance to its label or literal.
func (l *layout) immediate(in *Inst, at int) int64 {
	switch kind := forms[in.Op].imm; {
	case kind < literal:
		return in.Imm
	case kind == function:
		return 0
	case kind <= address:
		return int64(l.literals[in.Imm] - at)
	case l.labels[in.Imm] < 0:
		return 1 << 40 // no instruction reaches a label that is not defined
	}
	return int64(l.labels[in.Imm] - at)
}

// reaches reports whether the instruction needs no long form.
func (l *layout) reaches(in *Inst, at int) bool {
	kind := forms[in.Op].imm
	if kind < literal || kind == label26 {
		return true
	}
	_, fits := kind.bits(in, l.immediate(in, at))
	return fits
}

func (l *layout) inReach() bool {
	at := 0
	for i := range l.code {
		if !l.reaches(&l.code[i], at) {
			return false
		}
		at += l.code[i].bytes(false)
	}
	return true
}

// lengthen replaces what is out of reach, and returns the new number of labels. It needs no register.
func (l *layout) lengthen(f *Func) int {
	out, at, next := make([]Inst, 0, len(l.code)+len(l.code)/8), 0, int64(f.Labels)
	for _, in := range l.code {
		reaches := l.reaches(&in, at)
		at += in.bytes(true)
		switch {
		case reaches:
			out = append(out, in)
			continue
		case in.Op == Adr:
			// Mod marks it for completeAddresses, which fills in the additions.
			in.Mod = 1
			out = append(out, in)
			for range min(l.size/addReach+2, longest/4-1) {
				out = append(out, Inst{Op: AddImm, Size: X, R: [4]Reg{in.R[0], in.R[0]}})
			}
			continue
		case in.Op.Is(Branches):
			target := in.Imm
			in.Invert()
			in.Imm = next
			out = append(out, in, Inst{Op: Jump, Imm: target})
		default:
			data := make([]byte, in.Size.Bytes())
			copy(data, f.Literals[in.Imm])
			in.Op, in.Imm = in.Op-LdrLit+ldrNear, 8
			out = append(out, in, Inst{Op: Jump, Imm: next})
			for chunk := range slices.Chunk(data, 4) {
				out = append(out, Inst{Op: word, Imm: int64(binary.LittleEndian.Uint32(chunk))})
			}
		}
		out = append(out, Inst{Op: Label, Imm: next})
		next++
	}
	l.code = out
	return int(next)
}

// completeAddresses spreads the distance to each far literal over the additions that follow its Adr.
func (l *layout) completeAddresses() {
	at := 0
	for i := range l.code {
		in := &l.code[i]
		if in.Op == Adr && in.Mod != 0 {
			rest := l.immediate(in, at)
			*in = Inst{Op: AdrNear, R: in.R, Imm: rest & 0xfff}
			rest &^= 0xfff
			for next := i + 1; rest > 0; next++ {
				l.code[next].Imm = min(rest, addReach)
				rest -= addReach
			}
		}
		at += in.bytes(false)
	}
}

// Invert makes a conditional branch one that is taken in the opposite case.
func (in *Inst) Invert() {
	switch in.Op {
	case BCond:
		in.Mod = in.Mod.Not()
	case Cbz, Tbz:
		in.Op++
	case Cbnz, Tbnz:
		in.Op--
	}
}
