package regalloc

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// moment counts parameter lists and instructions in the order of the walk.
type moment int32

// An instruction has a point before it, an early point and a late point. What it reads early is live up to
// the early one, and what it reads late up to the late one. What survives it is live at the point after that.
const pointsPerInstr = 3

const (
	tripCount = 8       // how often a loop is taken to go round
	maxWeight = 1 << 30 // weights stay within its reach of 1, however deep the nesting
)

// flow is one control-flow graph of a function, the lanes' or the wave's, and the order
// of the walk: the dominator tree's pre-order, with the blocks of each loop drawn together.
type flow struct {
	// graph has blocks and edges alone. Its blocks are as long as gives each
	// instruction its points, and the edges one point after those.
	graph   ir.Func
	tree    dom.Tree
	order   []Block
	blocks  []block
	edges   []edge // by edge of the graph
	loops   []loop
	stated  bool // the function has frequencies
	tangled bool // an edge leads backwards, other than within a loop to its start

	targets  []int32
	incoming graph.Lists
	nest     []dom.LoopID
}

type block struct {
	index      int32 // in the order; -1 if unreachable
	start, end moment
	point      reach.Point // of its parameters
	weight     float32
	loop       *loop // the innermost around it, or nil
	reads      Span  // of function.reads
}

type edge struct {
	source int32 // in Func.Edges
	weight float32
}

type loop struct {
	first, blocks     int32 // its run of the order
	placed            int32
	parent, outermost *loop
	start, end        moment
	height            int32 // 0 for an innermost loop

	firstCall moment
	calls     float32 // the weight of its blocks that call
	widest    *clobberLayout
}

// build makes the graph of the edges that one side takes.
func (fl *flow) build(f *Func, side EdgeKind) {
	g := &fl.graph
	g.Name, g.Blocks, g.Edges = f.Name, scratch.Sized(g.Blocks, len(f.Blocks)), scratch.Empty(g.Edges, len(f.Edges))
	fl.edges, fl.targets, fl.stated = scratch.Empty(fl.edges, len(f.Edges)), scratch.Empty(fl.targets, len(f.Edges)), false
	for b := range f.Blocks {
		def, first := &f.Blocks[b], int32(len(g.Edges))
		for e := def.Edges.Start; e < def.Edges.End; e++ {
			if in := &f.Edges[e]; in.Kind == BothEdge || in.Kind == side {
				g.Edges = append(g.Edges, ir.Edge{From: Block(b), To: in.To, Args: in.Args})
				fl.edges = append(fl.edges, edge{source: e})
				fl.targets = append(fl.targets, int32(in.To))
			}
		}
		g.Blocks[b].Edges = Span{Start: first, End: int32(len(g.Edges))}
		g.Blocks[b].Instrs.End = pointsPerInstr*int32(def.Instrs.Len()) + 1
		g.Blocks[b].Params, g.Blocks[b].Frequency = def.Params, def.Frequency
		fl.stated = fl.stated || def.Frequency != 0
	}
	fl.incoming.Group(len(f.Blocks), fl.targets)
	g.Incoming = fl.incoming.Items
	for b := range g.Blocks {
		g.Blocks[b].Incoming = Span{Start: fl.incoming.Start[b], End: fl.incoming.Start[b+1]}
	}
	fl.tree.Compute(g)
	fl.orderBlocks(f)
	fl.weigh()
}

func (fl *flow) orderBlocks(f *Func) {
	tree := &fl.tree
	fl.loops = scratch.Filled(fl.loops, len(tree.Loops), loop{first: -1})
	fl.blocks = scratch.Filled(fl.blocks, len(f.Blocks), block{index: -1})
	for _, b := range tree.Order {
		if id := tree.LoopOf(b); id != dom.NoLoop {
			fl.blocks[b].loop = &fl.loops[id]
			fl.loops[id].blocks++
		}
	}
	for id, inner := range tree.Loops {
		if inner.Parent != dom.NoLoop {
			outer := &fl.loops[inner.Parent]
			fl.loops[id].parent = outer
			outer.blocks += fl.loops[id].blocks
			outer.height = max(outer.height, fl.loops[id].height+1)
		}
	}
	fl.order = scratch.Sized(fl.order, len(tree.Order))
	var outside loop
	for _, b := range tree.Order {
		fl.order[fl.enclosing(b, &outside).take(1)] = b
	}
	now := moment(1)
	for i, b := range fl.order {
		info := &fl.blocks[b]
		info.index, info.start, info.end = int32(i), now, now+moment(f.Blocks[b].Instrs.Len())
		now = info.end + 1
	}
	for i := len(fl.loops) - 1; i >= 0; i-- {
		l := &fl.loops[i]
		l.outermost = l
		if l.parent != nil {
			l.outermost = l.parent.outermost
		}
		l.start = fl.blocks[fl.order[l.first]].start
		l.end = fl.blocks[fl.order[l.first+l.blocks-1]].end + 1
	}
}

