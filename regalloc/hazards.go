package regalloc

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/reach"
)

// maxHazards is the most clobbers and fixed operands that are looked at within one live interval.
const maxHazards = 8

// hazards finds the registers that each group had better keep out of: those that are spoilt
// or asked for while it is live, and those in which one of its operands cannot be.
type hazards struct {
	sets  []set // the first is empty
	arena setArena
	sites []hazardSite
}

// hazardSite is a clobber, or a register that an operand is fixed to.
type hazardSite struct {
	at      reach.Point
	clobber *clobberLayout
	reg     place
	owner   part // the group of that operand
}

func (h *hazards) find(fn *function, constrained []instrAt) {
	h.arena.reset(fn.layout.words)
	h.sets, h.sites = append(h.sets[:0], h.arena.empty()), h.sites[:0]
	for _, in := range constrained {
		h.scan(fn, in.instr, in.early)
	}
	if len(h.sites) == 0 {
		return
	}
	slices.SortStableFunc(h.sites, func(a, b hazardSite) int { return cmp.Compare(a.at, b.at) })
	next := 0
	for _, p := range fn.defs {
		info := &fn.parts[p]
		// The walk's order is nearly that of the points, so the search is seldom needed.
		if next > 0 && h.sites[next-1].at >= info.birth || next < len(h.sites) && h.sites[next].at < info.birth {
			next = h.firstFrom(info.birth)
		}
		if next < len(h.sites) && h.sites[next].at < info.death && info.group != noPart && info.file != noFile {
			h.cross(fn, p)
		}
	}
}

func (h *hazards) firstFrom(at reach.Point) int {
	first, _ := slices.BinarySearchFunc(h.sites, at, func(s hazardSite, at reach.Point) int { return cmp.Compare(s.at, at) })
	return first
}

func (h *hazards) scan(fn *function, instr int32, early reach.Point) {
	if id := fn.f.Instrs[instr].Clobber; id != NoClobber {
		h.sites = append(h.sites, hazardSite{at: early, clobber: &fn.layout.clobbers[id]})
	}
	operands := fn.operandsOf(instr)
	for i := range operands {
		o := &operands[i]
		if o.shape == Memory {
			continue
		}
		for k := range o.size {
			p, at := o.write+part(k), early+1
			if o.read != noPart {
				p, at = fn.reading(o, k), early
			}
			switch group, shape := fn.parts[p].group, &fn.layout.shapes[o.shape]; {
			case o.constraint == Fixed:
				if fn.layout.allocatable.has(o.fixed + place(k)) {
					h.sites = append(h.sites, hazardSite{at: at, reg: o.fixed + place(k), owner: group})
				}
			case shape.restricted && o.size == 1 && group != noPart:
				avoided := h.of(fn, group)
				for w := range avoided {
					avoided[w] |= ^shape.starts[w]
				}
			}
		}
	}
}

func (h *hazards) cross(fn *function, p part) {
	info := &fn.parts[p]
	for _, live := range fn.intervals(p) {
		sites := h.sites[h.firstFrom(live.From):]
		for _, site := range sites[:min(len(sites), maxHazards)] {
			switch {
			case site.at >= live.To:
			case site.clobber == nil:
				if site.owner != info.group {
					h.of(fn, info.group).add(site.reg)
				}
			case site.at > info.birth && site.at+1 < live.To:
				h.of(fn, info.group).addAll(site.clobber.spoils(info.bytes))
			}
		}
	}
}

// of returns the set of a group, for adding to.
func (h *hazards) of(fn *function, leader part) set {
	g := &fn.groups[leader]
	if g.hazard == 0 {
		g.hazard = int32(len(h.sets))
		fn.parts[leader].traits |= isChoosy
		h.sets = append(h.sets, h.arena.empty())
	}
	return h.sets[g.hazard]
}
