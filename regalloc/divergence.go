package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// waveRoute finds the wave's edges in a function that only marks its divergent branches.
//
// The wave runs blocks in the order of their numbers. Lanes that it leaves behind wait at
// a later block, and it never passes a block where some may (the thread frontiers of Diamos
// and others, 2011). Lanes may wait at a block from the first edge that parts them from the wave
// on the way there, or from the start of a loop that this edge leaves, since they wait through its later rounds.
type waveRoute struct {
	f       *Func
	reached []bool
	loops   []loopRun
	inLoop  []int32    // by block: the innermost loop around it, or -1
	stops   [][2]Block // by block: the first two later ones where lanes may wait meanwhile, or NoBlock
	open    []Block    // by block: leads to the next block that lacks a stop
}

// loopRun is the blocks from a loop's header to the last with an edge back to it.
type loopRun struct {
	header, latch Block
	parent        int32
}

// routeWave gives the edges their kinds and adds the wave's, unless the caller has.
func (f *Func) routeWave() error {
	if !slices.ContainsFunc(f.Blocks, func(b BlockDef) bool { return b.Divergent }) ||
		slices.ContainsFunc(f.Edges, func(e Edge) bool { return e.Kind != BothEdge }) {
		return nil
	}
	if err := f.checkStructure(); err != nil {
		return err
	}
	r := waveRoute{f: f}
	r.findReached()
	if err := r.findLoops(); err != nil {
		return err
	}
	if err := r.findStops(); err != nil {
		return err
	}
	return r.addEdges()
}

func (r *waveRoute) out(b Block) []Edge { return slice(r.f.Edges, r.f.Blocks[b].Edges) }

func (r *waveRoute) findReached() {
	r.reached = make([]bool, len(r.f.Blocks))
	r.reached[0] = true
	for stack := []Block{0}; len(stack) > 0; {
		for _, edge := range r.out(scratch.Pop(&stack)) {
			if !r.reached[edge.To] {
				r.reached[edge.To] = true
				stack = append(stack, edge.To)
			}
		}
	}
}

func (r *waveRoute) findLoops() error {
	f := r.f
	latches := make([]Block, len(f.Blocks)) // by header; no loop holds block 0
	for _, edge := range f.Edges {
		if r.reached[edge.From] && edge.To <= edge.From {
			latches[edge.To] = max(latches[edge.To], edge.From)
		}
	}
	r.inLoop = make([]int32, len(f.Blocks))
	current := int32(-1)
	for b := range Block(len(f.Blocks)) {
		for current >= 0 && r.loops[current].latch < b {
			current = r.loops[current].parent
		}
		if latch := latches[b]; latch != 0 {
			if current >= 0 && latch > r.loops[current].latch {
				return f.errorAt(f.terminator(latch), nil, "its loop overlaps another; with divergent branches, number the blocks so that loops nest, or give the wave's edges")
			}
			r.loops = append(r.loops, loopRun{b, latch, current})
			current = int32(len(r.loops) - 1)
		}
		r.inLoop[b] = current
	}
	return nil
}

// findStops takes the blocks in order, since whether lanes wait at one depends only on those before it.
func (r *waveRoute) findStops() error {
	f := r.f
	sources := make([][]Block, len(f.Blocks)) // of forward edges, ascending
	r.open = make([]Block, len(f.Blocks)+1)
	for b := range Block(len(f.Blocks)) {
		r.open[b+1] = b + 1
		for _, edge := range r.out(b) {
			if r.reached[b] && edge.To > b {
				sources[edge.To] = append(sources[edge.To], b)
			}
		}
	}
	r.stops = scratch.Filled(nil, len(f.Blocks), [2]Block{ir.NoBlock, ir.NoBlock})
	for b, from := range sources {
		parts := slices.IndexFunc(from, func(source Block) bool { return f.Blocks[source].Divergent || r.stops[source][0] != ir.NoBlock })
		if parts < 0 {
			continue
		}
		r.addStop(r.startOfWait(from[parts], Block(b)), Block(b))
		if param := r.uniformParam(Block(b)); param != None && len(from) > 1 {
			return r.refuseParam(Block(b), param)
		}
	}
	return nil
}

func (r *waveRoute) startOfWait(source, target Block) Block {
	for l := r.inLoop[source]; l >= 0 && r.loops[l].latch < target; l = r.loops[l].parent {
		source = r.loops[l].header
	}
	return source
}

func (r *waveRoute) addStop(from, stop Block) {
	for b := r.nextOpen(from); b < stop; b = r.nextOpen(b + 1) {
		if stops := &r.stops[b]; stops[0] == ir.NoBlock {
			stops[0] = stop
		} else {
			stops[1], r.open[b] = stop, b+1
		}
	}
}

func (r *waveRoute) nextOpen(b Block) Block {
	for r.open[b] != b {
		r.open[b] = r.open[r.open[b]]
		b = r.open[b]
	}
	return b
}

func (r *waveRoute) uniformParam(b Block) Value {
	f, m := r.f, r.f.Machine
	for _, param := range f.Params(b) {
		if class := f.Values[param].Class; m.hasClass(class) && m.Files[m.Classes[class].File].Uniform {
			return param
		}
	}
	return None
}

func (r *waveRoute) refuseParam(b Block, param Value) error {
	return r.f.errorAt(int(r.f.Blocks[b].Instrs.Start), nil,
		"%s is a uniform parameter of a block where lanes that a divergent branch parted meet again", r.f.DescribeValue(param))
}

func (r *waveRoute) addEdges() error {
	f := r.f
	edges := make([]Edge, 0, 2*len(f.Edges))
	for b := range Block(len(f.Blocks)) {
		start := len(edges)
		edges = append(edges, r.out(b)...)
		stops, err := r.classify(b, edges[start:])
		if err != nil {
			return err
		}
		for _, stop := range stops {
			if stop == ir.NoBlock {
				continue
			}
			if param := r.uniformParam(stop); param != None {
				return r.refuseParam(stop, param)
			}
			first := int32(len(f.Lists))
			f.Lists = append(f.Lists, make([]Value, f.Blocks[stop].Params.Len())...)
			edges = append(edges, Edge{From: b, To: stop, Args: Span{Start: first, End: int32(len(f.Lists))}, Kind: WaveEdge})
		}
		f.Blocks[b].Edges = Span{Start: int32(start), End: int32(len(edges))}
	}
	f.Edges = edges
	return nil
}

// classify marks the edges of b that the wave cannot take, and returns the stops that it needs an
// edge to: the first, and the second if lanes go there, since it may skip a block where none waits.
func (r *waveRoute) classify(b Block, edges []Edge) (needed [2]Block, err error) {
	needed = [2]Block{ir.NoBlock, ir.NoBlock}
	stops := r.stops[b]
	if !r.reached[b] || stops[0] == ir.NoBlock {
		return needed, nil
	}
	leaves, arrives := len(edges) == 0, false
	for i := range edges {
		switch to := edges[i].To; {
		case to <= b && stops[0] <= r.loops[r.inLoop[to]].latch:
			return needed, r.f.errorAt(r.f.terminator(b), nil, "it goes round a loop in which other lanes may still wait; lead all ways round through one last block")
		case to <= b:
			leaves = true
		case to == stops[0]:
			arrives = true
		case to > stops[0]:
			edges[i].Kind, leaves = LaneEdge, true
			if to == stops[1] {
				needed[1] = to
			}
		}
	}
	if leaves && !arrives {
		needed[0] = stops[0]
	}
	return needed, nil
}
