// Package fission turns the code of one invocation, or of one subgroup, into that of a whole workgroup.
//
// It cuts the function at its barriers into regions, and puts a loop over the workgroup round each:
//
//	a = xs[i]; barrier; ys[i] = a      for i { slot[i] = xs[i] }; for i { ys[i] = slot[i] }
//
// No code is copied: a block that two regions lead to starts a region of its own. A value that another region reads is
// computed again there if that is cheap, and otherwise kept in a slot. Values that the coalescer gives one register share one.
//
// Where the whole workgroup provably goes from region to region together, as valid shaders nearly always do, a region
// jumps straight to the next and what is uniform stays in registers. Otherwise each invocation
// records where it goes on, and a scheduler runs a barrier's region only when no other is wanted.
package fission

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Options describe the workgroup.
type Options struct {
	Size  int // its invocations
	Lanes int // how many of them the function runs: 1, or a subgroup
	// Steady reports whether a global stays the same throughout.
	Steady func(global int32) bool
	// Frame writes the result round the code for a workgroup, which it gets from a call of workgroup. That goes on
	// in the open block, and leaves one open. By then the frame must have defined all parameters of In but the first.
	Frame func(e *edit.Editor, workgroup func())
}

// Func returns t.In, which has no result, for a workgroup. Its first parameter numbers its first invocation,
// and goes. The others must be the same for the whole workgroup. But for its Names, the result lasts until the next call.
func Func(ctx context.Context, t *pass.Thread, options Options) (*ir.Func, error) {
	s := pass.State[splitter](t)
	s.Options, s.Editor, s.types = options, &t.Editor, t.In.Module.Types
	s.rounds, s.index = (options.Size+options.Lanes-1)/options.Lanes, t.In.Params(ir.Entry)[0]
	write := s.writeWhole
	if s.rounds > 1 && slices.ContainsFunc(s.In.Instrs, isBarrier) {
		s.endBlocksAtBarriers()
		s.findRegions(pass.State[uniform.Analysis](t))
		if err := s.findSlots(ctx, pass.State[coalesce.Context](t)); err != nil {
			return nil, err
		}
		write = s.writeRegions
	}
	s.Recycle(&s.latest)
	s.Begin(len(s.In.Instrs)/2 + 64)
	s.Frame(s.Editor, write)
	f := s.Finish()
	s.latest = *f
	return f, s.Err
}

type splitter struct {
	Options
	*edit.Editor
	types  *ir.Types
	rounds int      // of a loop over the workgroup
	index  ir.Value // the first parameter
	latest ir.Func  // the result, whose memory the next one gets

	analysis *uniform.Analysis // nil if the regions need the scheduler
	order    []ir.Block        // the reverse post-order
	heads    []bool            // by block
	regions  []region
	regionOf []int32     // by block; -1 if it is unreachable
	members  graph.Lists // by region: places in order
	keys     []int32

	keeper
	writer
}

// region is the blocks that are reached from its head, and only from there, with no barrier in between.
type region struct {
	head    ir.Block
	resumes bool     // its head follows a barrier
	cycles  bool     // it has an edge to its own head
	start   ir.Block // in the result
}

func isBarrier(in ir.Instr) bool { return in.Op == ir.OpBarrier }

// endBlocksAtBarriers makes each barrier the last instruction before a jump to a block of its own.
func (s *splitter) endBlocksAtBarriers() {
	e := s.Editor
	if barriersEndBlocks(e.In) {
		return
	}
	e.Begin(len(e.In.Instrs) / 16)
	for in := range e.Instrs() {
		e.Copy(in)
		if isBarrier(*in) {
			rest := e.NewBlock()
			e.Jump(rest)
			e.Open(rest)
		}
	}
	e.Read(e.Finish())
}

func barriersEndBlocks(f *ir.Func) bool {
	for b := range ir.Block(len(f.Blocks)) {
		code := f.Code(b)
		i := slices.IndexFunc(code, isBarrier)
		if i >= 0 && (code[i+1].Op != ir.OpJump || len(f.In(f.Out(b)[0].To)) > 1) {
			return false
		}
	}
	return true
}

func (s *splitter) endsInBarrier(b ir.Block) bool {
	code := s.In.Code(b)
	return len(code) > 1 && isBarrier(code[len(code)-2])
}

