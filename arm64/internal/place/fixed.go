package place

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// carriers are the registers of each class through which operands and results pass when their homes are slots.
type carriers [2][mach.MinRegisters]mach.Loc

// walkWithFixedHomes keeps each virtual register in one place for its whole life.
// No register is ever bound, so every value is found in its home.
func (p *Placer) walkWithFixedHomes() {
	f := p.f
	through, taken := carriersFor(p.Registers)
	p.chooseHomes(p.allocatable &^ taken)
	for i, param := range f.Params(ir.Entry) {
		if !p.isLiteral(param) {
			p.addMove(p.home(param), f.Arrivals[i], param, param)
		}
	}
	for _, b := range p.out.Order {
		p.blocks[b].steps.Start = int32(len(p.steps))
		p.steps = p.sequence(p.steps)
		for _, param := range f.Params(b) {
			p.values[param].atHome = true
		}
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			p.placeAtHome(i, &through)
		}
		p.blocks[b].steps.End = int32(len(p.steps))
	}
}

// carriersFor finds them outside the given registers as far as it can.
func carriersFor(registers mach.Set) (through carriers, taken mach.Set) {
	spare := mach.Allocatable &^ mach.CalleeSaved &^ mach.VectorScratch(registers)
	for class := range through {
		for i := range through[class] {
			through[class][i] = (spare &^ taken).Of(mach.Class(class)).Prefer(^registers).First()
			taken |= mach.Only(through[class][i])
		}
	}
	return through, taken
}

// chooseHomes is a linear scan in which the lifetime with the fewest uses for its length loses its register.
func (p *Placer) chooseHomes(registers mach.Set) {
	var tenants [asm.ZR]struct {
		id      int
		last    reach.Point
		density float32
	}
	for id := range p.virtuals {
		members := p.allocation.Registers[id].Members
		v := members[0]
		if !p.hasRegisters(v) {
			continue
		}
		first, last := p.hull(id)
		density := p.traffic(members) / float32(last-first)
		usable, free, weakest := registers.Of(p.f.Classes[v])&p.lasting(v), mach.Set(0), mach.Nowhere
		for r := range usable.All {
			if tenants[r].last <= first {
				free |= mach.Only(r)
			} else if weakest == mach.Nowhere || tenants[r].density < tenants[weakest].density {
				weakest = r
			}
		}
		r := weakest
		switch {
		case free != 0:
			r = free.Prefer(^mach.CalleeSaved).Prefer(mach.Only(p.values[v].wish)).First()
		case r == mach.Nowhere || tenants[r].density >= density:
			p.virtuals[id].needsSlot = true
			continue
		default:
			loser := tenants[r].id
			p.virtuals[loser].home, p.virtuals[loser].needsSlot = mach.FirstSlot+mach.Loc(loser), true
		}
		p.virtuals[id].home, tenants[r].id, tenants[r].last, tenants[r].density = r, id, last, density
	}
}

// traffic estimates how often the values are written and read.
func (p *Placer) traffic(values []ir.Value) (sum float32) {
	for _, v := range values {
		sum += float32(p.weight(p.values[v].block) * float32(1+p.values[v].uses.Len()))
	}
	return sum
}

func (p *Placer) placeAtHome(index int32, through *carriers) {
	f := p.f
	in := &f.Instrs[index]
	args, rules, v := f.Args(in), &f.Instr(in).Constraints, in.Result
	step := mach.Step{Kind: mach.Execute, Index: index, Value: v, Dst: p.home(v)}
	fixedResult, fixed := f.FixedPlaces(in)
	var read mach.Set
	var carried [2]int
	for i, arg := range args {
		src := p.home(arg)
		if fixed != nil && fixed[i] != mach.Nowhere {
			p.addMove(fixed[i], src, arg, arg)
			continue
		}
		if class := f.Classes[arg]; p.hasRegisters(arg) && !p.values[arg].optional && !mach.IsRegister(src) {
			src = through[class][carried[class]]
			carried[class]++
			p.move(src, p.home(arg), arg)
		}
		if step.Src[i] = src; i > 0 || !rules.Tied {
			read |= mach.Only(src)
		}
	}
	p.steps = p.sequence(p.steps)
	switch {
	case v == ir.None || !p.hasRegisters(v):
	case fixedResult != mach.Nowhere:
		step.Dst = fixedResult
	case !mach.IsRegister(step.Dst) || (rules.Tied || rules.Early) && read.Has(step.Dst):
		for _, step.Dst = range through[f.Classes[v]] {
			if !read.Has(step.Dst) {
				break
			}
		}
	}
	if rules.Tied {
		p.move(step.Dst, step.Src[0], args[0])
		step.Src[0] = step.Dst
	}
	p.steps = append(p.steps, step)
	p.move(p.home(v), step.Dst, v)
}

// Usable returns the registers in which an instruction may find an operand that it does not fix.
func (o Options) Usable() mach.Set {
	usable := o.Registers
	if o.FixedHomes {
		_, taken := carriersFor(o.Registers)
		usable |= taken
	}
	return usable
}
