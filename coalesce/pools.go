package coalesce

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// pool holds the idle registers that groups of one key and name may take.
type pool struct {
	key    uint64 // see packed
	name   ir.Name
	paused Reg // list of those that are needed again further on
	free   Reg // list of those that are not
}

// packed is the key as one number.
func (k Key) packed() uint64 {
	return uint64(uint32(k.Type)) | uint64(k.Flags)<<40 | uint64(k.Class)<<48
}

// poolAt moves the walk on to a point, and returns the pool of a key and a name.
func (p *placer) poolAt(point int32, key uint64, name ir.Name) int32 {
	if len(p.pools) == 0 {
		p.poolTable = scratch.Zeroed(p.poolTable, 1<<bits.Len(uint(len(p.order)+len(p.order)/4)))
		p.release = scratch.Filled(p.release, p.live.Points()+1, NoReg)
		p.point = point
	}
	for ; p.point <= point; p.point++ {
		for r := p.release[p.point]; r != NoReg; {
			r = p.idle(r)
		}
	}
	if p.options.Names == NamesIgnore {
		name = 0
	}
	table, mask := p.poolTable, uint64(len(p.poolTable)-1)
	for i := (key ^ uint64(name)<<16) * 0x9e3779b97f4a7c15 >> (bits.LeadingZeros64(mask) & 63); ; i = (i + 1) & mask {
		found := table[i] - 1
		if found < 0 {
			p.pools = append(p.pools, pool{key, name, NoReg, NoReg})
			table[i] = int32(len(p.pools))
			return table[i] - 1
		}
		if pool := &p.pools[found]; pool.key == key && pool.name == name {
			return found
		}
	}
}

func (p *placer) hold(r Reg, until int32) {
	p.registers[r].next, p.release[until] = p.release[until], r
}

// idle returns a register to its pool, and gives the next in the list that it was in.
func (p *placer) idle(r Reg) (next Reg) {
	reg := &p.registers[r]
	list := &p.pools[reg.pool].free
	if reg.advance(p.links, p.point) != 0 {
		list = &p.pools[reg.pool].paused
	}
	next, reg.next = reg.next, *list
	*list = r
	return next
}

// advance returns the first interval of reg that is not over at point, or 0.
func (reg *register) advance(links []link, point int32) int32 {
	for links[reg.ahead].to <= point {
		reg.passed, reg.ahead = reg.ahead, links[reg.ahead].next
	}
	return reg.ahead
}

// takeFitting unlinks and returns the first register of the list that has room for g, whose first
// interval is [from, to). A brief value has no group.
func (p *placer) takeFitting(list *Reg, g *group, from, to int32) Reg {
	for misfits := 0; *list != NoReg && misfits < maxMisfits; {
		r := *list
		reg := &p.registers[r]
		reg.traffic.expire(from)
		switch ahead := &p.links[reg.advance(p.links, from)]; {
		case ahead.from <= from:
			*list = reg.next
			p.hold(r, ahead.to)
		case ahead.from >= to && (g == nil || p.suits(reg, g) && p.disjoint(reg.ahead, g.head)):
			*list = reg.next
			return r
		default:
			list = &reg.next
			misfits++
		}
	}
	return NoReg
}
