package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

const (
	maxTraced   = 400 // the steps and edges that one search looks at, which keeps the pass linear
	maxPartners = 6   // the earlier moves that one is tried with
	maxApart    = 512 // the other moves between two that are tried together
)

// hoister finds moves with the same two ends in different places. It drops one whose registers are still equal
// from the others, and makes one in a common dominator for two. Such moves come from a value that
// many phis take while it lives on.
//
// Both rest on one search, backwards from a move: that on every path the registers were made equal, and neither has been written since.
type hoister struct {
	*function
	trace    *trace
	cleaner  *cleaner
	sets     *setArena
	hasWaves bool

	sites    []moveSite
	latest   map[ends]int32 // 1 + the last of the sites that has them
	lastEnd  []int32        // by block: 1 + the last of the steps that were hoisted to its end
	earlier  []int32        // by hoisted step: likewise, the one before it
	hoisted  int32          // the first of those in the trace
	keptIn   []uint64       // by block, a set: the registers that a dropped move has made live at its start
	fleeting set            // lost in ways that the trace does not show: scratch, and what a clobber trims

	visited []int32 // by block: the stamp of the last search that went through all of it
	stamp   int32
	open    []Block // whose starts the search has reached
	budget  int
}

// moveSite is a move, or a remake, and where it is.
type moveSite struct {
	ends
	step     int32
	block    Block
	edge     int32 // of the graph, which leaves that block; -1 for a step in the block
	previous int32 // 1 + the site before it with the same ends
}

// ends are a move's registers. For a remake, the source is its part, negated.
type ends struct{ dst, src place }

func (h *hoister) hoist(s *side) {
	h.function, h.trace, h.cleaner, h.sets = &s.function, &s.trace, &s.cleaner, &s.sets
	h.lastEnd, h.keptIn, h.hoisted = h.lastEnd[:0], h.keptIn[:0], h.trace.here()
	if len(h.order) == 1 || !tuning.On(tuning.HoistMoves) {
		return
	}
	h.sites, h.latest = h.sites[:0], scratch.Emptied(h.latest)
	h.hasWaves = slices.ContainsFunc(h.layout.files, func(f fileLayout) bool { return f.Uniform })
	for _, b := range h.order {
		h.visitAll(h.trace.inBlock[b], b, -1)
		for e := h.graph.Blocks[b].Edges.Start; e < h.graph.Blocks[b].Edges.End; e++ {
			if steps := h.trace.onEdge[e]; steps.Len() > 0 {
				h.visitAll(steps, b, e)
			}
		}
	}
}

func (h *hoister) visitAll(steps Span, b Block, edge int32) {
	var run *step
	for i := steps.Start; i < steps.End; i++ {
		switch s := &h.trace.steps[i]; {
		case s.kind == runStep:
			run = s
		case s.kind != moveStep || !h.layout.isRegister(s.dst) || s.src >= h.layout.firstHome():
		case s.src == nowhere && !h.hasWaves: // only a wave runs both of two arms, and would gain
		default:
			site := moveSite{ends: h.endsOf(s), step: i, block: b, edge: edge}
			previous, isRepeated := h.latest[site.ends]
			// Most moves come straight after a write of one of their registers, and so have to stay.
			if run == nil || !h.trace.runWrites(run, s.dst) && !h.trace.runWrites(run, s.src) {
				site.previous = previous
				previous = h.visit(site, isRepeated)
			}
			h.latest[site.ends] = previous
		}
	}
}

func (h *hoister) endsOf(s *step) ends {
	if s.src == nowhere {
		return ends{s.dst, -place(s.from)}
	}
	return ends{s.dst, s.src}
}

func (h *hoister) prepare() {
	if len(h.lastEnd) > 0 {
		return
	}
	h.lastEnd, h.visited = scratch.Zeroed(h.lastEnd, len(h.blocks)), scratch.Zeroed(h.visited, len(h.blocks))
	h.keptIn = scratch.Zeroed(h.keptIn, len(h.blocks)*h.layout.words)
	h.earlier, h.stamp = h.earlier[:0], 0
	h.fleeting = h.sets.clone(h.layout.scratch)
	lost := h.sets.empty()
	for _, clobber := range h.layout.clobbers {
		lost.difference(clobber.wide, clobber.narrow)
		h.fleeting.addAll(lost)
	}
}

