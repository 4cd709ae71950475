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
	registers []register
	pools     []pool
	poolTable []int32 // open addressing: 1 + an index in pools
	release   []Reg   // by point: list of the registers that are busy until then

	intervals []reach.Interval // the registers' lists, flattened on demand
	flattened bool
}

type register struct {
	head, passed int32 // in links: its first interval, and the last known to be over, or 0
	pool         int32
	next         Reg // in a list of its pool or of release
	name         ir.Name
	mixture      mixture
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

func (c *Context) place(result *Allocation) {
	c.registers, c.flattened = c.registers[:0], false
	if c.options.KeepGroups {
		c.registers = scratch.Empty(c.registers, len(c.order))
	} else {
		c.pools, c.poolTable = c.pools[:0], scratch.Zeroed(c.poolTable, 1<<bits.Len(uint(len(c.order)+len(c.order)/4)))
		c.release = scratch.Filled(c.release, c.Live.Points()+1, NoReg)
	}
	point := 0
	for node, v := range c.order {
		r, g := result.RegOf[c.order[c.leader[node]]], &c.groups[node]
		switch {
		case r != NoReg:
		case c.options.KeepGroups:
			r = c.newRegister(g, 0)
		default:
			for release := c.release[:c.links[g.head].from+1]; point < len(release); point++ {
				if release[point] != NoReg {
					c.releaseAt(int32(point))
				}
			}
			r = c.placeGroup(g, KeyOf(&c.f.Values[v]))
		}
		result.RegOf[v] = r
		c.registers[r].members++
	}
	c.publish(result)
}

func (c *Context) newRegister(g *group, pool int32) Reg {
	c.registers = scratch.Append(c.registers, register{head: g.head, pool: pool, name: g.name, mixture: g.mixture})
	return Reg(len(c.registers) - 1)
}

func (c *Context) placeGroup(g *group, key Key) Reg {
	name := g.name
	if c.options.Names == NamesIgnore {
		name = 0
	}
	p := c.findPool(key, name)
	r := c.takeFitting(&c.pools[p].paused, g)
	if r == NoReg {
		r = c.takeFitting(&c.pools[p].free, g)
	}
	if r == NoReg {
		r = c.newRegister(g, p)
	} else {
		c.merge(&c.registers[r], g)
	}
	c.hold(r, c.links[g.head].to)
	return r
}

func (c *Context) findPool(key Key, name ir.Name) int32 {
	hash := (uint64(key.Type)<<32 ^ uint64(key.Class)<<48 ^ uint64(key.Flags)<<28 ^ uint64(name)) * 0x9e3779b97f4a7c15
	mask := len(c.poolTable) - 1
	for i := int(hash >> bits.LeadingZeros64(uint64(mask))); ; i = (i + 1) & mask {
		if c.poolTable[i] == 0 {
			c.pools = append(c.pools, pool{key, name, NoReg, NoReg})
			c.poolTable[i] = int32(len(c.pools))
		}
		if p := c.poolTable[i] - 1; c.pools[p].key == key && c.pools[p].name == name {
			return p
		}
	}
}

func (c *Context) hold(r Reg, until int32) {
	c.registers[r].next, c.release[until] = c.release[until], r
}

func (c *Context) releaseAt(point int32) {
	for r := c.release[point]; r != NoReg; {
		reg := &c.registers[r]
		next, list := reg.next, &c.pools[reg.pool].paused
		if c.advance(reg, point) == 0 {
			list = &c.pools[reg.pool].free
		}
		reg.next, *list, r = *list, r, next
	}
}

// advance returns the first interval of reg that is not over at point, or 0.
func (c *Context) advance(reg *register, point int32) int32 {
	at := reg.head
	if reg.passed != 0 {
		at = c.links[reg.passed].next
	}
	for at != 0 && c.links[at].to <= point {
		reg.passed, at = at, c.links[at].next
	}
	return at
}

// takeFitting unlinks and returns the first register of the list that has room for g.
func (c *Context) takeFitting(list *Reg, g *group) Reg {
	point := c.links[g.head].from
	for misfits := 0; *list != NoReg && misfits < maxMisfits; {
		r := *list
		reg := &c.registers[r]
		switch ahead := c.advance(reg, point); {
		case ahead != 0 && c.links[ahead].from <= point:
			*list = reg.next
			c.hold(r, c.links[ahead].to)
		case (c.options.Names == NamesIgnore || reg.mixture.admits(g.mixture)) && c.disjoint(ahead, g.head):
			*list = reg.next
			return r
		default:
			list = &reg.next
			misfits++
		}
	}
	return NoReg
}

func (c *Context) disjoint(ofRegister, ofGroup int32) bool {
	for steps := maxFitSteps; ofRegister != 0 && ofGroup != 0; steps-- {
		switch r, g := &c.links[ofRegister], &c.links[ofGroup]; {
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
func (c *Context) merge(reg *register, g *group) {
	before := reg.passed
	for rest := g.head; rest != 0; before = c.links[before].next {
		if next := c.links[before].next; next == 0 || c.links[rest].from < c.links[next].from {
			c.links[before].next, rest = rest, next
		}
	}
	if reg.mixture |= g.mixture; reg.name != 0 && g.name != 0 && reg.name != g.name {
		reg.mixture = otherNames
	}
	reg.name = max(reg.name, g.name)
}

func (c *Context) publish(result *Allocation) {
	result.Registers = make([]Register, len(c.registers))
	members := make([]ir.Value, len(c.order))
	for r := range c.registers {
		reg, out := &c.registers[r], &result.Registers[r]
		out.Members, members = members[:0:reg.members], members[reg.members:]
		if reg.mixture == 0 || c.options.Names != NamesIgnore {
			out.Name = reg.name
		}
	}
	for _, v := range c.order {
		out := &result.Registers[result.RegOf[v]]
		out.Key, out.Members = KeyOf(&c.f.Values[v]), append(out.Members, v)
	}
	result.Stats.Registers = len(c.registers)
}

// Intervals returns the points, in ascending order, where a member of r is live.
func (c *Context) Intervals(r Reg) []reach.Interval {
	if !c.flattened {
		c.flattened, c.intervals = true, c.intervals[:0]
		for i := range c.registers {
			reg := &c.registers[i]
			reg.flat.Start = int32(len(c.intervals))
			for at := reg.head; at != 0; at = c.links[at].next {
				c.intervals = append(c.intervals, reach.Interval{From: reach.Point(c.links[at].from), To: reach.Point(c.links[at].to)})
			}
			reg.flat.End = int32(len(c.intervals))
		}
	}
	return c.intervals[c.registers[r].flat.Start:c.registers[r].flat.End]
}
