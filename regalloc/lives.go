package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/reach"
)

// This file is the half of the lowerer that notes where parts are live, and what they would like.

func (l *lowerer) define(p part, at reach.Point) *partInfo {
	info := &l.parts[p]
	info.group, info.defined, info.lastUse, info.block = p, l.now, l.now, l.block
	info.birth, info.death = at, at+1
	l.defs = append(l.defs, p)
	return info
}

// track hands p over to package reach. Most parts stay in their block and have no link, and never need that.
func (l *lowerer) track(p part) {
	if info := &l.parts[p]; !info.is(isTracked) {
		info.traits |= isTracked
		l.tracked = append(l.tracked, p)
		l.live.Define(int32(p), info.block, info.birth)
		l.live.Use(int32(p), info.block, info.death)
	}
}

// noteImport comes before a read of p. Until all is lowered, a part's death is only the end of its latest
// read, and package reach hears of the last in each block once that block is done.
func (l *lowerer) noteImport(p part) {
	if info := &l.parts[p]; info.lastUse < l.start && info.defined > 0 {
		l.track(p)
		l.imported = append(l.imported, p)
		info.death = 0
	}
}

func (l *lowerer) endImports() {
	for _, p := range l.imported {
		l.live.Use(int32(p), l.block, l.parts[p].death)
	}
	l.imported = l.imported[:0]
}

// solve finds the intervals of the parts that are tracked.
func (l *lowerer) solve() error {
	for _, link := range l.links {
		l.track(part(link.A))
		l.track(part(link.B))
	}
	if err := l.live.Solve(); err != nil {
		return err
	}
	for _, p := range l.tracked {
		info, intervals := &l.parts[p], l.live.Intervals(int32(p))
		info.firstGap, info.death = intervals[0].To, intervals[len(intervals)-1].To
	}
	return nil
}

// noteOperands notes what an instruction that is not plain reads, spoils and writes, and returns its kind.
func (l *lowerer) noteOperands(operands []operand, clobber ClobberID) instrKind {
	kind, written := orderly, uint64(0)
	for i := range operands {
		if o := &operands[i]; o.read != noPart {
			l.noteRead(o, operands)
		}
	}
	if clobber != NoClobber {
		l.noteClobber(&l.layout.clobbers[clobber])
		kind = constrained
	}
	for i := range operands {
		o := &operands[i]
		if o.write != noPart {
			l.noteWrite(o)
		}
		if o.shape == Memory {
			continue
		}
		shape := &l.layout.shapes[o.shape]
		file := uint64(1) << (uint8(shape.file) % MaxFiles)
		if o.size > 1 {
			l.tuples |= file
		}
		if o.constraint == Fixed || o.size == 1 && shape.restricted {
			l.hazards.note(l.function, o, l.early)
		}
		if o.lateRead || o.earlyWrite || o.write != noPart && written&file != 0 {
			kind = constrained
		}
		if o.write != noPart {
			written |= file
		}
	}
	return kind
}

func (l *lowerer) noteRead(o *operand, all []operand) {
	end, loc := l.endOfRead(o, all), o.readAt
	if o.shape == Memory || o.constraint == Fixed || o.constraint == Optional && !tuning.On(tuning.SlotBases) {
		loc = -1
	}
	for k := range o.size {
		p := l.reading(o, k)
		info := &l.parts[p]
		if info.kind == SlotAddress && info.uses == 0 {
			l.slotBases = append(l.slotBases, p)
		}
		if (o.size > 1 || info.defined < 0) && o.write == noPart && o.constraint != Optional {
			l.needs = append(l.needs, need{p, l.early})
		}
		if o.constraint == Fixed {
			if info.defined < 0 {
				continue // it is made straight into its place
			}
			l.noteWish(info, o.fixed+place(k))
		}
		if o.constraint != Optional {
			info.traits |= isRequired
		}
		if info.lastUse < l.start {
			l.noteImport(p)
		}
		info.uses++
		info.lastUse, info.death = l.now, max(info.death, end)
		l.reads = append(l.reads, read{use{at: l.now}, p, loc})
	}
}

