package regalloc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/radix"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

const (
	maxWidth  = 2 * MaxTuple // columns of a bundle
	maxMerged = 1 << 12      // ranges of a bundle that another is merged into, which keeps merging linear
	pinned    = 1            // the bundle whose columns are the registers themselves
	noBundle  = 0
)

// member is a part's place in a bundle.
type member struct{ bundle, column int32 }

// tuple is an operand that wants its parts together, or in certain registers.
type tuple struct {
	*operand
	during reach.Interval
}

// groupPair is two groups at a distance.
type groupPair struct {
	first, second part
	distance      int32
}

// bundler makes the bundles of one file.
type bundler struct {
	*function
	limits *limits
	file   FileID

	bundles []bundle
	members []member // by part
	tuples  []tuple
	weights map[groupPair]int64 // of the operands that want it
	sorter  radix.Sorter
	links   []coalesce.Link
}

// bundle starts with each group in a bundle of its own. It joins those that instructions
// want together, in the order of their priority, and then those that any other link still could.
func (b *bundler) bundle(s *side, file FileID) {
	b.function, b.limits, b.file = &s.function, &s.limits, file
	b.bundles, b.tuples, b.links = b.bundles[:0], b.tuples[:0], b.links[:0]
	b.members, b.weights = scratch.Zeroed(b.members, len(b.parts)), scratch.Emptied(b.weights)
	b.newBundle() // noBundle
	b.newBundle() // pinned
	for _, in := range s.lowerer.constrained {
		b.scan(in)
	}
	for _, t := range b.tuples {
		b.sorter.Add(^b.priority(t))
	}
	for _, i := range b.sorter.Sort() {
		b.lineUp(b.tuples[i])
	}
	for _, link := range s.lowerer.links {
		if b.parts[link.A].file == file {
			b.links = append(b.links, link)
		}
	}
	slices.SortStableFunc(b.links, func(x, y coalesce.Link) int { return cmp.Compare(y.Weight, x.Weight) })
	for _, link := range b.links {
		b.tryJoin(b.memberOf(part(link.A)), b.memberOf(part(link.B)))
	}
}

func (b *bundler) newBundle() int32 {
	if len(b.bundles) < cap(b.bundles) {
		b.bundles = b.bundles[:len(b.bundles)+1]
	} else {
		b.bundles = append(b.bundles, bundle{})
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
		// A loop counts for little, since one operand in it should not cost many outside.
		t, weight := tuple{o, o.during(in.early)}, 4+bits.Len64(uint64(b.tree.BlockWeight(in.block)))/3
		for pair := range b.pairs(t) {
			b.weights[pair] += int64(weight)
		}
		b.tuples = append(b.tuples, t)
		if o.constraint == Fixed {
			b.addCopies(t, member{pinned, int32(o.fixed)})
		}
	}
}

// pairs yields what an operand wants of each two of its groups that are near each other, or else of its one.
func (b *bundler) pairs(t tuple) func(func(groupPair) bool) {
	const near = 4
	group := func(k uint8) part { return b.parts[b.partOf(t.operand, k)].group }
	return func(yield func(groupPair) bool) {
		if t.size == 1 {
			yield(groupPair{first: group(0), distance: int32(t.fixed)})
		}
		for i := range t.size {
			for j := i + 1; j < min(t.size, i+near); j++ {
				if !yield(groupPair{group(i), group(j), int32(j - i)}) {
					return
				}
			}
		}
	}
}

