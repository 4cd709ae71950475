package regalloc

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// maxHazards is the most clobbers and fixed operands that are looked at within one live interval.
const maxHazards = 8

// hazards finds the registers that each group had better keep out of: those that are spoilt
// or asked for while it is live, and those in which one of its operands cannot be.
type hazards struct {
	sets         []uint64 // one after the other; group.hazard says where each starts
	sites        []hazardSite
	restrictions []restriction
}

// hazardSite is a clobber, or a register that an operand is fixed to.
type hazardSite struct {
	at      reach.Point
	reg     place
	owner   part   // of that operand
	files   uint64 // a bit for each that it touches
	clobber *clobberLayout
}

// restriction is a part that some operand wants in a shape that not all registers have.
type restriction struct {
	part  part
	shape ClassID
}

func (h *hazards) reset() { h.sites, h.restrictions = h.sites[:0], h.restrictions[:0] }

// note notes an operand that is fixed, or single and restricted.
func (h *hazards) note(fn *function, o *operand, early reach.Point) {
	for k := range o.size {
		p, at := o.write+part(k), early+1
		if o.read != noPart {
			p, at = fn.reading(o, k), early
		}
		if o.constraint != Fixed {
			h.restrictions = append(h.restrictions, restriction{p, o.shape})
		} else if r := o.fixed + place(k); fn.layout.allocatable.has(r) {
			h.sites = scratch.Append(h.sites, hazardSite{at: at, reg: r, owner: p, files: 1 << uint8(fn.parts[p].file)})
		}
	}
}

func (h *hazards) find(fn *function) {
	h.sets = append(h.sets[:0], 0) // so that none starts at 0
	for _, r := range h.restrictions {
		if group := fn.parts[r.part].group; group != noPart {
			avoided := h.of(fn, group)
			for w, allowed := range fn.layout.shapes[r.shape].starts {
				avoided[w] |= ^allowed
			}
		}
	}
	if len(h.sites) == 0 {
		return
	}
	byPoint := func(a, b hazardSite) int { return cmp.Compare(a.at, b.at) }
	if !slices.IsSortedFunc(h.sites, byPoint) {
		slices.SortStableFunc(h.sites, byPoint)
	}
	h.sites = append(h.sites, hazardSite{at: math.MaxInt32}) // which ends every search
	next, from, until := 0, reach.Point(0), h.sites[0].at    // what is born from one point until the other meets that site first
	for _, p := range fn.defs {
		info := &fn.parts[p]
		if info.birth < from || info.birth > until {
			next = h.firstFrom(info.birth)
			from, until = info.birth, h.sites[next].at
		}
		if until < info.death && info.group != noPart && info.file != noFile {
			h.cross(fn, p, next)
		}
	}
}

// firstFrom returns the first site that is not before a point.
func (h *hazards) firstFrom(at reach.Point) int {
	return sort.Search(len(h.sites)-1, func(i int) bool { return h.sites[i].at >= at })
}

// cross looks at the sites where p is live, which start with the one given.
func (h *hazards) cross(fn *function, p part, next int) {
	info := &fn.parts[p]
	for _, live := range fn.intervals(p) {
		if h.sites[next].at < live.From {
			next = h.firstFrom(live.From)
		}
		for end := next + maxHazards; next < end && h.sites[next].at < live.To; next++ {
			switch site := &h.sites[next]; {
			case site.files>>uint8(info.file)&1 == 0:
			case site.clobber == nil:
				if fn.parts[site.owner].group != info.group {
					h.of(fn, info.group).add(site.reg)
				}
			case site.at > info.birth && site.at+1 < live.To:
				h.of(fn, info.group).addAll(site.clobber.spoils(info.bytes))
			}
		}
	}
}

// of returns the set of a group, for adding to until the next call.
func (h *hazards) of(fn *function, leader part) set {
	g := &fn.groups[leader]
	if g.hazard == 0 {
		g.hazard = int32(len(h.sets))
		fn.parts[leader].traits |= isChoosy
		h.sets = append(scratch.Grown(h.sets, fn.layout.words), make([]uint64, fn.layout.words)...)
	}
	return h.sets[g.hazard:][:fn.layout.words]
}
