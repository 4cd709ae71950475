package regalloc

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// breakUp places what it can of a piece that may fit nowhere, and queues the rest in smaller pieces. It returns the loss.
func (pl *planner) breakUp(id int32) int {
	pk := &pl.packing
	if pk.tryPlace(id) {
		return 0
	}
	loss := pk.loss(id)
	if pk.pieces[id].width > 1 {
		pl.dropColumns(id)
	} else {
		pl.halve(id)
	}
	return loss
}

// dropColumns puts a piece where the most columns fit, and makes a piece of each that does not.
func (pl *planner) dropColumns(id int32) {
	pk := &pl.packing
	whole, tiles := pk.pieces[id], pk.tilesOf(id)
	words := len(pk.taken.tracks)
	pl.barred = scratch.Zeroed(pl.barred, int(whole.width)*words)
	barred := func(column int32) set { return pl.barred[int(column)*words:][:words] } // from the origin on
	for _, t := range tiles {
		for i := range pk.taken.tracks {
			barred(t.column)[i] |= pk.taken.tracks[i].takenIn(t.period)
		}
	}
	fits := func(base place, column int32) int {
		if base == nowhere || barred(column).has(base-pk.taken.origin+place(column)) {
			return 0
		}
		return 1
	}
	best, most := nowhere, 0
	for base := range pk.bases(&whole) {
		fitting := 0
		for column := range whole.width {
			fitting += fits(base, column)
		}
		if fitting > most {
			best, most = base, fitting
		}
	}
	slices.SortStableFunc(tiles, func(a, b tile) int { return fits(best, a.column) - fits(best, b.column) })
	for len(tiles) > 0 && fits(best, tiles[0].column) == 0 {
		n := 1
		for n < len(tiles) && tiles[n].column == tiles[0].column {
			n++
		}
		// The walk is better at keeping the halves of a register together.
		if column := pl.splitOff(id, n); pl.layout.files[pl.bundler.file].scale == 1 {
			pl.queue = append(pl.queue, column)
		}
		tiles = tiles[n:]
	}
	findRuns(tiles)
	pk.move(id, best)
}

// halve makes two pieces of one that has a single column, the earlier parts and the later. A part on its own stays out of the plan.
func (pl *planner) halve(id int32) {
	tiles := pl.packing.tilesOf(id)
	birth := func(t tile) reach.Point { return pl.parts[t.part].birth }
	slices.SortStableFunc(tiles, func(a, b tile) int { return cmp.Compare(birth(a), birth(b)) })
	n := len(tiles) / 2
	for n > 0 && birth(tiles[n]) == birth(tiles[n-1]) {
		n--
	}
	if n == 0 {
		n = slices.IndexFunc(tiles, func(t tile) bool { return birth(t) != birth(tiles[0]) })
	}
	if n > 0 {
		pl.queue = append(pl.queue, id, pl.splitOff(id, n))
	}
}

// splitOff makes a piece of the first n tiles of another, which are of one column.
func (pl *planner) splitOff(id int32, n int) int32 {
	pk := &pl.packing
	start, added := pk.pieces[id].tiles.Start, int32(len(pk.pieces))
	pk.pieces[id].tiles.Start += int32(n)
	pk.pieces = append(pk.pieces, piece{tiles: Span{Start: start, End: start + int32(n)}, width: 1, shape: pl.layout.files[pl.bundler.file].unit})
	tiles := pk.tilesOf(added)
	for i := range tiles {
		tiles[i].column, tiles[i].run = 0, 1
	}
	pl.repairer.reindex(added)
	return added
}
