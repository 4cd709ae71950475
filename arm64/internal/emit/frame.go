package emit

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/regalloc"
)

const (
	maxFrame = 1 << 30 // bytes
	page     = 4096    // the smallest guard page
)

// frame is laid out upwards from sp: outgoing arguments, slots, locals, saved
// registers, and the record of x29 and x30. A part that is not needed takes no room.
type frame struct {
	writer
	options             Options
	homes               []regalloc.Slot
	slots, locals, size int // offsets from sp; size is that of the saved registers
	saves               [][2]asm.Reg
	record, usesLink    bool
	depth               int64 // how far the code so far has lowered sp
}

var frameRecord = [2]asm.Reg{asm.FP, asm.LR}

func (f *frame) plan(p *mach.Func, a *regalloc.Result) error {
	f.homes, f.saves, f.record, f.usesLink = a.Slots, f.saves[:0], p.Calls, false
	f.slots = round.Up(p.OutgoingBytes, 16)
	f.locals = f.slots + a.SlotBytes
	f.size = f.locals + round.Up(p.LocalBytes, 16)
	if f.size > maxFrame {
		return p.Source.Errorf(p.Source.Pos, "the frame needs %d bytes, past the limit of %d", f.size, maxFrame)
	}
	for _, saved := range a.Saved {
		r := mach.FromAllocator(saved)
		if n := len(f.saves) - 1; n >= 0 && f.saves[n][1] == mach.Nowhere && f.saves[n][0].IsVector() == r.IsVector() {
			f.saves[n][1] = r
		} else {
			f.saves = append(f.saves, [2]asm.Reg{r, mach.Nowhere})
		}
	}
	return nil
}

func (f *frame) total() int {
	total := f.size + 16*len(f.saves)
	if f.record {
		total += 16
	}
	return total
}

func (f *frame) slotOffset(l mach.Loc) int { return f.slots + f.homes[l-mach.FirstSlot].Offset }

// scratch returns r, having noted whether it is the link register.
func (f *frame) scratch(r asm.Reg) asm.Reg {
	f.usesLink = f.usesLink || r == asm.LR
	return r
}

// offset sets dst to an address at any distance from a base.
func (f *frame) offset(dst asm.Reg, from mach.Loc, n int64) {
	base, start := f.base(from)
	n += start
	if n>>24 != 0 {
		f.number(f.scratch(mach.Scratch2), uint64(n))
		f.add(asm.Inst{Op: asm.AddExt, Size: asm.X, Mod: asm.UXTX, R: [4]asm.Reg{dst, base, mach.Scratch2}})
		return
	}
	if high := n &^ 0xfff; high != 0 {
		f.immediate(asm.AddImm, asm.X, high, dst, base)
		base = dst
	}
	if low := n & 0xfff; low != 0 || base != dst {
		f.immediate(asm.AddImm, asm.X, low, dst, base)
	}
}

// base returns a register, an area or a slot as a register and an offset.
func (f *frame) base(l mach.Loc) (asm.Reg, int64) {
	switch {
	case l >= mach.FirstSlot:
		return asm.SP, int64(f.slotOffset(l))
	case l == mach.Outgoing:
		return asm.SP, 0
	case l == mach.Locals:
		return asm.SP, int64(f.locals)
	case l == mach.Incoming:
		return asm.SP, int64(f.total())
	}
	return l, 0
}

func (f *frame) prologue() {
	f.depth = 0
	switch {
	case f.options.Protected && f.record:
		f.op(asm.Paciasp, 0)
		f.unwind(asm.SignToggled, 0, 0)
	case f.options.Protected && !f.options.Local:
		f.op(asm.BtiC, 0)
	}
	if f.record {
		f.push(frameRecord)
		f.op(asm.AddImm, asm.X, asm.FP, asm.SP)
	}
	for _, pair := range f.saves {
		f.push(pair)
	}
	// Every page of a large frame is touched in turn. Frames below half a page go
	// untouched, since even two of them together cannot step over a guard page.
	if pages := int64(f.size / page); pages > 1 {
		f.lowerInLoop(pages * page)
	} else if pages == 1 {
		f.lower(page, true)
	}
	if rest := int64(f.size % page); rest > 0 {
		f.lower(rest, f.size >= page/2)
	}
}

