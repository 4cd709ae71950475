package vec4

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

func (l *lowered) checkBlockLanes() error {
	f, lanes := l.f, 0
	for i := range l.bundles {
		v := l.bundles[i].value
		size := int(l.layout(v).filled)
		if size <= 4*DefaultRegisters {
			continue
		}
		if def := &f.Values[v]; def.Kind == ir.Param {
			for _, e := range f.In(def.Block) {
				if !l.together(v, f.EdgeArgs(&f.Edges[e])[def.Index]) {
					lanes += size
				}
			}
		} else if l.copiesBase(f.Def(v)) {
			lanes += size
		}
		if l.groups.members(v)[0] == v {
			lanes += size
		}
		if lanes > MaxBlockLanes {
			return f.Errorf(f.DefPos(v), "with %s the large aggregates are past the limit of %d lanes placed or copied", f.Describe(v), MaxBlockLanes)
		}
	}
	return nil
}

// placeBlocks gives consecutive registers to each of the coalescer's groups of
// blocks, the largest first. Blocks share no atoms, so the groups hold as they are.
func (p *packer) placeBlocks(blocks []int32) {
	size := func(b int32) int32 { return p.layout(p.bundles[b].value).size }
	slices.SortStableFunc(blocks, func(a, b int32) int { return cmp.Compare(size(b), size(a)) })
	for _, b := range blocks {
		if !p.placed(&p.bundles[b]) {
			v := p.bundles[b].value
			live := p.groupLive(v)
			p.settleBlock(v, At(int(p.file.searchRun((size(b)+3)/4, live)), 0), live)
		}
	}
}

// groupLive returns where a member of v's group is live. It is good until the next call.
func (p *packer) groupLive(v ir.Value) []reach.Interval {
	live := p.blockLive[:0]
	for _, member := range p.groups.members(v) {
		for _, a := range part(p.lanes, p.homes[member]) {
			live = appendIntervals(live, p.live.Intervals(int32(a)))
		}
	}
	p.blockLive = live
	banks := int(p.layout(v).size) / bankLanes
	if banks <= nearBanks {
		return live
	}
	return coarsen(live, max(minIntervals, maxBankIntervals/banks))
}

// Each interval of a block is recorded in each of its banks, so a large one may have only so many.
const minIntervals, maxBankIntervals = 16, 1 << 14

// coarsen closes the shortest gaps between intervals until at most n are left.
func coarsen(live []reach.Interval, n int) []reach.Interval {
	slices.SortFunc(live, func(a, b reach.Interval) int { return cmp.Compare(a.From, b.From) })
	for gap := reach.Point(1); len(live) > n; gap *= 2 {
		closed := live[:1]
		for _, iv := range live[1:] {
			if last := &closed[len(closed)-1]; iv.From-last.To <= gap {
				last.To = max(last.To, iv.To)
			} else {
				closed = append(closed, iv)
			}
		}
		live = closed
	}
	return live
}

func appendIntervals(list, more []reach.Interval) []reach.Interval {
	for _, iv := range more {
		if last := len(list) - 1; last >= 0 && list[last].To == iv.From {
			list[last].To = iv.To
		} else {
			list = append(list, iv)
		}
	}
	return list
}

func (p *packer) settleBlock(v ir.Value, first Lane, live []reach.Interval) {
	last := first + Lane(p.layout(v).size) - 1
	var lanes uint64
	for lane := first; lane <= last; lane++ {
		if !p.isPadding(p.f.Type(v), int32(lane-first)) {
			lanes |= bitOf(lane)
		}
		if lane == last || bankOf(lane+1) != bankOf(lane) {
			p.file.take(bankOf(lane), lanes, live)
			lanes = 0
		}
	}
	p.file.top = max(p.file.top, int32(last.Register())+1)
	for _, member := range p.groups.members(v) {
		for _, a := range part(p.lanes, p.homes[member]) {
			p.atoms[a].lane = first
		}
	}
}
