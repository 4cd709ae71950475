package uniform

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// Plan says how lanes come to a step.
type Plan struct {
	// Waiting lists, in order, the later steps at which other lanes may wait meanwhile.
	Waiting []Step
	// Mask is the step that has the same lanes as this one, and is where they are first known. It is 0 for all lanes.
	Mask Step
	// Branch, if Mask is this step and its lanes are one side of a br, is that edge. Otherwise its lanes are gathered edge by edge.
	Branch *ir.Edge
	// MayBeEmpty says that control can come here with no lane. It then goes on to Waiting[0].
	MayBeEmpty bool

	// Arrivals counts the ways by which control comes here, other than round a loop.
	Arrivals int

	edges int
	mixed bool // the edges so far do not all bring the lanes of Mask, or some of them wait
}

// Gathers reports whether a step's lanes are gathered edge by edge.
func (a *Analysis) Gathers(at Step) bool {
	return at != 0 && a.Plans[at].Mask == at && a.Plans[at].Branch == nil
}

// With returns a list of steps with one more, which may be there already. The list itself stays
// as it is, and the result lasts until the next function.
func (a *Analysis) With(steps []Step, step Step) []Step {
	at := 0
	for at < len(steps) && steps[at] < step {
		at++
	}
	if at < len(steps) && steps[at] == step {
		return steps
	}
	start := len(a.lists)
	a.lists = append(append(append(a.lists, steps[:at]...), step), steps[at:]...)
	return slices.Clip(a.lists[start:])
}

func (a *Analysis) union(x, y []Step) []Step {
	if len(x) == 0 || slices.Equal(x, y) {
		return y
	}
	start := len(a.lists)
	a.lists = append(append(a.lists, x...), y...)
	both := a.lists[start:]
	slices.Sort(both)
	return slices.Clip(slices.Compact(both))
}

// findExits lists, for each loop, the steps outside it that its edges lead to.
func (a *Analysis) findExits() {
	a.exits = make([][]Step, len(a.loops))
	for e := range a.F.Edges {
		edge := &a.F.Edges[e]
		if loop := a.Tree.LoopOf(edge.From); loop != dom.NoLoop && a.Tree.Reachable(edge.From) && !a.loops[loop].holds(a.Target(edge)) {
			a.exits[loop] = append(a.exits[loop], a.Target(edge))
		}
	}
	for id, loop := range a.Tree.Loops {
		slices.Sort(a.exits[id])
		a.exits[id] = slices.Compact(a.exits[id])
		for _, exit := range a.exits[id] {
			if loop.Parent != dom.NoLoop && !a.loops[loop.Parent].holds(exit) {
				a.exits[loop.Parent] = append(a.exits[loop.Parent], exit)
			}
		}
	}
}

// settle completes the plan of a step, now that all the ways to it are known.
func (a *Analysis) settle(at Step) {
	plan, place := &a.Plans[at], a.Steps[at]
	loop := a.Tree.LoopOf(place.Block)
	isHeader := place.Role == Body && a.isHeader(place.Block)
	switch {
	case len(plan.Waiting) == 0:
		plan.Mask, plan.MayBeEmpty = 0, false
	case isHeader && a.divergent[loop]:
		plan.Mask = at
	case place.rejoins || isHeader || place.Role == Latch && !a.divergent[loop]:
		plan.Mask, plan.MayBeEmpty = a.Plans[place.parent].Mask, false
	case plan.mixed:
		plan.Mask = at
		if plan.edges == 1 && plan.Branch != nil && !a.Leaves(plan.Branch.From, at) {
			return
		}
	}
	plan.Branch = nil
}

// leave passes on who waits where, along each way out of a step.
func (a *Analysis) leave(at Step) {
	plan, place := &a.Plans[at], a.Steps[at]
	if plan.MayBeEmpty {
		a.proceed(plan.Waiting, false)
	}
	switch edges := a.F.Out(place.Block); {
	case place.Role == Latch:
	case place.Role == Enter:
		waiting := plan.Waiting
		if loop := a.Tree.LoopOf(place.Block); a.divergent[loop] {
			waiting = a.union(waiting, a.exits[loop])
		}
		a.proceed(a.With(waiting, at+1), true)
	case len(edges) == 0:
		a.proceed(a.With(plan.Waiting, a.Last()), false)
	case a.Diverges(at):
		waiting := plan.Waiting
		for i := range edges {
			waiting = a.take(&edges[i], waiting, true)
		}
		for i := range edges {
			a.noteExit(&edges[i], waiting[0])
		}
		a.proceed(waiting, false)
	default:
		for i := range edges {
			waiting := a.take(&edges[i], plan.Waiting, false)
			a.noteExit(&edges[i], waiting[0])
			a.proceed(waiting, waiting[0] == a.Target(&edges[i]))
		}
	}
}

// take returns who waits once the lanes that take an edge do.
func (a *Analysis) take(edge *ir.Edge, waiting []Step, diverges bool) []Step {
	from, target := a.Of(edge.From), a.Target(edge)
	plan, after := &a.Plans[target], a.With(waiting, target)
	if len(after) == len(waiting) {
		// Only a loop's header has been passed already.
		a.changed = a.changed || !a.blended[edge.To] && a.Steps[target].Role == Latch
		a.blended[edge.To] = true
	}
	mask := a.Plans[from].Mask
	plan.mixed = plan.mixed || diverges || len(after) == len(waiting) || after[0] != target || plan.edges > 0 && plan.Mask != mask
	plan.Mask = mask
	plan.edges++
	if diverges && a.F.Terminator(edge.From).Op == ir.OpBr {
		plan.Branch = edge
	}
	a.budget -= len(after)
	args := a.F.EdgeArgs(edge)
	for i, param := range a.F.Params(edge.To) {
		a.lower(param, a.ShapeAt(args[i], from).asParam(), target < a.Of(edge.To) || a.Steps[target].Role == Body)
	}
	return after
}

// noteExit marks as divergent each loop that an edge leaves while next is still inside it.
func (a *Analysis) noteExit(edge *ir.Edge, next Step) {
	target := a.Target(edge)
	for loop := a.Tree.LoopOf(edge.From); loop != dom.NoLoop && !a.loops[loop].holds(target); loop = a.Tree.Loops[loop].Parent {
		a.budget--
		if a.loops[loop].holds(next) && !a.divergent[loop] {
			a.divergent[loop], a.changed = true, true
		}
	}
}

// proceed goes to the first step at which lanes may wait. Certain says that some do.
func (a *Analysis) proceed(waiting []Step, certain bool) {
	plan := &a.Plans[waiting[0]]
	plan.Waiting = a.union(plan.Waiting, waiting[1:])
	plan.MayBeEmpty = plan.MayBeEmpty || !certain
	plan.Arrivals++
	a.budget -= len(plan.Waiting)
}
