package asm

import (
	"math"
	"strconv"
)

var (
	conditionNames = [...]string{"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"}
	shiftNames     = [...]string{"lsl", "lsr", "asr", "ror"}
	extendNames    = [...]string{"uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"}
	sizeNames      = [numSizes]string{"b", "h", "s", "d", "q", "8b", "16b", "4h", "8h", "2s", "4s", "2d"}
)

// String returns the instruction in GNU syntax, with a number for its target.
func (in Inst) String() string {
	target := strconv.FormatInt(in.Imm, 10)
	if !in.Op.IsCode() {
		return [...]string{"nothing", "label", "unwind", "remark"}[in.Op] + " " + target
	}
	return string(appendInst(nil, &in, []byte(target)))
}

// appendInst writes an instruction. The target names its label, literal or function.
func appendInst(b []byte, in *Inst, target []byte) []byte {
	f := &forms[in.Op]
	text := f.text
	switch {
	case f.imm == pattern:
		return appendPattern(b, in)
	case f.imm == offset && !isScaled(in.Size, in.Imm):
		b, text = append(append(b, text[:2]...), 'u'), text[2:] // ldur, stur
	}
	operand := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '{':
			b = appendReg(b, in, in.R[operand], f.views[operand])
			operand++
			i += len("{xd")
			if text[i] != '}' { // it has a role
				i++
			}
		case '#':
			b = appendImmediate(b, in, target)
		case '?':
			b = append(b, conditionNames[in.Mod&15]...)
		case '~', '^':
			if in.Size < W || c == '^' {
				b = append(b, "bhw?"[in.Size&3])
			}
		case '@':
			if in.Size.Bytes() == 16 {
				b = append(b, '2')
			}
		default:
			b = append(b, c)
		}
	}
	return b
}

// appendReg writes r in one of the table's views.
func appendReg(b []byte, in *Inst, r Reg, view byte) []byte {
	if r >= FirstVirtual {
		return r.Append(b)
	}
	element := in.Size.Lane()
	switch view {
	case 'r', 'p': // an integer of the instruction's size; p may be sp
		return appendInt(b, r, element)
	case 'w':
		return appendInt(b, r, W)
	case 'x', 'b': // b is a base, which may be sp
		return appendInt(b, r, X)
	case 'i', 'j': // an extended operand, and an index
		if in.Mod&3 == UXTX && (view == 'j' || in.Size == X) {
			return appendInt(b, r, X)
		}
		return appendInt(b, r, W)
	case 'f': // a scalar of the size of one lane
		return appendNumber(b, sizeNames[element], int64(r-V0))
	case 'h', 's', 'd':
		return appendNumber(append(b, view), "", int64(r-V0))
	case 'e': // lane Amount
		return appendLane(appendVector(b, r, element), int64(in.Amount))
	case 'E': // lane Imm
		return appendLane(appendVector(b, r, element), in.Imm)
	case 'T': // a table
		return append(appendVector(append(b, '{'), r, B16), '}')
	case 'y': // bytes
		return appendVector(b, r, Vector(B, in.Size.Bytes()))
	case '2': // two lanes
		return appendVector(b, r, Vector(element, 2))
	case 'V': // 16 bytes of lanes twice as wide
		return appendVector(b, r, Vector(element+1, 16))
	case 'P': // half as many lanes, twice as wide
		if in.Size == S2 {
			return append(appendNumber(b, "v", int64(r-V0)), ".1d"...)
		}
		return appendVector(b, r, min(in.Size+2, D2))
	}
	return appendVector(b, r, in.Size)
}

func appendNumber(b []byte, prefix string, n int64) []byte {
	return strconv.AppendInt(append(b, prefix...), n, 10)
}

func appendHex(b []byte, prefix string, n uint64) []byte {
	return strconv.AppendUint(append(append(b, prefix...), "0x"...), n, 16)
}

func appendInt(b []byte, r Reg, s Size) []byte {
	prefix := "w"
	if s == X {
		prefix = "x"
	}
	switch {
	case r == ZR:
		return append(append(b, prefix...), "zr"...)
	case r == SP && s == X:
		return append(b, "sp"...)
	case r == SP:
		return append(b, "wsp"...)
	}
	return appendNumber(b, prefix, int64(r))
}

