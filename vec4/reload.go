package vec4

import (
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/victim"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// maxKept is the most points over which a copy is kept for the next use.
const maxKept = 512

const forever reach.Point = math.MaxInt32

// reloader gives what lives in scratch its copies in registers: the one that an instruction
// writes, which is stored before the next, and those that are loaded to be read.
//
// A copy serves later uses too if the file has room for it all the way there. Granting
// that in the order of the uses keeps, within a block, what Belady's rule would.
// A load in a loop moves before it on the same terms.
type reloader struct {
	*lowerer
	copyOf   []Lane      // by atom in scratch: its latest copy, or NoLane
	kept     []keptCopy  // by atom that is a copy
	prepaid  reach.Point // where the plan has set room aside for the operand at hand, if it has
	unstored []int32     // bundles in scratch that the instruction before has not written yet
}

type keptCopy struct {
	block ir.Block
	until reach.Point // room is set aside for it up to here
}

func (r *reloader) reset(l *lowerer) {
	r.lowerer, r.unstored = l, r.unstored[:0]
	r.copyOf, r.kept = scratch.Filled(r.copyOf, l.capacity, NoLane), scratch.Sized(r.kept, l.capacity)
}

func (r *reloader) isSpilled(a Lane) bool { return a >= 0 && r.bundles[r.atoms[a].bundle].inScratch }

// copyVector replaces atoms of one bundle by those of a new one, made in the given block.
func (r *reloader) copyVector(lanes []Lane, b bundle, block ir.Block, until reach.Point) {
	b.first = r.defined
	for i, home := range lanes {
		if home == NoLane {
			continue
		}
		if r.copyOf[home] < Lane(b.first) {
			r.copyOf[home] = r.newAtom(block, b.at)
			r.atoms[r.copyOf[home]].source = home
			r.kept[r.copyOf[home]] = keptCopy{block, until}
			b.n++
		}
		lanes[i] = r.copyOf[home]
	}
	r.bundles = append(r.bundles, b)
}

// stage returns where to write a result whose home may be in scratch.
func (r *reloader) stage(home Operand, at reach.Point) Operand {
	if home.Block || !slices.ContainsFunc(part(r.lanes, home.lanes), r.isSpilled) {
		return home
	}
	span, lanes := r.extend(int32(home.lanes.Len()))
	copy(lanes, part(r.lanes, home.lanes))
	for vector := range r.layout(home.Value).vectors(r.wanted[home.Value]) {
		first := lanes[bits.TrailingZeros64(vector)]
		if !r.isSpilled(first) {
			continue
		}
		stored := r.atoms[first].bundle
		r.copyVector(lanes[bits.TrailingZeros64(vector):bits.Len64(vector)], bundle{value: home.Value, at: at, paired: r.bundles[stored].paired}, r.block, at+1)
		r.unstored = append(r.unstored, stored)
	}
	return Operand{home.Value, false, span}
}

// store makes the stores that are due before the instruction at hand.
func (r *reloader) store() {
	for _, stored := range r.unstored {
		b := &r.bundles[stored]
		for home := b.first; home < b.first+int32(b.n); home++ {
			r.atoms[home].source = r.copyOf[home]
			r.kept[r.copyOf[home]].until = r.at
			r.use(r.copyOf[home])
		}
	}
	r.gathers = append(r.gathers, r.unstored...)
	r.unstored = r.unstored[:0]
}

// reload replaces the atoms of one vector of an operand by copies, where there are some or need to be.
func (r *reloader) reload(lanes []Lane, b bundle, takesScratch bool) {
	if !slices.ContainsFunc(lanes, r.isSpilled) {
		return
	}
	r.prepaid = r.at - 1
	if takesScratch {
		r.prepaid = forever
	}
	if !r.areOneBundle(lanes) {
		for i := range lanes { // a gather loads the rest
			if r.isSpilled(lanes[i]) {
				r.reuse(lanes[i : i+1])
			}
		}
		return
	}
	if r.reuse(lanes) || takesScratch {
		return
	}
	loaded, homes := int32(len(r.bundles)), distinct(lanes)
	block, at, until := r.block, r.at, r.at
	if loop := r.hoistingLoop(homes); loop == dom.NoLoop {
		r.gathers = append(r.gathers, loaded)
	} else {
		block = r.tree.Loops[loop].Idom
		at, until = r.live.End(block), r.plan.loops[loop].To
		r.reserve(at-1, until, len(homes))
		r.hoisted = append(r.hoisted, hoist{block, loaded})
	}
	b.at = at - 1
	r.copyVector(lanes, b, block, until)
	for _, home := range homes {
		r.atoms[home].reads++
		r.live.Use(int32(home), block, at)
	}
}

func distinct(lanes []Lane) []Lane {
	atoms := make([]Lane, 0, 4)
	for _, a := range lanes {
		if a != NoLane && !slices.Contains(atoms, a) {
			atoms = append(atoms, a)
		}
	}
	return atoms
}

// hoistingLoop returns the outermost loop around here before which atoms of one bundle can be loaded, to stay throughout.
func (r *reloader) hoistingLoop(homes []Lane) dom.LoopID {
	best, loop := dom.NoLoop, r.tree.LoopOf(r.block)
	for seen := 0; seen < victim.MaxLoops && loop != dom.NoLoop && r.plan.overlays == nil; seen++ {
		before := r.tree.Loops[loop].Idom
		defined := r.f.Values[r.bundles[r.atoms[homes[0]].bundle].value].Block
		if !r.tree.Dominates(defined, before) || !r.hasRoom(r.live.End(before)-1, r.plan.loops[loop].To, len(homes)) {
			break
		}
		best, loop = loop, r.tree.Loops[loop].Parent
	}
	return best
}

// hasRoom reports whether so many more lanes can be live from one point up to another.
func (r *reloader) hasRoom(from, to reach.Point, lanes int) bool {
	if to-from > maxKept {
		return false
	}
	for p := from; p < to; p++ {
		if room := r.plan.room[p]; room < noRoom/2 || room < int32(lanes) && p != r.prepaid {
			return false
		}
	}
	return true
}

func (r *reloader) reserve(from, to reach.Point, lanes int) {
	for p := from; p < to; p++ {
		if p != r.prepaid {
			r.plan.room[p] -= int32(lanes)
		}
	}
}

// reuse replaces atoms in scratch by their copies, if those are one bundle that can be kept until here.
func (r *reloader) reuse(lanes []Lane) bool {
	copies := distinct(lanes)
	for i, home := range copies {
		copies[i] = r.copyOf[home]
	}
	if slices.Contains(copies, NoLane) || !r.areOneBundle(copies) {
		return false
	}
	to := r.neededUntil(r.kept[copies[0]].block)
	from := to
	for _, a := range copies {
		from = min(from, r.kept[a].until)
	}
	if to == forever || !r.hasRoom(from, to, len(copies)) {
		return false
	}
	for _, a := range copies {
		r.reserve(r.kept[a].until, to, 1)
		r.kept[a].until = max(r.kept[a].until, to)
	}
	for i, home := range lanes {
		if home != NoLane {
			lanes[i] = r.copyOf[home]
		}
	}
	return true
}

// neededUntil returns how long a copy made in a block would have to last to serve the instruction at hand.
// Across blocks that is only an estimate, which will not do where a call takes the whole file.
func (r *reloader) neededUntil(made ir.Block) reach.Point {
	if made == r.block {
		return r.at
	}
	if r.plan.overlays != nil || !r.tree.Dominates(made, r.block) {
		return forever
	}
	until, start := r.at, r.live.Start(made)
	for loop := r.tree.LoopOf(r.block); loop != dom.NoLoop && r.plan.loops[loop].From > start; loop = r.tree.Loops[loop].Parent {
		until = r.plan.loops[loop].To
		if until-r.plan.loops[loop].From > maxKept {
			return forever
		}
	}
	return until
}
