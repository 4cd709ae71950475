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
	*lowered
	file  file
	hints hints
	bound int32 // registers that the peak needs; using them costs nothing

	ranks     []int32
	byRank    graph.Lists
	blockLive []reach.Interval
	instants  [4][1]reach.Interval
}

// maxTries bounds how often a bundle follows a hint before its turn.
const maxTries = 3

// pack places the bundles of the file, or those of scratch, which must come first.
func (p *packer) pack(l *lowered, inScratch bool, bound int, pins []pin) {
	p.lowered, p.bound = l, int32(bound)
	p.file.reset(l.live.Points())
	p.hints.reset(l, inScratch)
	p.placePins(pins)
	p.rank(inScratch)
	p.placeBlocks(p.byRank.Of(0))
	p.followHints()
	for _, b := range p.byRank.Items[len(p.byRank.Of(0)):] {
		if !p.placed(&p.bundles[b]) {
			p.place(&p.bundles[b])
			p.followHints()
		}
	}
	for _, g := range p.gathers {
		if b := &p.bundles[g]; b.inScratch == inScratch && !p.placed(b) {
			p.place(b) // it has no source to follow
		}
	}
	for i := 0; inScratch && i < len(p.bundles); i++ {
		if b := &p.bundles[i]; b.inScratch {
			for a := range p.atomsOf(b) {
				p.atomsOf(b)[a].lane += At(Scratch, 0)
			}
		}
	}
}

// rank sorts the bundles: blocks, then by width with the linked ones first.
// Gathered bundles have no turn. They follow the last of their sources.
func (p *packer) rank(inScratch bool) {
	p.ranks = scratch.Sized(p.ranks, len(p.bundles))
	for i := range p.bundles {
		b := &p.bundles[i]
		width := b.n
		if b.feeds != 0 {
			width = max(width, p.bundles[b.feeds-1].n)
		}
		rank := 2 * (5 - int32(width))
		switch {
		case b.kind == gatheredBundle || b.inScratch != inScratch:
			rank = -1
		case b.kind == blockBundle:
			rank = 0
		case b.linked:
			rank--
		}
		p.ranks[i] = rank
	}
	p.byRank.Group(9, p.ranks)
}

// ask fills r with what b itself needs.
func (p *packer) ask(r *request, b *bundle) {
	r.n, r.paired = int(b.n), b.paired
	for i := range r.n {
		r.live[i] = p.intervals(b.first+int32(i), &p.instants[i])
	}
}

// place finds b a register in its turn. It gives up what would save moves
// before it adds a register to those that the peak needs.
func (p *packer) place(b *bundle) {
	limit := max(p.bound, p.file.top)
	if b.hasHints() && (p.tryHint(b) || p.placeWithCompanions(b, limit)) {
		return
	}
	var r request
	p.ask(&r, b)
	if !p.file.search(&r, limit) {
		if b.hasHints() && p.placeWithCompanions(b, limit+1) {
			return
		}
		p.file.searchTop(&r)
	}
	p.settle(b, &r)
}

// placeWithCompanions looks for a register with room also for what is linked to b.
func (p *packer) placeWithCompanions(b *bundle, limit int32) bool {
	r := request{paired: b.paired}
	atoms := p.hints.companions(make([]int32, 0, 4), b)
	p.hints.askAhead(&r, atoms)
	found := p.file.search(&r, limit)
	if !found && b.linked && r.n > int(b.n) {
		r.n = int(b.n)
		found = p.file.search(&r, limit)
	}
	if !found {
		return false
	}
	for i := int(b.n); i < r.n; i++ {
		if int(atoms[i]) < p.capacity {
			p.hints.offer(atoms[i], r.lanes[i], gainNear)
		}
	}
	p.settle(b, &r)
	return true
}

func (p *packer) followHints() {
	for b := p.hints.next(); b != nil; b = p.hints.next() {
		switch {
		case p.placed(b):
		case b.kind == gatheredBundle:
			p.placeGathered(b)
		case b.tries < maxTries:
			b.tries++
			p.tryHint(b)
		}
	}
}

// tryHint puts b in the register of its atoms' best hint, if that saves a move.
func (p *packer) tryHint(b *bundle) bool {
	atoms := p.atomsOf(b)
	best := slices.MaxFunc(atoms, func(x, y atom) int { return int(x.gain) - int(y.gain) })
	if best.gain == 0 {
		return false
	}
	var r request
	p.ask(&r, b)
	if best.gain < gainGrouped && b.linked {
		p.hints.askAhead(&r, []int32{b.first, b.first + 1, b.first + 2, b.first + 3}[:b.n])
	}
	register, free := best.hint.Register(), p.file.free(&r, bankOf(best.hint))
	hinted := free
	for i, a := range atoms {
		if a.gain != 0 && a.hint.Register() == register && (a.gain != gainNear || free[i]&bitOf(a.hint) != 0) {
			hinted[i] &= bitOf(a.hint)
		}
	}
	found := r.match(int32(register), &hinted) || best.gain == gainNear && r.match(int32(register), &free)
	if found {
		p.settle(b, &r)
	}
	return found
}

// placeGathered does nothing until all of b's sources are placed. It then
// chooses a register that holds one of them, where those lanes need no move.
func (p *packer) placeGathered(b *bundle) {
	var sources [4]Lane
	for i, a := range p.atomsOf(b) {
		sources[i] = p.placeOf(a.source)
		if sources[i] == NoLane {
			return
		}
	}
	var r request
	p.ask(&r, b)
	for _, host := range sources[:b.n] {
		if host < 0 || host.InScratch() {
			continue
		}
		free := p.file.free(&r, bankOf(host))
		for i, source := range sources[:b.n] {
			if source.Register() == host.Register() {
				free[i] = bitOf(source)
			}
		}
		if r.match(int32(host.Register()), &free) {
			p.settle(b, &r)
			return
		}
	}
	if !p.file.search(&r, max(p.bound, p.file.top)) {
		p.file.searchTop(&r)
	}
	p.settle(b, &r)
}

func (p *packer) settle(b *bundle, r *request) {
	p.file.top = max(p.file.top, int32(r.lanes[0].Register())+1)
	if b.hasHints() {
		p.ask(r, b) // it may have been widened
	}
	var together uint64 // lanes that die at once are taken at once
	for i, lane := range r.lanes[:b.n] {
		p.atoms[b.first+int32(i)].lane = lane
		together |= bitOf(lane)
		if i+1 == int(b.n) || !slices.Equal(r.live[i], r.live[i+1]) {
			p.file.take(bankOf(lane), together, r.live[i])
			together = 0
		}
	}
	for i := int32(0); i < int32(b.n) && b.hasHints(); i++ {
		p.hints.spread(b.first + i)
	}
}
