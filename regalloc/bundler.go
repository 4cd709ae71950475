package regalloc

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

const (
	maxWidth     = 2 * MaxTuple // columns of a bundle
	maxMerged    = 1 << 9       // ranges of a bundle that any number of others may be merged into
	movedPerPart = 64           // in merges into larger ones, which keeps merging linear
	pinned       = 1            // the bundle whose columns are the registers themselves
	noBundle     = 0
)

// member is a part's place in a bundle.
type member struct{ bundle, column int32 }

// tuple is an operand that wants its parts together, or in certain registers.
type tuple struct {
	*operand
	during reach.Interval
	weight int32 // with those of the tuples after it
	next   int32 // 1 + the index of another of the same value
}

// bundler makes the bundles of one file.
type bundler struct {
	*function
	limits *limits
	file   FileID

	bundles []bundle
	members []member // by group
	wholes  []whole
	tuples  []tuple
	heads   []int32       // the first tuple of each value
	headOf  []int32       // by the first part of a value: 1 + that
	support []int32       // by the hash of two groups at a distance: the weight of the tuples that want them so
	fixed   []columnRange // of the operands that name their registers
	budget  int           // of ranges to move, in bundles that have more than maxMerged
	sorter  radix.Sorter
	links   []coalesce.Link
}

// bundle starts with each group in a bundle of its own. It joins those that instructions
// want together, in the order of their priority, and then those that any other link still could.
func (b *bundler) bundle(s *side, file FileID) {
	b.function, b.limits, b.file = &s.function, &s.limits, file
	b.bundles, b.tuples, b.heads, b.links = b.bundles[:0], b.tuples[:0], b.heads[:0], b.links[:0]
	b.members, b.headOf = scratch.Zeroed(b.members, len(b.parts)), scratch.Zeroed(b.headOf, len(b.parts))
	b.wholes, b.fixed, b.budget = b.wholes[:0], b.fixed[:0], movedPerPart*len(b.parts)
	b.newBundle() // noBundle
	b.newBundle() // pinned
	for _, in := range s.lowerer.constrained {
		b.scan(in)
	}
	b.pinFixed()
	for _, i := range b.rank() {
		for at := b.heads[i] + 1; at != 0; at = b.tuples[at-1].next {
			b.lineUp(&b.tuples[at-1])
		}
	}
	for _, link := range s.lowerer.links {
		if from := &b.parts[link.A]; from.file == file && from.group != b.parts[link.B].group {
			b.links = append(b.links, link)
			b.sorter.Add(^math.Float32bits(float32(link.Weight)))
		}
	}
	for _, i := range b.sorter.Sort() {
		b.tryJoin(b.memberOf(part(b.links[i].A)), b.memberOf(part(b.links[i].B)))
	}
}

func (b *bundler) newBundle() int32 {
	if len(b.bundles) < cap(b.bundles) {
		b.bundles = b.bundles[:len(b.bundles)+1]
	} else {
		b.bundles = scratch.Append(b.bundles, bundle{})
	}
	fresh := &b.bundles[len(b.bundles)-1]
	*fresh = bundle{ranges: fresh.ranges[:0], demands: fresh.demands[:0]}
	return int32(len(b.bundles) - 1)
}

func (b *bundler) scan(in instrAt) {
	operands := b.operandsOf(in.instr)
	for i := range operands {
		o := &operands[i]
		if o.shape == Memory || o.constraint == Optional || b.layout.shapes[o.shape].file != b.file {
			continue
		}
		if o.constraint == Fixed && !b.isUsable(o.fixed, o.size) || o.constraint != Fixed && b.layout.shapes[o.shape].plain {
			continue
		}
		if b.keepsWhole(o, in.early) {
			continue
		}
		// A loop counts for little, since one operand in it should not cost many outside.
		t := tuple{operand: o, during: o.during(in.early), weight: 4 + int32(bits.Len64(uint64(b.tree.BlockWeight(in.block)))/3)}
		index, first := int32(len(b.tuples)), cmp.Or(o.write, o.read)
		switch at := b.headOf[first]; {
		case o.constraint == Fixed:
			b.heads = append(b.heads, index)
			for k := range o.size {
				b.fixed = append(b.fixed, columnRange{int32(o.fixed) + int32(k), t.during, b.partOf(o, k), true})
			}
		case at != 0 && b.tuples[at-1].size == o.size:
			head := &b.tuples[at-1]
			t.next, head.next = head.next, index+1
			head.weight += t.weight
		default:
			b.heads, b.headOf[first] = append(b.heads, index), index+1
		}
		b.tuples = scratch.Append(b.tuples, t)
	}
}