func (s *splitter) findRegions(analysis *uniform.Analysis) {
	f, tree := s.In, s.Tree()
	s.order = scratch.Sized(s.order, len(tree.Order))
	for _, b := range tree.Order {
		s.order[tree.ReversePostorder(b)] = b
	}
	params := slices.Repeat([]uniform.Shape{uniform.Unknown}, len(f.ParamTypes))
	params[0] = uniform.Any
	if analysis.Compute(f, tree, uniform.Options{Params: params, Steady: s.Steady}) {
		s.analysis = analysis
		s.weighValues()
		for _, peel := range []bool{true, false} {
			s.findHeads(peel)
			s.group()
			if !slices.ContainsFunc(s.regions, func(r region) bool { return !analysis.Converged(r.head) }) {
				return
			}
		}
	}
	s.analysis = nil
	s.weighValues()
	s.findHeads(false)
	s.group()
}

func (s *splitter) isScheduled() bool { return s.analysis == nil }

// blocks yields those of the region at hand.
func (s *splitter) blocks(yield func(ir.Block) bool) {
	for _, i := range s.members.Of(s.region) {
		if !yield(s.order[i]) {
			return
		}
	}
}

// findHeads marks the blocks that must start a region. With peel, so do those
// after a head that only branches: a loop round them then need not repeat the test.
func (s *splitter) findHeads(peel bool) {
	s.heads = scratch.Zeroed(s.heads, len(s.In.Blocks))
	f, tree, order, heads := s.In, s.Tree(), s.order, s.heads
	heads[ir.Entry] = true
	for _, b := range order {
		if !s.endsInBarrier(b) {
			continue
		}
		heads[f.Out(b)[0].To] = true
		for loop := tree.LoopOf(b); loop != dom.NoLoop && !heads[tree.Loops[loop].Header]; loop = tree.Loops[loop].Parent {
			heads[tree.Loops[loop].Header] = true
		}
	}
	for i := 0; peel && i < len(order); i++ {
		b := order[i]
		if loop := tree.LoopOf(b); !heads[b] || len(f.Out(b)) < 2 || !s.isIdle(b) || loop != dom.NoLoop && !heads[tree.Loops[loop].Header] {
			continue
		}
		for _, edge := range f.Out(b) {
			heads[edge.To] = heads[edge.To] || len(f.In(edge.To)) == 1
		}
	}
}

// group gives each block the region of all that leads to it, and makes a head of one for which they differ.
func (s *splitter) group() {
	f, heads := s.In, s.heads
	s.regionOf, s.keys = scratch.Filled(s.regionOf, len(f.Blocks), -1), scratch.Sized(s.keys, len(s.order))
	// Only an irreducible loop takes a second round.
	for settled := false; !settled; {
		s.regions, settled = s.regions[:0], true
		for i, b := range s.order {
			r := s.commonRegion(b)
			if heads[b] || r < 0 {
				heads[b], r = true, int32(len(s.regions))
				s.regions = append(s.regions, region{head: b})
			}
			s.regionOf[b], s.keys[i] = r, r
		}
		for _, edge := range f.Edges {
			if from := s.regionOf[edge.From]; from >= 0 && from != s.regionOf[edge.To] && !heads[edge.To] {
				heads[edge.To], settled = true, false
			}
		}
	}
	s.members.Group(len(s.regions), s.keys)
	for _, edge := range f.Edges {
		if from := s.regionOf[edge.From]; from >= 0 {
			to := &s.regions[s.regionOf[edge.To]]
			to.resumes = to.resumes || s.endsInBarrier(edge.From)
			to.cycles = to.cycles || edge.To == to.head && !s.leaves(&edge)
		}
	}
}

// commonRegion returns that of all the blocks with a forward edge to b, or -1.
func (s *splitter) commonRegion(b ir.Block) int32 {
	tree, region := s.Tree(), int32(-1)
	for _, e := range s.In.In(b) {
		from := s.In.Edges[e].From
		switch {
		case !tree.Reachable(from) || tree.ReversePostorder(from) >= tree.ReversePostorder(b):
		case region >= 0 && region != s.regionOf[from]:
			return -1
		default:
			region = s.regionOf[from]
		}
	}
	return region
}

// leaves reports whether an edge ends a run of its region.
func (s *splitter) leaves(edge *ir.Edge) bool {
	return s.regionOf[edge.From] != s.regionOf[edge.To] || s.endsInBarrier(edge.From)
}
