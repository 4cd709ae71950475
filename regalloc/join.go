package regalloc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
)

// maxScannedHeight bounds how often an instruction is scanned for what its loops read.
const maxScannedHeight = 2

// joiner decides what the registers hold at the start of a block. It can afford
// to be hopeful: a move on an edge that nothing reads is dropped later.
type joiner struct {
	*progress
	chooser *chooser
	spiller *spiller

	header      *loop  // the loop that the block at hand starts, or nil
	params      []part // its live ones
	candidates  []candidate
	candidateOf []int32 // by part: 1 + index; all zero between blocks
	ranks       []rank
	counts      []int   // by file
	winner      []int32 // by register: the candidate with the most votes for it
	walked      []int32 // the edges into the block that the walk has been over
	agreed      set     // the registers in which those all have the same part
	won, free   set
}

// candidate is a part that may get a register.
type candidate struct {
	part    part
	reg     place   // where most of the edges have it
	lead    float32 // by how much
	edges   int32   // how many have it in a register, or would have to fetch it anyway
	dropped bool
}

type rank struct {
	need  distance
	index int
}

func (j *joiner) reset(s *side) {
	j.progress, j.chooser, j.spiller = &s.progress, &s.chooser, &s.spiller
	j.candidateOf = scratch.Zeroed(j.candidateOf, len(s.parts))
	j.winner = scratch.Sized(j.winner, len(s.layout.locs))
	j.agreed, j.won, j.free = s.sets.empty(), s.sets.empty(), s.sets.empty()
}

// join fills the registers for the start of the block at hand.
func (j *joiner) join() {
	b, regs := j.block, &j.regs
	j.header = j.headed(b)
	if j.loop != nil && j.header == nil {
		j.chooser.claimForLoop()
	}
	if j.inherits(b) {
		j.inherit(j.graph.In(b)[0])
		return
	}
	regs.entry[b] = state(len(regs.banks))
	j.nominate()
	if len(j.candidates) > 0 {
		j.dropSurplus()
		j.assignAll()
	}
	regs.arrive(b, j.agreed)
	for _, p := range j.params {
		j.trace.births[p] = regs.at[p]
	}
	if j.header != nil {
		j.chooser.claimForLoop()
	}
}

// inherit starts a block as its one predecessor ends. The two share that state, so it may list parts that are dead here.
func (j *joiner) inherit(e int32) {
	j.regs.entry[j.block] = j.regs.exit[j.graph.Edges[e].From]
	j.keep(e, j.layout.every)
}

// keep starts with what an edge brings in some registers, as far as that is of use.
func (j *joiner) keep(e int32, among set) {
	regs, from := &j.regs, j.graph.Edges[e].From
	regs.restore(regs.exit[from], among)
	if from == regs.left && j.graph.Blocks[from].Edges.Len() == 1 { // then only its arguments can have died
		for _, pass := range slice(j.passes, j.passesOf[e]) {
			if regs.at[pass.arg] != nowhere && !j.worthKeeping(pass.arg) {
				regs.release(pass.arg)
			}
		}
		return
	}
	for i, held := range regs.held {
		if held == 0 {
			continue
		}
		holders := (*[64]part)(regs.holder[64*i:])
		for word := j.doubtful(holders, held); word != 0; word &= word - 1 {
			if p := holders[bits.TrailingZeros64(word)]; !j.worthKeeping(p) {
				regs.release(p)
			}
		}
	}
}

// doubtful returns those of some registers whose parts are not plainly of use. It makes no call, so that its loop stays in registers.
func (j *joiner) doubtful(holders *[64]part, among uint64) (doubtful uint64) {
	parts, at, wanted := j.parts, j.blocks[j.block].point, min(j.now+1, j.round)
	for ; among != 0; among &= among - 1 {
		info := &parts[holders[bits.TrailingZeros64(among)&63]]
		if info.isSurelyLive(at) && at > info.birth || info.kind == Remade && info.lastUse >= wanted {
			continue
		}
		doubtful |= among & -among
	}
	return doubtful
}

