package regalloc

import (
	"context"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// group is a set of parts that are never live together and are best in one register: a phi class, or
// a chain of tied operands. It has one slot, its home, and its members visit registers as they are needed.
type group struct {
	next   part   // by member, not only by leader: the member after it
	feeds  part   // likewise: a parameter, in another group, whose argument it is
	end    moment // its last use, if it has several members
	hazard int32  // index in hazards.sets, or 0
}

// members yields the parts of a group, in the order of their definitions.
func (fn *function) members(leader part) func(func(part) bool) {
	return func(yield func(part) bool) {
		for p := leader; p != noPart && yield(p); {
			p = fn.groups[p].next
		}
	}
}

// hull returns the first point at which a group is live, and the one after the last.
func (fn *function) hull(leader part) reach.Interval {
	hull := reach.Interval{From: fn.parts[leader].birth}
	for p := range fn.members(leader) {
		hull.To = max(hull.To, fn.parts[p].death)
	}
	return hull
}

// grouper has package coalesce make the groups.
type grouper struct {
	core  coalesce.Grouper
	bases map[slotOffset]part
}

type slotOffset struct {
	group  part
	offset int32
	class  ClassID
}

func (g *grouper) group(ctx context.Context, l *lowerer, options Options) error {
	fn := l.function
	fn.groups = scratch.Zeroed(fn.groups, len(fn.parts))
	err := g.core.Group(ctx, &fn.live, l.links, coalesce.Options{Names: options.Names, Effort: options.Effort}, func(members []int32) {
		leader := part(members[0])
		for i, p := range members {
			info := &fn.parts[p]
			info.group = leader
			info.traits |= isChoosy
			fn.groups[leader].end = max(fn.groups[leader].end, info.lastUse)
			if i > 0 {
				fn.groups[members[i-1]].next = part(p)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, pass := range fn.passes {
		if arg, group := &fn.parts[pass.arg], fn.parts[pass.param].group; group != arg.group && group != noPart && arg.defined > 0 {
			fn.groups[pass.arg].feeds = pass.param
			arg.traits |= isChoosy
		}
	}
	return g.shareAddresses(l)
}

// shareAddresses makes one part of the addresses that the groups have made equal.
func (g *grouper) shareAddresses(l *lowerer) error {
	fn, addresses := l.function, l.slotBases
	if len(addresses) == 0 {
		return nil
	}
	g.bases = scratch.Emptied(g.bases)
	anyShared := false
	for _, p := range addresses {
		info := &fn.parts[p]
		def := &fn.f.Values[info.value]
		key := slotOffset{fn.parts[def.Base].group, def.Offset, def.Class}
		switch first, seen := g.bases[key]; {
		case key.group == noPart:
			return fn.f.errorf("%s is the address of %s, which is never live", fn.f.DescribeValue(info.value), fn.f.DescribeValue(def.Base))
		case !seen:
			g.bases[key] = p
		case first != p && info.offset == 0 && fn.shapeOf(info.value).size == 1:
			shared := &fn.parts[first]
			shared.uses += info.uses
			shared.traits |= info.traits
			shared.lastUse = max(shared.lastUse, info.lastUse)
			info.alias, info.uses, anyShared = first, 0, true
		}
	}
	for i := 0; anyShared && i < len(l.constrained); i++ { // no plain instruction reads an address
		reads := slice(fn.reads, fn.instrs[l.constrained[i].instr].reads)
		for k := range reads {
			reads[k].part = fn.parts[reads[k].part].alias
		}
	}
	return nil
}
