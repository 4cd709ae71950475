package emit

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/tuning"
)

const (
	maxStraightCopy = 512 // bytes that are copied without a loop
	bytesPerTurn    = 128 // of a copying loop
)

// memory writes loads, stores and copies, at any distance from their bases.
type memory struct{ frame }

// address sets dst to the address that in's R[1], R[2] and Imm make up.
func (m *memory) address(dst asm.Reg, in *asm.Inst) {
	base, offset := m.base(in.R[1])
	if in.R[2] != asm.ZR {
		m.add(asm.Inst{Op: asm.AddExt, Size: asm.X, Mod: in.Mod, Amount: in.Amount, R: [4]asm.Reg{dst, base, in.R[2]}})
		base = dst
	}
	m.offset(dst, base, offset+in.Imm)
}

// access emits a load or a store, forming in spare whatever part of the address the instruction cannot hold.
func (m *memory) access(in asm.Inst, spare asm.Reg) {
	base, offset := m.base(in.R[1])
	offset += in.Imm
	if index := in.R[2]; index != asm.ZR {
		if (in.Amount == 0 || in.Amount == uint8(in.Size)) && (offset == 0 || !asm.FitsOffset(in.Size, offset)) {
			if offset != 0 {
				m.offset(spare, base, offset)
				base = spare
			}
			in.Op, in.R[1], in.Imm = in.Op-asm.Ldr+asm.LdrReg, base, 0
			m.add(in)
			return
		}
		if sum := (asm.Inst{Op: asm.AddExt, Size: asm.X, Mod: in.Mod, Amount: in.Amount, R: [4]asm.Reg{spare, base, index}}); !m.stillHolds(&sum) {
			m.add(sum)
		}
		base = spare
	}
	if !asm.FitsOffset(in.Size, offset) {
		near := offset & 0xfff
		if !asm.FitsOffset(in.Size, near) {
			near = 0
		}
		m.offset(m.scratch(spare), base, offset-near)
		base, offset = spare, near
	}
	in = asm.Inst{Op: in.Op, Size: in.Size, Imm: offset, R: [4]asm.Reg{in.R[0], base}}
	if !m.pair(&in) {
		m.add(in)
	}
}

// stillHolds reports whether a sum was made just before, as for another field of one element, and nothing has changed its registers.
func (m *memory) stillHolds(sum *asm.Inst) bool {
	const window = 16
	for at := len(m.code) - 1; at >= max(len(m.code)-window, 0); at-- {
		in := &m.code[at]
		if *in == *sum {
			return sum.R[0] != sum.R[1] && sum.R[0] != sum.R[2]
		}
		if in.Op == asm.Label || in.Op.Is(asm.Calls|asm.Stops|asm.Branches) {
			return false
		}
		for i, operand := range in.Op.Operands() {
			if operand.Role&asm.Written != 0 && slices.Contains(sum.R[:3], in.R[i]) {
				return false
			}
		}
	}
	return false
}

// pair joins a load or a store to the instruction before it, if that does the same to the neighbouring bytes.
func (m *memory) pair(in *asm.Inst) bool {
	last := &m.code[len(m.code)-1]
	if last.Op != in.Op || last.Size != in.Size || last.R[1] != in.R[1] || in.Size < asm.S || !tuning.On(tuning.Pairs) {
		return false
	}
	low, high := last, in
	if low.Imm > high.Imm {
		low, high = high, low
	}
	spoilt := in.Op.Is(asm.Loads) && (last.R[0] == in.R[0] || last.R[0] == in.R[1])
	if spoilt || high.Imm-low.Imm != int64(in.Size.Bytes()) || !asm.FitsPair(in.Size, low.Imm) {
		return false
	}
	paired := asm.Inst{Size: in.Size, Imm: low.Imm, R: [4]asm.Reg{low.R[0], high.R[0], in.R[1]}}
	switch in.Op {
	case asm.Ldr:
		paired.Op = asm.Ldp
	case asm.Str:
		paired.Op = asm.Stp
	case asm.FLdr:
		paired.Op = asm.FLdp
	case asm.FStr:
		paired.Op = asm.FStp
	default:
		return false
	}
	*last = paired
	return true
}

// load and store leave x16 and x17 alone, since a parallel move may be using both.
func (m *memory) load(r asm.Reg, from mach.Loc, offset int64, bytes int) {
	m.transfer(asm.Ldr, asm.FLdr, r, from, offset, bytes)
}

func (m *memory) store(r asm.Reg, to mach.Loc, offset int64, bytes int) {
	m.transfer(asm.Str, asm.FStr, r, to, offset, bytes)
}

func (m *memory) transfer(op, ofVector asm.Op, r asm.Reg, base mach.Loc, offset int64, bytes int) {
	if r.IsVector() {
		op = ofVector
	}
	m.access(asm.Inst{Op: op, Size: mach.SizeOf(bytes), Imm: offset, R: [4]asm.Reg{r, base, asm.ZR}}, mach.Scratch2)
}

// cursor is a place in memory that a copy works through. A base of ZR reads as zeros.
type cursor struct {
	base   asm.Reg
	offset int64
}

// reach returns a place from which pairs reach so many bytes, moved into spare if need be.
func (m *memory) reach(from mach.Loc, offset int64, bytes int, spare asm.Reg) cursor {
	base, start := m.base(from)
	offset += start
	if base == asm.ZR || bytes <= maxStraightCopy && asm.FitsPair(asm.Q, offset) && offset+int64(bytes) <= 1024 {
		return cursor{base, offset}
	}
	m.offset(spare, base, offset)
	return cursor{spare, 0}
}

// copy copies bytes through the scratch registers, in a loop if they are many.
func (m *memory) copy(dst mach.Loc, dstOffset int64, src mach.Loc, srcOffset int64, bytes int) {
	a, b := m.options.VectorScratch.First(), m.options.VectorScratch.Last()
	to, from := m.reach(dst, dstOffset, bytes, mach.Scratch1), m.reach(src, srcOffset, bytes, mach.Scratch0)
	if src == asm.ZR {
		m.op(asm.VMovi, 0, a)
		b = a
	}
	if bytes > maxStraightCopy {
		m.repeat(m.scratch(mach.Scratch2), int64(bytes/bytesPerTurn), func() {
			for range bytesPerTurn / 32 {
				if src != asm.ZR {
					m.immediate(asm.FLdpPost, asm.Q, 32, a, b, from.base)
				}
				m.immediate(asm.FStpPost, asm.Q, 32, a, b, to.base)
			}
		})
		bytes %= bytesPerTurn
	}
	for done := int64(0); done < int64(bytes); {
		size := mach.SizeOf(bytes - int(done))
		load, store, via := asm.FLdr, asm.FStr, []asm.Reg{a}
		if int64(bytes)-done >= 32 {
			load, store, via = asm.FLdp, asm.FStp, []asm.Reg{a, b}
		}
		if src != asm.ZR {
			m.immediate(load, size, from.offset+done, append(via, from.base)...)
		}
		m.immediate(store, size, to.offset+done, append(via, to.base)...)
		done += int64(len(via) * size.Bytes())
	}
}
