package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// tick is time as the plan counts it: only the points at which something starts,
// since of two parts that are ever live together, one is live where the other is defined.
type tick int32

// period is the ticks from one up to another.
type period struct{ from, to tick }

const ticksPerBeat = 16

// occupancy says when each register of a file is planned to be taken.
type occupancy struct {
	tickAt []tick // by point: the first tick that is not before it
	origin place  // the first register of the first track
	tracks []track
}

// track has a bit for each of 64 registers. A period is marked tick by tick in its first and last beats, and beat by beat between those.
type track struct {
	ticks []uint64
	beats []beat
}

type beat struct{ throughout, ever uint64 }

func (o *occupancy) begin(points int) { o.tickAt = scratch.Zeroed(o.tickAt, points+2) }

func (o *occupancy) addTick(at reach.Point) { o.tickAt[at+1] = 1 }

// count numbers the ticks.
func (o *occupancy) count() {
	total := tick(0)
	for at, starts := range o.tickAt {
		total += starts
		o.tickAt[at] = total
	}
}

func (o *occupancy) ticks() tick { return o.tickAt[len(o.tickAt)-1] }

func (o *occupancy) periodOf(during reach.Interval) period {
	return period{o.tickAt[during.From], o.tickAt[during.To]}
}

// clear makes every register free.
func (o *occupancy) clear(usable set) {
	o.origin = usable.first()
	count := int(usable.last()-o.origin)/64 + 1
	o.tracks = slices.Grow(o.tracks[:0], count)[:count]
	beats := int(o.ticks())/ticksPerBeat + 1
	for i := range o.tracks {
		t := &o.tracks[i]
		t.ticks, t.beats = scratch.Zeroed(t.ticks, beats*ticksPerBeat), scratch.Zeroed(t.beats, beats)
	}
}

func (o *occupancy) firstOf(track int) place { return o.origin + place(64*track) }

// takenIn returns the registers that are taken anywhere in a period, which must not be empty.
func (t *track) takenIn(p period) uint64 {
	first, last := uint32(p.from)/ticksPerBeat, uint32(p.to-1)/ticksPerBeat
	taken := t.beats[first].throughout
	if first < last {
		taken |= union(t.ticks[p.from:(first+1)*ticksPerBeat]) | t.beats[last].throughout
		for _, between := range t.beats[first+1 : last] {
			taken |= between.ever
		}
		p.from = tick(last * ticksPerBeat)
	}
	return taken | union(t.ticks[p.from:p.to])
}

func union(words []uint64) (all uint64) {
	for _, word := range words {
		all |= word
	}
	return all
}

// flip takes some registers that are free throughout a period, or gives up some that were taken for just that.
func (t *track) flip(registers uint64, p period, takes bool) {
	first, last := uint32(p.from)/ticksPerBeat, uint32(p.to-1)/ticksPerBeat
	if first < last {
		flipAll(t.ticks[p.from:(first+1)*ticksPerBeat], registers)
		between := t.beats[first+1 : last]
		for i := range between {
			between[i].throughout ^= registers
			between[i].ever ^= registers
		}
		p.from = tick(last * ticksPerBeat)
	}
	flipAll(t.ticks[p.from:p.to], registers)
	if takes {
		t.beats[first].ever |= registers
		t.beats[last].ever |= registers
		return
	}
	for _, end := range [...]uint32{first, last} {
		t.beats[end].ever = t.beats[end].throughout | union(t.ticks[end*ticksPerBeat:][:ticksPerBeat])
	}
}

func flipAll(words []uint64, registers uint64) {
	for i := range words {
		words[i] ^= registers
	}
}

// flip is that of a track, for a run of registers.
func (o *occupancy) flip(first place, count int32, p period, takes bool) {
	at, run := uint32(first-o.origin), uint64(1)<<uint32(count)-1
	o.tracks[at/64].flip(run<<(at%64), p, takes)
	if beyond := run >> (64 - at%64); beyond != 0 {
		o.tracks[at/64+1].flip(beyond, p, takes)
	}
}

// narrow returns those of some registers that stay free the longest in a period, and the tick up to which they do.
func (t *track) narrow(free uint64, p period) (uint64, tick) {
	for at := p.from; at < p.to; {
		here := &t.beats[uint32(at)/ticksPerBeat]
		if free&^here.ever != 0 && at%ticksPerBeat == 0 && at+ticksPerBeat <= p.to {
			free &^= here.ever
			at += ticksPerBeat
			continue
		}
		left := free &^ (here.throughout | t.ticks[at])
		if left == 0 {
			return free, at
		}
		free = left
		at++
	}
	return free, p.to
}
