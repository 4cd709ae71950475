// Package uniform finds what is the same for all the lanes that run a function together,
// and plans how they take its blocks where they disagree.
//
// The plan is Moll and Hack's partial linearisation (2018). Lanes that a branch sends to a later
// step wait there while the others run, and a branch on a uniform value stays a branch. The
// parameters of a block vary if lanes can come to it while others wait there, and what a loop
// computes varies after it if lanes can leave it in different rounds.
package uniform

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Options say what is known from outside.
type Options struct {
	Params []Shape
	// Steady reports whether lanes that load from one address in a global get the same value.
	Steady func(global int32) bool
}

// Analysis holds the shapes of a function's values, and the plan for each step. It reuses its memory from function to function.
type Analysis struct {
	Order
	Plans []Plan // by step

	options      Options
	shapes       []Shape      // by value
	roots        []ir.Value   // by pointer: the start of its chain of accesses
	divergent    []bool       // by loop: lanes may leave it in different rounds
	innermost    []dom.LoopID // by loop: itself or the nearest around it that is divergent
	exits        [][]Step     // by loop
	blended      []bool       // by block
	lists        []Step       // the memory of those in Plans
	counts       bool         // some parameter is Affine. If none is, only kinds are found
	anyDivergent bool
	changed      bool
	budget       int
}

const (
	// maxRounds is how often the analysis starts again before it gives up on everything that goes round a loop.
	maxRounds = 10
	// maxWaiting bounds the steps at which lanes may wait, on average over the function.
	maxWaiting = 64
)

// Compute reports false if f has an irreducible loop, or is so tangled that the plan would not be linear in its size.
func (a *Analysis) Compute(f *ir.Func, tree *dom.Tree, options Options) bool {
	if !a.Arrange(f, tree) {
		return false
	}
	a.options, a.Plans, a.blended = options, scratch.Sized(a.Plans, len(a.Steps)), scratch.Zeroed(a.blended, len(f.Blocks))
	a.shapes, a.roots = scratch.Zeroed(a.shapes, len(f.Values)), scratch.Sized(a.roots, len(f.Values))
	a.divergent, a.innermost = scratch.Zeroed(a.divergent, len(tree.Loops)), scratch.Sized(a.innermost, len(tree.Loops))
	a.seed()
	a.findExits()
	a.changed = true
	for round := 0; a.changed; round++ {
		if round == maxRounds {
			a.giveUpOnLoops()
		}
		if !a.sweep() {
			return false
		}
	}
	return true
}

func (a *Analysis) seed() {
	a.counts = slices.ContainsFunc(a.options.Params, func(s Shape) bool { return s.Kind == Affine })
	for v := range ir.Value(len(a.F.Values)) {
		a.roots[v] = v
		if def := &a.F.Values[v]; a.counts && def.Kind == ir.Const && def.Type == ir.I32 {
			a.shapes[v] = Shape{Kind: Uniform, Zeros: uint8(bits.TrailingZeros32(uint32(def.Bits))), Max: uint32(def.Bits)}
		} else if def.IsLiteral() {
			a.shapes[v] = Unknown
		}
	}
	for i, param := range a.F.Params(ir.Entry) {
		a.shapes[param] = a.options.Params[i]
	}
}

func (a *Analysis) giveUpOnLoops() {
	for id, loop := range a.Tree.Loops {
		a.divergent[id], a.blended[loop.Header] = true, true
	}
}

// sweep goes through the steps once, and reports whether the budget sufficed.
func (a *Analysis) sweep() bool {
	a.changed, a.budget = false, maxWaiting*(len(a.Steps)+len(a.F.Edges))
	a.anyDivergent = slices.Contains(a.divergent, true)
	for id, loop := range slices.Backward(a.Tree.Loops) {
		switch {
		case a.divergent[id]:
			a.innermost[id] = dom.LoopID(id)
		case loop.Parent == dom.NoLoop:
			a.innermost[id] = dom.NoLoop
		default:
			a.innermost[id] = a.innermost[loop.Parent]
		}
	}
	clear(a.Plans)
	a.lists = a.lists[:0]
	for at := range a.Last() {
		a.settle(at)
		if place := a.Steps[at]; place.Role == Body {
			a.shapeBlock(place.Block, at)
		}
		a.leave(at)
		if a.budget < 0 {
			return false
		}
	}
	return true
}

// Shape returns the shape of v where it is defined.
func (a *Analysis) Shape(v ir.Value) Shape { return a.shapes[v] }

// ShapeAt returns the shape of v for a step that reads it.
func (a *Analysis) ShapeAt(v ir.Value, at Step) Shape {
	if a.anyDivergent && a.Outlives(v, at) {
		return Any
	}
	return a.shapes[v]
}

// Outlives reports whether a step reads v after a loop that lanes may leave in different rounds.
func (a *Analysis) Outlives(v ir.Value, at Step) bool {
	def := &a.F.Values[v]
	if def.IsLiteral() || a.Tree.LoopOf(def.Block) == dom.NoLoop {
		return false
	}
	loop := a.innermost[a.Tree.LoopOf(def.Block)]
	return loop != dom.NoLoop && !a.loops[loop].holds(at)
}

// Converged reports whether all lanes come to a block together. For a loop's header, that is as they enter the loop.
func (a *Analysis) Converged(b ir.Block) bool {
	at := a.Of(b)
	if a.isHeader(b) {
		at--
	}
	return len(a.Plans[at].Waiting) == 0
}

// Diverges reports whether lanes may disagree on the branch that ends a step's block.
func (a *Analysis) Diverges(at Step) bool {
	in := a.F.Terminator(a.Steps[at].Block)
	return (in.Op == ir.OpBr || in.Op == ir.OpSwitch) && a.ShapeAt(a.F.Args(in)[0], at).Kind != Uniform
}
