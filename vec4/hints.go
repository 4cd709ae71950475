package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// hints tells atoms where they would save a move, as those that they are linked to get their lanes.
type hints struct {
	*lowered
	links           []link
	grouped, nearby []int32 // bundles with a new hint

	seen  []int32 // by atom: the stamp of the last search that met it
	stamp int32
	queue []int32
	ahead [4][]reach.Interval
}

// gain ranks hints. Within each class it grows with the weight of the copy.
type gain uint8

const (
	gainCut     gain = 1 + 64*iota // of a copy that the coalescer had to leave
	gainNear                       // towards the register of those it is gathered with; the lane is a suggestion
	gainGrouped                    // of a copy within one of the coalescer's groups
)

// link joins the two atoms of a copy on an edge, or leads from an atom to one that gathers it.
type link struct {
	other int32
	next  int32
	gain  gain
}

// lookAhead is how many links and intervals are weighed when a lane is chosen.
const lookAhead = 48

func (h *hints) link(from, to int32, g gain) {
	h.links = append(h.links, link{to, h.atoms[from].links, g})
	h.atoms[from].links = int32(len(h.links) - 1)
}

// reset turns the coalescer's affinities, and the gathers, into links between atoms of the file, or of scratch.
func (h *hints) reset(l *lowered, inScratch bool) {
	h.lowered, h.grouped, h.nearby = l, h.grouped[:0], h.nearby[:0]
	h.links = append(slices.Grow(h.links[:0], 2*len(h.groups.core.Affinities)), link{})
	here := func(a Lane) bool { return a >= 0 && h.bundles[h.atoms[a].bundle].inScratch == inScratch }
	for _, index := range h.gathers {
		gathered := &h.bundles[index]
		if inScratch || gathered.inScratch || gathered.kind != gatheredBundle || h.placed(gathered) {
			continue
		}
		for i, a := range h.atomsOf(gathered) {
			if !here(a.source) {
				continue
			}
			h.link(int32(a.source), gathered.first+int32(i), gainNear)
			if b := &h.bundles[h.atoms[a.source].bundle]; b.feeds == 0 || h.bundles[b.feeds-1].n < gathered.n {
				b.feeds = index + 1
			}
		}
	}
	for _, a := range h.groups.core.Affinities {
		if a.Edge < 0 || h.wanted[a.Dst] == 0 || h.isConstant(a.Src) || h.layout(a.Dst).block {
			continue
		}
		g := gainCut
		if h.together(a.Dst, a.Src) {
			g = gainGrouped
		}
		g += gain(bits.Len64(uint64(a.Cost)))
		sources := h.lanesOf(a.Src)
		for i, dst := range h.lanesOf(a.Dst) {
			if src := sources[i]; here(dst) && here(src) && src != dst {
				h.link(int32(src), int32(dst), g)
				h.link(int32(dst), int32(src), g)
				h.bundles[h.atoms[src].bundle].linked, h.bundles[h.atoms[dst].bundle].linked = true, true
			}
		}
	}
	h.seen = scratch.Zeroed(h.seen, len(h.atoms))
	h.stamp = 0
}

// spread tells the atoms linked to a, which has just been placed, where they would best be.
func (h *hints) spread(a int32) {
	lane := h.atoms[a].lane
	for at := h.atoms[a].links; at != 0; at = h.links[at].next {
		l := &h.links[at]
		if l.gain != gainNear {
			h.offer(l.other, lane, l.gain)
			continue
		}
		gathered := h.atoms[l.other].bundle
		h.nearby = append(h.nearby, gathered)
		for _, mate := range h.atomsOf(&h.bundles[gathered]) {
			if mate.source >= 0 {
				h.offer(int32(mate.source), lane, gainNear)
			}
		}
	}
}

func (h *hints) offer(to int32, lane Lane, g gain) {
	a := &h.atoms[to]
	if a.lane != NoLane || g <= a.gain {
		return
	}
	a.hint, a.gain = lane, g
	if g >= gainGrouped {
		h.grouped = append(h.grouped, a.bundle)
	} else if g == gainNear {
		h.nearby = append(h.nearby, a.bundle)
	}
}

// next returns a bundle with a new hint, those of the coalescer's groups first.
func (h *hints) next() *bundle {
	switch {
	case len(h.grouped) > 0:
		return &h.bundles[scratch.Pop(&h.grouped)]
	case len(h.nearby) > 0:
		return &h.bundles[scratch.Pop(&h.nearby)]
	}
	return nil
}

// askAhead widens each lane of r to the atoms that would follow it there.
func (h *hints) askAhead(r *request, atoms []int32) {
	for i, a := range atoms {
		h.stamp++
		h.seen[a] = h.stamp
		live, queue, budget := h.ahead[i][:0], h.queue[:0], lookAhead
		live = append(live, h.intervals(a, new([1]reach.Interval))...)
		queue = append(queue, a)
		for next := 0; next < len(queue); next++ {
			for at := h.atoms[queue[next]].links; at != 0 && budget > 0; at = h.links[at].next {
				l := &h.links[at]
				budget--
				if l.gain < gainGrouped || h.seen[l.other] == h.stamp || h.atoms[l.other].lane != NoLane {
					continue
				}
				more := h.live.Intervals(l.other)
				budget -= len(more)
				if budget >= 0 {
					h.seen[l.other] = h.stamp
					live = appendIntervals(live, more)
					queue = append(queue, l.other)
				}
			}
		}
		h.ahead[i], h.queue, r.live[i] = live, queue, live
	}
	r.n = len(atoms)
}

// companions returns the atoms of b, and as many as fit beside them of those that it is gathered with.
func (h *hints) companions(atoms []int32, b *bundle) []int32 {
	add := func(first int32, n int8) {
		if len(atoms)+int(n) <= 4 && h.atoms[first].lane == NoLane && !slices.Contains(atoms, first) {
			for i := range int32(n) {
				atoms = append(atoms, first+i)
			}
		}
	}
	add(b.first, b.n)
	if b.feeds == 0 {
		return atoms
	}
	gathered := &h.bundles[b.feeds-1]
	step := int8(1)
	if b.paired {
		step = 2
	}
	for a := gathered.first; a < gathered.first+int32(gathered.n); a += int32(step) {
		if source := h.atoms[a].source; source < 0 || h.atoms[source].lane.InScratch() {
			add(a, step)
		} else {
			mate := &h.bundles[h.atoms[source].bundle]
			add(mate.first, mate.n)
		}
	}
	return atoms
}