func (h *hoister) keptAt(b Block) set { return h.keptIn[int(b)*h.layout.words:][:h.layout.words] }

// isLiveAt reports whether anything may read what r holds at the start of b.
func (h *hoister) isLiveAt(b Block, r place) bool {
	return h.cleaner.readAt(b).has(r) || len(h.keptIn) > 0 && h.keptAt(b).has(r)
}

// visit drops a move, or merges it with earlier ones with the same ends. It returns the last of those that are then left.
func (h *hoister) visit(site moveSite, isRepeated bool) int32 {
	if isRepeated {
		h.prepare()
		if h.fleeting.has(site.dst) || h.fleeting.has(site.src) {
			return 0
		}
		if h.search(ir.NoBlock, site) {
			h.drop(site)
			return site.previous
		}
	}
	oldest := int32(max(0, len(h.sites)-maxApart))
	for link, tries := &site.previous, 0; *link > oldest && tries < maxPartners; tries++ {
		if other := &h.sites[*link-1]; h.merge(other, &site) {
			*link = other.previous
		} else {
			link = &other.previous
		}
	}
	h.sites = scratch.Append(h.sites, site)
	return int32(len(h.sites))
}

// drop drops the moves that the last search started from.
func (h *hoister) drop(sites ...moveSite) {
	for _, site := range sites {
		h.trace.steps[site.step].kind = droppedStep
		for _, b := range h.open {
			h.keptAt(b).add(site.dst)
		}
	}
}

// merge makes one move for two, before the terminator of the nearest block that dominates both. That takes the place of b.
func (h *hoister) merge(a, b *moveSite) bool {
	top := h.tree.Common(a.block, b.block)
	if top == a.block && a.edge < 0 || top == b.block && b.edge < 0 || !h.isWorthwhile(top, *a, *b) || !h.isFreeAtEnd(top, *a) || !h.search(top, *a, *b) {
		return false
	}
	joint := h.trace.steps[a.step]
	joint.instr, joint.to = int32(h.f.terminator(top)), joint.from
	if info := &h.parts[joint.from]; joint.src != nowhere && (joint.from != h.trace.steps[b.step].from || info.block < 0 || !h.tree.Dominates(info.block, top)) {
		joint.from, joint.to = noPart, noPart
	}
	h.drop(*a, *b)
	b.step, b.block, b.edge = h.trace.here(), top, -1
	h.trace.steps = append(h.trace.steps, joint)
	h.earlier = append(h.earlier, h.lastEnd[top])
	h.lastEnd[top] = h.trace.here()
	return true
}

// isWorthwhile reports whether one move in top is taken to run no more often than two.
// A wave runs an arm if any lane takes it, so there only loops count.
func (h *hoister) isWorthwhile(top Block, a, b moveSite) bool {
	if h.side != BothEdge {
		return h.tree.LoopDepth(top) <= max(h.depthOf(a), h.depthOf(b))
	}
	return h.weight(top) <= h.weightOf(a)+h.weightOf(b)
}

func (h *hoister) depthOf(site moveSite) int {
	if site.edge < 0 {
		return h.tree.LoopDepth(site.block)
	}
	return min(h.tree.LoopDepth(site.block), h.tree.LoopDepth(h.graph.Edges[site.edge].To))
}

func (h *hoister) weightOf(site moveSite) float32 {
	if site.edge < 0 {
		return h.weight(site.block)
	}
	return h.edges[site.edge].weight
}

// isFreeAtEnd reports whether a move before b's terminator would spoil nothing, and outlast that.
func (h *hoister) isFreeAtEnd(b Block, site moveSite) bool {
	last := h.f.terminator(b)
	if h.f.Instrs[last].Clobber != NoClobber || h.names(h.trace.locs, last, site.dst, false) || h.names(h.trace.locs, last, site.src, true) {
		return false
	}
	for e := h.graph.Blocks[b].Edges.Start; e < h.graph.Blocks[b].Edges.End; e++ {
		if h.isLiveOn(e, site.dst) {
			return false
		}
	}
	return true
}

// isLiveOn reports whether anything may read what r holds as an edge is taken.
func (h *hoister) isLiveOn(e int32, r place) bool {
	for _, s := range slice(h.trace.steps, h.trace.onEdge[e]) {
		switch {
		case s.kind == droppedStep:
		case s.src == r || s.dst == r && s.kind == exchangeStep:
			return true
		case s.dst == r:
			return false
		}
	}
	return h.isLiveAt(h.graph.Edges[e].To, r)
}