// priority is greatest for the operand that most others agree with. Then come reads before writes, and the wider first.
func (b *bundler) priority(t tuple) uint32 {
	var sum, count int64
	for pair := range b.pairs(t) {
		sum += b.weights[pair]
		count++
	}
	priority := 2 * uint32(min(16*sum/count, 1<<23))
	if t.write == noPart {
		priority++
	}
	return priority*2*maxWidth + uint32(t.size)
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
func (b *bundler) addCopies(t tuple, start member) {
	to := &b.bundles[start.bundle]
	for k := range t.size {
		added := columnRange{start.column + int32(k), t.during, b.partOf(t.operand, k), true}
		if at, overlapping := to.find(added.column, added.Interval); len(overlapping) == 0 && len(to.ranges)-at < maxMerged {
			to.ranges = slices.Insert(to.ranges, at, added)
		}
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
	if group := b.parts[p].group; b.members[p].bundle == noBundle && group != noPart {
		at := member{bundle: b.newBundle()}
		fresh := &b.bundles[at.bundle]
		for other := range b.function.members(group) {
			b.members[other] = at
			for _, live := range b.intervals(other) {
				fresh.ranges = append(fresh.ranges, columnRange{Interval: live, part: other})
			}
		}
		fresh.high = 1
		slices.SortFunc(fresh.ranges, compareRanges)
	}
	return b.members[p]
}

// lineUp joins an operand's parts to it, starting with those of which most are lined up already.
func (b *bundler) lineUp(t tuple) {
	if t.constraint != Fixed && (b.isLinedUp(t) || b.startAfresh(t)) {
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
		if at, joined := b.tryJoin(member{start.bundle, start.column + int32(v.k)}, b.members[b.partOf(t.operand, v.k)]); joined {
			start = member{at.bundle, at.column - int32(v.k)}
		}
	}
}

// isLinedUp is a short cut for a tuple whose parts have been joined for another like it.
func (b *bundler) isLinedUp(t tuple) bool {
	start := b.members[b.partOf(t.operand, 0)]
	for k := range t.size {
		if b.members[b.partOf(t.operand, k)] != (member{start.bundle, start.column + int32(k)}) {
			return false
		}
	}
	return start.bundle != noBundle && slices.Contains(b.bundles[start.bundle].demands, demand{start.column, t.shape})
}

// startAfresh is a short cut for a result whose parts are in no bundle and no group with others.
func (b *bundler) startAfresh(t tuple) bool {
	for p := t.write; p < t.write+part(t.size); p++ {
		if t.write == noPart || b.members[p].bundle != noBundle || b.parts[p].group != p || b.groups[p].next != noPart {
			return false
		}
	}
	id := b.newBundle()
	fresh := &b.bundles[id]
	fresh.demands, fresh.high = append(fresh.demands, demand{0, t.shape}), int32(t.size)
	for column := range int32(t.size) {
		p := t.write + part(column)
		b.members[p] = member{id, column}
		for _, live := range b.intervals(p) {
			fresh.ranges = append(fresh.ranges, columnRange{column: column, Interval: live, part: p})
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
	if source == target || len(target.ranges) > maxMerged || target.collides(source, shift) || !b.canPlace(to.bundle, source, shift) {
		return x, false
	}
	for _, r := range source.ranges {
		if !r.isCopy {
			b.members[r.part] = member{to.bundle, r.column + shift}
		}
	}
	target.absorb(source, shift)
	return to, true
}

// canPlace reports whether there are registers that would meet the demands of a bundle and, shifted, of another.
func (b *bundler) canPlace(id int32, other *bundle, shift int32) bool {
	if id == pinned {
		return b.meetsDemands(other, place(shift))
	}
	in := &b.bundles[id]
	low, high := min(in.low, other.low+shift), max(in.high, other.high+shift)
	if high-low > max(MaxTuple*b.layout.files[b.file].scale, in.high-in.low, other.high-other.low) {
		return false
	}
	for r := range b.limits.ofFile(b.file).all {
		if origin := r - place(low); b.meetsDemands(in, origin) && b.meetsDemands(other, origin+place(shift)) {
			return true
		}
	}
	return false
}

// meetsDemands reports whether a bundle could have its column 0 at origin, were it alone.
func (b *bundler) meetsDemands(in *bundle, origin place) bool {
	for _, d := range in.demands {
		if !b.limits.starts[d.shape].has(origin + place(d.column)) {
			return false
		}
	}
	usable := b.limits.ofFile(b.file)
	for column := in.low; column < in.high; column++ {
		if !usable.has(origin + place(column)) {
			return false
		}
	}
	return true
}