// firstEarly returns the early point of the block's first instruction.
func (b *block) firstEarly() reach.Point { return b.point + 2 }

// take returns the start of the next n places in the loop's run.
func (l *loop) take(n int32) int32 {
	l.placed += n
	return l.first + l.placed - n
}

func (l *loop) holds(at moment) bool { return at >= l.start && at < l.end }

// enclosing returns the innermost loop of b, having given it and those around it their runs.
func (fl *flow) enclosing(b Block, outside *loop) *loop {
	id := fl.tree.LoopOf(b)
	for ; id != dom.NoLoop && fl.loops[id].first < 0; id = fl.tree.Loops[id].Parent {
		fl.nest = append(fl.nest, id)
	}
	if id != dom.NoLoop {
		outside = &fl.loops[id]
	}
	for len(fl.nest) > 0 {
		inner := &fl.loops[scratch.Pop(&fl.nest)]
		inner.first = outside.take(inner.blocks)
		outside = inner
	}
	return outside
}

// loopOf returns the innermost loop of b, or nil.
func (fl *flow) loopOf(b Block) *loop { return fl.blocks[b].loop }

// headed returns the loop that b starts, or nil.
func (fl *flow) headed(b Block) *loop {
	if l := fl.loopOf(b); l != nil && l.first == fl.blocks[b].index {
		return l
	}
	return nil
}

func (fl *flow) reaches(b Block) bool { return fl.blocks[b].index >= 0 }

func (fl *flow) weight(b Block) float32 { return fl.blocks[b].weight }

// weigh estimates how often each block and edge runs, unless the function states it.
func (fl *flow) weigh() {
	fl.blocks[ir.Entry].weight, fl.tangled = 1, false
	for _, b := range fl.order {
		info, edges := &fl.blocks[b], fl.graph.Blocks[b].Edges
		if fl.headed(b) != nil {
			info.weight *= tripCount
		}
		limit := float32(uint64(1) << min(3*fl.tree.LoopDepth(b), 30))
		info.weight = min(max(info.weight, 1.0/maxWeight), limit)
		if fl.stated {
			info.weight = float32(fl.tree.BlockWeight(b))
		}
		total := float32(0)
		for e := edges.Start; e < edges.End; e++ {
			fl.edges[e].weight = fl.share(&fl.graph.Edges[e])
			total += fl.edges[e].weight
		}
		for e := edges.Start; e < edges.End; e++ {
			// The conversion keeps machines that fuse a multiplication with an addition from getting other weights.
			fl.edges[e].weight = float32(fl.edges[e].weight * (info.weight / total))
			if to := &fl.blocks[fl.graph.Edges[e].To]; to.index > info.index {
				to.weight += fl.edges[e].weight
			} else if l := fl.headed(fl.graph.Edges[e].To); l == nil || !l.holds(info.start) {
				fl.tangled = true
			}
		}
	}
}

// share returns how likely an edge is beside the others of its block.
func (fl *flow) share(e *ir.Edge) float32 {
	switch l := fl.loopOf(e.From); {
	case fl.stated:
		return float32(fl.tree.EdgeWeight(e))
	case l != nil && l.holds(fl.blocks[e.To].start):
		return tripCount - 1
	}
	return 1
}

// noteCall records the first call of a block in its loop.
func (l *loop) noteCall(at moment, weight float32, clobber *clobberLayout) {
	if l.widest == nil || at < l.firstCall {
		l.firstCall = at
	}
	if l.widest == nil || clobber.size > l.widest.size {
		l.widest = clobber
	}
	l.calls += weight
}

// passCallsOutwards gives each loop the calls of those within it.
func (fl *flow) passCallsOutwards() {
	for id := range fl.loops {
		if inner := &fl.loops[id]; inner.parent != nil && inner.widest != nil {
			inner.parent.noteCall(inner.firstCall, inner.calls, inner.widest)
		}
	}
}

// inherits reports whether b starts as its one predecessor ends, so that their edge has nothing to do.
func (fl *flow) inherits(b Block) bool {
	return fl.graph.Blocks[b].Incoming.Len() == 1 && fl.graph.Blocks[b].Params.Len() == 0
}
