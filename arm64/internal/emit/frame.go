package emit

import (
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
}

func (e *Emitter) planFrame() error {
	p := e.p
	e.frame = frame{saves: e.saves[:0], record: p.Calls}
	e.slots = round.Up(p.OutgoingBytes, 16)
	e.locals = e.slots + p.SlotBytes
	if e.size = e.locals + round.Up(p.LocalBytes, 16); e.size > maxFrame {
		return p.Errorf(p.Pos, "the frame needs %d bytes, past the limit of %d", e.size, maxFrame)
	}
	var written mach.Set
	for steps := range p.Runs {
		for i := range steps {
			written |= mach.Only(steps[i].Dst)
		}
	}
	for r := range (written & mach.CalleeSaved).All {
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

// base returns a register, an area or a slot as a register and an offset.
func (e *Emitter) base(l mach.Loc) (asm.Reg, int64) {
	switch {
	case l >= mach.FirstSlot:
		return asm.SP, int64(e.slots + e.p.Slots[l-mach.FirstSlot].Offset)
	case l == mach.Outgoing:
		return asm.SP, 0
	case l == mach.Locals:
		return asm.SP, int64(e.locals)
	case l == mach.Incoming:
		return asm.SP, int64(e.total())
	}
	return l, 0
}

// prologue touches every page of a large frame in turn. Frames below half a page
// go untouched, since even two of them together cannot step over a guard page.
func (e *Emitter) prologue() {
	if e.record {
		e.immediate(asm.StpPre, asm.X, -16, asm.FP, asm.LR, asm.SP)
		e.op(asm.AddImm, asm.X, asm.FP, asm.SP)
	}
	for _, pair := range e.saves {
		e.pushOrPop(pair, -16, asm.StrPre, asm.FStrPre, asm.StpPre, asm.FStpPre)
	}
	if pages := int64(e.size / page); pages > 0 {
		e.repeat(mach.Scratch0, pages, func() { e.lower(page, true) })
	}
	if rest := int64(e.size % page); rest > 0 {
		e.lower(rest, e.size >= page/2)
	}
}

func (e *Emitter) lower(bytes int64, probe bool) {
	if e.immediate(asm.SubImm, asm.X, bytes, asm.SP, asm.SP); probe {
		e.op(asm.Str, asm.X, asm.ZR, asm.SP)
	}
}

// repeat emits a loop that runs its body at least once and leaves the flags alone.
func (e *Emitter) repeat(counter asm.Reg, times int64, body func()) {
	if times == 1 {
		body()
		return
	}
	e.number(counter, uint64(times))
	again := e.label()
	body()
	e.immediate(asm.SubImm, asm.X, 1, counter, counter)
	e.immediate(asm.Cbnz, asm.X, again, counter)
}

func (e *Emitter) epilogue() {
	e.offset(asm.SP, asm.SP, int64(e.size))
	for i := len(e.saves) - 1; i >= 0; i-- {
		e.pushOrPop(e.saves[i], 16, asm.LdrPost, asm.FLdrPost, asm.LdpPost, asm.FLdpPost)
	}
	if e.record {
		e.immediate(asm.LdpPost, asm.X, 16, asm.FP, asm.LR, asm.SP)
	}
	e.op(asm.Ret, 0)
}

func (e *Emitter) pushOrPop(pair [2]asm.Reg, step int64, one, oneVector, two, twoVectors asm.Op) {
	if pair[0].IsVector() {
		one, two = oneVector, twoVectors
	}
	if pair[1] == mach.Nowhere {
		e.immediate(one, asm.X, step, pair[0], asm.SP)
	} else {
		e.immediate(two, asm.X, step, pair[0], pair[1], asm.SP)
	}
}
