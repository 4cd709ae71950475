package simplify

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// writer turns the nodes that are needed into a function.
type writer struct {
	*cfg
	*input
	e       *edit.Editor
	leaders []ir.Block

	phis    []prune.Phi[value]
	phiArgs []value
	actual  []int32 // by node: a union-find forest in which trivial phis lead to their values
	needed  prune.Marker[value]

	homes   []int32     // by node: the leader that holds it, or -1 for all but needed instructions
	code    graph.Lists // by leader
	skipped []bool      // by leader
	ids     []ir.Value  // by node
	args    []ir.Value
}

func (w *writer) write(e *edit.Editor, fl *flow) *ir.Func {
	w.cfg, w.input, w.e = &fl.cfg, fl.input, e
	w.leaders = w.leaders[:0]
	for _, b := range e.Tree().Order {
		if w.blocks[b].live && w.blocks[b].leader == b {
			w.leaders = append(w.leaders, b)
		}
	}
	w.dropTrivialPhis()
	w.markNeeded()
	size := w.keepNeeded()
	w.skipEmptyBlocks()
	e.BeginEmpty(size)
	w.writeValues()
	for _, b := range w.leaders {
		if !w.skipped[b] {
			w.writeBlock(b)
		}
	}
	return e.Finish()
}

func (w *writer) column(param value) int { return int(w.b.Nodes[param].Bits) }

func (w *writer) dropTrivialPhis() {
	w.phis, w.phiArgs = w.phis[:0], scratch.Empty(w.phiArgs, len(w.lists))
	for _, b := range w.leaders[1:] {
		for _, param := range w.params(&w.blocks[b]) {
			start := len(w.phiArgs)
			for e := range w.into(&w.blocks[b]) {
				w.phiArgs = append(w.phiArgs, w.passed(e, w.column(param)))
			}
			w.phis = append(w.phis, prune.Phi[value]{Value: param, Args: w.phiArgs[start:]})
		}
	}
	w.actual = graph.Singletons(w.actual, len(w.b.Nodes))
	prune.TrivialPhis(w.phis, w.actual)
}

// markNeeded works backwards from the effects and the terminators.
func (w *writer) markNeeded() {
	nodes, needed := w.b.Nodes, &w.needed
	needed.Reset(len(nodes))
	needed.Mark(w.params(&w.blocks[ir.Entry])...)
	for _, b := range w.leaders {
		needed.Mark(w.ending(b).operand)
	}
	for v := range nodes {
		if nodes[v].Op.HasEffects() {
			needed.Mark(value(v))
		}
	}
	for v := range needed.Pending() {
		switch {
		case nodes[v].Kind != ir.Param:
			needed.Mark(w.b.Args(v)...)
		case w.actual[v] != int32(v):
			needed.Mark(value(w.actual[v]))
		default:
			for e := range w.into(&w.blocks[nodes[v].Block]) {
				needed.Mark(w.passed(e, w.column(v)))
			}
		}
	}
}

func (w *writer) isKept(v value) bool { return w.needed.Live[v] && w.actual[v] == int32(v) }

// keepNeeded lists each leader's parameters and instructions, and measures the result.
func (w *writer) keepNeeded() (size edit.Size) {
	size.Values = 1 // ir.None
	w.homes = scratch.Filled(w.homes, len(w.b.Nodes), -1)
	for v, live := range w.needed.Live {
		if !live {
			continue
		}
		size.Values++
		size.Operands += len(w.b.Args(value(v)))
		if n := &w.b.Nodes[v]; n.Kind == ir.Result {
			w.homes[v] = int32(w.leaderOf(n.Block))
		}
	}
	w.code.Group(len(w.blocks), w.homes)
	for _, leader := range w.leaders {
		b := &w.blocks[leader]
		params := slices.DeleteFunc(w.params(b), func(v value) bool { return !w.isKept(v) })
		b.params.End = b.params.Start + int32(len(params))
		size.Operands += 1 + len(params)*(1+len(w.f.In(leader)))
		size.Edges += w.ending(leader).out.Len()
	}
	size.Blocks, size.Instrs = len(w.leaders), len(w.code.Items)+len(w.leaders)
	return size
}

