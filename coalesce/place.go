package coalesce

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// The walk is linear because it looks only so far for a register to reuse.
// Giving up costs one more register, never a copy.
const (
	maxMisfits  = 32 // registers tried for one group
	maxFitSteps = 64 // intervals of a register passed between two of a group
)

// placer walks the points in order, which is the dominator tree's pre-order,
// and puts each group into a register when its first member is defined.
type placer struct {
	*problem
	*groups
	registers []register
	pools     []pool
	poolTable []int32 // open addressing: 1 + an index in pools
	release   []Reg   // by point: list of the registers that are busy until then
	homes     []Reg   // by settled variable
	point     int32   // the first whose registers have not been released

	intervals []reach.Interval // the registers' lists, flattened on demand
	flat      []ir.Span        // by register, or empty: of intervals

	results scratch.Results[Register]
	members scratch.Results[ir.Value]
}

type register struct {
	head, passed int32 // in links: its first interval, and the last known to be over, or 0
	ahead        int32 // the one after that
	pool         int32
	next         Reg // in a list of its pool or of release
	name         ir.Name
	variable     int32
	mixture      mixture
	traffic      traffic
	members      int32 // how many; in publish, where the next one goes
}

// pool holds the idle registers that groups of one key and name may take.
type pool struct {
	key    uint64 // see packed
	name   ir.Name
	paused Reg // list of those that are needed again further on
	free   Reg // list of those that are not
}

// place fills RegOf and Registers.
func (p *placer) place(problem *problem, groups *groups, result *Allocation, reuse bool) {
	p.problem, p.groups = problem, groups
	p.registers, p.pools, p.flat = p.registers[:0], p.pools[:0], p.flat[:0]
	p.homes = scratch.Filled(p.homes, len(p.settled), NoReg)
	values, nodeOf, regOf := problem.f.Values, problem.nodeOf, result.RegOf
	for _, v := range problem.order {
		var r Reg
		switch node, def := nodeOf[v], &values[v]; {
		case node == noNode && problem.isBrief(v, def):
			r = p.placeBrief(def, problem.live.InBlock(int32(v)))
		case problem.isSettled(def):
			r = p.homeOf(def)
		case node == noNode:
			var alone group
			p.describe(problem, &alone, def)
			p.occupy(&alone, p.live.Of(v))
			r = p.placeGroup(&alone, v)
		default:
			g := &groups.list[groups.ofNode[node]]
			if g.reg == NoReg {
				g.reg = p.placeGroup(g, v)
			}
			r = g.reg
		}
		regOf[v] = r
		p.registers[r].members++
	}
	p.publish(result, reuse)
}

// isBrief reports whether v, which is no node, is an ordinary result that dies in its block.
func (p *problem) isBrief(v ir.Value, def *ir.ValueDef) bool {
	return def.Kind == ir.Result && def.Variable == 0 && def.Flags&ir.Exclusive == 0 && !p.options.KeepGroups && !p.live.LeavesBlock(int32(v))
}

// homeOf returns the register of a settled variable.
func (p *placer) homeOf(def *ir.ValueDef) Reg {
	if p.homes[def.Variable] == NoReg {
		p.homes[def.Variable] = p.newRegister(&group{variable: def.Variable, name: def.Hint}, 0)
	}
	return p.homes[def.Variable]
}

// standsAlone reports whether a group gets a register that no other will share.
func (p *placer) standsAlone(g *group) bool {
	exclusive := g.exclusive && g.name == 0 && p.options.Scope != ScopeAll && p.options.Names != NamesIgnore
	return exclusive || g.variable != 0 || p.options.KeepGroups
}

func (p *placer) newRegister(g *group, pool int32) Reg {
	p.registers = scratch.Grown(p.registers, 1)
	reg := scratch.Push(&p.registers)
	reg.head, reg.ahead, reg.pool = g.head, g.head, pool
	reg.name, reg.variable, reg.mixture, reg.traffic = g.name, g.variable, g.mixture, g.traffic
	return Reg(len(p.registers) - 1)
}

