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
	flattened bool

	results scratch.Results[Register]
	members scratch.Results[ir.Value]
}

type register struct {
	head, passed int32 // in links: its first interval, and the last known to be over, or 0
	pool         int32
	next         Reg // in a list of its pool or of release
	name         ir.Name
	variable     int32
	mixture      mixture
	traffic      traffic
	members      int32
	flat         ir.Span
}

// pool holds the idle registers that groups of one key and name may take.
type pool struct {
	key    Key
	name   ir.Name
	paused Reg // list of those that are needed again further on
	free   Reg // list of those that are not
}

// place fills RegOf and Registers.
func (p *placer) place(problem *problem, groups *groups, result *Allocation, reuse bool) {
	p.problem, p.groups = problem, groups
	p.registers, p.pools, p.flattened, p.point = p.registers[:0], p.pools[:0], false, 0
	p.homes = scratch.Filled(p.homes, len(p.settled), NoReg)
	for _, v := range p.order {
		var r Reg
		switch node, def := p.nodeOf[v], &p.f.Values[v]; {
		case p.isSettled(def):
			r = p.homeOf(def)
		case node == noNode:
			var alone group
			p.describe(problem, &alone, def)
			p.occupy(&alone, p.live.Of(v))
			r = p.placeGroup(&alone, v)
		case p.leader[node] == node:
			r = p.placeGroup(&p.of[node], v)
		default:
			r = result.RegOf[p.nodes[p.leader[node]]]
		}
		result.RegOf[v] = r
		p.registers[r].members++
	}
	p.publish(result, reuse)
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
	p.registers = scratch.Append(p.registers, register{head: g.head, pool: pool, name: g.name, variable: g.variable, mixture: g.mixture, traffic: g.traffic})
	return Reg(len(p.registers) - 1)
}

// placeGroup is given the group's first member.
func (p *placer) placeGroup(g *group, first ir.Value) Reg {
	if p.standsAlone(g) {
		return p.newRegister(g, 0)
	}
	if len(p.pools) == 0 {
		p.poolTable = scratch.Zeroed(p.poolTable, 1<<bits.Len(uint(len(p.order)+len(p.order)/4)))
		p.release = scratch.Filled(p.release, p.live.Points()+1, NoReg)
	}
	start := p.links[g.head].from
	for i, r := range p.release[p.point : start+1] {
		if r != NoReg {
			p.releaseAt(p.point + int32(i))
		}
	}
	p.point = start + 1
	name := g.name
	if p.options.Names == NamesIgnore {
		name = 0
	}
	pool := p.findPool(p.key(first), name)
	r := NoReg
	if p.pools[pool].paused != NoReg {
		r = p.takeFitting(&p.pools[pool].paused, g)
	}
	if r == NoReg && p.pools[pool].free != NoReg {
		r = p.takeFitting(&p.pools[pool].free, g)
	}
	if r == NoReg {
		r = p.newRegister(g, pool)
	} else {
		p.merge(&p.registers[r], g)
	}
	p.hold(r, p.links[g.head].to)
	return r
}

func (p *placer) findPool(key Key, name ir.Name) int32 {
	hash := (uint64(key.Type)<<32 ^ uint64(key.Class)<<48 ^ uint64(key.Flags)<<28 ^ uint64(name)) * 0x9e3779b97f4a7c15
	mask := len(p.poolTable) - 1
	for i := int(hash >> bits.LeadingZeros64(uint64(mask))); ; i = (i + 1) & mask {
		if p.poolTable[i] == 0 {
			p.pools = append(p.pools, pool{key, name, NoReg, NoReg})
			p.poolTable[i] = int32(len(p.pools))
		}
		if found := p.poolTable[i] - 1; p.pools[found].key == key && p.pools[found].name == name {
			return found
		}
	}
}

func (p *placer) hold(r Reg, until int32) {
	p.registers[r].next, p.release[until] = p.release[until], r
}

func (p *placer) releaseAt(point int32) {
	for r := p.release[point]; r != NoReg; {
		reg := &p.registers[r]
		next, list := reg.next, &p.pools[reg.pool].paused
		if p.advance(reg, point) == 0 {
			list = &p.pools[reg.pool].free
		}
		reg.next, *list, r = *list, r, next
	}
}

// advance returns the first interval of reg that is not over at point, or 0.
func (p *placer) advance(reg *register, point int32) int32 {
	at := reg.head
	if reg.passed != 0 {
		at = p.links[reg.passed].next
	}
	for at != 0 && p.links[at].to <= point {
		reg.passed, at = at, p.links[at].next
	}
	return at
}

// takeFitting unlinks and returns the first register of the list that has room for g.
func (p *placer) takeFitting(list *Reg, g *group) Reg {
	point := p.links[g.head].from
	for misfits := 0; *list != NoReg && misfits < maxMisfits; {
		r := *list
		reg := &p.registers[r]
		reg.traffic.expire(point)
		switch ahead := p.advance(reg, point); {
		case ahead != 0 && p.links[ahead].from <= point:
			*list = reg.next
			p.hold(r, p.links[ahead].to)
		case p.suits(reg, g) && p.disjoint(ahead, g.head):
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
	before := reg.passed
	for rest := g.head; rest != 0; before = p.links[before].next {
		if next := p.links[before].next; next == 0 || p.links[rest].from < p.links[next].from {
			p.links[before].next, rest = rest, next
		}
	}
	reg.traffic.add(g.traffic)
	reg.mixture |= g.mixture
	if reg.name != 0 && g.name != 0 && reg.name != g.name {
		reg.mixture = otherNames
	}
	reg.name = max(reg.name, g.name)
}

func (p *placer) publish(result *Allocation, reuse bool) {
	result.Registers = p.results.Take(len(p.registers), reuse)
	members := p.members.Take(len(p.order), reuse)
	for r := range p.registers {
		reg, out := &p.registers[r], &result.Registers[r]
		out.Members, members = members[:0:reg.members], members[reg.members:]
		out.Variable = reg.variable
		if reg.mixture == 0 || p.options.Names != NamesIgnore {
			out.Name = reg.name
		}
	}
	for _, v := range p.order {
		out := &result.Registers[result.RegOf[v]]
		out.Members = append(out.Members, v)
	}
	for r := range result.Registers {
		result.Registers[r].Key = p.key(result.Registers[r].Members[0])
	}
	result.Stats.Registers = len(p.registers)
}

func (p *placer) intervalsOf(r Reg) []reach.Interval {
	if !p.flattened {
		p.flattened, p.intervals = true, p.intervals[:0]
		for i := range p.registers {
			reg := &p.registers[i]
			p.intervals, reg.flat = p.flatten(p.intervals, reg.head)
		}
	}
	return p.intervals[p.registers[r].flat.Start:p.registers[r].flat.End]
}