// skipEmptyBlocks leads edges past the blocks that only jump on.
func (w *writer) skipEmptyBlocks() {
	w.skipped = scratch.Zeroed(w.skipped, len(w.blocks))
	for _, leader := range slices.Backward(w.leaders[1:]) {
		b, end := &w.blocks[leader], w.ending(leader)
		if len(w.code.Of(int32(leader))) == 0 && b.params.Len() == 0 && end.exit == ir.OpJump && !b.open {
			w.edges[end.out.Start] = w.edges[w.onward(end.out.Start)]
			w.skipped[leader] = true
		}
	}
}

// onward returns the edge that stands for e.
func (w *writer) onward(e int32) int32 {
	if to := w.edges[e].to; w.skipped[to] {
		return w.ending(to).out.Start
	}
	return e
}

func (w *writer) id(v value) ir.Value { return w.ids[graph.Find(w.actual, int32(v))] }

// idsOf returns a list that is good until the next call.
func (w *writer) idsOf(values ...value) []ir.Value {
	w.args = w.args[:0]
	for _, v := range values {
		w.args = append(w.args, w.id(v))
	}
	return w.args
}

func (w *writer) writeValues() {
	w.ids = scratch.Zeroed(w.ids, len(w.b.Nodes))
	for v := range value(len(w.b.Nodes)) {
		n := &w.b.Nodes[v]
		if !w.isKept(v) || n.Type == ir.Invalid {
			continue
		}
		switch n.Kind {
		case ir.Composite:
			w.ids[v] = w.e.Composite(n.Type, w.idsOf(w.b.Args(v)...)...)
		case ir.GlobalRef:
			w.ids[v] = w.e.Add(ir.ValueDef{Type: n.Type, Kind: n.Kind, Index: int32(n.Bits)})
		case ir.Param, ir.Result:
			origin := &w.f.Values[n.Origin]
			def := ir.ValueDef{Type: n.Type, Hint: origin.Hint}
			if w.nodes[n.Origin] == v { // and not just a leaf of it
				def.Name = origin.Name
			}
			w.ids[v] = w.e.Add(def)
		default:
			w.ids[v] = w.e.Add(ir.ValueDef{Type: n.Type, Kind: n.Kind, Bits: n.Bits})
		}
	}
}

func (w *writer) writeBlock(leader ir.Block) {
	b, end := &w.blocks[leader], w.ending(leader)
	w.e.Open(leader, w.idsOf(w.params(b)...)...)
	for _, v := range w.code.Of(int32(leader)) {
		n := &w.b.Nodes[v]
		source := &w.f.Instrs[n.Instr]
		in := ir.Instr{Op: n.Op, Result: w.ids[v], Pos: source.Pos}
		if n.Op.Is(ir.Calls) {
			in.Sym = source.Sym
		}
		w.e.Emit(in, w.idsOf(w.b.Args(value(v))...)...)
	}
	w.e.Pos = w.f.Terminator(b.last).Pos
	if end.operand == none {
		w.e.Op(end.exit, ir.Void)
	} else {
		w.e.Op(end.exit, ir.Void, w.id(end.operand))
	}
	for e := end.out.Start; e < end.out.End; e++ {
		w.writeEdge(w.onward(e), w.f.Edges[e].Case)
	}
}

func (w *writer) writeEdge(e int32, selector uint64) {
	to := w.edges[e].to
	w.args = w.args[:0]
	for _, param := range w.params(&w.blocks[to]) {
		w.args = append(w.args, w.id(w.passed(e, w.column(param))))
	}
	w.e.Edge(to, selector, w.args...)
}