// placeBrief places what most values are. Once one holds a register, nothing has to know of it, so it needs no list.
func (p *placer) placeBrief(def *ir.ValueDef, live reach.Interval) Reg {
	from, to := int32(live.From), int32(live.To)
	id := p.poolAt(from, KeyOf(def).packed(), def.Hint)
	pool, r := &p.pools[id], NoReg
	if pool.paused != NoReg {
		r = p.takeFitting(&pool.paused, nil, from, to)
	}
	if r == NoReg && pool.free != NoReg {
		r = pool.free
		pool.free = p.registers[r].next
	}
	if r == NoReg {
		r = p.newRegister(&group{name: def.Hint}, id)
	}
	reg := &p.registers[r]
	if reg.name != def.Hint {
		reg.addName(def.Hint)
	}
	reg.next, p.release[to] = p.release[to], r
	return r
}

// placeGroup is given the group's first member.
func (p *placer) placeGroup(g *group, first ir.Value) Reg {
	if p.standsAlone(g) {
		return p.newRegister(g, 0)
	}
	from, to := p.links[g.head].from, p.links[g.head].to
	id := p.poolAt(from, p.key(first).packed(), g.name)
	pool, r := &p.pools[id], NoReg
	if pool.paused != NoReg {
		r = p.takeFitting(&pool.paused, g, from, to)
	}
	if r == NoReg && pool.free != NoReg {
		r = p.takeFitting(&pool.free, g, from, to)
	}
	if r == NoReg {
		r = p.newRegister(g, id)
	} else {
		p.merge(&p.registers[r], g)
	}
	p.hold(r, to)
	return r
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

func (p *placer) suits(reg *register, g *group) bool {
	return !reg.traffic.crosses(g.traffic) && (p.options.Names == NamesIgnore || reg.mixture.admits(g.mixture))
}

func (p *placer) disjoint(ofRegister, ofGroup int32) bool {
	for steps := maxFitSteps; ofRegister != 0 && ofGroup != 0; steps-- {
		switch r, g := &p.links[ofRegister], &p.links[ofGroup]; {
		case g.to <= r.from:
			ofGroup, steps = g.next, maxFitSteps
		case r.to <= g.from && steps > 0:
			ofRegister = r.next
		default:
			return false
		}
	}
	return true
}

// merge splices g's intervals into those of reg, which has been advanced to g's start.
func (p *placer) merge(reg *register, g *group) {
	before := &reg.head
	if reg.passed != 0 {
		before = &p.links[reg.passed].next
	}
	for at, rest := before, g.head; rest != 0; at = &p.links[*at].next {
		if p.links[rest].from < p.links[*at].from {
			*at, rest = rest, *at
		}
	}
	reg.ahead = *before
	reg.traffic.add(g.traffic)
	reg.mixture |= g.mixture
	reg.addName(g.name)
}

func (reg *register) addName(name ir.Name) {
	if reg.name != 0 && name != 0 && reg.name != name {
		reg.mixture = otherNames
	}
	reg.name = max(reg.name, name)
}

func (p *placer) publish(result *Allocation, reuse bool) {
	registers, members := p.registers, p.members.Take(len(p.order), reuse)
	start := int32(0)
	for r := range registers {
		count := registers[r].members
		registers[r].members = start
		start += count
	}
	for _, v := range p.order {
		reg := &registers[result.RegOf[v]]
		members[reg.members] = v
		reg.members++
	}
	result.Registers = p.results.Take(len(registers), reuse)
	start = 0
	for r := range registers {
		reg, out := &registers[r], &result.Registers[r]
		out.Members, out.Key, out.Variable = members[start:reg.members:reg.members], p.key(members[start]), reg.variable
		if reg.mixture == 0 || p.options.Names != NamesIgnore {
			out.Name = reg.name
		}
		start = reg.members
	}
	result.Stats.Registers = len(registers)
}

// intervalsOf leaves out those of the results that die in their block.
func (p *placer) intervalsOf(r Reg) []reach.Interval {
	if len(p.flat) == 0 {
		p.flat, p.intervals = scratch.Zeroed(p.flat, len(p.registers)), p.intervals[:0]
	}
	span := &p.flat[r]
	if span.Len() == 0 {
		p.intervals, *span = p.flatten(p.intervals, p.registers[r].head)
	}
	return p.intervals[span.Start:span.End]
}