func (f *frame) lower(bytes int64, probe bool) {
	f.immediate(asm.SubImm, asm.X, bytes, asm.SP, asm.SP)
	f.movedSP(-bytes)
	if probe {
		f.op(asm.Str, asm.X, asm.ZR, asm.SP)
	}
}

// lowerInLoop lowers sp a page at a time. Meanwhile unwinders go by the register that says where it will end.
func (f *frame) lowerInLoop(bytes int64) {
	const end = mach.Scratch0
	if asm.FitsArith(bytes) {
		f.immediate(asm.SubImm, asm.X, bytes, end, asm.SP)
	} else {
		f.number(end, uint64(bytes))
		f.add(asm.Inst{Op: asm.SubExt, Size: asm.X, Mod: asm.UXTX, R: [4]asm.Reg{end, asm.SP, end}})
	}
	f.unwind(asm.CFAIs, end, f.depth+bytes)
	again := f.label()
	f.immediate(asm.SubImm, asm.X, page, asm.SP, asm.SP)
	f.op(asm.Str, asm.X, asm.ZR, asm.SP)
	f.add(asm.Inst{Op: asm.CmpExt, Size: asm.X, Mod: asm.UXTX, R: [4]asm.Reg{asm.SP, end}})
	f.branch(asm.NE, again)
	f.movedSP(-bytes)
}

func (f *frame) epilogue() {
	if f.total() == 0 {
		f.op(asm.Ret, 0)
		return
	}
	f.unwind(asm.Remember, 0, 0)
	for _, bytes := range [...]int64{int64(f.size - f.size%page), int64(f.size % page)} {
		if bytes > 0 {
			f.offset(asm.SP, asm.SP, bytes)
			f.movedSP(bytes)
		}
	}
	for _, pair := range slices.Backward(f.saves) {
		f.pop(pair)
	}
	if f.record {
		f.pop(frameRecord)
	}
	if f.record && f.options.Protected {
		f.op(asm.Autiasp, 0)
		f.unwind(asm.SignToggled, 0, 0)
	}
	f.op(asm.Ret, 0)
	f.unwind(asm.Recall, 0, 0)
	f.depth = int64(f.total())
}

func (f *frame) push(pair [2]asm.Reg) {
	for i, r := range f.pushOrPop(pair, -16, asm.StrPre, asm.FStrPre, asm.StpPre, asm.FStpPre) {
		f.unwind(asm.SavedAt, r, 8*int64(i)-f.depth)
	}
}

func (f *frame) pop(pair [2]asm.Reg) {
	for _, r := range f.pushOrPop(pair, 16, asm.LdrPost, asm.FLdrPost, asm.LdpPost, asm.FLdpPost) {
		f.unwind(asm.Restored, r, 0)
	}
}

// pushOrPop returns the one or two registers that it has moved.
func (f *frame) pushOrPop(pair [2]asm.Reg, step int64, one, oneVector, two, twoVectors asm.Op) []asm.Reg {
	if pair[0].IsVector() {
		one, two = oneVector, twoVectors
	}
	moved := pair[:]
	if pair[1] == mach.Nowhere {
		moved = pair[:1]
		f.immediate(one, asm.X, step, pair[0], asm.SP)
	} else {
		f.immediate(two, asm.X, step, pair[0], pair[1], asm.SP)
	}
	f.movedSP(step)
	return moved
}

// movedSP follows every change of sp, so that a signal's handler can unwind from any instruction.
func (f *frame) movedSP(by int64) {
	f.depth -= by
	f.unwind(asm.CFAIs, asm.SP, f.depth)
}

func (f *frame) unwind(fact asm.Mod, r asm.Reg, offset int64) {
	f.add(asm.Inst{Op: asm.Unwind, Mod: fact, R: [4]asm.Reg{r}, Imm: offset})
}
