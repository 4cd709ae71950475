package emit

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/regalloc"
)

func (e *Emitter) countMove(bytes int) {
	e.counts.Moves++
	e.counts.MoveCost += e.weight * int64((bytes+3)/4)
}

func (e *Emitter) move(dst, src mach.Loc, edit *regalloc.Edit) {
	class, bytes := e.p.Facts[edit.Value].Class, int(edit.Bytes)
	switch toRegister, fromRegister := mach.IsRegister(dst), mach.IsRegister(src); {
	case class == mach.Condition && edit.Value != regalloc.None: // a move without a value carries a whole register
		panic("selection let the flags be spoilt while they were live")
	case class == mach.Memory:
		e.countMove(bytes)
		e.copy(dst, 0, src, 0, round.Up(bytes, 16))
	case toRegister && fromRegister:
		e.countMove(bytes)
		switch {
		case !dst.IsVector():
			e.op(asm.Mov, asm.X, dst, src)
		case bytes == 16:
			e.op(asm.VMov, asm.B16, dst, src)
		default:
			e.op(asm.Fmov, mach.SizeOf(bytes), dst, src)
		}
	case toRegister:
		e.counts.Reloads++
		e.load(dst, src, 0, bytes)
	case fromRegister:
		e.counts.Spills++
		e.store(src, dst, 0, bytes)
	default:
		e.counts.Reloads++
		e.counts.Spills++
		// A cycle may be waiting in x16, or, for vectors, in the last scratch vector.
		via := mach.Scratch1
		if class == mach.Vector {
			via = e.options.VectorScratch.First()
		}
		e.load(via, src, 0, bytes)
		e.store(via, dst, 0, bytes)
	}
}

func (e *Emitter) remake(dst mach.Loc, edit *regalloc.Edit) {
	e.counts.Remakes++
	literal := edit.Value
	l := *e.p.Literal(literal)
	switch {
	case l.Base == mach.Slots:
		slot := e.a.Values[e.p.Values[literal].Base].Slot
		e.offset(dst, mach.FromAllocator(slot), int64(l.Low))
	case dst.IsVector():
		e.vectorLiteral(dst, literal)
	case mach.IsRegister(dst):
		e.intLiteral(dst, l)
	default:
		for at, bytes := 0, int(edit.Bytes); at < bytes; at, l.Low = at+8, l.High {
			via := asm.ZR
			if l.Low != 0 || l.Base != mach.Nowhere {
				via = mach.Scratch1
				e.intLiteral(via, l)
			}
			e.store(via, dst, int64(at), min(bytes, 8))
		}
	}
}

func (e *Emitter) intLiteral(dst asm.Reg, l mach.Literal) {
	switch l.Base {
	case mach.Nowhere:
		e.number(dst, l.Low)
	case mach.Constants:
		e.immediate(asm.Adr, asm.X, int64(l.Low), dst)
	default:
		e.offset(dst, l.Base, int64(l.Low))
	}
}

func (e *Emitter) vectorLiteral(dst asm.Reg, v regalloc.Value) {
	l, bytes := e.p.Literal(v), e.p.Bytes(v)
	switch {
	case bytes == 4 && asm.FitsFmov(asm.S, int64(uint32(l.Low))):
		e.immediate(asm.FmovImm, asm.S, int64(uint32(l.Low)), dst)
	case bytes == 8 && asm.FitsFmov(asm.D, int64(l.Low)):
		e.immediate(asm.FmovImm, asm.D, int64(l.Low), dst)
	case l.Cheap:
		e.immediate(asm.VMovi, 0, int64(l.Low), dst)
	default:
		pooled := &e.pooled[e.p.Facts[v].Index]
		if *pooled == 0 {
			*pooled = 1 + int32(e.addToPool(l.Low, l.High, bytes))
		}
		e.immediate(asm.FLdrLit, mach.SizeOf(bytes), int64(*pooled-1), dst)
	}
}
