package regalloc

// packing puts pieces, each a shape in time and registers, side by side in one file.
type packing struct {
	bundler *bundler
	usable  set
	taken   *occupancy

	pieces []piece
	ranges []packedRange
	lists  []int32 // the ranges of each piece, column by column

	free [maxWidth]set // by column of the piece at hand
}

// piece is a bundle, or what is left of one, or a part on its own. Its columns count from 0.
type piece struct {
	ranges Span // of lists
	width  int32
	bundle int32 // whose demands it has, or noBundle
	base   place // of column 0, or nowhere
	bumps  int32 // how often a repair has taken it out or put it in
}

type packedRange struct {
	columnRange
	piece int32
	rank  int32 // in repairer.byStart
}

func (pk *packing) reset(b *bundler, taken *occupancy) {
	pk.bundler, pk.usable, pk.taken = b, b.limits.ofFile(b.file), taken
	pk.pieces, pk.ranges, pk.lists = pk.pieces[:0], pk.ranges[:0], pk.lists[:0]
}

// open starts a piece, to which add then gives ranges.
func (pk *packing) open(width, bundle int32) {
	here := int32(len(pk.lists))
	pk.pieces = append(pk.pieces, piece{ranges: Span{Start: here, End: here}, width: width, bundle: bundle})
}

func (pk *packing) add(r columnRange) {
	id := int32(len(pk.pieces) - 1)
	pk.lists = append(pk.lists, int32(len(pk.ranges)))
	pk.ranges = append(pk.ranges, packedRange{columnRange: r, piece: id})
	pk.pieces[id].ranges.End++
}

func (pk *packing) rangesOf(id int32) []int32 { return slice(pk.lists, pk.pieces[id].ranges) }

// splitOff makes a piece of the first n ranges of another, which are of one column.
func (pk *packing) splitOff(id, n int32) int32 {
	start := pk.pieces[id].ranges.Start
	pk.pieces[id].ranges.Start += n
	pk.pieces = append(pk.pieces, piece{ranges: Span{Start: start, End: start + n}, width: 1})
	added := int32(len(pk.pieces) - 1)
	for _, i := range pk.rangesOf(added) {
		pk.ranges[i].piece, pk.ranges[i].column = added, 0
	}
	return added
}

// findFree finds the registers that are free for each column of a piece.
func (pk *packing) findFree(id int32) {
	for _, free := range pk.free[:pk.pieces[id].width] {
		copy(free, pk.usable)
	}
	for _, i := range pk.rangesOf(id) {
		pk.taken.removeTaken(pk.free[pk.ranges[i].column], pk.ranges[i].Interval)
	}
}

// allows reports whether a piece could be at a base, were it alone.
func (pk *packing) allows(p *piece, base place) bool {
	if p.bundle == noBundle {
		return true
	}
	from := &pk.bundler.bundles[p.bundle]
	return pk.bundler.meetsDemands(from, base-place(from.low))
}

// fits reports whether all columns are free at a base, as findFree has found them.
func (pk *packing) fits(p *piece, base place) bool {
	for column, free := range pk.free[:p.width] {
		if !free.has(base + place(column)) {
			return false
		}
	}
	return pk.allows(p, base)
}

// firstFit returns the best base at which a piece fits, or nowhere.
func (pk *packing) firstFit(id int32) place {
	pk.findFree(id)
	p := &pk.pieces[id]
	for base := range pk.bundler.layout.files[pk.bundler.file].preferred(pk.free[0]) {
		if pk.fits(p, base) {
			return base
		}
	}
	return nowhere
}

// move puts a piece at a base, or takes it out if that is nowhere.
func (pk *packing) move(id int32, base place) {
	old := pk.pieces[id].base
	pk.pieces[id].base = base
	for _, i := range pk.rangesOf(id) {
		if r := &pk.ranges[i]; old != nowhere {
			pk.taken.vacate(old+place(r.column), r.Interval)
		}
	}
	for _, i := range pk.rangesOf(id) {
		if r := &pk.ranges[i]; base != nowhere {
			pk.taken.take(base+place(r.column), r.Interval)
		}
	}
}
