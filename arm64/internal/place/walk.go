package place

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

func (p *Placer) walk() {
	p.registerFile = registerFile{bindings: slices.Grow(p.bindings[:0], 16*len(p.out.Order))}
	for _, b := range p.out.Order {
		info := &p.blocks[b]
		p.block, p.loop, p.now = b, p.loopOf(b), info.start
		info.steps.Start = int32(len(p.steps))
		if b == ir.Entry {
			p.receiveArguments()
		} else {
			p.enter(b)
		}
		point := info.point
		for i := p.f.Blocks[b].Instrs.Start; i < p.f.Blocks[b].Instrs.End; i++ {
			p.now++
			point++
			p.placeInstr(i, point)
		}
		info.steps.End, info.exit = int32(len(p.steps)), p.snapshot(true)
		if out := p.f.Out(b); len(out) == 1 && p.blocks[out[0].To].start > info.end+1 {
			p.stake(info.exit) // the arms still to come should end as this one does
		}
		p.releaseAll()
	}
}

func (p *Placer) receiveArguments() {
	for i, param := range p.f.Params(ir.Entry) {
		if !p.isLiteral(param) {
			p.assign(param, p.f.Arrivals[i])
		}
	}
	p.blocks[ir.Entry].entry = p.snapshot(false)
	for r := range (p.held &^ p.allocatable).All {
		p.settle(p.holder[r])
	}
}

// settle takes v out of a register that is not for allocation: into one that is, or home if all hold better.
func (p *Placer) settle(v ir.Value) {
	usable, from := p.allocatable.Of(p.f.Classes[v]), p.values[v].reg
	if usable&^p.held == 0 {
		if _, most := p.victim(usable); p.expendability(v) >= most {
			p.evict(v)
			return
		}
	}
	to := p.acquire(v, 0)
	p.release(v)
	p.move(to, from, v)
	p.assign(v, to)
}

func (p *Placer) placeInstr(index int32, point reach.Point) {
	f := p.f
	in := &f.Instrs[index]
	args, rules := f.Args(in), &f.Instr(in).Constraints
	step := mach.Step{Kind: mach.Execute, Index: index, Value: in.Result, Dst: mach.Nowhere}
	fixedResult, fixed := f.FixedPlaces(in)
	var read mach.Set
	if rules.Clobbers || len(fixed) > 0 && fixed[0] != mach.Nowhere {
		p.passFixed(args, fixed, point, rules.Clobbers)
	} else {
		read = p.loadOperands(args, &step)
		if in.Op.IsTerminator() {
			// What the edges pass is read after this, though it is live no further.
			p.steps = append(p.steps, step)
			return
		}
		p.releaseDead(args, point)
	}
	v := in.Result
	switch {
	case v == ir.None:
		p.steps = append(p.steps, step)
		return
	case !p.hasRegisters(v):
		step.Dst = p.home(v)
	case fixedResult != mach.Nowhere:
		step.Dst = fixedResult
	case p.goesDirect(v) && !p.held.Has(p.values[v].wish):
		step.Dst = p.values[v].wish
	case rules.Tied && !p.held.Has(step.Src[0]):
		step.Dst = step.Src[0]
	case rules.Tied:
		step.Dst = p.acquire(v, read&^mach.Only(step.Src[0]))
	case rules.Early:
		step.Dst = p.acquire(v, read)
	default:
		step.Dst = p.acquire(v, 0)
	}
	if rules.Tied {
		p.move(step.Dst, step.Src[0], args[0])
		step.Src[0] = step.Dst
	}
	p.steps = append(p.steps, step)
	if p.hasRegisters(v) && p.values[v].uses.Len() > 0 {
		p.assign(v, step.Dst)
		if !p.allocatable.Has(step.Dst) && (step.Dst == mach.Scratch0 || !p.goesDirect(v)) {
			p.settle(v)
		}
	}
}

// goesDirect reports whether v is only passed or returned, in a register that nothing else wants before then.
func (p *Placer) goesDirect(v ir.Value) bool {
	info := &p.values[v]
	return info.direct && info.uses.Len() == 1 && !(p.Registers | p.out.VectorScratch).Has(info.wish) && p.on(tuning.FixedHints)
}

// loadOperands brings an instruction's operands into registers, and returns those.
func (p *Placer) loadOperands(args []ir.Value, step *mach.Step) (read mach.Set) {
	for _, arg := range args {
		read |= mach.Only(p.values[arg].reg)
	}
	for i, arg := range args {
		if info := &p.values[arg]; info.reg == mach.Nowhere && p.hasRegisters(arg) && !info.optional {
			r := p.acquire(arg, read)
			p.move(r, p.home(arg), arg)
			p.assign(arg, r)
			info.storedIn = p.block
			read |= mach.Only(r)
		}
		step.Src[i] = p.locate(arg)
	}
	return read
}

func (p *Placer) releaseDead(args []ir.Value, point reach.Point) {
	for _, arg := range args {
		if p.values[arg].reg == mach.Nowhere {
			continue
		}
		if literal := p.isLiteral(arg); literal && !p.worthKeeping(arg) || !literal && !p.liveAt(arg, point) {
			p.release(arg)
		}
	}
}

// passFixed moves operands to their fixed registers, and out of harm's way what a call would spoil.
func (p *Placer) passFixed(args []ir.Value, fixed []mach.Loc, point reach.Point, clobbers bool) {
	for i, arg := range args {
		src := p.locate(arg)
		if p.isLiteral(arg) {
			src = mach.Nowhere // this is not among its uses, so its register may yet be withdrawn
		}
		p.addMove(fixed[i], src, arg, arg)
	}
	p.releaseDead(args, point)
	for r := range p.held.All {
		v := p.holder[r]
		safe := mach.Preserved(p.f.Bytes(v))
		if !clobbers || safe.Has(r) {
			continue
		}
		if free := p.allocatable.Of(p.f.Classes[v]) & safe &^ p.held; free != 0 && !p.isLiteral(v) {
			to := p.choose(v, free)
			p.release(v)
			p.addMove(to, r, v, v)
			p.assign(v, to)
		} else {
			p.evict(v)
		}
	}
	p.steps = p.sequence(p.steps)
}
