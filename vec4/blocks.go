package vec4

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

func (c *Context) checkBlockLanes() error {
	if c.bound <= DefaultRegisters {
		return nil
	}
	f, lanes := c.f, 0
	for i := range c.bundles {
		v := c.bundles[i].value
		size := int(c.layout(v).filled)
		if size <= 4*DefaultRegisters {
			continue
		}
		if def := &f.Values[v]; def.Kind == ir.Param {
			for _, e := range f.In(def.Block) {
				if !c.together(v, f.EdgeArgs(&f.Edges[e])[def.Index]) {
					lanes += size
				}
			}
		} else if c.copiesBase(f.Def(v)) {
			lanes += size
		}
		if c.members(v)[0] == v {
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
func (c *Context) placeBlocks(blocks []int32) {
	sizes, sorted := c.ranks, true // the ranks have served
	for i, b := range blocks {
		sizes[b] = c.layout(c.bundles[b].value).size
		sorted = sorted && (i == 0 || sizes[b] <= sizes[blocks[i-1]])
	}
	if !sorted {
		slices.SortStableFunc(blocks, func(a, b int32) int { return cmp.Compare(sizes[b], sizes[a]) })
	}
	for _, b := range blocks {
		if c.placed(&c.bundles[b]) {
			continue
		}
		v, registers := c.bundles[b].value, (sizes[b]+3)/4
		live := c.groupLive(v)
		first, ok := c.findRun(0, registers, live)
		if !ok {
			if first, ok = c.findRun(c.cursor, registers, live); !ok {
				first = c.top
				c.cursor = (c.cursor + nearBanks) % (c.top/bankRegisters + 1)
			}
		}
		c.settleBlock(v, At(int(first), 0), live)
	}
}

// findRun looks for n registers in a row that are free where a block is live.
// How far it looks is in proportion to n.
func (c *Context) findRun(bank, n int32, live []reach.Interval) (first int32, ok bool) {
	first = bank * bankRegisters
	for limit := first + nearBanks*(bankRegisters+n); first < limit; bank++ {
		taken := c.file.taken(bank, live)
		for r := bank * bankRegisters; r < (bank+1)*bankRegisters; r++ {
			if taken&15 != 0 {
				first = r + 1
			} else if r+1-first == n {
				return first, true
			}
			taken >>= 4
		}
	}
	return 0, false
}

func (c *Context) members(v ir.Value) []ir.Value {
	if group := c.groups.RegOf[v]; group != coalesce.NoReg {
		return c.groups.Registers[group].Members
	}
	return []ir.Value{v}
}

// groupLive returns where a member of v's group is live. It is good until the next call.
func (c *Context) groupLive(v ir.Value) []reach.Interval {
	live := c.ahead[0][:0]
	for _, member := range c.members(v) {
		for _, a := range part(c.lanes, c.homes[member]) {
			live = appendIntervals(live, c.live.Intervals(int32(a)))
		}
	}
	c.ahead[0] = live
	banks := int(c.layout(v).size) / bankLanes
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

func (c *Context) settleBlock(v ir.Value, first Lane, live []reach.Interval) {
	last := first + Lane(c.layout(v).size) - 1
	var lanes uint64
	for lane := first; lane <= last; lane++ {
		if !c.isPadding(c.f.Type(v), int32(lane-first)) {
			lanes |= bitOf(lane)
		}
		if lane == last || bankOf(lane+1) != bankOf(lane) {
			c.file.take(bankOf(lane), lanes, live)
			lanes = 0
		}
	}
	c.top = max(c.top, int32(last.Register())+1)
	for _, member := range c.members(v) {
		for _, a := range part(c.lanes, c.homes[member]) {
			c.atoms[a].lane = first
		}
	}
}