// nominate lists the parameters, and what the edges that have been walked hold.
func (j *joiner) nominate() {
	j.candidates, j.params = j.candidates[:0], j.params[:0]
	for _, param := range j.f.Params(j.block) {
		for p, end := j.partsOf(param); p < end; p++ {
			if info := &j.parts[p]; info.group != noPart && !info.is(j.foreign) {
				j.params = append(j.params, p)
				j.spiller.spills[p].atHome = true
				if info.file != noFile {
					j.candidate(p)
				}
			}
		}
	}
	j.walked = j.walked[:0]
	for _, e := range j.graph.In(j.block) {
		if from := j.blocks[j.graph.Edges[e].From].index; from >= 0 && from < j.blocks[j.block].index {
			j.walked = append(j.walked, e)
		}
	}
	clear(j.agreed)
	if len(j.walked) > 0 {
		j.keepAgreed()
	} else {
		j.regs.releaseAll()
	}
	for _, e := range j.walked {
		j.poll(e)
	}
	if j.header != nil && tuning.On(tuning.HoistReloads) {
		j.nominateInvariants()
	}
	kept := j.candidates[:0]
	for i := range j.candidates {
		c := &j.candidates[i]
		j.candidateOf[c.part] = 0
		if j.header != nil || int(c.edges) == len(j.walked) || j.worthFetching(c) {
			kept = append(kept, *c)
		}
	}
	j.candidates = kept
}

// keepAgreed leaves in place what all edges have in one register, which is most, and spares that the vote.
func (j *joiner) keepAgreed() {
	last := j.walked[len(j.walked)-1]
	if j.header == nil {
		copy(j.agreed, j.limits.usable)
		for _, e := range j.walked[:len(j.walked)-1] {
			j.regs.agree(j.agreed, j.regs.exit[j.graph.Edges[last].From], j.regs.exit[j.graph.Edges[e].From])
		}
	}
	j.keep(last, j.agreed)
	copy(j.agreed, j.regs.held)
}

// worthFetching reports whether a candidate should be loaded on those edges of a join that lack it.
func (j *joiner) worthFetching(c *candidate) bool {
	if info := &j.parts[c.part]; j.limits.files[info.file].fits {
		return info.group != noPart
	}
	return c.edges > 0 && tuning.On(tuning.MergeStates) && j.nextUse(c.part) < loopExit
}

func (j *joiner) candidate(p part) *candidate {
	if j.candidateOf[p] == 0 {
		scratch.Push(&j.candidates).part = p
		j.candidateOf[p] = int32(len(j.candidates))
	}
	return &j.candidates[j.candidateOf[p]-1]
}

// poll counts what the registers hold at the start of an edge.
func (j *joiner) poll(e int32) {
	exit, weight := j.regs.exit[j.graph.Edges[e].From], j.edges[e].weight
	for p, r := range j.regs.bindings(exit, j.agreed) {
		if j.candidateOf[p] != 0 && j.parts[p].block != j.block || j.worthKeeping(p) {
			j.vote(p, r, weight)
		}
	}
	for _, pass := range slice(j.passes, j.passesOf[e]) {
		if j.candidateOf[pass.param] == 0 {
			continue
		}
		arg, reg := &j.parts[pass.arg], nowhere
		if arg.uses > 0 {
			reg = j.regs.find(exit, pass.arg, j.chooser.lastOf(arg.group))
		}
		if reg != nowhere {
			j.vote(pass.param, reg, weight)
		} else if arg.group != j.parts[pass.param].group {
			j.candidate(pass.param).edges++
		}
	}
}

// vote is a step of Boyer and Moore's majority vote. A register that p has claimed wins a tie.
func (j *joiner) vote(p part, r place, weight float32) {
	c := j.candidate(p)
	c.edges++
	if g := j.parts[p].group; g != noPart && j.chooser.claim[r] == g {
		weight = float32(weight * 1.125)
	}
	switch {
	case r == c.reg:
		c.lead += weight
	case weight > c.lead:
		c.reg, c.lead = r, weight-c.lead
	default:
		c.lead -= weight
	}
}

// nominateInvariants adds the parts from outside a loop that it reads.
func (j *joiner) nominateInvariants() {
	last := j.block
	if j.header.height <= maxScannedHeight {
		last = j.order[j.header.first+j.header.blocks-1]
	}
	parts, start := j.parts, j.header.start
	for _, r := range j.reads[j.blocks[j.block].reads.Start:j.blocks[last].reads.End] {
		if r.loc >= 0 && parts[r.part].defined < start && j.candidateOf[r.part] == 0 && j.worthKeeping(r.part) {
			j.candidate(r.part)
		}
	}
}

// dropSurplus keeps as many candidates of each file as there are registers, those needed soonest.
func (j *joiner) dropSurplus() {
	j.counts = scratch.Zeroed(j.counts, len(j.layout.files))
	for i := range j.candidates {
		j.counts[j.parts[j.candidates[i].part].file]++
	}
	for file, count := range j.counts {
		if count == 0 {
			continue
		}
		j.free.intersection(j.agreed, j.limits.ofFile(FileID(file)))
		if room := j.limits.files[file].places; count+j.free.count() > room {
			for r := range j.free.all {
				j.reopen(r)
			}
			j.dropFurthest(FileID(file), room)
		}
	}
}

