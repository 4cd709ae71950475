package coalesce

import (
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

	flat flatLists // by register; they leave out the results that die in their block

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

// place fills RegOf and Registers.
func (p *placer) place(problem *problem, groups *groups, result *Allocation, reuse bool) {
	p.problem, p.groups = problem, groups
	p.registers, p.pools = p.registers[:0], p.pools[:0]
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
	p.flat.reset(len(p.registers))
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
	p.registers[r].addName(def.Hint)
	p.hold(r, to)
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
