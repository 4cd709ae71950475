package place

import (
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// moment counts parameters lists and instructions in the order of the walk.
type moment int32

const (
	tripCount = 8       // how often a loop is taken to go round
	maxWeight = 1 << 30 // weights stay within its reach of 1, however deep the nesting
)

// schedule is the order of the walk: the dominator tree's pre-order, with the blocks of each loop drawn together.
type schedule struct {
	blocks []block
	loops  []loop
	nest   []dom.LoopID
}

type block struct {
	index       int32 // in the order; -1 if unreachable
	start, end  moment
	point       reach.Point // of its parameters
	entry, exit ir.Span     // of registerFile.bindings
	steps       ir.Span     // of Placer.steps
}

type loop struct {
	first, blocks int32 // its run of the order
	placed        int32
	start, end    moment
	firstCall     moment
	calls         float32 // the weight of its blocks that call
	height        int32   // 0 for an innermost loop
}

func (l *loop) holds(at moment) bool { return at >= l.start && at < l.end }

func (p *Placer) orderBlocks() {
	tree := &p.core.Tree
	p.loops = scratch.Filled(p.loops, len(tree.Loops), loop{first: -1})
	for _, b := range tree.Order {
		if l := tree.LoopOf(b); l != dom.NoLoop {
			p.loops[l].blocks++
		}
	}
	for l := range tree.Loops {
		if parent := tree.Loops[l].Parent; parent != dom.NoLoop {
			p.loops[parent].blocks += p.loops[l].blocks
			p.loops[parent].height = max(p.loops[parent].height, p.loops[l].height+1)
		}
	}
	order := scratch.Sized(p.out.Order, len(tree.Order))
	var outside loop
	for _, b := range tree.Order {
		order[p.enclosing(b, &outside).take(1)] = b
	}
	p.out.Order, p.blocks = order, scratch.Filled(p.blocks, len(p.f.Blocks), block{index: -1})
	now := moment(0)
	for i, b := range order {
		end := now + moment(p.f.Blocks[b].Instrs.Len())
		p.blocks[b], now = block{index: int32(i), start: now, end: end, point: p.core.Live.Start(b)}, end+1
	}
	for i := range p.loops {
		l := &p.loops[i]
		l.start, l.end = p.blocks[order[l.first]].start, p.blocks[order[l.first+l.blocks-1]].end+1
	}
}

// take returns the start of the next n places in the loop's run.
func (l *loop) take(n int32) int32 {
	l.placed += n
	return l.first + l.placed - n
}

// enclosing returns the innermost loop of b, having given it and those around it their runs.
func (p *Placer) enclosing(b ir.Block, outside *loop) *loop {
	tree := &p.core.Tree
	l := tree.LoopOf(b)
	for ; l != dom.NoLoop && p.loops[l].first < 0; l = tree.Loops[l].Parent {
		p.nest = append(p.nest, l)
	}
	if l != dom.NoLoop {
		outside = &p.loops[l]
	}
	for len(p.nest) > 0 {
		inner := &p.loops[scratch.Pop(&p.nest)]
		inner.first, outside = outside.take(inner.blocks), inner
	}
	return outside
}

// loopOf returns the innermost loop of b, or nil.
func (p *Placer) loopOf(b ir.Block) *loop {
	if l := p.core.Tree.LoopOf(b); l != dom.NoLoop {
		return &p.loops[l]
	}
	return nil
}

// headed returns the loop that b starts, or nil.
func (p *Placer) headed(b ir.Block) *loop {
	if l := p.loopOf(b); l != nil && l.first == p.blocks[b].index {
		return l
	}
	return nil
}

// weighBlocks estimates how often each block and edge runs, unless the function states it.
func (p *Placer) weighBlocks() {
	f, out := p.f, &p.out
	out.InBlock, out.OnEdge = scratch.Zeroed(out.InBlock, len(f.Blocks)), scratch.Zeroed(out.OnEdge, len(f.Edges))
	out.InBlock[ir.Entry].Weight = 1
	stated := f.Blocks[ir.Entry].Frequency != 0
	for _, b := range out.Order {
		run, edges, l := &out.InBlock[b], f.Blocks[b].Edges, p.loopOf(b)
		if p.headed(b) != nil {
			run.Weight *= tripCount
		}
		limit := float32(min(maxWeight, uint64(1)<<min(3*p.core.Tree.LoopDepth(b), 63)))
		if run.Weight = min(max(run.Weight, 1.0/maxWeight), limit); stated {
			run.Weight = float32(p.core.Tree.BlockWeight(b))
		}
		total := float32(0)
		for e := edges.Start; e < edges.End; e++ {
			share := float32(1)
			if stated {
				share = float32(p.core.Tree.EdgeWeight(&f.Edges[e]))
			} else if l != nil && l.holds(p.blocks[f.Edges[e].To].start) {
				share = tripCount - 1
			}
			out.OnEdge[e].Weight, total = share, total+share
		}
		for e := edges.Start; e < edges.End; e++ {
			out.OnEdge[e].Weight = float32(out.OnEdge[e].Weight * (run.Weight / total))
			if to := f.Edges[e].To; p.blocks[to].index > p.blocks[b].index {
				out.InBlock[to].Weight += out.OnEdge[e].Weight
			}
		}
	}
}

func (p *Placer) weight(b ir.Block) float32 { return p.out.InBlock[b].Weight }

// liveInto reports whether v, which is no literal, is live on entry to b and not one of its parameters.
func (p *Placer) liveInto(v ir.Value, b ir.Block) bool {
	return p.values[v].block != b && p.liveAt(v, p.blocks[b].point)
}

// liveAt is Liveness.LiveAt, mostly without a search.
func (p *Placer) liveAt(v ir.Value, at reach.Point) bool {
	info := &p.values[v]
	return at >= info.birth && (at < info.firstGap || at < info.death && p.core.Live.LiveAt(v, at))
}

// isLiveParam reports whether an edge has anything to pass to a parameter.
func (p *Placer) isLiveParam(param, arg ir.Value) bool {
	return !p.isLiteral(param) && p.f.Values[arg].Kind != ir.Undef
}

// findCallCrossings marks the virtual registers that are live across a call.
func (p *Placer) findCallCrossings() {
	f, live := p.f, &p.core.Live
	before := scratch.Zeroed(p.byPoint, live.Points()+1) // the number of calls before each point
	for _, b := range p.out.Order {
		code := f.Code(b)
		for i := range code {
			if f.Instr(&code[i]).Clobbers {
				before[int(live.Start(b))+i+2] = 1
			}
		}
	}
	for at := range live.Points() {
		before[at+1] += before[at]
	}
	for v := range ir.Value(len(f.Values)) {
		if p.isLiteral(v) || !p.hasRegisters(v) {
			continue
		}
		for _, span := range live.Of(v) {
			if before[span.To] > before[span.From+1] {
				p.virtuals[p.values[v].virtual].crossesCall = true
			}
		}
	}
	p.byPoint = before
}

// lasting returns the registers in which v is safe from the calls that its virtual register crosses.
func (p *Placer) lasting(v ir.Value) mach.Set {
	if !p.isLiteral(v) && p.virtuals[p.values[v].virtual].crossesCall {
		return mach.Preserved(p.f.Bytes(v))
	}
	return ^mach.Set(0)
}
