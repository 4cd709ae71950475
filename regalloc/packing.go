package regalloc

import (
	"cmp"
	"math/bits"
)

// packing puts pieces, each a shape in time and registers, side by side in one file.
type packing struct {
	bundler *bundler
	usable  set
	taken   *occupancy
	strategy

	pieces  []piece
	tiles   []tile
	fitting set // empty between calls
}

// strategy is a way to pack.
type strategy struct {
	backwards bool // the pieces come by their ends
	aligns    bool // which may leave gaps, but of sizes that later tuples can use
}

// piece is a bundle, or what is left of one, or a whole or a group on its own. Its columns count from 0.
type piece struct {
	tiles  Span // column by column
	width  int32
	bundle int32   // whose demands it has, or noBundle
	shape  ClassID // its one demand otherwise
	base   place   // of column 0, or nowhere
	bulk   int32   // how hard it is to find room for, once there is something to repair
	bumps  int32   // how often a repair has taken it out or put it in
}

// tile is a period for which a piece takes one of its columns.
type tile struct {
	period
	column int32
	run    int32 // how many tiles from this one on have its period, in one column after another
	part   part  // that lives there; noPart for an operand that is copied there
	rank   int32 // in repairer.byStart
}

func (pk *packing) tilesOf(id int32) []tile { return slice(pk.tiles, pk.pieces[id].tiles) }

func (pk *packing) area(id int32) (ticks uint) {
	for _, t := range pk.tilesOf(id) {
		ticks += uint(t.to - t.from)
	}
	return ticks
}

// findRuns lets the parts of a tuple that live and die together be handled at once.
func findRuns(tiles []tile) {
	const longest = 32
	for i := len(tiles) - 1; i >= 0; i-- {
		t := &tiles[i]
		t.run = 1
		if i+1 < len(tiles) && tiles[i+1].period == t.period && tiles[i+1].column == t.column+1 && tiles[i+1].run < longest {
			t.run += tiles[i+1].run
		}
	}
}

// allowed returns a bit for each of the 64 bases from the first on at which a piece could be, were it alone.
func (pk *packing) allowed(p *piece, first place) uint64 {
	if p.bundle == noBundle {
		return pk.bundler.limits.starts[p.shape].window(first)
	}
	from := &pk.bundler.bundles[p.bundle]
	return pk.bundler.origins(from, first-place(from.low))
}

// bases yields all those at which a piece could be, were it alone.
func (pk *packing) bases(p *piece) func(func(place) bool) {
	return func(yield func(place) bool) {
		for i := range pk.taken.tracks {
			first := pk.taken.firstOf(i)
			for rest := pk.allowed(p, first); rest != 0; rest &= rest - 1 {
				if !yield(first + place(bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

// blocked returns the bases at which a piece would meet what a track has taken: those in the track, and those in the one before.
func blocked(tiles []tile, in *track) (here, before uint64) {
	for i := 0; i < len(tiles); i += int(tiles[i].run) {
		t := &tiles[i]
		taken := in.takenIn(t.period)
		for column := uint32(t.column); column < uint32(t.column+t.run); column++ {
			here |= taken >> column
			before |= taken << (64 - column)
		}
	}
	return here, before
}

// firstFit returns the best base at which a piece fits, or nowhere.
func (pk *packing) firstFit(id int32) place {
	p, order := &pk.pieces[id], pk.bundler.layout.files[pk.bundler.file].order
	tiles, within := slice(pk.tiles, p.tiles), ^uint64(0)>>uint32(p.width-1)
	var straddling uint64 // the bases in the track before that fit as far as that goes
	for i := range pk.taken.tracks {
		first := pk.taken.firstOf(i)
		here, before := blocked(tiles, &pk.taken.tracks[i])
		fitting := pk.allowed(p, first) &^ here
		switch earlier := straddling &^ before; {
		case order != nil:
			pk.fitting.addWindow(first-64, earlier)
			pk.fitting.addWindow(first, fitting&within)
		case earlier != 0:
			return first - 64 + place(bits.TrailingZeros64(earlier))
		case fitting&within != 0:
			return first + place(bits.TrailingZeros64(pk.aligned(fitting&within, p.width)))
		}
		straddling = fitting &^ within
	}
	best := pk.bundler.layout.files[pk.bundler.file].best(pk.fitting)
	clear(pk.fitting)
	return best
}

// aligned returns those of some bases at which tuples of one size would lie end to end, if there are any.
func (pk *packing) aligned(bases uint64, width int32) uint64 {
	scale := pk.bundler.layout.files[pk.bundler.file].scale
	if !pk.aligns || width <= scale {
		return bases
	}
	const everySecond, everyFourth, everyEighth = 0x5555555555555555, 0x1111111111111111, 0x0101010101010101
	every := uint64(everySecond)
	switch {
	case width > 4 && scale == 2:
		every = everyEighth
	case width > 2:
		every = everyFourth
	}
	return cmp.Or(bases&every, bases)
}

// tryPlace puts a piece where it fits, and reports whether it does.
func (pk *packing) tryPlace(id int32) bool {
	base := pk.firstFit(id)
	if base != nowhere {
		pk.move(id, base)
	}
	return base != nowhere
}

// move puts a piece that is out at a base, or takes one that is in out if that is nowhere.
func (pk *packing) move(id int32, base place) {
	p := &pk.pieces[id]
	tiles, at := slice(pk.tiles, p.tiles), max(p.base, base)
	for i := 0; i < len(tiles); i += int(tiles[i].run) {
		t := &tiles[i]
		pk.taken.flip(at+place(t.column), t.run, t.period, base != nowhere)
	}
	p.base = base
}