// reopen makes a candidate of the part that the edges agree on in a register.
func (j *joiner) reopen(r place) {
	p := j.regs.holder[r]
	j.regs.release(p)
	j.agreed.remove(r)
	j.candidates = append(j.candidates, candidate{part: p, reg: r, lead: j.weight(j.block)})
}

func (j *joiner) dropFurthest(file FileID, room int) {
	j.ranks = j.ranks[:0]
	for i := range j.candidates {
		if p := j.candidates[i].part; j.parts[p].file == file {
			j.ranks = append(j.ranks, rank{j.spiller.need(p), i})
		}
	}
	slices.SortFunc(j.ranks, func(a, b rank) int { return cmp.Or(cmp.Compare(a.need, b.need), a.index-b.index) })
	for _, rank := range j.ranks[room:] {
		c := &j.candidates[rank.index]
		if c.reg != nowhere {
			j.spiller.withdraw(c.part, c.reg)
		}
		c.dropped = true
	}
	j.candidates = slices.DeleteFunc(j.candidates, func(c candidate) bool { return c.dropped })
}

// assignAll gives each candidate a register: its own if no other has more votes for that, else its hint, else any.
func (j *joiner) assignAll() {
	j.followPlan()
	clear(j.won)
	for i, c := range j.candidates {
		if j.regs.at[c.part] == nowhere && j.mayKeep(c.part, c.reg) && (!j.won.has(c.reg) || c.lead > j.candidates[j.winner[c.reg]].lead) {
			j.winner[c.reg] = int32(i)
			j.won.add(c.reg)
		}
	}
	for r := range j.won.all {
		j.assign(j.candidates[j.winner[r]].part, r)
	}
	for _, c := range j.candidates {
		if j.regs.at[c.part] == nowhere && j.findFree(c.part) {
			if r := j.chooser.hint(c.part, j.free); r != nowhere {
				j.assign(c.part, r)
			}
		}
	}
	for _, c := range j.candidates {
		switch {
		case j.regs.at[c.part] != nowhere:
		case j.findFree(c.part):
			j.assign(c.part, j.chooser.choose(c.part, j.free))
		default:
			j.spiller.withdraw(c.part, c.reg)
		}
	}
}

// followPlan gives the candidates the registers that are planned for them, also where the edges agree on another part.
func (j *joiner) followPlan() {
	planner := j.chooser.planner
	for i := 0; i < len(j.candidates) && len(planner.planned) > 0; i++ {
		p := j.candidates[i].part
		r := planner.of(p)
		if !planner.isFirm(p) || j.regs.held.has(r) && planner.of(j.regs.holder[r]) == r {
			continue
		}
		if j.regs.held.has(r) {
			j.reopen(r)
		}
		j.assign(p, r)
	}
}

func (j *joiner) mayKeep(p part, r place) bool {
	if j.header == nil || j.header.widest == nil && j.chooser.hazard(p) == nil {
		return j.limits.usable.has(r) && !j.regs.held.has(r)
	}
	return j.findFree(p) && j.free.has(r)
}

// findFree finds the registers that p may take, and reports whether there are any.
func (j *joiner) findFree(p part) bool {
	info := &j.parts[p]
	found := j.free.difference(j.limits.ofFile(info.file), j.regs.held)
	switch hazard := j.chooser.hazard(p); {
	case j.header == nil:
	case j.isLostToCalls(p):
		return j.free.difference(j.free, j.header.widest.spoils(info.bytes))
	case hazard != nil:
		j.free.avoid(hazard)
	}
	return found
}

// isLostToCalls reports whether the loop calls on most turns, and p would not be read before that.
// Unless it has a register that survives, it is better fetched where it is read than on the back edge.
func (j *joiner) isLostToCalls(p part) bool {
	if 2*j.header.calls <= j.weight(j.block) || !tuning.On(tuning.CallingLoops) || j.limits.files[j.parts[p].file].fits {
		return false
	}
	return j.parts[p].block != j.block || j.nextUse(p) > distance(j.header.firstCall-j.now)
}

func (j *joiner) assign(p part, r place) {
	j.chooser.assign(p, r)
	if j.parts[p].block == j.block {
		j.spiller.spills[p].atHome = false
	}
}