func (b *bundler) pinFixed() {
	for _, r := range b.fixed {
		b.sorter.Add(uint32(r.column))
	}
	for _, i := range b.sorter.Sort() {
		b.bundles[pinned].reserve(b.fixed[i])
	}
}

// during returns the time for which an operand has its registers.
func (o *operand) during(early reach.Point) reach.Interval {
	switch {
	case o.write == noPart && !o.lateRead:
		return reach.Interval{From: early, To: early + 1}
	case o.read == noPart && !o.earlyWrite:
		return reach.Interval{From: early + 1, To: early + 2}
	}
	return reach.Interval{From: early, To: early + 2}
}

// partOf returns part k of those that an operand writes, or else reads.
func (fn *function) partOf(o *operand, k uint8) part {
	if o.write != noPart {
		return o.write + part(k)
	}
	return fn.reading(o, k)
}

// addCopies gives an operand room of its own in a bundle.
func (b *bundler) addCopies(t *tuple, start member) {
	to := &b.bundles[start.bundle]
	for k := range t.size {
		to.reserve(columnRange{start.column + int32(k), t.during, b.partOf(t.operand, k), true})
	}
	to.high = max(to.high, start.column+int32(t.size))
}

func (b *bundler) isUsable(first place, size uint8) bool {
	for r := first; r < first+place(size); r++ {
		if !b.limits.usable.has(r) {
			return false
		}
	}
	return true
}

// memberOf returns where p is. If that is in no bundle yet, its group starts one.
func (b *bundler) memberOf(p part) member {
	group := b.parts[p].group
	switch at := b.members[group]; {
	case at.isWhole():
		b.bundleWhole(&b.wholes[^at.bundle])
	case at.bundle == noBundle && group != noPart:
		b.addColumn(b.newBundle(), group)
	}
	return b.members[group]
}

// addColumn adds one after the last of a bundle, for a group that is in none.
func (b *bundler) addColumn(id int32, group part) {
	to := &b.bundles[id]
	start, column := len(to.ranges), to.high
	to.high++
	if group == noPart {
		return
	}
	b.members[group] = member{id, column}
	for p := range b.function.members(group) {
		for _, live := range b.intervals(p) {
			to.ranges = append(to.ranges, columnRange{column: column, Interval: live, part: p})
		}
	}
	if len(to.ranges) > start+1 {
		slices.SortFunc(to.ranges[start:], compareRanges)
	}
}

// lineUp joins an operand's parts to it, starting with those of which most are lined up already.
func (b *bundler) lineUp(t *tuple) {
	if t.constraint != Fixed && (b.joinLinedUp(t) || b.startAfresh(t)) {
		return
	}
	start := member{pinned, int32(t.fixed)}
	if t.constraint != Fixed {
		start = member{bundle: b.newBundle()}
		b.bundles[start.bundle].demand(demand{0, t.shape})
		b.addCopies(t, start)
	}
	type vote struct {
		start member
		k     uint8
		count int
	}
	votes := make([]vote, 0, maxWidth)
	for k := range t.size {
		if at := b.memberOf(b.partOf(t.operand, k)); at.bundle != noBundle {
			votes = append(votes, vote{start: member{at.bundle, at.column - int32(k)}, k: k})
		}
	}
	for i := range votes {
		for _, other := range votes {
			if other.start == votes[i].start {
				votes[i].count++
			}
		}
	}
	slices.SortStableFunc(votes, func(x, y vote) int { return y.count - x.count })
	for _, v := range votes {
		if at, joined := b.tryJoin(member{start.bundle, start.column + int32(v.k)}, b.memberOf(b.partOf(t.operand, v.k))); joined {
			start = member{at.bundle, at.column - int32(v.k)}
		}
	}
}