func appendVector(b []byte, r Reg, s Size) []byte {
	return append(append(appendNumber(b, "v", int64(r-V0)), '.'), sizeNames[min(s, D2)]...)
}

func appendLane(b []byte, n int64) []byte { return append(appendNumber(b, "[", n), ']') }

func appendFloat(b []byte, s Size, n int64) []byte {
	v := math.Float64frombits(uint64(n))
	if s == S {
		v = float64(math.Float32frombits(uint32(n)))
	}
	if v == math.Trunc(v) {
		return strconv.AppendFloat(append(b, '#'), v, 'f', 1, 64)
	}
	return strconv.AppendFloat(append(b, '#'), v, 'f', -1, 64)
}

// appendModifier writes a shift or an extension, without its amount if that is 0.
func appendModifier(b []byte, name string, amount uint8) []byte {
	if name == "lsl" && amount == 0 {
		return b
	}
	b = append(append(b, ", "...), name...)
	if amount == 0 {
		return b
	}
	return appendNumber(b, " #", int64(amount))
}

func appendPattern(b []byte, in *Inst) []byte {
	p, _ := findPattern(uint64(in.Imm))
	b = append(append(b, p.mnemonic...), ' ')
	b = append(appendReg(b, &Inst{Size: p.size}, in.R[0], 'v'), ", "...)
	switch {
	case p.mnemonic == "fmov":
		return appendFloat(b, p.size.Lane(), in.Imm)
	case p.size == D2:
		return appendHex(b, "#", uint64(in.Imm))
	case p.ones:
		return appendModifier(appendHex(b, "#", uint64(p.value)), "msl", p.shift)
	}
	return appendModifier(appendHex(b, "#", uint64(p.value)), "lsl", p.shift)
}

func appendImmediate(b []byte, in *Inst, target []byte) []byte {
	n, amount := in.Imm, int64(in.Amount)
	switch kind := forms[in.Op].imm; kind {
	case shifted:
		if in.Mod == LSL && amount == 0 {
			return b
		}
		return appendNumber(append(append(b, ", "...), shiftNames[in.Mod&3]...), " #", amount)
	case extended, indexed:
		if kind == indexed && in.Mod == UXTX {
			return appendModifier(b, "lsl", in.Amount)
		}
		return appendModifier(b, extendNames[in.Mod&7], in.Amount)
	case arith:
		if n > 0xfff && FitsArith(n) {
			return appendModifier(appendNumber(b, "#", n>>12), "lsl", 12)
		}
	case logical:
		return appendHex(b, "#", cut(in.Size, n))
	case constant:
		if in.Size == W {
			n = int64(int32(n))
		}
		if !signed(n, 17) {
			return appendHex(b, "#", cut(in.Size, n))
		}
	case halfword:
		return appendModifier(appendHex(b, "#", uint64(n)), "lsl", in.Amount)
	case fieldFrom, fieldTo:
		b = append(appendNumber(b, "#", amount), ", "...)
	case smallAndFlags:
		b = append(appendNumber(b, "#", n), ", "...)
		fallthrough
	case flags:
		b = append(appendNumber(b, "#", amount), ", "...)
		fallthrough
	case condition, opposite:
		return append(b, conditionNames[in.Mod&15]...)
	case offset, pairOffset:
		if n == 0 {
			return b
		}
		b = append(b, ", "...)
	case intZero:
		n = 0
	case floatZero:
		return append(b, "#0.0"...)
	case smallFloat:
		return appendFloat(b, in.Size, n)
	case raw:
		return appendHex(b, "", cut(W, n))
	case here, nearby:
		return appendNumber(b, ".+", n)
	case bitLabel:
		b = append(appendNumber(b, "#", amount), ", "...)
		fallthrough
	case literal, address, label26, label19, conditionLabel, function:
		return append(b, target...)
	}
	return appendNumber(b, "#", n)
}
