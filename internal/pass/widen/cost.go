package widen

import (
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// Costs are in instructions.
const (
	splatCost = 0.5 // many are shared or hoisted
	guardCost = 2   // to keep an index in range
	splitCost = 10  // for an operation that the target has to do lane by lane
	callCost  = 10
)

const (
	trips = 8 // of a loop
	// rarity is how often an access is taken to be out of range. No block is taken to be entered less often than least.
	rarity, least = 1.0 / 32, 1.0 / 8
	// staying is the share of the lanes that are taken to get past an early return.
	staying = 7.0 / 8
	// entryFrequency leaves room for rare blocks.
	entryFrequency = 256
)

// estimate counts what the widened function executes, and what four invocations of the original do.
type estimate struct {
	size, subgroups   int // of the workgroup
	cost, narrowCost  float32
	weight, occupancy float32 // of the block at hand: how often it runs, and with what share of the lanes
}

// odds says how likely a step is to run, loops aside.
type odds struct {
	reached float32 // for all lanes alike
	taken   float32 // from there, by one lane
}

// entered returns how likely some lane is to take the step. Half the time, neighbours are taken to agree.
func (o odds) entered() float32 {
	missed := (1 - o.taken) * (1 - o.taken)
	return (o.taken + 1 - float32(missed*missed)) / 2
}

// guess finds the odds of a step from those of the one that all its lanes have passed.
func (w *widener) guess(at uniform.Step) {
	parent, rejoins := w.Parent(at)
	o := w.steps[parent].odds
	switch plan := &w.Plans[at]; {
	case rejoins || w.Steps[at].Role == uniform.Latch:
	case plan.Mask == w.Plans[parent].Mask || plan.Branch != nil && w.Shape(w.f.Args(w.f.Terminator(plan.Branch.From))[0]).Kind == uniform.Ordered:
		o.reached = max(o.reached/2, least)
	case w.othersHaveEnded(at):
		o.taken = max(o.taken*staying, least)
	default:
		o.taken = max(o.taken/2, least)
	}
	w.steps[at].odds = o
}

// weigh turns to a step.
func (w *widener) weigh(at uniform.Step) {
	o, place := w.steps[at].odds, w.Steps[at]
	depth := w.Tree.WeightedDepth(place.Block, place.Block)
	if place.Role == uniform.Enter {
		depth--
	}
	w.weight = o.reached * o.entered()
	for range depth {
		w.weight *= trips
	}
	w.occupancy = o.taken / o.entered() * float32(w.size) / float32(w.subgroups*lanes)
}

// partial returns how likely the mask at hand is to lack a lane.
func (w *widener) partial() float32 {
	switch {
	case w.mask == w.steps[0].mask:
		return min(0.9, 1/float32(w.subgroups))
	case w.mask.isScalar():
		return rarity
	}
	return 0.5
}

// newBlock tells the allocator that it runs as often as the one at hand.
func (w *widener) newBlock(label string) ir.Block {
	b := w.b.NewBlock(label)
	w.setFrequency(b)
	return b
}

func (w *widener) setFrequency(b ir.Block) {
	w.out.Blocks[b].Frequency = max(1, uint32(w.weight*entryFrequency))
}

func costOf(op ir.Op) float32 {
	switch {
	case op.Is(ir.Calls | ir.Atomic), op == ir.OpBarrier:
		return callCost
	case op == ir.OpAny || op == ir.OpAll:
		return 2
	case op == ir.OpAccess || op == ir.OpLocal || op == ir.OpJump:
		return 0
	}
	return 1
}

func (e *estimate) ratio() float64 { return float64(e.cost / max(e.narrowCost, 1)) }

// count converts the product, so that a machine that would fuse it with the sum makes the same choice.
func (e *estimate) count(instructions float32) { e.cost += float32(e.weight * instructions) }

func (w *widener) countWide(op ir.Op, t ir.Type, args []ir.Value) {
	operand := t
	if len(args) > 0 {
		operand = w.typeOf(args[len(args)-1])
	}
	split, splitOperand := t.IsVector() && t.Bits() == 64, operand.IsVector() && operand.Bits() == 64
	switch {
	case op == ir.OpExtract:
		w.count(1)
	case split && splitOperand:
		w.count(lanes)
	case split || splitOperand:
		w.count(2 * lanes)
	case t.IsVector() && !w.target.IsNative(op, t, operand):
		w.count(splitCost)
	default:
		w.count(costOf(op))
	}
}

func (w *widener) countAccess(indices []ir.Value) {
	for _, index := range indices {
		if !w.out.Values[index].IsLiteral() {
			w.count(guardCost)
		}
	}
}

func (w *widener) countNarrow(in *ir.Instr) {
	cost := costOf(in.Op)
	if in.Op == ir.OpAccess && !w.f.Values[w.f.Args(in)[in.Args.Len()-1]].IsLiteral() {
		cost = guardCost + 1
	}
	w.narrowCost += float32(w.weight * w.occupancy * lanes * cost)
}
