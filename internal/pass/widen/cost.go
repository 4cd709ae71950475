package widen

import (
	"math"

	"github.com/coalesce/coalesce/ir"
)

// Costs are in instructions.
const (
	splatCost = 0.5 // many are shared or hoisted
	indexCost = 2   // to keep an index in range
	splitCost = 10  // for an operation that the target has to do lane by lane
	callCost  = 10

	trips = 3 // of a loop
	// A block on which lanes may disagree is taken to be entered so often, and then by this share of them.
	entered, occupancy = 0.5, 0.7
	// rarity is how often consecutive lanes are taken to need separate accesses, and partial how often under a mask.
	rarity, partial = 0.1, 0.4
)

// estimate counts what the widened function executes, and what four invocations of the original do.
type estimate struct {
	cost, narrowCost float64
	filled           float64 // the invocations in a subgroup, on average
	weight, running  float64 // of the block at hand: how often it runs, and with how many lanes
}

func costOf(op ir.Op) float64 {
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

func (w *widener) weigh(b ir.Block, masked bool) {
	w.weight, w.running = math.Pow(trips, float64(w.Tree.WeightedDepth(b, b))), w.filled
	if masked {
		w.weight *= entered
		w.running *= occupancy
	}
}

// ratio charges twice for the empty lanes of a short subgroup, since it also takes the slow way through each store.
func (e *estimate) ratio() float64 { return e.cost / max(e.narrowCost, 1) * lanes / e.filled }

func (e *estimate) count(instructions float64) { e.cost += e.weight * instructions }

func (e *estimate) rarely(write func()) {
	usual := e.weight
	e.weight *= rarity
	write()
	e.weight = usual
}

func (w *widener) countWide(op ir.Op, t ir.Type, args []ir.Value) {
	operand := t
	if len(args) > 0 {
		operand = w.b.Def(args[len(args)-1]).Type
	}
	whole := func(t ir.Type) bool { return !t.IsVector() || w.target.Whole == nil || w.target.Whole(t) }
	switch {
	case op == ir.OpExtract:
		w.count(1)
	case !whole(t) && !whole(operand):
		w.count(lanes)
	case !whole(t) || !whole(operand) || t.IsVector() && !w.target.IsNative(op, t, operand):
		w.count(splitCost)
	default:
		w.count(costOf(op))
	}
}

func (w *widener) countAccess(indices []ir.Value) {
	for _, index := range indices {
		if !w.b.Def(index).IsLiteral() {
			w.count(indexCost)
		}
	}
}

func (w *widener) countNarrow(in *ir.Instr) {
	cost := costOf(in.Op)
	if in.Op == ir.OpAccess && !w.f.Values[w.f.Args(in)[in.Args.Len()-1]].IsLiteral() {
		cost = indexCost
	}
	w.narrowCost += w.weight * w.running * cost
}
