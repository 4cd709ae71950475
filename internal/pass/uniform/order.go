package uniform

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Step indexes Order.Steps.
type Step int32

// Role says what a step is.
type Role uint8

// The roles.
const (
	Body  Role = iota // runs its block
	Enter             // gathers the lanes that come to a loop from outside
	Latch             // gathers those that go round it again
	End               // gathers those that have returned
)

// Place is a step of an Order.
type Place struct {
	Role   Role
	Block  ir.Block // for Enter and Latch, the loop's header
	parent Step     // the nearest step of its own loop that every lane passes before it
	// rejoins says that every lane that passes parent comes here.
	rejoins bool
}

// Order is the sequence in which lanes that disagree take a function's blocks: always the
// earliest step at which one waits. Only a Latch leads backwards. The steps of a loop are
// consecutive, and so are those that a block dominates, but for the exits of its loop.
type Order struct {
	F     *ir.Func
	Tree  *dom.Tree
	Steps []Place

	body  []Step // by block
	loops []span // by loop

	sorted     []ir.Block // in reverse post-order
	keys       []int32
	children   graph.Lists
	work       []Place
	own, below []Step
}

type span struct{ enter, latch Step }

func (s span) holds(step Step) bool { return s.enter < step && step <= s.latch }

// Arrange makes o the order of f, and reports false if that has an irreducible loop.
func (o *Order) Arrange(f *ir.Func, tree *dom.Tree) bool {
	if slices.ContainsFunc(tree.Loops, func(l dom.Loop) bool { return l.Irreducible }) {
		return false
	}
	o.F, o.Tree, o.Steps = f, tree, scratch.Empty(o.Steps, len(tree.Order)+2*len(tree.Loops)+1)
	o.body, o.loops = scratch.Zeroed(o.body, len(f.Blocks)), scratch.Zeroed(o.loops, len(tree.Loops))
	o.sorted = scratch.Sized(o.sorted, len(tree.Order))
	for _, b := range tree.Order {
		o.sorted[tree.ReversePostorder(b)] = b
	}
	o.walk()
	o.findRejoins()
	return true
}

// Of returns the step that runs a reachable block.
func (o *Order) Of(b ir.Block) Step { return o.body[b] }

// Parent returns the nearest step of a step's own loop that all its lanes have passed, and whether all that pass there come to it.
func (o *Order) Parent(at Step) (parent Step, rejoins bool) {
	return o.Steps[at].parent, o.Steps[at].rejoins
}

// Last returns the End step.
func (o *Order) Last() Step { return Step(len(o.Steps) - 1) }

func (o *Order) isHeader(b ir.Block) bool {
	loop := o.Tree.LoopOf(b)
	return loop != dom.NoLoop && o.Tree.Loops[loop].Header == b
}

// Target returns the step at which the lanes that take an edge wait.
func (o *Order) Target(e *ir.Edge) Step {
	if !o.isHeader(e.To) {
		return o.body[e.To]
	}
	loop := o.loops[o.Tree.LoopOf(e.To)]
	if loop.holds(o.body[e.From]) {
		return loop.latch
	}
	return loop.enter
}

// Leaves reports whether a step lies outside the innermost loop around a block.
func (o *Order) Leaves(b ir.Block, at Step) bool {
	loop := o.Tree.LoopOf(b)
	return loop != dom.NoLoop && !o.loops[loop].holds(at)
}

// around returns the innermost loop that a block is in but does not head.
func (o *Order) around(b ir.Block) dom.LoopID {
	if o.isHeader(b) {
		return o.Tree.Loops[o.Tree.LoopOf(b)].Parent
	}
	return o.Tree.LoopOf(b)
}

// walk goes through the dominator tree, with each block that follows a loop moved up to that loop.
func (o *Order) walk() {
	tree, blocks, sorted := o.Tree, int32(len(o.F.Blocks)), o.sorted
	// A block's children have its number as their key, and those of a loop come after all blocks.
	o.keys = scratch.Filled(o.keys, len(sorted), -1)
	for i, b := range sorted[1:] {
		o.keys[i+1] = int32(tree.Idom(b))
		for loop := tree.LoopOf(tree.Idom(b)); loop != o.around(b); loop = tree.Loops[loop].Parent {
			o.keys[i+1] = blocks + int32(loop)
		}
	}
	o.children.Group(int(blocks)+len(tree.Loops), o.keys)
	o.work = append(o.work[:0], Place{Block: ir.Entry})
	push := func(key int32, parent Step) {
		for _, child := range slices.Backward(o.children.Of(key)) {
			place := Place{Block: sorted[child], parent: parent}
			if o.isHeader(place.Block) {
				place.Role = Enter
			}
			o.work = append(o.work, place)
		}
	}
	for len(o.work) > 0 {
		place, at := scratch.Pop(&o.work), Step(len(o.Steps))
		o.Steps = append(o.Steps, place)
		switch loop := tree.LoopOf(place.Block); place.Role {
		case Enter:
			o.loops[loop].enter = at
			push(blocks+int32(loop), at)
			o.work = append(o.work, Place{Role: Latch, Block: place.Block, parent: at + 1}, Place{Block: place.Block, parent: at})
		case Latch:
			o.loops[loop].latch = at
		default:
			o.body[place.Block] = at
			push(int32(place.Block), at)
		}
	}
	o.Steps = append(o.Steps, Place{Role: End})
}

// findRejoins marks a step if no edge from its parent, or from what lies between the two, leads past it.
func (o *Order) findRejoins() {
	o.own = scratch.Zeroed(o.own, len(o.Steps))
	own := o.own // the farthest target of each step
	for at, place := range o.Steps {
		if place.Role != Body {
			continue
		}
		edges := o.F.Out(place.Block)
		if len(edges) == 0 {
			own[at] = o.Last()
		}
		for i := range edges {
			own[at] = max(own[at], o.Target(&edges[i]))
		}
	}
	o.below = append(o.below[:0], own...)
	below := o.below // and of all that descends from it
	for at := o.Last() - 1; at > 0; at-- {
		parent := o.Steps[at].parent
		below[parent] = max(below[parent], below[at])
	}
	for at := Step(1); at < o.Last(); at++ {
		place := &o.Steps[at]
		place.rejoins = own[place.parent] <= at
		own[place.parent] = max(own[place.parent], below[at])
	}
}
