package vec4

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// packer gives atoms their lanes. Wide bundles go first, since narrow ones fit
// the gaps that they leave. Whatever is linked to a bundle follows it at once,
// before others can take its place.
type packer struct {
	file   occupancy
	top    int32 // registers in use
	bound  int32 // registers that the peak needs; using them costs nothing
	cursor int32 // bank

	links           []link
	grouped, nearby []int32 // bundles with a new wish
	ranks           []int32
	byRank          graph.Lists
	pressure        []int64

	seen    []int32 // by atom
	stamp   int32
	queue   []int32
	ahead   [4][]reach.Interval
	instant [4][1]reach.Interval
}

// maxTries bounds how often a bundle follows a wish before its turn.
const maxTries = 3

func (c *Context) placed(b *bundle) bool { return c.atoms[b.first].lane != NoLane }

// findPeak returns the most lanes that are live at once, and the first point where they are.
func (c *Context) findPeak() (peak int, at reach.Point) {
	c.pressure = scratch.Zeroed(c.pressure, c.live.Points()+1)
	for a := range c.defined {
		if lanes := c.lanesHeld(a); lanes > 0 {
			for _, iv := range c.live.Intervals(a) {
				c.pressure[iv.From] += lanes
				c.pressure[iv.To] -= lanes
			}
		}
	}
	live := 0
	for p, change := range c.pressure {
		if live += int(change); live > peak {
			peak, at = live, reach.Point(p)
		}
	}
	return peak, at
}

// lanesHeld returns how much of the file a computed atom fills.
func (c *Context) lanesHeld(a int32) int64 {
	switch b := &c.bundles[c.atoms[a].bundle]; {
	case c.atoms[a].lane.Register() == Out:
		return 0
	case b.kind == blockBundle:
		return int64(c.layout(b.value).filled)
	}
	return 1
}

func (c *Context) pack() {
	c.file.reset(c.live.Points())
	c.top, c.cursor, c.grouped, c.nearby = 0, 0, c.grouped[:0], c.nearby[:0]
	c.linkAtoms()
	c.placePins()
	c.rank()
	c.placeBlocks(c.byRank.Of(0))
	c.followWishes()
	for _, b := range c.byRank.Items[len(c.byRank.Of(0)):] {
		if !c.placed(&c.bundles[b]) {
			c.place(&c.bundles[b])
			c.followWishes()
		}
	}
}

// rank sorts the bundles: blocks, then by width with the linked ones first.
// Gathered bundles have no turn. They follow the last of their sources.
func (c *Context) rank() {
	c.ranks = scratch.Sized(c.ranks, len(c.bundles))
	for i := range c.bundles {
		b := &c.bundles[i]
		width := b.n
		if b.feeds != 0 {
			width = max(width, c.bundles[b.feeds-1].n)
		}
		rank := 2 * (5 - int32(width))
		switch {
		case b.kind == gatheredBundle:
			rank = -1
		case b.kind == blockBundle:
			rank = 0
		case b.linked:
			rank--
		}
		c.ranks[i] = rank
	}
	c.byRank.Group(9, c.ranks)
}

// place finds b a register in its turn. It gives up what would save moves
// before it adds a register to those that the peak needs.
func (c *Context) place(b *bundle) {
	var r request
	limit := max(c.bound, c.top)
	if b.linked || b.feeds != 0 {
		if c.tryWish(b) || c.placeInCompany(b, limit) {
			return
		}
	}
	if c.ask(&r, b); !c.search(&r, limit) {
		if (b.linked || b.feeds != 0) && c.placeInCompany(b, limit+1) {
			return
		}
		c.searchTop(&r)
	}
	c.settleBundle(b, &r)
}

// placeInCompany looks for a register with room also for what is linked to b.
func (c *Context) placeInCompany(b *bundle, limit int32) bool {
	r := request{paired: b.paired}
	atoms := c.company(make([]int32, 0, 4), b, true)
	if c.askAhead(&r, atoms); !c.search(&r, limit) {
		if r.n == int(b.n) || !b.linked {
			return false
		}
		if r.n = int(b.n); !c.search(&r, limit) {
			return false
		}
	}
	for i := int(b.n); i < r.n; i++ {
		if int(atoms[i]) < c.computed {
			c.offer(atoms[i], r.lanes[i], pullNear)
		}
	}
	c.settleBundle(b, &r)
	return true
}

func (c *Context) followWishes() {
	for len(c.grouped)+len(c.nearby) > 0 {
		list := &c.grouped
		if len(*list) == 0 {
			list = &c.nearby
		}
		switch b := &c.bundles[scratch.Pop(list)]; {
		case c.placed(b):
		case b.kind == gatheredBundle:
			c.placeGathered(b)
		case b.tries < maxTries:
			b.tries++
			c.tryWish(b)
		}
	}
}

// tryWish puts b in the register that one of its atoms most wishes for, if that saves a move.
func (c *Context) tryWish(b *bundle) bool {
	atoms := c.atomsOf(b)
	best := &atoms[0]
	for i := range atoms {
		if atoms[i].pull > best.pull {
			best = &atoms[i]
		}
	}
	if best.pull == 0 {
		return false
	}
	var r request
	if c.ask(&r, b); best.pull < pullGrouped && b.linked {
		c.askAhead(&r, c.company(make([]int32, 0, 4), b, false))
	}
	register, free := best.wish.Register(), c.free(&r, bankOf(best.wish))
	wished := free
	for i, a := range atoms {
		if a.pull != 0 && a.wish.Register() == register && (a.pull != pullNear || free[i]&bitOf(a.wish) != 0) {
			wished[i] &= bitOf(a.wish)
		}
	}
	if !r.match(int32(register), &wished) && (best.pull != pullNear || !r.match(int32(register), &free)) {
		return false
	}
	c.settleBundle(b, &r)
	return true
}

// placeGathered does nothing until all of b's sources are placed. It then
// chooses a register that holds one of them, where those lanes need no move.
func (c *Context) placeGathered(b *bundle) {
	var sources [4]Lane
	for i, a := range c.atomsOf(b) {
		if sources[i] = c.placeOf(a.source); sources[i] == NoLane {
			return
		}
	}
	var r request
	c.ask(&r, b)
	for _, host := range sources[:b.n] {
		if host < 0 {
			continue
		}
		free := c.free(&r, bankOf(host))
		for i, source := range sources[:b.n] {
			if source.Register() == host.Register() {
				free[i] = bitOf(source)
			}
		}
		if r.match(int32(host.Register()), &free) {
			c.settleBundle(b, &r)
			return
		}
	}
	if !c.search(&r, max(c.bound, c.top)) {
		c.searchTop(&r)
	}
	c.settleBundle(b, &r)
}

// placeOf returns the lane of an atom. Anything else stays as it is.
func (c *Context) placeOf(a Lane) Lane {
	if a < 0 {
		return a
	}
	return c.atoms[a].lane
}

func (c *Context) settleBundle(b *bundle, r *request) {
	c.top = max(c.top, int32(r.lanes[0].Register())+1)
	if b.linked || b.feeds != 0 {
		c.ask(r, b) // it may have been widened
	}
	var together uint64 // lanes that die at once are taken at once
	for i, lane := range r.lanes[:b.n] {
		c.atoms[b.first+int32(i)].lane = lane
		if together |= bitOf(lane); i+1 == int(b.n) || !slices.Equal(r.live[i], r.live[i+1]) {
			c.file.take(bankOf(lane), together, r.live[i])
			together = 0
		}
	}
	for i := int32(0); i < int32(b.n) && (b.linked || b.feeds != 0); i++ {
		c.spread(b.first + i)
	}
}
