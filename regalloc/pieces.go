package regalloc

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// listPieces makes a piece of each bundle, first the one that is pinned, and of each whole and each group that is in none.
func (pk *packing) listPieces(keepsConstants bool) {
	b := pk.bundler
	pk.pieces, pk.tiles = scratch.Empty(pk.pieces, len(b.defs)), scratch.Empty(pk.tiles, 2*len(b.defs))
	pk.taken.begin(b.live.Points())
	b.bundles[pinned].low = int32(pk.usable.first())
	for id := int32(pinned); int(id) < len(b.bundles); id++ {
		if id == pinned || len(b.bundles[id].ranges) > 0 {
			pk.addBundle(id, keepsConstants)
		}
	}
	for i := range b.wholes {
		if w := &b.wholes[i]; w.first != noPart {
			pk.addWhole(w)
		}
	}
	for _, p := range b.defs {
		if info := &b.parts[p]; info.file == b.file && info.group == p && b.members[p].bundle == noBundle {
			pk.addGroup(p)
		}
	}
	pk.taken.count()
	for i := range pk.tiles {
		t := &pk.tiles[i]
		t.period = pk.taken.periodOf(reach.Interval{From: reach.Point(t.from), To: reach.Point(t.to)})
	}
	for id := range int32(len(pk.pieces)) {
		if pk.pieces[id].width > 1 {
			findRuns(pk.tilesOf(id))
		}
	}
}

// addBundle can keep a constant's column for it from each read to the next.
func (pk *packing) addBundle(id int32, keepsConstants bool) {
	from, start := &pk.bundler.bundles[id], len(pk.tiles)
	var last columnRange
	for _, r := range from.ranges {
		switch {
		case !r.isCopy:
			pk.addTile(r.column-from.low, r.Interval, r.part)
		case keepsConstants && last.isCopy && r.part == last.part && r.column == last.column && pk.bundler.parts[r.part].group == noPart:
			pk.tiles[len(pk.tiles)-1].to = tick(r.To)
		default:
			pk.addTile(r.column-from.low, r.Interval, noPart)
		}
		last = r
	}
	pk.addPiece(start, piece{width: from.high - from.low, bundle: id})
}

func (pk *packing) addWhole(w *whole) {
	start := len(pk.tiles)
	for r := range pk.bundler.rangesOf(w) {
		pk.addTile(r.column, r.Interval, r.part)
	}
	pk.addPiece(start, piece{width: int32(w.size), shape: w.shape})
}

func (pk *packing) addGroup(group part) {
	b, start := pk.bundler, len(pk.tiles)
	for p := range b.function.members(group) {
		for _, live := range b.intervals(p) {
			pk.addTile(0, live, p)
		}
	}
	pk.addPiece(start, piece{width: 1, shape: b.layout.files[b.file].unit})
}

// addTile leaves the period in points, until all ticks are known.
func (pk *packing) addTile(column int32, during reach.Interval, p part) {
	pk.taken.addTick(during.From)
	pk.tiles = append(pk.tiles, tile{period: period{tick(during.From), tick(during.To)}, column: column, run: 1, part: p})
}

func (pk *packing) addPiece(start int, p piece) {
	p.tiles = Span{Start: int32(start), End: int32(len(pk.tiles))}
	pk.pieces = append(pk.pieces, p)
}