// names reports whether an operand of an instruction, or with onlyResults a result, lies in r.
func (t *partTable) names(locs []Loc, instr int, r place, onlyResults bool) bool {
	operands := t.f.Instrs[instr].Operands
	for i := operands.Start; i < operands.End; i++ {
		if o := &t.f.Operands[i]; locs[i].IsReg() && (o.Writes || !onlyResults) {
			if first := t.layout.placeOf(locs[i]); first <= r && r < first+place(t.shapeOf(o.Value).size) {
				return true
			}
		}
	}
	return false
}

// finding is what a search finds in some steps.
type finding uint8

const (
	nothing finding = iota
	equal           // a step makes the registers equal, and none after it writes them
	spoilt
)

// search reports whether the registers of some moves are equal wherever those are. With a block
// as top, they count as equal at its end, and the moves themselves as gone.
func (h *hoister) search(top Block, sites ...moveSite) bool {
	h.stamp++
	h.open, h.budget = h.open[:0], maxTraced
	want := wanted{moveSite: sites[0], gone: [2]int32{sites[0].step, sites[len(sites)-1].step}}
	for _, site := range sites {
		want.bytes = max(want.bytes, h.bytesOf(&h.trace.steps[site.step]))
	}
	for _, site := range sites {
		if site.edge >= 0 && !h.backFromEdge(top, site.edge, site.step, &want) || site.edge < 0 && !h.backFromBlock(site.block, site.step, &want) {
			return false
		}
	}
	for i := 0; i < len(h.open); i++ {
		if h.open[i] == ir.Entry {
			return false
		}
		for _, e := range h.graph.In(h.open[i]) {
			if h.reaches(h.graph.Edges[e].From) && !h.backFromEdge(top, e, h.trace.onEdge[e].End, &want) {
				return false
			}
		}
	}
	return true
}

// wanted is what a search looks for.
type wanted struct {
	moveSite
	bytes int32
	gone  [2]int32 // steps to overlook
}

func (h *hoister) bytesOf(s *step) int32 {
	if s.from == noPart {
		return h.layout.shapes[h.layout.fileOf(s.dst).unit].bytes
	}
	return min(h.parts[s.from].bytes, h.parts[s.to].bytes)
}

// backFromEdge goes back from a step of an edge, and reports whether the search can go on.
func (h *hoister) backFromEdge(top Block, e, before int32, want *wanted) bool {
	h.budget--
	if start := h.trace.onEdge[e].Start; start < before {
		if found := h.scan(Span{Start: start, End: before}, want); found != nothing {
			return found == equal
		}
	}
	from := h.graph.Edges[e].From
	if from == top || h.visited[from] == h.stamp {
		return true
	}
	h.visited[from] = h.stamp
	return h.backFromBlock(from, h.trace.here(), want)
}

// backFromBlock is backFromEdge for a step of a block, or for any number past its last.
func (h *hoister) backFromBlock(b Block, before int32, want *wanted) bool {
	for at := h.lastEnd[b]; at != 0; at = h.earlier[at-1-h.hoisted] {
		if found := h.scan(Span{Start: at - 1, End: min(at, before)}, want); found != nothing {
			return found == equal
		}
	}
	steps := h.trace.inBlock[b]
	steps.End = min(steps.End, before)
	found := h.scan(steps, want)
	if found == nothing {
		h.open = append(h.open, b)
	}
	return found != spoilt
}

func (h *hoister) scan(steps Span, want *wanted) finding {
	for i := steps.End - 1; i >= steps.Start && h.budget > 0; i-- {
		h.budget--
		switch s := &h.trace.steps[i]; {
		case s.kind == droppedStep || i == want.gone[0] || i == want.gone[1]:
		case s.kind == runStep:
			if h.trace.runWrites(s, want.dst) || h.trace.runWrites(s, max(want.src, nowhere)) {
				return spoilt
			}
		case s.kind == moveStep && s.dst == want.dst && h.endsOf(s) == want.ends && h.bytesOf(s) >= want.bytes:
			return equal
		case s.dst == want.dst || s.dst == want.src || s.kind == exchangeStep && (s.src == want.dst || s.src == want.src):
			return spoilt
		}
	}
	if h.budget <= 0 {
		return spoilt
	}
	return nothing
}
