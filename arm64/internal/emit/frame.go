package emit

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
)

const (
	maxFrame = 1 << 30 // bytes
	page     = 4096    // the smallest guard page
)

// frame is laid out upwards from sp: outgoing arguments, slots, locals, saved
// registers, and the record of x29 and x30. A part that is not needed takes no room.
type frame struct {
	slots, locals, size int // offsets from sp; size is that of the saved registers
	saves               [][2]asm.Reg
	record, usesLink    bool
	depth               int64 // how far the code so far has lowered sp
}

var frameRecord = [2]asm.Reg{asm.FP, asm.LR}

func (e *Emitter) planFrame() error {
	p := e.p
	e.frame = frame{saves: e.saves[:0], record: p.Calls}
	e.slots = round.Up(p.OutgoingBytes, 16)
	e.locals = e.slots + e.a.SlotBytes
	if e.size = e.locals + round.Up(p.LocalBytes, 16); e.size > maxFrame {
		return p.Source.Errorf(p.Source.Pos, "the frame needs %d bytes, past the limit of %d", e.size, maxFrame)
	}
	for _, saved := range e.a.Saved {
		r := mach.FromAllocator(saved)
		if n := len(e.saves) - 1; n >= 0 && e.saves[n][1] == mach.Nowhere && e.saves[n][0].IsVector() == r.IsVector() {
			e.saves[n][1] = r
		} else {
			e.saves = append(e.saves, [2]asm.Reg{r, mach.Nowhere})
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

func (e *Emitter) slotOffset(l mach.Loc) int { return e.slots + e.a.Slots[l-mach.FirstSlot].Offset }

// base returns a register, an area or a slot as a register and an offset.
func (e *Emitter) base(l mach.Loc) (asm.Reg, int64) {
	switch {
	case l >= mach.FirstSlot:
		return asm.SP, int64(e.slotOffset(l))
	case l == mach.Outgoing:
		return asm.SP, 0
	case l == mach.Locals:
		return asm.SP, int64(e.locals)
	case l == mach.Incoming:
		return asm.SP, int64(e.total())
	}
	return l, 0
}

func (e *Emitter) prologue() {
	e.depth = 0
	switch {
	case e.options.Protected && e.record:
		e.op(asm.Paciasp, 0)
		e.unwind(asm.SignToggled, 0, 0)
	case e.options.Protected && !e.options.Local:
		e.op(asm.BtiC, 0)
	}
	if e.record {
		e.push(frameRecord)
		e.op(asm.AddImm, asm.X, asm.FP, asm.SP)
	}
	for _, pair := range e.saves {
		e.push(pair)
	}
	// Every page of a large frame is touched in turn. Frames below half a page go
	// untouched, since even two of them together cannot step over a guard page.
	if pages := int64(e.size / page); pages > 1 {
		e.lowerInLoop(pages * page)
	} else if pages == 1 {
		e.lower(page, true)
	}
	if rest := int64(e.size % page); rest > 0 {
		e.lower(rest, e.size >= page/2)
	}
}

func (e *Emitter) lower(bytes int64, probe bool) {
	e.immediate(asm.SubImm, asm.X, bytes, asm.SP, asm.SP)
	e.movedSP(-bytes)
	if probe {
		e.op(asm.Str, asm.X, asm.ZR, asm.SP)
	}
}

// lowerInLoop lowers sp a page at a time. Meanwhile unwinders go by the register that says where it will end.
func (e *Emitter) lowerInLoop(bytes int64) {
	const end = mach.Scratch0
	if asm.FitsArith(bytes) {
		e.immediate(asm.SubImm, asm.X, bytes, end, asm.SP)
	} else {
		e.number(end, uint64(bytes))
		e.add(asm.Inst{Op: asm.SubExt, Size: asm.X, Mod: asm.UXTX, R: [4]asm.Reg{end, asm.SP, end}})
	}
	e.unwind(asm.CFAIs, end, e.depth+bytes)
	again := e.label()
	e.immediate(asm.SubImm, asm.X, page, asm.SP, asm.SP)
	e.op(asm.Str, asm.X, asm.ZR, asm.SP)
	e.add(asm.Inst{Op: asm.CmpExt, Size: asm.X, Mod: asm.UXTX, R: [4]asm.Reg{asm.SP, end}})
	e.branch(asm.NE, again)
	e.movedSP(-bytes)
}

func (e *Emitter) epilogue() {
	if e.total() == 0 {
		e.op(asm.Ret, 0)
		return
	}
	e.unwind(asm.Remember, 0, 0)
	for _, bytes := range [...]int64{int64(e.size - e.size%page), int64(e.size % page)} {
		if bytes > 0 {
			e.offset(asm.SP, asm.SP, bytes)
			e.movedSP(bytes)
		}
	}
	for _, pair := range slices.Backward(e.saves) {
		e.pop(pair)
	}
	if e.record {
		e.pop(frameRecord)
	}
	if e.record && e.options.Protected {
		e.op(asm.Autiasp, 0)
		e.unwind(asm.SignToggled, 0, 0)
	}
	e.op(asm.Ret, 0)
	e.unwind(asm.Recall, 0, 0)
	e.depth = int64(e.total())
}

func (e *Emitter) push(pair [2]asm.Reg) {
	for i, r := range e.pushOrPop(pair, -16, asm.StrPre, asm.FStrPre, asm.StpPre, asm.FStpPre) {
		e.unwind(asm.SavedAt, r, 8*int64(i)-e.depth)
	}
}

func (e *Emitter) pop(pair [2]asm.Reg) {
	for _, r := range e.pushOrPop(pair, 16, asm.LdrPost, asm.FLdrPost, asm.LdpPost, asm.FLdpPost) {
		e.unwind(asm.Restored, r, 0)
	}
}

// pushOrPop returns the one or two registers that it has moved.
func (e *Emitter) pushOrPop(pair [2]asm.Reg, step int64, one, oneVector, two, twoVectors asm.Op) []asm.Reg {
	if pair[0].IsVector() {
		one, two = oneVector, twoVectors
	}
	moved := pair[:]
	if pair[1] == mach.Nowhere {
		moved = pair[:1]
		e.immediate(one, asm.X, step, pair[0], asm.SP)
	} else {
		e.immediate(two, asm.X, step, pair[0], pair[1], asm.SP)
	}
	e.movedSP(step)
	return moved
}

// movedSP follows every change of sp, so that a signal's handler can unwind from any instruction.
func (e *Emitter) movedSP(by int64) {
	e.depth -= by
	e.unwind(asm.CFAIs, asm.SP, e.depth)
}

func (e *Emitter) unwind(fact asm.Mod, r asm.Reg, offset int64) {
	e.add(asm.Inst{Op: asm.Unwind, Mod: fact, R: [4]asm.Reg{r}, Imm: offset})
}
