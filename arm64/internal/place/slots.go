package place

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// slotter shares slots among virtual registers whose lifetimes do not overlap.
// A slot has one class and size, so the moves of a cycle are all of one kind.
type slotter struct {
	byPoint  []int32 // 1 + the first slot of the list of those that fall free there
	slotInfo []slotInfo
	pools    map[slotKind]int32 // 1 + the first free slot
	bySize   []int32
	cycles   mach.Loc // where cycles of aggregates are broken, or Nowhere
}

type slotKind struct {
	class mach.Class
	bytes int
}

type slotInfo struct {
	slotKind
	next int32
}

// hull returns the first and the last point at which a virtual register is live or read.
func (p *Placer) hull(id int) (first, last reach.Point) {
	members := p.allocation.Registers[coalesce.Reg(id)].Members
	for _, v := range members {
		last = max(last, p.values[v].death)
	}
	return p.values[members[0]].birth, last
}

func (p *Placer) slotKind(v ir.Value) slotKind {
	kind := slotKind{p.f.Classes[v], p.f.Bytes(v)}
	if kind.class == mach.Memory {
		kind.bytes = round.Up(max(kind.bytes, 1), 16) // so that whole vectors can copy it
	}
	return kind
}

// assignSlots is a linear scan: virtual registers are numbered in the order in which they start.
func (p *Placer) assignSlots() {
	p.out.Slots, p.slotInfo, p.cycles = p.out.Slots[:0], p.slotInfo[:0], mach.Nowhere
	p.pools = scratch.Emptied(p.pools)
	freed := reach.Point(0)
	for id := range p.virtuals {
		info := &p.virtuals[id]
		if !info.needsSlot {
			continue
		}
		if len(p.slotInfo) == 0 {
			p.byPoint = scratch.Zeroed(p.byPoint, p.core.Live.Points()+1)
		}
		first, last := p.hull(id)
		for ; freed < first; freed++ {
			for s := p.byPoint[freed]; s != 0; {
				slot := &p.slotInfo[s-1]
				s, slot.next, p.pools[slot.slotKind] = slot.next, p.pools[slot.slotKind], s
			}
		}
		kind := p.slotKind(p.allocation.Registers[id].Members[0])
		s := p.pools[kind]
		if s == 0 {
			s = int32(p.newSlot(kind)-mach.FirstSlot) + 1
		} else {
			p.pools[kind] = p.slotInfo[s-1].next
		}
		p.slotInfo[s-1].next, p.byPoint[last] = p.byPoint[last], s
		info.home = mach.FirstSlot + mach.Loc(s-1)
	}
}

func (p *Placer) newSlot(kind slotKind) mach.Loc {
	p.slotInfo, p.out.Slots = append(p.slotInfo, slotInfo{slotKind: kind}), append(p.out.Slots, mach.Slot{Bytes: kind.bytes})
	return mach.FirstSlot + mach.Loc(len(p.slotInfo)-1)
}

// cycleSlot returns a slot in which to break a cycle of aggregates like v.
func (p *Placer) cycleSlot(v ir.Value) mach.Loc {
	kind := p.slotKind(v)
	if p.cycles == mach.Nowhere {
		p.cycles = p.newSlot(kind)
	}
	slot := &p.out.Slots[p.cycles-mach.FirstSlot]
	slot.Bytes = max(slot.Bytes, kind.bytes)
	return p.cycles
}

// layOutSlots puts the smallest slots first, where offsets reach them.
func (p *Placer) layOutSlots() {
	slots := p.out.Slots
	p.bySize = p.bySize[:0]
	for s := range slots {
		p.bySize = append(p.bySize, int32(s))
	}
	slices.SortFunc(p.bySize, func(a, b int32) int { return cmp.Or(cmp.Compare(slots[a].Bytes, slots[b].Bytes), cmp.Compare(a, b)) })
	end := 0
	for _, s := range p.bySize {
		slots[s].Offset = round.Up(end, min(slots[s].Bytes, 16))
		end = slots[s].Offset + slots[s].Bytes
	}
	p.out.SlotBytes = round.Up(end, 16)
}