// endOfRead returns the first point at which an instruction no longer needs what it reads. A tied result counts as
// written early, since it starts as a copy. So what it is tied to must end before that, or the two could never be one group.
// So must the parts of a tuple, which may trade places on their way into it.
func (l *lowerer) endOfRead(o *operand, all []operand) reach.Point {
	if o.lateRead && o.write == noPart {
		return l.early + 2
	}
	if o.shape == Memory && fillsSeveralSlotsEarly(all) {
		return l.early + 1
	}
	if o.write != noPart || o.size > 1 {
		return l.early
	}
	for i := range min(len(all), maxTieSearch) {
		if tied := &all[i]; tied.write != noPart && tied.read == o.read && !tied.earlyWrite {
			return l.early
		}
	}
	return l.early + 1
}

// fillsSeveralSlotsEarly reports whether one result could take the slot from which another is still to be copied, or an operand read.
func fillsSeveralSlotsEarly(operands []operand) bool {
	count := 0
	for i := range operands {
		if o := &operands[i]; o.shape == Memory && o.write != noPart && (o.earlyWrite || o.read != noPart) {
			count++
		}
	}
	return count > 1
}

// maxTieSearch keeps an instruction with very many operands from taking quadratic time.
const maxTieSearch = 32

func (l *lowerer) noteWish(info *partInfo, r place) {
	info.traits |= isChoosy
	if info.uses == 0 && info.defined >= l.sinceCall && !info.is(isParam) {
		info.wish = r
		info.traits |= isDirect
	} else if !info.is(isDirect) {
		info.wish = r
	}
}

func (l *lowerer) noteClobber(clobber *clobberLayout) {
	l.hazards.sites = append(l.hazards.sites, hazardSite{at: l.early, files: clobber.files, clobber: clobber})
	if clobber.size < 2 {
		return // such as flags, which is no call
	}
	if inner := l.loopOf(l.block); inner != nil && l.sinceCall == l.blocks[l.block].start {
		inner.noteCall(l.now, l.weight(l.block), clobber)
	}
	l.spoilt.addAll(clobber.wide)
	l.sinceCall = l.now
}

func (l *lowerer) noteWrite(o *operand) {
	birth, traits := l.early+1, traits(0)
	if o.earlyWrite || o.read != noPart {
		birth = l.early
	}
	if l.now == l.blocks[l.block].end {
		traits |= isTerminal
	}
	if o.size > 1 {
		traits |= isInTuple
	}
	for k := range o.size {
		p := o.write + part(k)
		info := l.define(p, birth)
		info.death = l.early + 2
		info.traits |= traits
		if o.read != noPart {
			l.link(l.reading(o, k), p, l.tree.BlockWeight(l.block))
		}
	}
}

// link asks coalescing to join two parts, if they can have one slot.
func (l *lowerer) link(src, dst part, weight int64) {
	if a, b := &l.parts[src], &l.parts[dst]; a.defined > 0 && a.bytes == b.bytes {
		link := scratch.Push(&l.links)
		link.A, link.NameA = int32(src), l.f.Values[a.value].Variable
		link.B, link.NameB = int32(dst), l.f.Values[b.value].Variable
		link.Weight = weight * int64(max(1, min(b.bytes/4, 1<<12)))
	}
}

// followPasses counts an argument as read only if its parameter is, so that parameters that feed nothing but each other are dead together.
func (l *lowerer) followPasses() {
	for _, p := range l.params {
		if l.parts[p].uses > 0 {
			l.work = append(l.work, p)
		}
	}
	for len(l.work) > 0 {
		param := scratch.Pop(&l.work)
		to := l.parts[param].block
		for _, e := range l.graph.In(to) {
			from := l.graph.Edges[e].From
			if !l.reaches(from) {
				continue
			}
			arg := l.argument(e, param)
			info := &l.parts[arg]
			if info.defined <= 0 {
				continue
			}
			l.track(arg)
			l.live.Use(int32(arg), from, l.live.End(from)+1)
			l.link(arg, param, l.tree.EdgeWeight(&l.graph.Edges[e]))
			if info.is(isParam) && info.uses == 0 {
				l.work = append(l.work, arg)
			}
			info.uses++
			info.lastUse = max(info.lastUse, l.blocks[from].end)
		}
	}
	l.params = slices.DeleteFunc(l.params, func(p part) bool {
		if info := &l.parts[p]; info.uses == 0 {
			info.group = noPart
		}
		return l.parts[p].group == noPart
	})
}