// joinLinedUp is a short cut for a tuple whose parts have been joined for another like it.
func (b *bundler) joinLinedUp(t *tuple) bool {
	var start member
	needsRoom := false
	for k := range t.size {
		p := b.partOf(t.operand, k)
		info := &b.parts[p]
		at := b.members[info.group]
		if k == 0 {
			start = at
		}
		if at != (member{start.bundle, start.column + int32(k)}) {
			return false
		}
		needsRoom = needsRoom || info.death <= t.during.From
	}
	if start.bundle == noBundle || start.isWhole() || !slices.Contains(b.bundles[start.bundle].demands, demand{start.column, t.shape}) {
		return false
	}
	if needsRoom {
		b.addCopies(t, start)
	}
	return true
}

// startAfresh is a short cut for a tuple whose parts are in no bundle.
func (b *bundler) startAfresh(t *tuple) bool {
	for k := range t.size {
		if b.members[b.parts[b.partOf(t.operand, k)].group].bundle != noBundle {
			return false
		}
	}
	id := b.newBundle()
	fresh := &b.bundles[id]
	fresh.demands = append(fresh.demands, demand{0, t.shape})
	for k := range t.size {
		p := b.partOf(t.operand, k)
		group := b.parts[p].group
		if b.members[group].bundle != noBundle {
			group = noPart // it has an earlier column
		}
		b.addColumn(id, group)
		if group == noPart || t.write == noPart {
			fresh.reserve(columnRange{int32(k), t.during, p, true})
		}
	}
	return true
}

// tryJoin makes one of two bundles, with the given columns as one, if it can. It returns where those then are.
func (b *bundler) tryJoin(x, y member) (_ member, joined bool) {
	from, to := x, y
	if x.bundle == pinned || y.bundle != pinned && len(b.bundles[x.bundle].ranges) > len(b.bundles[y.bundle].ranges) {
		from, to = y, x
	}
	source, target, shift := &b.bundles[from.bundle], &b.bundles[to.bundle], to.column-from.column
	if source == target || len(target.ranges) > max(maxMerged, b.budget) || target.collides(source, shift) || !b.canPlace(to.bundle, source, shift) {
		return x, false
	}
	if len(target.ranges) > maxMerged {
		b.budget -= len(target.ranges)
	}
	for _, r := range source.ranges {
		if !r.isCopy {
			b.members[b.parts[r.part].group] = member{to.bundle, r.column + shift}
		}
	}
	target.absorb(source, shift)
	return to, true
}

// canPlace reports whether there are registers that would meet the demands of a bundle and, shifted, of another.
func (b *bundler) canPlace(id int32, other *bundle, shift int32) bool {
	if id == pinned {
		return b.origins(other, place(shift))&1 != 0
	}
	in := &b.bundles[id]
	low, high := min(in.low, other.low+shift), max(in.high, other.high+shift)
	if high-low > max(MaxTuple*b.layout.files[b.file].scale, in.high-in.low, other.high-other.low) {
		return false
	}
	file := &b.layout.files[b.file]
	for first := file.first - place(low); first+place(low) < file.end(); first += 64 {
		if b.origins(in, first)&b.origins(other, first+place(shift)) != 0 {
			return true
		}
	}
	return false
}

// origins returns a bit for each of the 64 registers from the first on in which a bundle could have its column 0, were it alone.
func (b *bundler) origins(in *bundle, first place) uint64 {
	if len(in.demands) == 0 {
		return b.limits.ofFile(b.file).window(first)
	}
	origins := ^uint64(0)
	for _, d := range in.demands {
		origins &= b.limits.starts[d.shape].window(first + place(d.column))
	}
	return origins
}
